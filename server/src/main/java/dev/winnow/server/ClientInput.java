package dev.winnow.server;

import dev.winnow.server.Problem.Kind;
import java.io.IOException;
import java.io.InputStream;
import java.time.Duration;
import java.util.concurrent.TimeoutException;
import org.eclipse.jetty.http.HttpException;

/**
 * A request's body as it comes off the wire. Whatever the client does wrong is a {@link Problem}.
 *
 * <p>Jetty cuts off a client that sends nothing. This also cuts off one that sends next to nothing:
 * the time spent waiting may exceed the idle timeout only by a second for each 16 KiB received.
 */
final class ClientInput extends InputStream {
  private static final long NANOS_EARNED_PER_BYTE = 1_000_000_000L / (16 << 10);

  private final InputStream wire;
  private final Duration idleTimeout;
  private final Lifecycle lifecycle;
  private Runnable beforeWaiting = () -> {};
  private long allowanceNanos;

  ClientInput(InputStream wire, Duration idleTimeout, Lifecycle lifecycle) {
    this.wire = wire;
    this.idleTimeout = idleTimeout;
    this.lifecycle = lifecycle;
    resetAllowance();
  }

  /** Sets what to do, on the reading thread, whenever the client has nothing more just yet. */
  void beforeWaiting(Runnable action) {
    beforeWaiting = action;
  }

  /**
   * Resets the time that the client may take, so that a stream of whole lines may go on for ever.
   */
  void resetAllowance() {
    allowanceNanos = idleTimeout.toNanos();
  }

  @Override
  public int read() {
    byte[] one = new byte[1];
    return read(one, 0, 1) < 0 ? -1 : one[0] & 0xFF;
  }

  @Override
  public int read(byte[] into, int offset, int length) {
    if (lifecycle.isCutOff()) {
      throw Problem.stopping();
    }
    if (allowanceNanos < 0) {
      throw tooSlow();
    }
    try {
      if (wire.available() == 0) {
        beforeWaiting.run();
      }
      long start = System.nanoTime();
      int count = wire.read(into, offset, length);
      if (count > 0) {
        allowanceNanos += count * NANOS_EARNED_PER_BYTE - (System.nanoTime() - start);
      }
      return count;
    } catch (IOException | HttpException.RuntimeException e) {
      if (lifecycle.isCutOff()) {
        throw Problem.stopping();
      }
      throw e.getCause() instanceof TimeoutException
          ? tooSlow()
          : Problem.invalid("the body is cut short, or its chunks are malformed");
    }
  }

  private Problem tooSlow() {
    return new Problem(
        Kind.REQUEST_TIMEOUT,
        "the body stalled or came too slowly; the server waits " + idleTimeout.toMillis() + " ms");
  }
}
