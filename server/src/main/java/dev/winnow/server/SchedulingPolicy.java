package dev.winnow.server;

import java.util.ArrayDeque;
import java.util.Collections;
import java.util.Comparator;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.SequencedMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Decides which reads run, wait and are refused. It has no clock, threads or locks: each call is
 * told the time in nanoseconds, and {@link Scheduler} carries the decisions out. Not thread-safe.
 *
 * <p>One job runs on each core, and more in the proportion that jobs lately waited for the disk.
 * Time is shared equally at each level of a tree: among collections, among the credentials used on
 * one, and among the kinds of work of one credential. A free core goes down the tree by least time
 * used, to a lane of like jobs.
 *
 * <p>A lane finishes what it has begun before it begins more, since under overload interleaved jobs
 * would all end late. It serves the oldest first until that one has spent half its patience. From
 * then on the queue is a standing one, and the newest has the best chance.
 */
final class SchedulingPolicy {
  /** How long a job runs before it offers its turn to other lanes. */
  static final long SLICE_NANOS = 2_000_000;

  /** A pause can waste all the work of a job with a deadline, so its first slice is longer. */
  private static final long MAX_FIRST_SLICE_NANOS = 20_000_000;

  /** Bounds how long a share is held back for having used cores that nobody else wanted. */
  private static final long MAX_DEBT_NANOS = 100_000_000;

  /** A job that takes this many times the usual leaves its lane, so as not to block it. */
  private static final int OUTLIER_FACTOR = 10;

  private static final Object OUTLIERS = new Object();
  private static final int MAX_COSTS = 4_096;
  private static final double DISK_MEMORY_NANOS = 200e6;

  enum State {
    WAITING,
    RUNNING,
    PAUSED,
    /** There was no room in the queue. */
    CROWDED_OUT,
    /** Less time was left than the job, or those before it, would take. */
    HOPELESS,
    ENDED
  }

  /** Jobs of one kind on one collection are expected to take about as long as each other. */
  record Work(String collection, Object kind) {}

  /** One read. Only its state may be looked at without the policy's lock. */
  static class Job {
    final Work work;
    final String credential;
    final long arrived;
    final long patience;
    final boolean hasDeadline;
    volatile State state = State.WAITING;
    private @Nullable Share lane;
    private long chargedUntil;
    private long used;

    /**
     * @param patience how long after its arrival it must have ended, if it has a deadline, and
     *     otherwise have begun
     */
    Job(Work work, String credential, long arrived, long patience, boolean hasDeadline) {
      this.work = work;
      this.credential = credential;
      this.arrived = arrived;
      this.patience = patience;
      this.hasDeadline = hasDeadline;
    }

    long firstSlice() {
      return hasDeadline
          ? Math.clamp(patience / 2, SLICE_NANOS, MAX_FIRST_SLICE_NANOS)
          : SLICE_NANOS;
    }

    long timeLeft(long now) {
      return patience - (now - arrived);
    }

    private Share lane() {
      return Objects.requireNonNull(lane);
    }
  }

  /** A node of the tree. It exists while it has jobs, and only a lane holds them itself. */
  private static final class Share {
    final @Nullable Share parent;
    final Object key;
    final Map<Object, Share> children = new LinkedHashMap<>(2);
    final Deque<Job> waiting = new ArrayDeque<>(0);
    final Deque<Job> paused = new ArrayDeque<>(0);
    int jobsBelow;
    int waitingBelow;
    int pausedBelow;

    /**
     * What each child would have used by now, had they shared exactly. A child that used less
     * counts as having used this much, so it cannot save time up.
     */
    long clock;

    /** The time used, on the parent's clock. */
    long used;

    Share(@Nullable Share parent, Object key) {
      this.parent = parent;
      this.key = key;
    }

    Share child(Object name) {
      return children.computeIfAbsent(name, _ -> new Share(this, name));
    }

