package dev.winnow.indexing.merge;

import dev.winnow.rerank.os.ThreadPriority;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.function.LongSupplier;

/**
 * Counts the cores that searches leave, and lets that many threads build graphs.
 *
 * <p>A low priority is not enough: a search that wakes on a busy core may still wait out the other
 * thread's time slice. So graph builders keep off as many cores as searches have lately used at
 * once, but always keep one.
 *
 * <p>When builders outnumber the spare cores, the clock alone says which of them run: round robin,
 * a time slice each. None holds a permit, so one that waits for another cannot block it.
 * Thread-safe.
 */
public final class SpareCores {
  /** From a few searches a second upwards, their cores stay free between them. */
  static final Duration DEMAND_WINDOW = Duration.ofMillis(300);

  /** How long a thread runs before it lets a waiting one have its core. */
  static final Duration SLICE = Duration.ofMillis(50);

  private static final long POLL_NANOS = Duration.ofMillis(2).toNanos();

  private record Peak(int searches, long at) {}

  private final int cores;
  private final LongSupplier clock;
  private final AtomicInteger searching = new AtomicInteger();
  private final AtomicInteger ingesting = new AtomicInteger();
  private volatile Peak peak = new Peak(0, 0);

  private final List<Thread> builders = new CopyOnWriteArrayList<>();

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

  /** Notes threads that begin to parse or index, or with a negative number end. */
  void addIngesting(int threads) {
    ingesting.addAndGet(threads);
  }

  /** Whether there is a core that no search, write or graph builder uses. */
  public boolean hasIdle() {
    int searches = Math.max(searching.get(), recentPeak(clock.getAsLong()));
    return searches + ingesting.get() + builders.size() < cores;
  }

  private int recentPeak(long now) {
    Peak last = peak;
    return now - last.at < DEMAND_WINDOW.toNanos() ? last.searches : 0;
  }

  /** Runs a task, with the calling thread counted as a builder meanwhile. */
  void build(Runnable task) {
    builders.add(Thread.currentThread());
    try {
      task.run();
    } finally {
      builders.remove(Thread.currentThread());
    }
  }

  /** Like {@link #build}, for optional help, which starts only once a core is unused. */
  void help(Runnable task) {
    while (builders.size() >= count()) {
      LockSupport.parkNanos(POLL_NANOS);
    }
    build(task);
  }

  /** Pauses a builder until its time slice. It must hold no lock that a search or write needs. */
  void awaitSlice() {
    while (!mayRun(Thread.currentThread())) {
      LockSupport.parkNanos(POLL_NANOS);
    }
  }

  boolean mayRun(Thread thread) {
    int rank = builders.indexOf(thread);
    long slice = clock.getAsLong() / SLICE.toNanos();
    return rank < 0 || Math.floorMod(rank - slice, Math.max(1, builders.size())) < count();
  }

  /** Makes daemon threads that run at a lower priority than searches. */
  static ThreadFactory threads(String name) {
    return task ->
        Thread.ofPlatform()
            .daemon()
            .name(name)
            .unstarted(
                () -> {
                  ThreadPriority.lowerThisThread();
                  task.run();
                });
  }

  /** A pool that queues without limit. Idle threads end, so it need not be shut down. */
  static ExecutorService pool(String name, int size) {
    var queue = new LinkedBlockingQueue<Runnable>();
    var pool = new ThreadPoolExecutor(size, size, 5, TimeUnit.SECONDS, queue, threads(name));
    pool.allowCoreThreadTimeOut(true);
    return pool;
  }
}
