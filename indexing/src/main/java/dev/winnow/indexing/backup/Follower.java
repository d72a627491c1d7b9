package dev.winnow.indexing.backup;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.winnow.indexing.model.BackupRole;
import dev.winnow.indexing.store.DataDirectory;
import dev.winnow.indexing.write.IndexHandle;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Keeps a data directory up with the commits in a backup. It leaves the logs to a takeover. */
final class Follower extends Backup {
  private static final Logger LOG = LoggerFactory.getLogger(Follower.class);
  private static final Duration POLL = Duration.ofMillis(500);
  private static final Duration RETRY = Duration.ofSeconds(5);

  private final Journal journal;

  private BackupState state = BackupState.EMPTY;
  private long shownStep;

  /** Every change from before this time is shown. */
  private volatile long shownUntil;

  Follower(DataDirectory data, ObjectStore from) throws IOException {
    super(data, from);
    journal = new Journal(store);
    Tie tie = Tie.read(data);
    boolean hasState = tie != null && tie.isCopy() && tie.step() > 0;
    if (hasState) {
      store.giveUpSoon();
    }
    try {
      catchUp(new Mirror(data, store, null));
    } catch (IOException e) {
      if (tie == null || !hasState) {
        throw e;
      }
      troubles.failed(this, "follow " + store, e); // What it has is old, but whole.
      shownUntil = tie.time();
    }
  }

  @Override
  public void start(Served served) {
    store.neverGiveUp();
    Mirror mirror = new Mirror(data, store, served);
    every(POLL, () -> poll(mirror));
    every(NOTICE_INTERVAL, () -> postSearches(served));
  }

  private void postSearches(Served served) {
    List<String> names =
        served.handles().stream().filter(IndexHandle::isSearched).map(IndexHandle::name).toList();
    try {
      if (!names.isEmpty()) {
        // The first line makes each notice differ from the last.
        store
            .once()
            .put(SEARCH_NOTICE, (Instant.now() + "\n" + String.join("\n", names)).getBytes(UTF_8));
      }
    } catch (IOException e) {
      LOG.debug("Could not tell the primary of searches", e);
    }
  }

  private void poll(Mirror mirror) {
    try {
      catchUp(mirror);
      troubles.ended(this);
    } catch (IOException | RuntimeException | Error e) {
      if (!timers.isShutdown()) {
        troubles.failed(this, "follow " + store, e);
        store.pause(RETRY.toMillis());
      }
    }
  }

  private void catchUp(Mirror mirror) throws IOException {
    long now = System.currentTimeMillis();
    state = journal.catchUp(state);
    if (shownStep == 0 || state.number() != shownStep) {
      state.requireWhole();
      Tie.beginCopy(data, state, store);
      mirror.show(state);
      Tie.copying(state.stamp()).write(data);
      shownStep = state.number();
    }
    shownUntil =
        state.collections().values().stream()
            .filter(saved -> !saved.log().isEmpty())
            .mapToLong(saved -> saved.log().getFirst().time())
            .reduce(now, Math::min);
  }

  @Override
  public BackupRole role() {
    return BackupRole.FOLLOWER;
  }

  @Override
  public BackupStatus status() {
    return troubles.status(
        role(), Duration.ofMillis(Math.max(0, System.currentTimeMillis() - shownUntil)));
  }

  /** Waits for a rename under way, since the directory is about to be unlocked. */
  @Override
  public void close() {
    timers.shutdown();
    store.close();
    try {
      var _ = timers.awaitTermination(RETRY.toMillis(), TimeUnit.MILLISECONDS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }
}
