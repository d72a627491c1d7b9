package dev.winnow.indexing.tune;

import static dev.winnow.indexing.tune.CalibrationRun.MIN_REAL_QUERIES;

import dev.winnow.indexing.merge.BackgroundLoop;
import dev.winnow.indexing.model.CollectionSpec;
import dev.winnow.indexing.model.StoreException;
import dev.winnow.indexing.search.Calibration;
import dev.winnow.indexing.search.Calibration.MeasuredRecall;
import dev.winnow.indexing.search.RecallPolicy;
import dev.winnow.indexing.search.RecentQueries;
import dev.winnow.rerank.os.PageCache;
import dev.winnow.rerank.os.ThreadPriority;
import dev.winnow.rerank.prefetch.Backoff;
import dev.winnow.rerank.prefetch.Prefetcher;
import dev.winnow.rerank.rescore.Rescorer;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.time.Duration;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.function.BooleanSupplier;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import org.apache.lucene.index.IndexReader;
import org.apache.lucene.search.IndexSearcher;
import org.apache.lucene.store.AlreadyClosedException;
import org.apache.lucene.util.IOFunction;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps the open collections calibrated, on one thread.
 *
 * <p>A settled collection that lacks a good calibration gets an idle core for as long as it takes.
 * All other work is paced: after each query the thread rests, so that it takes a small share of the
 * cores. Rests follow the CPU time that was used, and the thread has the usual priority, so a run
 * still ends on a loaded host.
 */
public final class CalibrationScheduler implements AutoCloseable {
  /** A collection as the scheduler needs it. Looking does not open it, or keep it open. */
  public interface Subject {
    String name();

    RecallPolicy policy();

    RecentQueries recentQueries();

    /** Whether writes have paused and merges have ended, so that a calibration will last. */
    boolean isSettled();

    /** Runs {@code work} on the current view. False if it says so, or the collection is closed. */
    boolean peek(IOFunction<IndexSearcher, Boolean> work) throws IOException;

    /** Stores a result, unless the calibration is no longer {@code replaced}. */
    void store(Calibration result, @Nullable Calibration replaced) throws IOException;
  }

  private static final Logger LOG = LoggerFactory.getLogger(CalibrationScheduler.class);
  private static final ThreadMXBean THREADS = ManagementFactory.getThreadMXBean();
  private static final long POLL = Duration.ofSeconds(1).toNanos();

  /** Paced work takes this share of one core. */
  private static final double PACED_SHARE = 0.02;

  /** A collection that never settles is calibrated anyway after this long. */
  private static final long PATIENCE = Duration.ofMinutes(2).toNanos();

  /**
   * After this long, a run stores what it has found so far if that is better than waiting. For a
   * collection with no result the time counts from when it was ready, so its wait behind others
   * counts too.
   */
  private static final long FIRST_RESULT = Duration.ofSeconds(10).toNanos();

  /** One rest may come before that time starts and one may overrun it, for 30 seconds in all. */
  private static final long LONGEST_REST = Duration.ofSeconds(10).toNanos();

  /** Queries may change their kind, so new ones are measured again after this long. */
  private static final long RENEWAL = Duration.ofMinutes(10).toNanos();

  /** A run that failed, most likely on damage, waits this long before the next try. */
  private static final long RETRY = Duration.ofHours(1).toNanos();

  /**
   * A query's answer takes thousands of vectors. Asked for at once they would fill the disk's
   * queue, and a search's reads would wait behind them.
   */
  private static final long PAGES_IN_FLIGHT = 64;

  /** How badly a collection needs a run, worst first. */
  private enum Need {
    FIRST_RESULT,
    BETTER_RESULT,
    RENEWAL,
    NONE
  }

  private final Supplier<List<Subject>> collections;
  private final BooleanSupplier hasIdleCore;
  private final LongSupplier clock;
  private final Rescorer rescorer;
  private final BackgroundLoop loop = new BackgroundLoop();
  private final Map<Subject, Task> tasks = new HashMap<>();
  private @Nullable Task current;
  private long chosenAt;

