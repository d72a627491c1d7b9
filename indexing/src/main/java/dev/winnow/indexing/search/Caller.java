package dev.winnow.indexing.search;

import dev.winnow.indexing.filter.RecordFilter;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.function.LongConsumer;

/**
 * Whom a read is for. Its functions are called on the thread that does the read.
 *
 * @param scope the records that exist for this caller; any other behaves as a missing one
 * @param arrivedNanos when the request arrived, by {@link System#nanoTime}. A time limit counts
 *     from then, so it covers any wait in the queue.
 * @param hasLeft whether nobody waits for the answer any more, which ends the read with {@link
 *     SearchCancelledException}. It is asked about ten times a second, so it may make a system
 *     call.
 * @param reserve told the further bytes of heap that the read is about to take. It may wait, or
 *     throw to end the read. A negative number returns some; the rest are the caller's to give
 *     back, once it has used the answer.
 * @param betweenBlocks told the time, by {@link System#nanoTime}, wherever the read can pause. It
 *     may wait while other reads use the core, or throw to end the read.
 */
public record Caller(
    RecordFilter scope,
    long arrivedNanos,
    BooleanSupplier hasLeft,
    LongConsumer reserve,
    LongConsumer betweenBlocks) {

  /** One whose reads never pause. */
  public Caller(
      RecordFilter scope, long arrivedNanos, BooleanSupplier hasLeft, LongConsumer reserve) {
    this(scope, arrivedNanos, hasLeft, reserve, _ -> {});
  }

  /** One that arrives now, sees every record, never leaves and has no memory budget. */
  public static Caller unrestricted() {
    return new Caller(RecordFilter.ALL, System.nanoTime(), () -> false, _ -> {});
  }

  /** The records that match {@code filter} and exist for this caller. */
  public RecordFilter narrow(RecordFilter filter) {
    if (RecordFilter.isEmpty(scope)) {
      return filter;
    }
    return RecordFilter.isEmpty(filter) ? scope : new RecordFilter.And(List.of(scope, filter));
  }
}
