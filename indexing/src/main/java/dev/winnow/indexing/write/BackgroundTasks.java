package dev.winnow.indexing.write;

import dev.winnow.indexing.merge.Activity;
import dev.winnow.indexing.merge.Erasure;
import dev.winnow.indexing.model.CatalogOptions;
import dev.winnow.indexing.store.StoreFailures;
import java.io.IOException;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.Executor;
import org.apache.lucene.util.IORunnable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A collection's background refreshes and commits, and the merges that no write starts. The first
 * two also replace a failed index writer, so a collection recovers without waiting for a write. One
 * timer thread calls {@link #tick}.
 */
public final class BackgroundTasks {
  /** How long to leave a failure before trying again. */
  public static final Duration RETRY = Duration.ofSeconds(5);

  private static final Logger LOG = LoggerFactory.getLogger(BackgroundTasks.class);

  /** What the choice of merges depends on, apart from flushes, after which Lucene asks anyway. */
  private record Situation(Activity.State activity, long quietAfterGroups, long merges) {}

  private final String name;
  private final DurableIndex index;
  private final CatalogResources shared;
  private final Task refresh;
  private final Task commit;
  private final Task merge;
  private volatile long mergesPublished;
  private volatile Situation lastAsked;

  BackgroundTasks(String name, DurableIndex index, CatalogResources shared) {
    this.name = name;
    this.index = index;
    this.shared = shared;
    refresh = new Task("refresh", shared.options.refreshInterval(), this::publish);
    commit = new Task("commit", commitInterval(shared.options), index::commit);
    merge = new Task("merge", shared.options.refreshInterval().dividedBy(2), this::startMerges);
    // Opening has started the ordinary merges, so the next request is due once writes pause.
    lastAsked = new Situation(new Activity.State(false, Activity.Writes.ARRIVING), 0, 0);
  }

  /** Only a commit removes deleted records from the log, and merged segments from the disk. */
  private static Duration commitInterval(CatalogOptions options) {
    Duration within = options.eraseWithin();
    return within == null
        ? options.commitInterval()
        : Collections.min(List.of(options.commitInterval(), new Erasure(within).step()));
  }

  /** Starts what is due on the workers, and never blocks. */
  void tick(Executor workers) {

    boolean merged = index.merges() != mergesPublished;
    boolean stale = !index.views().isCurrent() || !index.session().isHealthy();
    refresh.tick(merged || stale, merged, workers);
    commit.tick(index.needsCommit(), index.logBytes() >= shared.options.maxLogBytes(), workers);
    boolean changed = !situation().equals(lastAsked);
    merge.tick(changed || index.session().merges.hasDeferredMerges(), changed, workers);
  }

  private Situation situation() {
    Activity.State activity = index.activity().state();
    boolean quiet = activity.writes() != Activity.Writes.ARRIVING;
    return new Situation(activity, quiet ? index.views().appliedGroups() : 0, index.merges());
  }

  private void startMerges() throws IOException {
    Situation situation = situation();
    if (situation.activity.writes() != Activity.Writes.ARRIVING) {
      index.refresh(); // Settling should include the records that are still buffered.
    }
    IndexSession session = index.session();
    if (session.isHealthy()) {
      session.startMerges();
    }
    lastAsked = situation;
  }

  private void publish() throws IOException {
    long merges = index.merges();
    index.publish();
    mergesPublished = merges;
  }

  /** Work that is done once it has been needed for a while, or at once when it is urgent. */
  private final class Task {
    private final String verb;
    private final Duration delay;
    private final IORunnable work;
    private boolean waiting;
    private long neededSince;
    private volatile boolean running;
    private volatile boolean failing;
    private volatile long notBefore = System.nanoTime();

    Task(String verb, Duration delay, IORunnable work) {
      this.verb = verb;
      this.delay = delay;
      this.work = work;
    }

    void tick(boolean needed, boolean urgent, Executor workers) {
      long now = System.nanoTime();
      if (!needed || !waiting) {
        waiting = needed;
        neededSince = now;
      }
      boolean due = needed && (urgent || Duration.ofNanos(now - neededSince).compareTo(delay) >= 0);
      if (due && !running && now - notBefore >= 0) {
        waiting = false;
        running = true;
        workers.execute(this::run);
      }
    }

    private void run() {
      try {
        work.run();
        failing = false;
      } catch (IOException | RuntimeException e) {
        notBefore = System.nanoTime() + RETRY.toNanos();
        if (!index.isClosed()) {
          String message =
              StoreFailures.explain(verb + " collection " + name, e, shared.disk).getMessage();
          // One stack trace is enough for a failure that recurs at every retry.
          LOG.warn(message, failing ? null : e);
        }
        failing = true;
      } finally {
        running = false;
      }
    }
  }
}