  /**
   * Its reads have their own backoff, so that they do not change how searches prefetch.
   *
   * @param clock in nanoseconds
   */
  public CalibrationScheduler(
      Supplier<List<Subject>> openCollections,
      BooleanSupplier hasIdleCore,
      Prefetcher prefetcher,
      LongSupplier clock) {
    this.clock = clock;
    this.collections = openCollections;
    this.hasIdleCore = hasIdleCore;
    this.rescorer =
        new Rescorer(prefetcher.apart(PAGES_IN_FLIGHT * PageCache.pageSize()), Backoff.adaptive());
  }

  public void start() {
    loop.start("winnow-calibration", this::run);
  }

  private void run() {
    ThreadPriority.setLongSlices(true);
    loop.sleep(POLL);
    while (true) {
      long start = THREADS.getCurrentThreadCpuTime();
      Need served = step(false);
      long paced = (long) ((THREADS.getCurrentThreadCpuTime() - start) * (1 / PACED_SHARE - 1));
      loop.sleep(
          switch (served) {
            case NONE -> Math.max(POLL, paced);
            case RENEWAL -> paced;
            case FIRST_RESULT, BETTER_RESULT -> mayTakeCore() ? 0 : Math.min(paced, LONGEST_REST);
          });
    }
  }

  /** A collection that is still changing is not worth a whole core: its result will not last. */
  private synchronized boolean mayTakeCore() {
    return hasIdleCore.getAsBoolean() && (current == null || current.collection.isSettled());
  }

  /** Finishes every run that is due, on the calling thread and without resting. */
  public void runNow() {
    while (step(true) != Need.NONE) {}
  }

  /**
   * Runs one query. A collection is chosen once for its run, and again each second, so that a paced
   * run gives way to a collection that has no calibration at all.
   */
  private synchronized Need step(boolean atOnce) {
    Task task = current;
    if (task == null || clock.getAsLong() - chosenAt >= POLL) {
      task = neediest(atOnce);
      chosenAt = clock.getAsLong();
    }
    current = task != null && task.peek(task::advance) ? task : null;
    return task == null ? Need.NONE : task.need;
  }

  private @Nullable Task neediest(boolean atOnce) {
    List<Subject> open = collections.get();
    tasks.keySet().retainAll(new HashSet<>(open));
    // A run that is under way goes first among equals, so that few are held at once.
    return open.stream()
        .map(collection -> tasks.computeIfAbsent(collection, Task::new))
        .filter(task -> task.isReady(atOnce))
        .min(Comparator.comparing((Task task) -> task.need).thenComparing(task -> task.run == null))
        .orElse(null);
  }

  /** The calibration of one collection while it is open. */
  private final class Task {
    private final Subject collection;
    private @Nullable CalibrationRun run;
    private @Nullable Calibration stored;
    private long began = clock.getAsLong();
    private long neededSince = began;
    private long notBefore = began;
    private long readySince = began;
    private boolean ready;
    private long queriesSeen;
    private Need need = Need.NONE;

    Task(Subject collection) {
      this.collection = collection;
    }

    boolean isReady(boolean atOnce) {
      long now = clock.getAsLong();
      if (now - notBefore < 0 || !peek(this::updateNeed)) {
        endRun();
        return false;
      }
      if (!ready) {
        readySince = now;
      }
      ready = atOnce || now - neededSince >= PATIENCE || collection.isSettled();
      return ready;
    }

    private boolean updateNeed(IndexSearcher view) {
      need = needFor(view.getIndexReader());
      return need != Need.NONE;
    }