    void count(int jobs, int waits, int pauses) {
      jobsBelow += jobs;
      waitingBelow += waits;
      pausedBelow += pauses;
      if (parent != null) {
        if (jobsBelow == 0) {
          parent.children.remove(key);
        }
        parent.count(jobs, waits, pauses);
      }
    }

    void charge(long nanos) {
      if (parent != null) {
        used = Math.min(Math.max(used, parent.clock), parent.clock + MAX_DEBT_NANOS) + nanos;
        parent.clock += nanos / parent.children.size();
        parent.charge(nanos);
      }
    }

    /** The lane that is owed the most time, of those that want a turn. */
    Share neediestLane() {
      Share best = null;
      for (Share child : children.values()) {
        if (child.waitingBelow + child.pausedBelow > 0
            && (best == null || Math.max(child.used, clock) < Math.max(best.used, clock))) {
          best = child;
        }
      }
      return best == null ? this : best.neediestLane();
    }

    Share longestLane() {
      return children.isEmpty()
          ? this
          : Collections.max(children.values(), Comparator.comparingInt(each -> each.waitingBelow))
              .longestLane();
    }

    boolean hasStandingQueue(long now) {
      Job oldest = waiting.getFirst();
      return oldest.timeLeft(now) < oldest.patience / 2;
    }
  }

  private final int cores;
  private final int maxRunning;
  private final int maxQueued;
  private final Consumer<Job> decided;
  private final Share root = new Share(null, "");
  private final SequencedMap<Work, Long> costs = new LinkedHashMap<>(16, 0.75f, true);
  private double diskFraction;
  private int running;
  private int blocked;

  /**
   * @param decided is told of each job that may now run, or has been refused
   */
  SchedulingPolicy(int cores, int maxRunning, int maxQueued, Consumer<Job> decided) {
    this.cores = Math.min(cores, maxRunning);
    this.maxRunning = maxRunning;
    this.maxQueued = maxQueued;
    this.decided = decided;
  }

  /** Runs, queues or refuses a new job. A free core refuses none, so a wrong cost is corrected. */
  void arrive(Job job, long now) {
    if (running >= limit() && isHopeless(job, now)) {
      // A cost above the whole deadline refuses every such job, so none would ever correct it.
      costs.computeIfPresent(job.work, (_, cost) -> cost > job.patience ? cost - cost / 8 : cost);
      decide(job, State.HOPELESS);
      return;
    }
    Share lane = root.child(job.work.collection).child(job.credential).child(job.work.kind);
    job.lane = lane;
    lane.waiting.addLast(job);
    lane.count(1, 1, 0);
    dispatch(now);
    if (job.state == State.WAITING && job.hasDeadline && wouldWaitInVain(job, now)) {
      // Waiting in vain for the deadline would cost a thread and two wake-ups.
      lane.waiting.removeLast();
      lane.count(-1, -1, 0);
      decide(job, State.HOPELESS);
    }
    if (queued() > maxQueued) {
      Share longest = root.longestLane();
      boolean oldest = longest.hasStandingQueue(now);
      Job loser = oldest ? longest.waiting.removeFirst() : longest.waiting.removeLast();
      longest.count(-1, -1, 0);
      decide(loser, State.CROWDED_OUT);
    }
  }

  /** A running job has used its slice. It runs on, unless another lane is owed more. */
  void offerTurn(Job job, long now) {
    charge(job, now);
    Share lane = job.lane();
    long usual = costs.getOrDefault(job.work, 0L);
    if (usual > 0 && job.used > OUTLIER_FACTOR * usual && !lane.key.equals(OUTLIERS)) {
      Share outliers = Objects.requireNonNull(lane.parent).child(OUTLIERS);
      // Its lane begins another job once it has left. Without a bound, begun jobs would fill the
      // queue.
      if (outliers.jobsBelow < maxRunning) {
        outliers.count(1, 0, 0);
        lane.count(-1, 0, 0);
        job.lane = outliers;
      }
    }
    running--;
    job.state = State.PAUSED;
    if (job.lane().equals(lane)) {
      lane.paused.addFirst(job);
    } else {
      job.lane().paused.addLast(job); // behind earlier outliers, which would otherwise never end
    }
    job.lane().count(0, 0, 1);
    dispatch(now);
  }

