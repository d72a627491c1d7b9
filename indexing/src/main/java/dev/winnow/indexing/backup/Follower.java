package dev.winnow.indexing.backup;

import dev.winnow.indexing.model.BackupRole;
import dev.winnow.indexing.store.DataDirectory;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;

/** Keeps a data directory up with the commits in a backup. It leaves the logs to a takeover. */
final class Follower implements Backup {
  private static final Duration POLL = Duration.ofMillis(500);
  private static final Duration RETRY = Duration.ofSeconds(5);

  private final Troubles troubles = new Troubles();
  private final DataDirectory data;
  private final PatientStore store;
  private final Journal journal;
  private final ScheduledExecutorService threads =
      Executors.newScheduledThreadPool(
          2, Thread.ofPlatform().daemon().name("winnow-follow-", 0).factory());

  private BackupState state = BackupState.EMPTY;
  private long shownStep;

  /** Every change from before this time is shown. */
  private volatile long shownUntil;

  Follower(DataDirectory data, ObjectStore from) throws IOException {
    this.data = data;
    store = new PatientStore(from, troubles);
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
    long interval = SearchNotice.INTERVAL.toMillis();
    var _ =
        threads.scheduleWithFixedDelay(
            () -> poll(mirror), 0, POLL.toMillis(), TimeUnit.MILLISECONDS);
    var _ =
        threads.scheduleWithFixedDelay(
            new SearchNotice(store.once(), served)::post,
            interval,
            interval,
            TimeUnit.MILLISECONDS);
  }

  private void poll(Mirror mirror) {
    try {
      catchUp(mirror);
      troubles.ended(this);
    } catch (IOException | RuntimeException | Error e) {
      if (!threads.isShutdown()) {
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
    threads.shutdown();
    store.close();
    try {
      var _ = threads.awaitTermination(RETRY.toMillis(), TimeUnit.MILLISECONDS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }
}
