package dev.winnow.server;

import dev.winnow.server.Problem.Kind;
import java.time.Duration;
import java.util.HashSet;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * The heap that requests take for their bodies, their work and their replies. Thread-safe.
 *
 * <p>A request learns what it needs step by step, so it may have to wait while it holds some. In a
 * plain pool, a crowd could each hold a part, and all wait until all are refused. So the largest
 * request is left out of the pool and has a limit of its own. It never waits, and when it ends the
 * next largest takes its place.
 */
final class RequestMemory {
  /** This much of each request is not counted; the number of threads bounds its sum. */
  static final int FREE_BYTES = 64 << 10;

  /** The limit for one request, as a multiple of the pool. */
  private static final int LARGEST_IN_POOLS = 3;

  private static final int MIB = 1 << 20;

  private final long poolBytes;
  private final Duration maxWait;
  private final Set<Account> holders = new HashSet<>();

  RequestMemory(long poolBytes, Duration maxWait) {
    this.poolBytes = poolBytes;
    this.maxWait = maxWait;
  }

  /** Opens one request's account, which is empty. */
  Account open() {
    return new Account();
  }

  synchronized long usedBytes() {
    return holders.stream().mapToLong(holder -> holder.heldBytes).sum();
  }

  private synchronized void hold(Account account, long bytes) {
    if (bytes < account.heldBytes) {
      notifyAll();
    } else if (!fits(account, bytes)) {
      Scheduler.Turn turn = account.turn;
      if (turn == null) {
        awaitRoom(account, bytes, Long.MAX_VALUE);
      } else {
        long timeLeft = turn.hasDeadline ? turn.timeLeft(System.nanoTime()) : Long.MAX_VALUE;
        turn.lendDuring(() -> awaitRoom(account, bytes, timeLeft));
      }
    }
    account.heldBytes = bytes;
    if (bytes == 0) {
      holders.remove(account);
    } else {
      holders.add(account);
    }
  }

  private void awaitRoom(Account account, long bytes, long maxNanos) {
    long deadline = System.nanoTime() + Math.min(maxWait.toNanos(), maxNanos);
    while (!fits(account, bytes)) {
      long left = deadline - System.nanoTime();
      if (left <= 0) {
        throw inUse();
      }
      try {
        TimeUnit.NANOSECONDS.timedWait(this, left);
      } catch (InterruptedException _) {
        Thread.currentThread().interrupt();
        throw inUse();
      }
    }
  }

  private boolean fits(Account account, long bytes) {
    long sum = bytes;
    long largest = bytes;
    for (Account other : holders) {
      if (!other.equals(account)) {
        sum += other.heldBytes;
        largest = Math.max(largest, other.heldBytes);
      }
    }
    return sum - largest <= poolBytes;
  }

  private static Problem inUse() {
    return new Problem(Kind.OVERLOADED, "the memory for large requests is in use; retry shortly");
  }

  /** What one request has taken. For one thread. */
  final class Account implements AutoCloseable {
    private long chargedBytes;
    private long heldBytes;
    private Scheduler.@Nullable Turn turn;

    private Account() {}

    /** Makes any wait for memory lend this turn's core to others, and end by its deadline. */
    void waitIn(Scheduler.Turn turn) {
      this.turn = turn;
    }

    /**
     * Adds heap that is about to be taken, or with a negative number gives some back.
     *
     * @throws Problem 429 if others do not make room in time; 413 if no request may take so much
     */
    void charge(long bytes) {
      long wanted = Math.max(0, chargedBytes + bytes - FREE_BYTES);
      long limit = LARGEST_IN_POOLS * poolBytes;
      if (wanted > limit) {
        throw new Problem(
            Kind.TOO_LARGE,
            "the request needs at least %d MiB of memory, and this server allows one request %d MiB; ask for less, or give the server a larger heap"
                .formatted(Math.ceilDiv(wanted, MIB), limit / MIB));
      }
      if (wanted != heldBytes) {
        hold(this, wanted);
      }
      chargedBytes += bytes;
    }

    @Override
    public void close() {
      charge(-chargedBytes);
    }
  }
}
