package dev.winnow.server;

import dev.winnow.indexing.search.SearchTimeoutException;
import dev.winnow.server.Problem.Kind;
import dev.winnow.server.SchedulingPolicy.Job;
import dev.winnow.server.SchedulingPolicy.State;
import dev.winnow.server.SchedulingPolicy.Work;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * Gives reads their turns on the cores, as {@link SchedulingPolicy} decides. A read stays on its
 * request's thread, which is parked while it has no turn. Thread-safe.
 */
final class Scheduler {
  /** Measuring a wait for the disk takes system calls, so quick searches are only sampled. */
  private static final long SAMPLE_PERIOD_NANOS = 1_000_000;

  private final SchedulingPolicy policy;
  private final int capacity;
  private volatile long lastSampleNanos = System.nanoTime();

  Scheduler(int cores, int maxRunning, int maxQueued) {
    policy = new SchedulingPolicy(cores, maxRunning, maxQueued, job -> ((Turn) job).wake());
    capacity = maxRunning + maxQueued;
  }

  /**
   * Waits for a turn.
   *
   * @param timeoutMillis the read's time limit from its arrival, or 0 for none
   * @param maxWait how long a read without a time limit may wait
   * @throws Problem 429 if it is refused
   * @throws SearchTimeoutException as soon as the time limit passes
   */
  Turn enter(Work work, String credential, long arrived, long timeoutMillis, Duration maxWait) {
    Turn turn =
        timeoutMillis > 0
            ? new Turn(
                work, credential, arrived, TimeUnit.MILLISECONDS.toNanos(timeoutMillis), true)
            : new Turn(work, credential, System.nanoTime(), maxWait.toNanos(), false);
    boolean contended;
    synchronized (policy) {
      contended = !policy.hasIdleCore();
      policy.arrive(turn, System.nanoTime());
    }
    turn.await(turn.firstSlice(), contended);
    return turn;
  }

  /** The most threads that reads hold, running or waiting. */
  int capacity() {
    return capacity;
  }

  int running() {
    synchronized (policy) {
      return policy.running();
    }
  }

  int queued() {
    synchronized (policy) {
      return policy.queued();
    }
  }

  /** One read's right to a core. For the thread that entered. */
  final class Turn extends Job implements AutoCloseable {
    private final Thread thread = Thread.currentThread();
    private long sliceEnd;
    private boolean completed;

    /** Null unless this slice is sampled. That matters only while the cores are all taken. */
    private @Nullable DiskWait diskWait;

    private Turn(Work work, String credential, long arrived, long patience, boolean hasDeadline) {
      super(work, credential, arrived, patience, hasDeadline);
    }

    /** Called between blocks of work. Once the slice is used, it waits while others are owed. */
    void betweenBlocks(long now) {
      if (now - sliceEnd >= 0) {
        DiskWait.Sample sample = diskWait == null ? null : diskWait.stop();
        boolean contended;
        synchronized (policy) {
          observe(sample);
          contended = policy.queued() > 0 || !policy.hasIdleCore();
          policy.offerTurn(this, System.nanoTime());
        }
        await(SchedulingPolicy.SLICE_NANOS, contended);
      }
    }

    /** Lets another read use the core during a wait, such as one for memory. */
    void lendDuring(Runnable wait) {
      synchronized (policy) {
        policy.setBlocked(true, System.nanoTime());
      }
      try {
        wait.run();
      } finally {
        synchronized (policy) {
          policy.setBlocked(false, System.nanoTime());
        }
      }
    }

    /** Notes that the read has done all its work. */
    void complete() {
      completed = true;
    }

    @Override
    public void close() {
      DiskWait.Sample sample = diskWait == null ? null : diskWait.stop();
      diskWait = null;
      synchronized (policy) {
        observe(sample);
        policy.leave(this, System.nanoTime(), completed);
      }
    }

    private void observe(DiskWait.@Nullable Sample sample) {
      if (sample != null) {
        policy.observe(sample.nanos(), sample.diskNanos());
      }
    }

    private void wake() {
      if (!thread.equals(Thread.currentThread())) {
        LockSupport.unpark(thread);
      }
    }

    private void await(long slice, boolean contended) {
      diskWait = null;
      for (State seen; (seen = state) != State.RUNNING; ) {
        long left =
            seen == State.PAUSED && !hasDeadline ? Long.MAX_VALUE : timeLeft(System.nanoTime());
        boolean refused = seen != State.WAITING && seen != State.PAUSED;
        if (refused || left <= 0 || thread.isInterrupted()) {
          close();
          throw refusal(seen, left);
        }
        LockSupport.parkNanos(this, left);
      }
      long now = System.nanoTime();
      sliceEnd = now + slice;
      if (contended && now - lastSampleNanos >= SAMPLE_PERIOD_NANOS) {
        lastSampleNanos = now;
        diskWait = new DiskWait();
      }
    }

    private RuntimeException refusal(State seen, long left) {
      if (hasDeadline && left <= 0) {
        return new SearchTimeoutException(TimeUnit.NANOSECONDS.toMillis(patience));
      }
      return new Problem(
          Kind.OVERLOADED,
          seen == State.HOPELESS
              ? "the server is too busy to answer within timeout_ms; retry shortly, or raise it"
              : "the server has more searches than it can answer; retry shortly");
    }
  }
}
