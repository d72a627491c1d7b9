package dev.winnow.indexing.write;

import dev.winnow.indexing.model.StoreException;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReentrantLock;

/**
 * The one heap budget for indexing. A quarter is for lists of writes on their way to a log, the
 * rest for what Lucene has buffered, in whichever collections need it. Writers pay for going over:
 * they wait for their turn, and they flush the largest buffer themselves. Thread-safe.
 */
public final class IndexingMemory {
  /**
   * How long a write waits for its turn before its sender is told to back off. Longer than a merge
   * takes, since a client that streams a file cannot always start again in the middle.
   */
  static final Duration PATIENCE = Duration.ofMinutes(5);

  /** A chunk of entries, one of the largest size, and what they are parsed into. */
  private static final int REPLAY_BYTES = 8 << 20;

  private final long budgetBytes;
  private final int inFlightLimit;
  private final Semaphore inFlight;
  private final Set<IndexSession> buffering = ConcurrentHashMap.newKeySet();
  private final Map<IndexSession, Long> ids = new ConcurrentHashMap<>();
  private final ReentrantLock flushing = new ReentrantLock();

  public IndexingMemory(long budgetBytes) {
    this.budgetBytes = budgetBytes;
    inFlightLimit = Math.clamp(budgetBytes / 4, 1, Integer.MAX_VALUE);
    inFlight = new Semaphore(inFlightLimit, true);
  }

  /** Memory that is taken until this is closed. */
  interface Lease extends AutoCloseable {
    @Override
    void close();
  }

  /** Waits until there is room for a list of writes. One larger than the budget goes in alone. */
  Lease reserve(long bytes) {
    int permits = Math.clamp(bytes, 1, inFlightLimit);
    try {
      if (inFlight.tryAcquire(permits, PATIENCE.toNanos(), TimeUnit.NANOSECONDS)) {
        return () -> inFlight.release(permits);
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
    throw new StoreException.Busy("writes arrive faster than they can be indexed; retry shortly");
  }

  /** Waits, however long it takes, until there is heap for one more replay of a log. */
  Lease reserveForReplay() {
    int permits = Math.min(REPLAY_BYTES, inFlightLimit);
    inFlight.acquireUninterruptibly(permits);
    return () -> inFlight.release(permits);
  }

  /** Notes that a session has buffered more, and flushes until all buffers fit again. */
  void buffered(IndexSession session) {
    buffering.add(session);
    if (bufferedBytes() <= bufferLimitBytes()) {
      return;
    }
    flushing.lock();
    try {
      record Buffer(IndexSession session, long bytes) {}
      List<Buffer> largestFirst =
          buffering.stream()
              .map(s -> new Buffer(s, s.bufferedBytes()))
              .sorted(Comparator.comparingLong(Buffer::bytes).reversed())
              .toList();
      for (Buffer buffer : largestFirst) {
        if (bufferedBytes() > bufferLimitBytes()) {
          buffer.session().flush();
        }
      }
    } finally {
      flushing.unlock();
    }
  }

  /** Notes the heap that the ids of a session's newest view take. */
  void noteIds(IndexSession session, long bytes) {
    ids.put(session, bytes);
  }

  /** The heap that the ids of all open collections take. */
  public long idBytes() {
    return ids.values().stream().mapToLong(Long::longValue).sum();
  }

  void forget(IndexSession session) {
    ids.remove(session);
    buffering.remove(session);
  }

  long bufferLimitBytes() {
    return budgetBytes - inFlightLimit;
  }

  public long usedBytes() {
    return inFlightLimit - inFlight.availablePermits() + bufferedBytes();
  }

  private long bufferedBytes() {
    return buffering.stream().mapToLong(IndexSession::bufferedBytes).sum();
  }
}
