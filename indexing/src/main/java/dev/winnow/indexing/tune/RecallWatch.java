package dev.winnow.indexing.tune;

import dev.winnow.indexing.merge.BackgroundThreads;
import dev.winnow.indexing.model.CollectionSpec;
import dev.winnow.indexing.model.StoreException;
import dev.winnow.indexing.search.Calibration;
import dev.winnow.indexing.search.MeasuredRecall;
import dev.winnow.indexing.search.RecallPolicy;
import dev.winnow.indexing.search.SearchDefaults;
import dev.winnow.rerank.prefetch.Backoff;
import dev.winnow.rerank.prefetch.Prefetcher;
import dev.winnow.rerank.rescore.Rescorer;
import java.io.IOException;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.apache.lucene.index.IndexReader;
import org.apache.lucene.search.IndexSearcher;
import org.apache.lucene.store.AlreadyClosedException;
import org.apache.lucene.util.IOFunction;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps the open collections' recall measured, on one background thread. After each query it rests
 * for so long that it works, or waits for the disk, under 2% of the time.
 */
public final class RecallWatch implements AutoCloseable {
  /** A collection as the watch needs it. Looking does not open it, or keep it open. */
  public interface Watched {
    String name();

    RecallPolicy policy();

    /** Whether writes have paused and merges have ended, so that a measurement will last. */
    boolean isSettled();

    /** Runs {@code work} on the current view. False if it says so, or the collection is closed. */
    boolean peek(IOFunction<IndexSearcher, Boolean> work) throws IOException;

    /** Stores a result, unless the tuned setting is no longer the one that it was made with. */
    void store(Calibration result, @Nullable SearchDefaults tuned) throws IOException;
  }

  private static final Logger LOG = LoggerFactory.getLogger(RecallWatch.class);

  private static final int REST_PER_WORK = 55;
  private static final Duration POLL = Duration.ofSeconds(2);

  /** A collection that never settles is checked anyway after this long. */
  private static final Duration PATIENCE = Duration.ofMinutes(2);

  /** A check that failed, most likely on damage, waits this long before the next try. */
  private static final Duration RETRY = Duration.ofHours(1);

  private final Supplier<List<Watched>> collections;
  private final Rescorer rescorer;
  private final CountDownLatch closed = new CountDownLatch(1);

  /** The collections whose check is due. */
  private final Map<Watched, Due> due = new HashMap<>();

  /** A check that is waiting or under way. */
  private static final class Due {
    long startBy = System.nanoTime() + PATIENCE.toNanos();
    long notBefore = System.nanoTime();
    @Nullable RecallCheck check;
  }

  /** Its reads have their own backoff, so that they do not change how searches prefetch. */
  public RecallWatch(Supplier<List<Watched>> openCollections, Prefetcher prefetcher) {
    this.collections = openCollections;
    this.rescorer = new Rescorer(prefetcher, Backoff.adaptive());
  }

  public void start() {
    BackgroundThreads.named("winnow-recall").newThread(this::run).start();
  }

  private void run() {
    try {
      for (long rest = POLL.toNanos(); !closed.await(rest, TimeUnit.NANOSECONDS); ) {
        long start = System.nanoTime();
        boolean worked = step(false);
        rest = Math.max(worked ? 0 : POLL.toNanos(), REST_PER_WORK * (System.nanoTime() - start));
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  /** Finishes every check that is due, on the calling thread and without resting. */
  public void checkNow() {
    while (step(true)) {}
  }

  /** Runs one query of the most pressing check. False if there is nothing to do. */
  private synchronized boolean step(boolean atOnce) {
    List<Watched> open = collections.get();
    due.keySet().retainAll(new HashSet<>(open));
    Watched next = null;
    int lowest = Integer.MAX_VALUE;
    for (Watched collection : open) {
      int rank = rankIfReady(collection, atOnce);
      if (rank < lowest) {
        next = collection;
        lowest = rank;
      }
    }
    if (next != null) {
      advance(next, Objects.requireNonNull(due.get(next)));
    }
    return next != null;
  }

  /** The lower, the more pressing a collection's check; the largest int if it is not to run now. */
  private int rankIfReady(Watched collection, boolean atOnce) {
    RecallPolicy policy = collection.policy();
    if (!peek(collection, view -> RecallCheck.isDue(policy, view.getIndexReader()))) {
      due.remove(collection);
      return Integer.MAX_VALUE;
    }
    Due state = due.computeIfAbsent(collection, _ -> new Due());
    long now = System.nanoTime();
    if (now - state.notBefore < 0
        || !(atOnce || now - state.startBy >= 0 || collection.isSettled())) {
      return Integer.MAX_VALUE;
    }
    // One collection at a time gets its early result, and then one at a time its full result.
    int queries = state.check == null ? 0 : state.check.queries();
    return (queries < RecallCheck.EARLY_QUERIES ? 0 : 2 * RecallCheck.QUERIES) - queries;
  }

  private void advance(Watched collection, Due state) {
    RecallPolicy policy = collection.policy();
    peek(
        collection,
        view -> {
          IndexReader reader = view.getIndexReader();
          RecallCheck check = state.check;
          state.check = null;
          if (!RecallCheck.isDue(policy, reader)) {
            return false;
          }
          if (check == null || !check.stillFits(policy, reader)) {
            check = new RecallCheck(policy, reader, rescorer);
          }
          check.step(view);
          if (check.isComplete() || check.queries() == RecallCheck.EARLY_QUERIES) {
            collection.store(check.result(), policy.tuned());
          }
          if (check.isComplete()) {
            due.remove(collection);
            warnIfShort(collection.name(), collection.policy());
          } else {
            state.check = check;
          }
          return true;
        });
  }

  private boolean peek(Watched collection, IOFunction<IndexSearcher, Boolean> work) {
    try {
      return collection.peek(work);
    } catch (AlreadyClosedException | StoreException.NotFound | StoreException.Closed e) {
      return false;
    } catch (IOException | RuntimeException | InternalError e) {
      // Reading a mapped file that has been cut short is an InternalError.
      LOG.warn("Could not measure the recall of collection {}", collection.name(), e);
      due.computeIfAbsent(collection, _ -> new Due()).notBefore =
          System.nanoTime() + RETRY.toNanos();
      return true;
    }
  }

  /** Logs one line, with what would help, if a collection is known to miss its target. */
  public static void warnIfShort(String name, RecallPolicy policy) {
    CollectionSpec settings = policy.settings();
    MeasuredRecall measured = policy.measured().orElse(null);
    if (measured == null || measured.recall() >= policy.target()) {
      return;
    }
    String remedy =
        policy.tuned() != null
            ? "Its tuned setting is in force; tune again, or set recall to drop that setting"
            : settings.bits() < 4
                ? "More effort does not help; copy it to a collection with bits = "
                    + 2 * settings.bits()
                    + ", or search with exact = true"
                : "More effort does not help; lower its recall, or search with exact = true";
    LOG.warn(
        "Collection {} finds {} of the nearest {}, short of its recall of {}. {}.",
        name,
        measured.recall(),
        measured.k(),
        policy.target(),
        remedy);
  }

  @Override
  public void close() {
    closed.countDown();
  }
}