    private Need needFor(IndexReader reader) {
      Calibration last = collection.policy().calibration();
      if (reader.numDocs() < 2) {
        return Need.NONE;
      }
      if (last == null || !last.holdsFor(reader)) {
        return Need.FIRST_RESULT;
      }
      boolean changed = CalibrationRun.hasChanged(last.mark(), reader);
      if (last.source() == Calibration.Source.TUNE) {
        return changed ? Need.RENEWAL : Need.NONE;
      }
      RecentQueries recent = collection.recentQueries();
      int used = last.source() == Calibration.Source.QUERIES ? last.queries() : 0;
      boolean unfinished = run != null && run.mark().equals(last.mark()) && used == 0;
      if (unfinished || recent.size() >= Math.max(MIN_REAL_QUERIES, used + used / 4)) {
        return Need.BETTER_RESULT;
      }
      boolean newQueries =
          recent.added() - queriesSeen >= Math.max(used, MIN_REAL_QUERIES)
              && clock.getAsLong() - began >= RENEWAL;
      return changed || newQueries || run != null ? Need.RENEWAL : Need.NONE;
    }

    /** Runs one query. Returns false if the need may have changed with it. */
    boolean advance(IndexSearcher view) throws IOException {
      IndexReader reader = view.getIndexReader();
      if (reader.numDocs() < 2 || (run != null && CalibrationRun.hasChanged(run.mark(), reader))) {
        // Starting again at once could go on for ever, so it first waits to settle.
        endRun();
        return false;
      }
      RecentQueries recent = collection.recentQueries();
      if (run == null
          || (run.source() == Calibration.Source.RECORDS && recent.size() >= MIN_REAL_QUERIES)) {
        run = new CalibrationRun(reader, recent.toList(), rescorer);
        began = clock.getAsLong();
        stored = collection.policy().calibration();
        queriesSeen = recent.added();
      }
      run.step(view);
      boolean overdue =
          need == Need.FIRST_RESULT
              ? clock.getAsLong() - readySince >= FIRST_RESULT
              : clock.getAsLong() - began >= FIRST_RESULT && run.isFarAheadOf(stored);
      if (!run.isComplete() && !overdue) {
        return true;
      }
      if (run.measured() > 0) {
        Calibration result =
            run.result(collection.policy().settings().recall(), recent.codesPerRead());
        collection.store(result, stored);
        stored = result;
      }
      if (run.isComplete()) {
        if (run.measured() == 0) {
          // Segments of format 1 have no codes, and are soon rewritten.
          notBefore = clock.getAsLong() + FIRST_RESULT;
        }
        endRun();
        warnIfShort(collection.name(), collection.policy());
      }
      return false;
    }

    private void endRun() {
      run = null;
      ready = false;
      neededSince = clock.getAsLong();
    }

    boolean peek(IOFunction<IndexSearcher, Boolean> work) {
      try {
        return collection.peek(work);
      } catch (AlreadyClosedException | StoreException.NotFound | StoreException.Closed e) {
        run = null;
      } catch (IOException | RuntimeException | InternalError e) {
        // Reading a mapped file that has been cut short is an InternalError.
        LOG.warn("Could not calibrate collection {}", collection.name(), e);
        run = null;
        notBefore = clock.getAsLong() + RETRY;
      }
      return false;
    }
  }

  /** Logs one line, with what would help, if a collection is known to miss its target. */
  public static void warnIfShort(String name, RecallPolicy policy) {
    CollectionSpec settings = policy.settings();
    MeasuredRecall measured = policy.measured().orElse(null);
    if (measured != null && measured.recall() < settings.recall()) {
      LOG.warn(
          "Collection {} finds {} of the nearest {}, short of its recall of {}. More effort does"
              + " not help; {}, or search with exact = true.",
          name,
          measured.recall(),
          measured.k(),
          settings.recall(),
          settings.bits() < 4
              ? "copy it to a collection with bits = " + 2 * settings.bits()
              : "lower its recall");
    }
  }

  @Override
  public void close() {
    loop.close();
  }
}
