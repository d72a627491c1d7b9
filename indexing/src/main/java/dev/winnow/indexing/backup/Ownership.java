package dev.winnow.indexing.backup;

import dev.winnow.indexing.backup.BackupState.Stamp;
import dev.winnow.indexing.backup.BackupState.Step;
import dev.winnow.indexing.backup.BackupState.Update;
import dev.winnow.indexing.model.StoreException;
import dev.winnow.indexing.store.DataDirectory;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A data directory's right to write a backup. It is claimed by writing a step, which takes the
 * number that the last owner needs for its next one. Both therefore agree on the last state of the
 * old owner, and nothing that it uploads later is ever read. One thread may write steps.
 */
final class Ownership {
  private static final Logger LOG = LoggerFactory.getLogger(Ownership.class);

  private final DataDirectory data;
  private final PatientStore store;
  private final Journal journal;
  private final long claim;
  private final AtomicLong serials = new AtomicLong();
  private volatile BackupState state;

  /**
   * Claims the backup. A directory that is empty or a copy is then brought up to its last state.
   *
   * @throws StoreException.Conflict if the directory and the backup do not belong together
   */
  Ownership(DataDirectory data, PatientStore store) throws IOException {
    this.data = data;
    this.store = store;
    journal = new Journal(store);
    state = journal.latest();
    Tie tie = Tie.read(data);
    if (tie == null ? state.number() > 0 && data.names().isEmpty() : tie.isCopy()) {
      takeOver();
    } else {
      resume(tie == null ? new Tie(newId(), newId(), 0, 0) : tie);
    }
    claim = state.number();
  }

  private void takeOver() throws IOException {
    state.requireWhole();
    Tie.beginCopy(data, state, store);
    LOG.info("Taking over the backup at {}", store);
    Mirror mirror = new Mirror(data, store, null);
    mirror.show(state); // The long part, during which a living owner still takes writes.
    String owner = newId();
    do {
      state = journal.catchUp(state);
      Tie.beginCopy(data, state, store);
    } while (!tryClaim(claimStep(state.stamp().backup(), owner)));
    mirror.show(state);
    mirror.addLogs(state);
    Tie.owning(state.stamp()).write(data);
  }

  private void resume(Tie tie) throws IOException {
    while (true) {
      requireOwnedBy(tie);
      if (state.number() == 0) {
        journal.prepare();
      }
      Step step = claimStep(tie.backup(), tie.owner());
      Tie.owning(step.stamp()).write(data);
      if (tryClaim(step)) {
        return;
      }
      tie = Tie.owning(step.stamp()); // The step in the way may be a late one of its last run.
      state = journal.catchUp(state);
    }
  }

  private void requireOwnedBy(Tie tie) {
    Stamp last = state.stamp();
    String refusal = null;
    if (last.number() == 0) {
      if (tie.step() > 1) {
        refusal =
            "there is no backup at %s, though the data directory has had one; check the URL, or delete the directory's backup.json to begin a new backup";
      }
    } else if (!last.backup().equals(tie.backup())) {
      refusal =
          "%s is the backup of another data directory; choose an unused URL, or an empty directory to restore into";
    } else if (!last.owner().equals(tie.owner())) {
      refusal =
          "another server has taken over %s; start this one with an empty data directory, or without --backup to read what it has";
    } else if (last.number() > tie.step()) {
      refusal = "%s is newer than the data directory; start with an empty one to restore from it";
    }
    if (refusal != null) {
      throw new StoreException.Conflict(refusal.replace("%s", store.toString()));
    }
  }

  private Step claimStep(String backup, String owner) throws IOException {
    List<String> lacks = state.number() == 0 ? List.copyOf(data.names()) : state.stamp().lacks();
    return new Step(
        stamp(backup, owner, Blobs.name(state.number() + 1, 0), lacks), Map.of(), List.of(), null);
  }

  private boolean tryClaim(Step step) throws IOException {
    if (!journal.append(step)) {
      return false;
    }
    journal.requireConditionalWrites(step);
    state = state.after(step);
    return true;
  }

  BackupState state() {
    return state;
  }

  String newBlob() {
    return Blobs.name(claim, serials.getAndIncrement());
  }

  /** No blob that {@link #newBlob} returns from now on is before this one. */
  String nextBlob() {
    return Blobs.name(claim, serials.get());
  }

  /** Whether no other server has claimed the backup. */
  boolean holds() throws IOException {
    return journal.isLast(state);
  }

  /** Writes a step, however long that takes. Returns false if the backup is another server's. */
  boolean write(
      Map<String, Update> updates,
      List<String> dropped,
      @Nullable Map<String, String> aliases,
      String settled,
      List<String> lacks)
      throws IOException {
    Step step =
        new Step(
            stamp(state.stamp().backup(), state.stamp().owner(), settled, lacks),
            updates,
            dropped,
            aliases);
    BackupState next = state.after(step);
    store.retry("note the next step for", () -> Tie.owning(step.stamp()).write(data));
    // Once it may be in the store, no other step can be given its number.
    boolean written = store.retrying("write to", () -> journal.append(step));
    if (written) {
      state = next;
    }
    return written;
  }

  private Stamp stamp(String backup, String owner, String settled, List<String> lacks) {
    long time = Math.max(state.stamp().time(), System.currentTimeMillis());
    return new Stamp(backup, owner, state.number() + 1, time, settled, lacks);
  }

  private static String newId() {
    return UUID.randomUUID().toString();
  }
}
