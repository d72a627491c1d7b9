package dev.winnow.server;

import dev.winnow.server.Problem.Kind;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.concurrent.TimeoutException;
import org.eclipse.jetty.http.HttpHeader;
import org.eclipse.jetty.io.Content.Chunk;
import org.eclipse.jetty.server.Request;
import org.eclipse.jetty.util.Blocker;
import org.eclipse.jetty.util.BufferUtil;

/**
 * A request's body as it comes off the wire. Whatever the client does wrong is a {@link Problem}.
 *
 * <p>Jetty cuts off a client that sends nothing. This also cuts off one that sends next to nothing:
 * the time spent waiting may exceed the idle timeout only by a second for each 16 KiB received.
 */
final class ClientInput extends InputStream {
  /** How much of a body is gathered before a thread is spent on it. */
  private static final int GATHERED_BYTES = 32 << 10;

  private static final long NANOS_EARNED_PER_BYTE = 1_000_000_000L / (16 << 10);
  private static final Duration MAX_SILENCE_WHEN_REFUSED = Duration.ofSeconds(1);

  private final Request request;
  private final HttpService service;
  private final ByteArrayOutputStream gathered = new ByteArrayOutputStream(0);
  private Chunk chunk = Chunk.EMPTY;
  private long receivedBytes;
  private boolean complete;
  private Runnable beforeWaiting = () -> {};
  private long allowanceNanos;

  ClientInput(Request request, HttpService service) {
    this.request = request;
    this.service = service;
    complete = !hasBody();
    resetAllowance();
  }

  boolean hasBody() {
    return request.getLength() > 0 || request.getHeaders().contains(HttpHeader.TRANSFER_ENCODING);
  }

  /** Whether the client has sent all of the body, read or not. */
  boolean isComplete() {
    return complete;
  }

  /**
   * Runs {@code then} once a small body, or the start of a large one, has arrived or failed to. No
   * thread waits meanwhile, so stalled clients hold none.
   */
  void gather(Runnable then) {
    while (!complete && gathered.size() < GATHERED_BYTES) {
      if (!poll()) {
        if (System.nanoTime() - request.getHeadersNanoTime() < allowanceNanos) {
          request.demand(() -> gather(then));
          return;
        }
        chunk = Chunk.from(new TimeoutException());
      }
      // A body that came in one piece is read from Jetty's buffer.
      if (Chunk.isFailure(chunk) || (complete && gathered.size() == 0)) {
        then.run();
        return;
      }
      gathered.writeBytes(BufferUtil.toArray(chunk.getByteBuffer()));
    }
    release();
    chunk = Chunk.from(ByteBuffer.wrap(gathered.toByteArray()), false);
    if (complete) {
      then.run();
    } else {
      // Jetty runs one demand callback at a time, so waiting for more inside this one would hang.
      request.getContext().execute(then);
    }
  }

  /** Sets what to do, on the reading thread, whenever the client has nothing more just yet. */
  void beforeWaiting(Runnable action) {
    beforeWaiting = action;
  }

  /**
   * Resets the time that the client may take, so that a stream of whole lines may go on for ever.
   */
  void resetAllowance() {
    allowanceNanos = service.idleTimeout.toNanos();
  }

  @Override
  public int read() {
    byte[] one = new byte[1];
    return read(one, 0, 1) < 0 ? -1 : one[0] & 0xFF;
  }

  @Override
  public int read(byte[] into, int offset, int length) {
    while (true) {
      if (service.isCutOff()) {
        throw Problem.stopping();
      } else if (allowanceNanos < 0 || chunk.getFailure() instanceof TimeoutException) {
        throw new Problem(
            Kind.REQUEST_TIMEOUT,
            "the body stalled or came too slowly; the server waits %d ms"
                .formatted(service.idleTimeout.toMillis()));
      } else if (Chunk.isFailure(chunk)) {
        throw Problem.invalid("the body is cut short, or its chunks are malformed");
      } else if (chunk.hasRemaining()) {
        return chunk.get(into, offset, length);
      } else if (complete) {
        return -1;
      } else if (!poll()) {
        beforeWaiting.run();
        await();
      }
    }
  }

  /**
   * Reads and drops what a refused client is still sending, for a while. Many clients read nothing
   * until they have sent everything, and closing on them would show as a broken pipe instead of the
   * reply.
   */
  void discard(Duration limit) {
    long deadline = System.nanoTime() + limit.toNanos();
    var connection = request.getConnectionMetaData().getConnection();
    connection.getEndPoint().setIdleTimeout(MAX_SILENCE_WHEN_REFUSED.toMillis());
    while (!complete && !Chunk.isFailure(chunk) && System.nanoTime() - deadline < 0) {
      if (!poll()) {
        await();
      }
    }
  }

  /** Moves on to the next piece of the body, if one has arrived. */
  private boolean poll() {
    release();
    Chunk next = request.read();
    if (next == null) {
      return false;
    }
    chunk = next;
    receivedBytes += next.remaining();
    allowanceNanos += next.remaining() * NANOS_EARNED_PER_BYTE;
    complete = !Chunk.isFailure(next) && (next.isLast() || receivedBytes == request.getLength());
    return true;
  }

  private void await() {
    long start = System.nanoTime();
    try (Blocker.Runnable arrival = Blocker.runnable()) {
      request.demand(arrival);
      arrival.block();
    } catch (IOException e) {
      chunk = Chunk.from(e);
    }
    allowanceNanos -= System.nanoTime() - start;
  }

  /** Gives Jetty its buffer back. */
  void release() {
    chunk.release();
    chunk = Chunk.EMPTY;
  }
}
