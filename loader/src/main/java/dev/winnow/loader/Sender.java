package dev.winnow.loader;

import dev.winnow.client.BulkResult;
import dev.winnow.client.CollectionClient;
import dev.winnow.client.CollectionInfo;
import dev.winnow.client.ConnectionException;
import dev.winnow.client.ProblemException;
import dev.winnow.client.Refresh;
import dev.winnow.client.WinnowException;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.SequenceInputStream;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** Sends batches, and sends again what a busy or restarting server did not take. Thread-safe. */
final class Sender {
  /** The server is busy or starting, or a proxy says so. A full disk (507) is not retried. */
  private static final Set<Integer> RETRYABLE = Set.of(429, 502, 503, 504);

  private static final byte[] LINE_END = {'\n'};
  private static final int SOME_REFUSED = 422;
  private static final long FIRST_PAUSE_MILLIS = 100;
  private static final long MAX_PAUSE_MILLIS = 5000;

  private final CollectionClient collection;
  private final Duration retryTimeout;
  private final Consumer<String> notes;
  private volatile String lastMessage = "";

  Sender(CollectionClient collection, Duration retryTimeout, Consumer<String> notes) {
    this.collection = collection;
    this.retryTimeout = retryTimeout;
    this.notes = notes;
  }

  /** Retries while the server is busy, but not if it is unreachable, since the URL may be wrong. */
  <T> T call(Supplier<T> call) throws InterruptedException {
    Retries retries = new Retries();
    while (true) {
      try {
        return call.get();
      } catch (ProblemException e) {
        retries.pauseOrThrow(e);
      }
    }
  }

  /** Makes every write visible. Unlike a look at its figures, this also keeps a collection open. */
  CollectionInfo refresh() throws InterruptedException {
    return call(
        () -> {
          collection.refresh();
          return collection.info();
        });
  }

  /** Returns, once every line is stored or refused, the refused ones by their index. */
  Map<Integer, BulkResult.LineError> send(List<byte[]> lines, Refresh refresh)
      throws InterruptedException {
    Map<Integer, BulkResult.LineError> refusals = new TreeMap<>();
    Retries retries = new Retries();
    for (int done = 0; done < lines.size(); ) {
      try {
        BulkResult reply = collection.bulk(body(lines.subList(done, lines.size())), refresh);
        done = settle(reply, done, lines.size(), refusals);
      } catch (ConnectionException e) {
        retries.pauseOrThrow(e);
      } catch (ProblemException e) {
        BulkResult partial = e.bulkResult().filter(reply -> reply.linesApplied() > 0).orElse(null);
        if (partial != null) {
          done = settle(partial, done, lines.size(), refusals);
          retries = new Retries();
        }
        if (partial == null || e.status() != SOME_REFUSED) {
          retries.pauseOrThrow(e);
        }
      }
    }
    return refusals;
  }

  /** Joins lines without a copy, which would double what each request under way holds. */
  private static InputStream body(List<byte[]> lines) {
    List<ByteArrayInputStream> parts =
        lines.stream()
            .flatMap(line -> Stream.of(line, LINE_END))
            .map(ByteArrayInputStream::new)
            .toList();
    return new SequenceInputStream(Collections.enumeration(parts)) {
      // Fills the buffer, since each read is sent as a chunk of its own.
      @Override
      public int read(byte[] into, int offset, int length) throws IOException {
        int count = super.read(into, offset, length);
        for (int more = count; more > 0 && count < length; count += Math.max(more, 0)) {
          more = super.read(into, offset + count, length - count);
        }
        return count;
      }
    };
  }

  /**
   * Collects a reply's refusals and returns the first line that it leaves open. A reply lists only
   * its first hundred, so the lines after those are sent again to learn which of them are refused.
   */
  private static int settle(
      BulkResult reply, int first, int count, Map<Integer, BulkResult.LineError> refusals) {
    List<BulkResult.LineError> errors = reply.errors();
    long settled = Math.min(reply.linesApplied(), count - first);
    if (reply.failed() > errors.size()) {
      settled = Math.min(settled, errors.isEmpty() ? 0 : errors.getLast().line());
    }
    if (settled <= 0) {
      throw new IllegalStateException(
          "the reply to /bulk accounts for no line; is a Winnow server at this address?");
    }
    for (BulkResult.LineError error : errors) {
      if (error.line() >= 1 && error.line() <= settled) {
        refusals.put(first + (int) error.line() - 1, error);
      }
    }
    return first + (int) settled;
  }

  /** Exponential backoff, which starts again whenever the server accepts some lines. */
  private final class Retries {
    private Duration waited = Duration.ZERO;
    private long pauseMillis = FIRST_PAUSE_MILLIS;

    void pauseOrThrow(WinnowException failure) throws InterruptedException {
      // Jitter keeps loaders that were refused together from retrying together.
      Duration pause =
          Duration.ofMillis(ThreadLocalRandom.current().nextLong(pauseMillis / 2, pauseMillis));
      if (failure instanceof ProblemException problem) {
        if (!RETRYABLE.contains(problem.status())) {
          throw failure;
        }
        pause = pause.plus(problem.retryAfter().orElse(Duration.ZERO));
      }
      waited = waited.plus(pause);
      if (waited.compareTo(retryTimeout) > 0) {
        throw failure;
      }
      String message = String.valueOf(failure.getMessage());
      if (!message.equals(lastMessage)) {
        lastMessage = message;
        notes.accept("retrying: " + message);
      }
      Thread.sleep(pause);
      pauseMillis = Math.min(2 * pauseMillis, MAX_PAUSE_MILLIS);
    }
  }
}
