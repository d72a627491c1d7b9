package dev.winnow.indexing;

import dev.winnow.indexing.CollectionSlots.InService;
import dev.winnow.indexing.CollectionSlots.Slot;
import dev.winnow.indexing.CollectionSlots.Unavailable;
import dev.winnow.indexing.check.CheckOutcome;
import dev.winnow.indexing.check.CollectionCheck;
import dev.winnow.indexing.check.CollectionRepair;
import dev.winnow.indexing.check.Finding;
import dev.winnow.indexing.check.KnownDamage;
import dev.winnow.indexing.check.Replacement;
import dev.winnow.indexing.check.Scrub;
import dev.winnow.indexing.model.Change;
import dev.winnow.indexing.model.StoreException;
import dev.winnow.indexing.search.SearchCancelledException;
import dev.winnow.indexing.store.CollectionFiles;
import dev.winnow.indexing.store.DataDirectory;
import dev.winnow.indexing.store.StoreFailures;
import dev.winnow.indexing.write.CatalogResources;
import java.io.IOException;
import java.util.List;
import java.util.function.BooleanSupplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Runs a catalog's checks and repairs, and takes a collection out of service for the latter. */
final class CatalogChecks {
  private static final Logger LOG = LoggerFactory.getLogger(CatalogChecks.class);

  private final DataDirectory data;
  private final CatalogResources shared;

  private final CollectionSlots slots;

  CatalogChecks(DataDirectory data, CatalogResources shared, CollectionSlots slots) {
    this.data = data;
    this.shared = shared;

    this.slots = slots;
  }

  /** The collections for a scrub. Those out of service are reported already. */
  List<Scrub.Target> scrubTargets() {
    return slots.all().entrySet().stream()
        .filter(slot -> slot.getValue() instanceof InService)
        .map(
            slot ->
                new Scrub.Target(
                    slot.getKey(), data.collection(slot.getKey()), slot.getValue().damage()))
        .toList();
  }

  CheckOutcome check(String name, boolean repair, BooleanSupplier hasLeft) {
    Slot slot = slots.require(name);
    try {
      if (slot instanceof InService(VectorCollection collection, _)) {
        collection.commitIfPossible();
      }
      List<Finding> known = slot.damage().findings();
      CheckOutcome found =
          new CollectionCheck(() -> checkCancelled(hasLeft)).all(data.collection(name));
      if (!slots.require(name).equals(slot)) {
        throw new StoreException.Conflict(
            "collection " + name + " was replaced or repaired during the check; check it again");
      }
      slot.damage().replace(known, found.damaged());
      if (!found.damaged().isEmpty()) {
        return repair ? repair(name, slot, found) : found;
      }
      return known.isEmpty() && slot instanceof InService
          ? found
          : reopen(name, slot, found, repair);
    } catch (IOException e) {
      throw StoreFailures.explain(
          (repair ? "repair" : "check") + " collection " + name, e, shared.disk);
    }
  }

  private void checkCancelled(BooleanSupplier hasLeft) {
    if (hasLeft.getAsBoolean()) {
      throw new SearchCancelledException();
    }
    slots.requireOpen();
  }

  /**
   * Reopens a collection that had failed but whose files are sound now: the operator has restored
   * them, or the bad one was never committed. If it does not open, the reason is the finding.
   */
  private CheckOutcome reopen(String name, Slot old, CheckOutcome sound, boolean repair)
      throws IOException {
    slots.whileClosed(name, old, () -> true);
    if (!(slots.require(name) instanceof Unavailable slot)) {
      return sound;
    }
    CheckOutcome found = CheckOutcome.found(sound.files(), List.of(Finding.from(slot.reason())));
    if (!(slot.reason() instanceof StoreException.Damaged)) {
      return found; // A full disk or a newer format, which no repair should touch.
    }
    slot.damage().replace(List.of(), found.damaged());
    return repair ? repair(name, slot, found) : found;
  }

  /** Goes on if the client leaves, since stopping would only throw the work away. */
  private CheckOutcome repair(String name, Slot slot, CheckOutcome found) throws IOException {
    CollectionFiles files = data.collection(name);
    long needed = CollectionRepair.diskBytesNeeded(files, found.damaged());
    if (needed > 0) {
      shared.disk.requireSpare(needed);
    }
    CollectionFiles scratch = data.draft();
    CollectionRepair repair =
        new CollectionRepair(files, scratch, () -> new Scratch(name, scratch), slots::requireOpen);
    CheckOutcome outcome;
    try {
      outcome =
          slots.whileClosed(
              name,
              slot,
              () -> {
                CheckOutcome mended = repair.run(found);
                if (mended.repaired()) {
                  slot.damage().replace(slot.damage().findings(), List.of());
                }
                return mended;
              });
    } catch (IOException | RuntimeException | Error e) {
      String done = repair.describeUnfinished();
      if (done == null) {
        throw e;
      }
      LOG.error("In collection {}, {}", name, done);
      throw StoreFailures.withSequel(
          StoreFailures.explain("repair collection " + name, e, shared.disk), done);
    } finally {
      data.abandon(scratch);
    }
    if (outcome.setAside() != null) {
      LOG.warn(
          "The repair of collection {} lost {} records{}; the damaged files are in {}",
          name,
          outcome.lost(),
          outcome.lostUnknown() ? " and an unknown number of writes" : "",
          files.root().resolve(outcome.setAside()));
    }
    return slots.require(name) instanceof InService ? outcome : outcome.unrepaired();
  }

  /** Indexes salvaged records through the usual write path, so that its memory limits hold. */
  private final class Scratch implements Replacement {
    private final VectorCollection collection;

    Scratch(String name, CollectionFiles files) throws IOException {
      collection = new VectorCollection(name, files, shared, new KnownDamage(name, files));
    }

    @Override
    public List<String> store(List<Change.Upsert> records) {
      return collection.write(records).failures().stream()
          .map(failure -> records.get(failure.index()).id())
          .toList();
    }

    @Override
    public void finish() {
      collection.compact();
    }

    @Override
    public void close() {
      collection.handle().end(CollectionSlots::shuttingDown, false);
    }
  }
}
