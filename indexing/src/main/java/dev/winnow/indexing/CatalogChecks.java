package dev.winnow.indexing;

import dev.winnow.indexing.CollectionRegistry.Claim;
import dev.winnow.indexing.CollectionRegistry.InService;
import dev.winnow.indexing.CollectionRegistry.State;
import dev.winnow.indexing.CollectionRegistry.Unavailable;
import dev.winnow.indexing.check.CheckOutcome;
import dev.winnow.indexing.check.CollectionCheck;
import dev.winnow.indexing.check.CollectionRepair;
import dev.winnow.indexing.check.Finding;
import dev.winnow.indexing.check.KnownDamage;
import dev.winnow.indexing.merge.BackgroundLoop;
import dev.winnow.indexing.model.StoreException;
import dev.winnow.indexing.search.SearchCancelledException;
import dev.winnow.indexing.store.CollectionFiles;
import dev.winnow.indexing.store.DataDirectory;
import dev.winnow.indexing.store.StoreFailures;
import dev.winnow.indexing.write.CatalogResources;
import dev.winnow.rerank.os.ThreadPriority;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BooleanSupplier;

/**
 * Runs a catalog's checks and repairs. Files are verified while the collection serves, with no lock
 * held. Whatever then reopens or repairs it happens under one claim on its name.
 */
final class CatalogChecks {

  final AtomicLong scrubPasses = new AtomicLong();

  private final DataDirectory data;
  private final CatalogResources shared;

  private final CollectionRegistry registry;

  CatalogChecks(DataDirectory data, CatalogResources shared, CollectionRegistry registry) {
    this.data = data;
    this.shared = shared;

    this.registry = registry;
  }

  /** Scrubs daily. Collections that are out of service are reported already. */
  void scrub(BackgroundLoop loop) {
    ThreadPriority.lowerThisThread();
    loop.sleep(Duration.ofMinutes(1).toNanos()); // Start-up has the disk to itself.
    while (true) {
      long start = System.nanoTime();
      var inService = registry.all().values().stream().filter(InService.class::isInstance);
      long rate = shared.options.scrubBytesPerSecond();
      CollectionCheck.scrub(inService.map(State::damage).toList(), rate, loop);
      scrubPasses.incrementAndGet();
      loop.sleep(Duration.ofDays(1).toNanos() - (System.nanoTime() - start));
    }
  }

  CheckOutcome check(String name, boolean repair, BooleanSupplier hasLeft) {
    State state = registry.require(name);
    try {
      if (state instanceof InService(VectorCollection collection, _)) {
        collection.commitIfPossible();
      }
      List<Finding> known = state.damage().findings();
      CheckOutcome found =
          new CollectionCheck(() -> checkCancelled(hasLeft)).all(data.collection(name));
      requireUnchanged(name, state);
      state.damage().replace(known, found.damaged());
      boolean sound = found.damaged().isEmpty();
      boolean hadFailed = !known.isEmpty() || state instanceof Unavailable;
      if (sound ? !hadFailed : !repair) {
        return found;
      }
      try (Claim claim = registry.claim(name, () -> requireUnchanged(name, state))) {
        return sound ? reopen(name, claim, found, repair) : repair(name, claim, found);
      }
    } catch (IOException e) {
      throw StoreFailures.explain(
          (repair ? "repair" : "check") + " collection " + name, e, shared.disk);
    }
  }

  private void requireUnchanged(String name, State expected) {
    if (!registry.require(name).equals(expected)) {
      throw new StoreException.Conflict(
          "collection " + name + " was replaced or repaired during the check; check it again");
    }
  }

  private void checkCancelled(BooleanSupplier hasLeft) {
    if (hasLeft.getAsBoolean()) {
      throw new SearchCancelledException();
    }
    registry.requireOpen();
  }

  /**
   * Reopens a collection that had failed but whose files are sound now: the operator has restored
   * them, or the bad one was never committed. If it does not open, the reason is the finding.
   */
  private CheckOutcome reopen(String name, Claim claim, CheckOutcome sound, boolean repair)
      throws IOException {
    claim.suspend();
    claim.reload();
    if (!(registry.require(name) instanceof Unavailable state)) {
      return sound;
    }
    CheckOutcome found = CheckOutcome.found(sound.files(), List.of(Finding.from(state.reason())));
    if (!(state.reason() instanceof StoreException.Damaged)) {
      return found; // A full disk or a newer format, which no repair should touch.
    }
    state.damage().replace(List.of(), found.damaged());
    return repair ? repair(name, claim, found) : found;
  }

  /** Goes on if the client leaves, since stopping would only throw the work away. */
  private CheckOutcome repair(String name, Claim claim, CheckOutcome found) throws IOException {
    CollectionFiles files = data.collection(name);
    long needed = CollectionRepair.diskBytesNeeded(files, found.damaged());
    if (needed > 0) {
      shared.disk.requireSpare(needed);
    }
    KnownDamage damage = claim.suspend();
    CollectionFiles scratch = data.draft();
    CheckOutcome outcome;
    try {
      outcome =
          new CollectionRepair(name, files, scratch, shared, registry::requireOpen).run(found);
      if (outcome.repaired()) {
        damage.replace(damage.findings(), List.of());
      }
    } finally {
      data.abandon(scratch);
      if (registry.isOpen()) {
        claim.reload();
      }
    }
    return registry.require(name) instanceof InService ? outcome : outcome.unrepaired();
  }
}
