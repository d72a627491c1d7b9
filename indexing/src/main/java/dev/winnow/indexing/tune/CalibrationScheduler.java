package dev.winnow.indexing.tune;

import dev.winnow.indexing.model.CollectionSpec;
import dev.winnow.indexing.model.StoreException;
import dev.winnow.indexing.search.Calibration;
import dev.winnow.indexing.search.MeasuredRecall;
import dev.winnow.indexing.search.RecallPolicy;
import dev.winnow.indexing.search.RecentQueries;
import dev.winnow.rerank.os.ThreadPriority;
import dev.winnow.rerank.prefetch.Backoff;
import dev.winnow.rerank.prefetch.Prefetcher;
import dev.winnow.rerank.rescore.Rescorer;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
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
 * <p>A collection that lacks a good calibration gets an idle core for as long as it takes. All
 * other work is paced: after each query the thread rests, so that it takes a small share of the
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

  /** After this long, a run stores what it has found so far if that is better than waiting. */
  private static final long FIRST_RESULT = Duration.ofSeconds(15).toNanos();

  /** Queries may change their kind, so new ones are measured again after this long. */
  private static final long RENEWAL = Duration.ofMinutes(10).toNanos();

  /** A run that failed, most likely on damage, waits this long before the next try. */
  private static final long RETRY = Duration.ofHours(1).toNanos();

  /** How badly a collection needs a run, worst first. */
  private enum Need {
    FIRST_RESULT,
    BETTER_RESULT,
    RENEWAL,
    NONE
  }

  /** What is remembered of a collection while it is open. Times are by {@code nanoTime}. */
  private static final class State {
    @Nullable CalibrationRun run;
    @Nullable Calibration stored;
    long began = System.nanoTime();
    long neededSince = began;
    long notBefore = began;
    long queriesSeen;
    Need need = Need.NONE;
  }

  private final Supplier<List<Subject>> collections;
  private final BooleanSupplier hasIdleCore;
  private final Rescorer rescorer;
  private final CountDownLatch closed = new CountDownLatch(1);
  private final Map<Subject, State> states = new HashMap<>();

  /** Its reads have their own backoff, so that they do not change how searches prefetch. */
  public CalibrationScheduler(
      Supplier<List<Subject>> openCollections, BooleanSupplier hasIdleCore, Prefetcher prefetcher) {
    this.collections = openCollections;
    this.hasIdleCore = hasIdleCore;
    this.rescorer = new Rescorer(prefetcher, Backoff.adaptive());
  }

  public void start() {
    Thread.ofPlatform().daemon().name("winnow-calibration").start(this::run);
  }

  private void run() {
    ThreadPriority.setLongSlices(true);
    try {
      for (long rest = POLL; !closed.await(rest, TimeUnit.NANOSECONDS); ) {
        long start = THREADS.getCurrentThreadCpuTime();
        Need served = step(false);
        long paced = (long) ((THREADS.getCurrentThreadCpuTime() - start) * (1 / PACED_SHARE - 1));
        rest =
            switch (served) {
              case NONE -> Math.max(POLL, paced);
              case RENEWAL -> paced;
              case FIRST_RESULT, BETTER_RESULT ->
                  hasIdleCore.getAsBoolean() ? 0 : Math.min(paced, 10 * POLL);
            };
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  /** Finishes every run that is due, on the calling thread and without resting. */
  public void runNow() {
    while (step(true) != Need.NONE) {}
  }

  /** Runs one query for the collection that needs it most. */
  private synchronized Need step(boolean atOnce) {
    List<Subject> open = collections.get();
    states.keySet().retainAll(new HashSet<>(open));
    Subject next = null;
    Need worst = Need.NONE;
    for (Subject collection : open) {
      State state = states.computeIfAbsent(collection, _ -> new State());
      if (isReady(collection, state, atOnce)) {
        // A run that is under way goes first among equals, so that few are held at once.
        int order = state.need.compareTo(worst);
        if (order < 0 || (order == 0 && state.run != null)) {
          next = collection;
          worst = state.need;
        }
      }
    }
    if (next != null) {
      Subject collection = next;
      State state = Objects.requireNonNull(states.get(next));
      peek(collection, state, view -> advance(collection, state, view));
    }
    return worst;
  }

  private boolean isReady(Subject collection, State state, boolean atOnce) {
    long now = System.nanoTime();
    state.need = Need.NONE;
    if (now - state.notBefore >= 0) {
      peek(
          collection,
          state,
          view -> {
            state.need = need(collection, state, view.getIndexReader());
            return true;
          });
    }
    if (state.need == Need.NONE) {
      state.run = null;
      state.neededSince = now;
      return false;
    }
    return atOnce || now - state.neededSince >= PATIENCE || collection.isSettled();
  }

  private static Need need(Subject collection, State state, IndexReader reader) {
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
    boolean unfinished = state.run != null && state.run.mark().equals(last.mark()) && used == 0;
    if (unfinished || recent.size() >= Math.max(CalibrationRun.MIN_REAL_QUERIES, used + used / 4)) {
      return Need.BETTER_RESULT;
    }
    boolean newQueries =
        recent.added() - state.queriesSeen >= Math.max(used, CalibrationRun.MIN_REAL_QUERIES)
            && System.nanoTime() - state.began >= RENEWAL;
    return changed || newQueries || state.run != null ? Need.RENEWAL : Need.NONE;
  }

  private boolean advance(Subject collection, State state, IndexSearcher view) throws IOException {
    IndexReader reader = view.getIndexReader();
    if (reader.numDocs() < 2) {
      return false;
    }
    CalibrationRun run = state.run;
    if (run != null && CalibrationRun.hasChanged(run.mark(), reader)) {
      // Starting again at once could go on for ever. It waits to settle, or for its patience to
      // end.
      state.run = null;
      state.neededSince = System.nanoTime();
      return false;
    }
    if (run == null
        || (run.source() == Calibration.Source.RECORDS
            && collection.recentQueries().size() >= CalibrationRun.MIN_REAL_QUERIES)) {
      run = new CalibrationRun(reader, collection.recentQueries().toList(), rescorer);
      state.run = run;
      state.began = System.nanoTime();
      state.stored = collection.policy().calibration();
      state.queriesSeen = collection.recentQueries().added();
    }
    run.step(view);
    boolean overdue =
        System.nanoTime() - state.began >= FIRST_RESULT
            && (state.need == Need.FIRST_RESULT || run.isFarAheadOf(state.stored));
    if (run.measured() > 0 && (run.isComplete() || overdue)) {
      Calibration result = run.result(collection.policy().settings().recall());
      collection.store(result, state.stored);
      state.stored = result;
    }
    if (run.isComplete()) {
      state.run = null;
      state.neededSince = System.nanoTime();
      if (run.measured() == 0) {
        // Segments of format 1 have no codes, and are soon rewritten.
        state.notBefore = System.nanoTime() + FIRST_RESULT;
      }
      warnIfShort(collection.name(), collection.policy());
    }
    return true;
  }

  private static void peek(
      Subject collection, State state, IOFunction<IndexSearcher, Boolean> work) {
    try {
      collection.peek(work);
    } catch (AlreadyClosedException | StoreException.NotFound | StoreException.Closed e) {
      state.run = null;
    } catch (IOException | RuntimeException | InternalError e) {
      // Reading a mapped file that has been cut short is an InternalError.
      LOG.warn("Could not calibrate collection {}", collection.name(), e);
      state.run = null;
      state.notBefore = System.nanoTime() + RETRY;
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
    closed.countDown();
  }
}
