package dev.winnow.indexing;

import static dev.winnow.indexing.Samples.QUIET;

import dev.winnow.indexing.backup.BackupOptions;
import dev.winnow.indexing.backup.Backups;
import dev.winnow.indexing.backup.ObjectStore;
import dev.winnow.indexing.model.StoreException;
import dev.winnow.indexing.write.DurableIndex;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.io.TempDir;

/** Primaries, followers and restores, each in a new directory. */
abstract class BackupFixture {
  static final Duration WEEK = Duration.ofDays(7);

  @TempDir Path folder;
  final MemoryStore store = new MemoryStore();
  private final AtomicInteger directories = new AtomicInteger();

  Path fresh() {
    return folder.resolve("data-" + directories.incrementAndGet());
  }

  static Catalog primary(Path data, ObjectStore store) {
    return Catalog.openWithBackup(data, QUIET, new BackupOptions.Keep(store, true, WEEK));
  }

  static Catalog follower(Path data, ObjectStore store) {
    return Catalog.openWithBackup(data, QUIET, new BackupOptions.Follow(store));
  }

  static void commit(VectorCollection collection) throws IOException {
    collection.handle().run(DurableIndex::commit);
  }

  /** Each collection's records and recall, and each alias. */
  static Map<String, Object> everything(Catalog catalog) {
    Map<String, Object> all = new TreeMap<>(catalog.aliases().all());
    catalog.damaged().forEach((name, reason) -> all.put(name, reason));
    for (VectorCollection each : catalog.collections()) {
      all.put(each.name(), List.of(each.settings(), Samples.contents(each)));
    }
    return all;
  }

  Map<String, Object> restored(ObjectStore from, Instant at) {
    Path data = fresh();
    Backups.restore(from, data, at, null);
    try (Catalog catalog = Catalog.open(data, QUIET)) {
      return everything(catalog);
    }
  }

  static void awaitCaughtUp(Catalog primary) throws InterruptedException {
    long now = System.nanoTime();
    Samples.await(
        "the backup", () -> System.nanoTime() - now > primary.backupStatus().lag().toNanos());
  }

  static void awaitSame(Catalog follower, Catalog primary) throws InterruptedException {
    Samples.await(
        "the follower",
        () -> {
          try {
            return everything(follower).equals(everything(primary));
          } catch (StoreException.Closed replaced) {
            return false;
          }
        });
  }
}
