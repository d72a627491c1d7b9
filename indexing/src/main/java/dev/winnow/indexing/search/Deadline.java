package dev.winnow.indexing.search;

import dev.winnow.rerank.QueryContext;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Ends a read that is past its time limit, or whose caller has left. Every {@link QueryContext} of
 * the read consults it, and it throws the exception that says which happened. For one thread.
 */
final class Deadline {
  /** Asking whether the caller has left may cost a system call, which most reads never pay. */
  private static final long POLL_NANOS = TimeUnit.MILLISECONDS.toNanos(100);

  private final Caller caller;
  private final @Nullable Long timeoutMillis;
  private long nextPollNanos = POLL_NANOS;

  Deadline(Caller caller, @Nullable Long timeoutMillis) {
    this.caller = caller;
    this.timeoutMillis = timeoutMillis;
  }

  /** Throws if the read must end, and otherwise may wait while other reads use the core. */
  void yieldOrAbort() {
    long now = System.nanoTime();
    long elapsedNanos = now - caller.arrivedNanos();
    if (timeoutMillis != null && elapsedNanos >= TimeUnit.MILLISECONDS.toNanos(timeoutMillis)) {
      throw new SearchTimeoutException(timeoutMillis);
    }
    if (elapsedNanos >= nextPollNanos) {
      if (caller.hasLeft().getAsBoolean()) {
        throw new SearchCancelledException();
      }
      nextPollNanos = elapsedNanos + POLL_NANOS;
    }
    caller.betweenBlocks().accept(now);
  }
}
