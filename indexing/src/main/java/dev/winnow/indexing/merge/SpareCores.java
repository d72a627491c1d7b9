package dev.winnow.indexing.merge;

import java.time.Duration;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.LongSupplier;

/**
 * Counts the cores that searches leave, and lets that many threads of long jobs run.
 *
 * <p>A low priority is not enough: a search that wakes on a busy core may still wait out the other
 * thread's time slice. So long jobs keep off as many cores as searches have lately used at once.
 * They always keep one, and share what they have in turns, so none of them starves.
 *
 * <p>A turn is never given back. It lapses when its thread blocks, ends or stops asking, so a
 * thread that waits for another cannot keep that other from running. Thread-safe.
 */
public final class SpareCores {
  /** From a few searches a second upwards, their cores stay free between them. */
  static final Duration DEMAND_WINDOW = Duration.ofMillis(300);

  /** How long a thread runs before it lets a waiting one have its core. */
  static final Duration SLICE = Duration.ofMillis(50);

  private static final long LAPSE_NANOS = 4 * SLICE.toNanos();
  private static final long RECHECK_NANOS = TimeUnit.MILLISECONDS.toNanos(1);
  private static final long POLL_MILLIS = 2;

  private record Peak(int searches, long at) {}

  private record Turn(long began, long renewed) {}

  private final int cores;
  private final LongSupplier clock;
  private final AtomicInteger searching = new AtomicInteger();
  private volatile Peak peak = new Peak(0, 0);

  /** Each thread's own turn, so that frequent calls need not take the lock. */
  @SuppressWarnings("ThreadLocalUsage") // A turn belongs to one instance.
  private final ThreadLocal<Turn> ownTurn = new ThreadLocal<>();

  private final Map<Thread, Turn> running = new HashMap<>();
  private final Queue<Thread> waiting = new ArrayDeque<>();

  public SpareCores(int cores) {
    this(cores, System::nanoTime);
  }

  SpareCores(int cores, LongSupplier clock) {
    this.cores = cores;
    this.clock = clock;
  }

  /** Notes a search, which must be followed by one {@link #searchEnded}. */
  public void searchBegan() {
    int searches = searching.incrementAndGet();
    long now = clock.getAsLong();
    if (searches >= recentPeak(now)) {
      peak = new Peak(searches, now);
    }
  }

  public void searchEnded() {
    searching.decrementAndGet();
  }

  /** All the cores, whether searches use them or not. */
  public int total() {
    return cores;
  }

  /** The cores that searches leave just now; at least one. */
  public int count() {
    return Math.max(1, cores - Math.max(searching.get(), recentPeak(clock.getAsLong())));
  }

  private int recentPeak(long now) {
    Peak last = peak;
    return now - last.at < DEMAND_WINDOW.toNanos() ? last.searches : 0;
  }

  /**
   * Returns when the calling thread may compute for a few milliseconds more. The caller must hold
   * no lock that a search or a write needs.
   */
  public void awaitTurn() {
    Turn turn = ownTurn.get();
    if (turn == null || clock.getAsLong() - turn.renewed >= RECHECK_NANOS) {
      ownTurn.set(renewOrQueue(Thread.currentThread()));
    }
  }

  private synchronized Turn renewOrQueue(Thread thread) {
    Turn held = running.remove(thread);
    long now = clock.getAsLong();
    Turn turn =
        held != null && hasFreeCore() && (waiting.isEmpty() || now - held.began < SLICE.toNanos())
            ? new Turn(held.began, now)
            : queue(thread);
    running.put(thread, turn);
    return turn;
  }

  private Turn queue(Thread thread) {
    waiting.add(thread);
    notifyAll();
    try {
      while (!thread.equals(waiting.peek()) || !hasFreeCore()) {
        // Nothing signals that a turn has lapsed, so the first in line looks now and then.
        wait(thread.equals(waiting.peek()) ? POLL_MILLIS : 0);
      }
    } catch (InterruptedException e) {
      thread.interrupt();
    } finally {
      waiting.remove(thread);
      notifyAll();
    }
    long now = clock.getAsLong();
    return new Turn(now, now);
  }

  private boolean hasFreeCore() {
    long now = clock.getAsLong();
    running
        .entrySet()
        .removeIf(turn -> isIdle(turn.getKey()) || now - turn.getValue().renewed > LAPSE_NANOS);
    return running.size() < count();
  }

  private static boolean isIdle(Thread thread) {
    Thread.State state = thread.getState();
    return state != Thread.State.RUNNABLE && state != Thread.State.BLOCKED;
  }
}