  /**
   * Ends a job in any state.
   *
   * @param completed whether it did all its work, so that its time tells what such a job takes
   */
  void leave(Job job, long now, boolean completed) {
    switch (job.state) {
      case WAITING -> {
        job.lane().waiting.remove(job);
        job.lane().count(-1, -1, 0);
      }
      case PAUSED -> {
        job.lane().paused.remove(job);
        job.lane().count(-1, 0, -1);
      }
      case RUNNING -> {
        charge(job, now);
        if (completed) {
          learnCost(job);
        }
        running--;
        job.lane().count(-1, 0, 0);
      }
      case CROWDED_OUT, HOPELESS, ENDED -> {}
    }
    job.state = State.ENDED;
    dispatch(now);
  }

  /** Notes that of some time that a job held a turn, a part went in waiting for the disk. */
  void observe(long nanos, long diskNanos) {
    if (nanos > 0) {
      double weight = nanos / (nanos + DISK_MEMORY_NANOS);
      diskFraction += weight * ((double) diskNanos / nanos - diskFraction);
    }
  }

  /** A running job begins or ends a wait for something that another job may have to give up. */
  void setBlocked(boolean begins, long now) {
    blocked += begins ? 1 : -1;
    dispatch(now);
  }

  /** How many jobs keep the cores busy. */
  int limit() {
    long busy = Math.round(cores / Math.max(1e-3, 1 - diskFraction));
    return Math.clamp(busy + blocked, cores, maxRunning);
  }

  boolean hasIdleCore() {
    return running < cores;
  }

  int running() {
    return running;
  }

  int queued() {
    return root.waitingBelow + root.pausedBelow;
  }

  private void dispatch(long now) {
    while (queued() > 0 && running < limit()) {
      Share lane = root.neediestLane();
      Job job = lane.paused.pollFirst();
      if (job != null) {
        lane.count(0, 0, -1);
      } else {
        job = lane.hasStandingQueue(now) ? lane.waiting.removeLast() : lane.waiting.removeFirst();
        if (queued() > 1 && isHopeless(job, now)) {
          lane.count(-1, -1, 0);
          decide(job, State.HOPELESS);
          continue;
        }
        lane.count(0, -1, 0);
      }
      running++;
      job.chargedUntil = now;
      decide(job, State.RUNNING);
    }
  }

  /** Whether its lane's queue would outlast a job's deadline, even if the lane had every core. */
  private boolean wouldWaitInVain(Job job, long now) {
    Share lane = job.lane();
    if (lane.hasStandingQueue(now) && lane.waiting.getFirst().patience > job.patience) {
      return false; // More patient jobs made the queue, and the newest goes before them.
    }
    return job.timeLeft(now) < lane.waiting.size() * costs.getOrDefault(job.work, 0L) / limit();
  }

  private boolean isHopeless(Job job, long now) {
    return job.hasDeadline && job.timeLeft(now) < costs.getOrDefault(job.work, 0L);
  }

  private void decide(Job job, State state) {
    job.state = state;
    decided.accept(job);
  }

  private static void charge(Job job, long now) {
    long nanos = now - job.chargedUntil;
    job.chargedUntil = now;
    job.used += nanos;
    job.lane().charge(nanos);
  }

  /** A moving mean, which one slow job can raise only a little. */
  private void learnCost(Job job) {
    costs.merge(
        job.work, job.used, (mean, used) -> mean + (Math.min(used, 4 * mean + 8) - mean) / 8);
    if (costs.size() > MAX_COSTS) {
      costs.pollFirstEntry();
    }
  }
}
