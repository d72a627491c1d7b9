package dev.winnow.indexing.write;

import dev.winnow.indexing.model.Change;
import dev.winnow.indexing.model.StoreException;
import dev.winnow.indexing.store.DiskSpace;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.DoubleSupplier;

/**
 * The one place that decides whether a write waits or is refused, for all collections of a catalog.
 *
 * <pre>
 *   before it is logged   mapped files    closes idle collections, or else refuses
 *                         merge backlog   delays it
 *                         heap            waits for its share of a quarter of the budget
 *                         disk            refuses all but deletes
 *   while it is indexed   heap            flushes Lucene's largest buffers, which get the rest
 * </pre>
 *
 * Thread-safe.
 */
public final class WriteThrottle {
  /**
   * How long a write waits before its sender is told to back off. Longer than a merge takes, since
   * a client that streams a file cannot always start again in the middle.
   */
  static final Duration PATIENCE = Duration.ofMinutes(5);

  /** A chunk of entries, one of the largest size, and what they are parsed into. */
  private static final int REPLAY_BYTES = 8 << 20;

  /** About what a merge spends on one record. */
  private static final long MERGE_NANOS_PER_RECORD = 100_000;

  /** What a write costs merges at the least, in records, since it may leave a segment behind. */
  private static final int MIN_RECORDS = 16;

  private static final long POLL_NANOS = Duration.ofMillis(50).toNanos();

  /** Heap that is taken until this is closed. */
  interface Permit extends AutoCloseable {
    @Override
    void close();
  }

  /** What Lucene's buffers may take in all collections together. */
  final long bufferLimitBytes;

  /** Every live index writer. Each adds and removes itself. */
  final Set<IndexSession> sessions = ConcurrentHashMap.newKeySet();

  private final OpenIndexes openIndexes;
  private final DiskSpace disk;
  private final int inFlightLimit;
  private final Semaphore inFlight;

  WriteThrottle(long budgetBytes, OpenIndexes openIndexes, DiskSpace disk) {
    this.openIndexes = openIndexes;
    this.disk = disk;
    inFlightLimit = Math.clamp(budgetBytes / 4, 1, Integer.MAX_VALUE);
    inFlight = new Semaphore(inFlightLimit, true);
    bufferLimitBytes = budgetBytes - inFlightLimit;
  }

  /**
   * Returns once the writes may be checked and logged. A list that is larger than the heap budget
   * goes in alone.
   *
   * @throws StoreException if they are refused, or have waited for too long
   */
  Permit admit(DurableIndex index, List<? extends Change> writes, long heapBytes) {
    openIndexes.makeRoom();
    awaitMerges(() -> index.session().merges.backlog(), writes.size(), PATIENCE);
    Permit permit = awaitHeap(Math.clamp(heapBytes, 1, inFlightLimit));
    try {
      if (!writes.stream().allMatch(Change.Delete.class::isInstance)) {
        disk.requireSpare();
      }
      return permit;
    } catch (RuntimeException e) {
      permit.close();
      throw e;
    }
  }

  /** Waits, however long it takes, until there is heap for one more replay of a log. */
  Permit admitReplay() {
    int bytes = Math.min(REPLAY_BYTES, inFlightLimit);
    inFlight.acquireUninterruptibly(bytes);
    return () -> inFlight.release(bytes);
  }

  /**
   * The delay grows without bound as the backlog nears 1, so a load slows to the pace of the
   * merges, and seldom has to stop for the whole of a long one.
   */
  static void awaitMerges(DoubleSupplier mergeBacklog, int records, Duration patience) {
    long start = System.nanoTime();
    long cost = Math.max(records, MIN_RECORDS) * MERGE_NANOS_PER_RECORD;
    for (double backlog; (backlog = mergeBacklog.getAsDouble()) > 0; ) {
      long waited = System.nanoTime() - start;
      double delay = backlog >= 1 ? Double.POSITIVE_INFINITY : cost * backlog / (1 - backlog);
      if (waited >= delay) {
        return;
      }
      if (waited > patience.toNanos()) {
        throw new StoreException.Busy(
            "writes arrive faster than they can be merged; retry shortly");
      }
      LockSupport.parkNanos(Math.min(POLL_NANOS, (long) (delay - waited)));
    }
  }

  private Permit awaitHeap(int bytes) {
    try {
      if (inFlight.tryAcquire(bytes, PATIENCE.toNanos(), TimeUnit.NANOSECONDS)) {
        return () -> inFlight.release(bytes);
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
    throw new StoreException.Busy("writes arrive faster than they can be indexed; retry shortly");
  }

  /** Makes the calling writer flush, largest buffer first, until all buffers fit again. */
  void flushOverBudget() {
    if (bufferedBytes() <= bufferLimitBytes) {
      return;
    }
    synchronized (this) {
      sessions.stream()
          .map(session -> Map.entry(session, session.bufferedBytes()))
          .sorted(Map.Entry.<IndexSession, Long>comparingByValue().reversed())
          .takeWhile(_ -> bufferedBytes() > bufferLimitBytes)
          .forEachOrdered(largest -> largest.getKey().flush());
    }
  }

  /** The heap that writes hold on their way to a segment. */
  public long usedBytes() {
    return inFlightLimit - inFlight.availablePermits() + bufferedBytes();
  }

  /** The heap that the ids of all open collections take. */
  long idBytes() {
    return sessions.stream().mapToLong(IndexSession::idBytes).sum();
  }

  private long bufferedBytes() {
    return sessions.stream().mapToLong(IndexSession::bufferedBytes).sum();
  }
}
