package dev.winnow.indexing;

import static dev.winnow.indexing.Samples.FOUR;
import static dev.winnow.indexing.Samples.QUIET;
import static dev.winnow.indexing.Samples.await;
import static dev.winnow.indexing.Samples.contents;
import static dev.winnow.indexing.Samples.range;
import static dev.winnow.indexing.Samples.record;
import static dev.winnow.indexing.Samples.write;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.winnow.indexing.backup.BackupOptions;
import dev.winnow.indexing.backup.Backups;
import dev.winnow.indexing.backup.ObjectStore;
import dev.winnow.indexing.model.BackupRole;
import dev.winnow.indexing.model.Change;
import dev.winnow.indexing.model.CollectionSpec;
import dev.winnow.indexing.model.StoreException;
import dev.winnow.indexing.store.CollectionFiles;
import dev.winnow.indexing.store.DurableFiles;
import dev.winnow.rerank.Metric;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

final class BackupTest extends BackupFixture {
  @Test
  void aDirectoryHasEveryAcknowledgedChangeAndRestoresToAnyInstant() throws Exception {
    URI url = folder.resolve("backup").toUri();
    try (Catalog catalog = primary(fresh(), ObjectStore.at(url))) {
      VectorCollection docs = catalog.getOrCreate("docs", FOUR);
      write(docs, record("a", 1), record("b", 1));
      commit(docs);
      write(docs, record("c", 2), new Change.Delete("a"));
      docs.setRecall(0.9);
      catalog.aliases().put("current", "docs");
      Map<String, Object> earlier = everything(catalog);
      Instant then = Instant.now();
      await("a later time", () -> System.currentTimeMillis() > then.toEpochMilli());
      write(catalog.getOrCreate("other", FOUR), record("x", 3));
      catalog.aliases().put("current", "other");
      catalog.drop("docs");

      assertThat(restored(ObjectStore.at(url), null)).isEqualTo(everything(catalog));
      assertThat(restored(ObjectStore.at(url), then)).isEqualTo(earlier);
      assertThatThrownBy(() -> restored(ObjectStore.at(url), Instant.EPOCH))
          .hasMessageContaining("goes back to 1970");

      Path data = fresh();
      Backups.restore(ObjectStore.at(url), data, null, null);
      Backups.restore(ObjectStore.at(url), data, then, "docs");
      assertThatThrownBy(() -> Backups.restore(ObjectStore.at(url), data, null, "other"))
          .hasMessageContaining("already");
      assertThatThrownBy(() -> Backups.restore(ObjectStore.at(url), data, null, null))
          .hasMessageContaining("choose an empty one");
      try (Catalog mixed = Catalog.open(data, QUIET)) {
        assertThat(everything(mixed))
            .containsAllEntriesOf(everything(catalog))
            .containsEntry("docs", earlier.get("docs"));
      }
    }
  }

  @Test
  void aFileIsSentOnceAcrossFailuresRestartsAndTakeovers() throws Exception {
    Path data = fresh();
    try (Catalog catalog = Catalog.open(data, QUIET)) {
      catalog
          .getOrCreate("docs", new CollectionSpec(1024, Metric.COSINE, 1))
          .write(range(0, 2100, 1024));
    }
    long size = new CollectionFiles(data.resolve("collections/docs")).bytes();
    AtomicInteger secondParts = new AtomicInteger();
    store.watcher =
        (_, key, done) -> {
          if (!done && key.endsWith(".1") && secondParts.incrementAndGet() < 3) {
            throw new IOException("cut off");
          }
        };
    try (Catalog catalog = primary(data, store)) {
      catalog.get("docs").write(range(0, 1, 1024));
    }
    assertThat(secondParts).hasValue(3);
    for (Path next : List.of(data, fresh())) {
      try (Catalog catalog = primary(next, store)) {
        catalog.get("docs").write(range(1, 2, 1024));
        assertThat(catalog.get("docs").stats().count()).isGreaterThanOrEqualTo(2100);
      }
    }
    assertThat(store.bytesPut.get()).isBetween(size * 99 / 100, size * 103 / 100);
  }

  @Test
  void aFirstLoadIsKeptAsLogUntilAFollowerIsSearched() throws Exception {
    try (Catalog catalog = primary(fresh(), store)) {
      VectorCollection docs =
          catalog.getOrCreate("docs", new CollectionSpec(512, Metric.COSINE, 1));
      docs.write(range(0, 8300, 512));
      long log = store.bytesPut.get();
      commit(docs);
      for (int i = 0; i < 3; i++) {
        docs.write(range(i, i + 1, 512));
      }
      assertThat(restored(store, null)).isEqualTo(everything(catalog));
      assertThat(store.bytesPut.get()).isLessThan(log * 101 / 100);

      try (Catalog follower = follower(fresh(), store.connect())) {
        assertThat(Samples.nearest(follower.get("docs"), Samples.vector(7, 512))).isEmpty();
        await("the notice of searches", docs.handle()::isSearched);
        commit(docs);
        awaitSame(follower, catalog);
      }
    }
  }

  @Test
  void anUnfinishedFirstBackupDoesNotPassForAWholeOne() throws Exception {
    Path data = fresh();
    try (Catalog catalog = Catalog.open(data, QUIET)) {
      write(catalog.getOrCreate("docs", FOUR), record("a", 1));
    }
    AtomicBoolean slow = new AtomicBoolean(true);
    store.watcher =
        (_, key, done) -> {
          if (!done && key.startsWith("data/") && slow.get()) {
            throw new IOException("not yet");
          }
        };
    try (Catalog catalog = primary(data, store)) {
      assertThatThrownBy(() -> restored(store.connect(), null)).hasMessageContaining("lacks docs");
      assertThatThrownBy(() -> follower(fresh(), store.connect()))
          .hasMessageContaining("lacks docs");
      assertThatThrownBy(() -> primary(fresh(), store.connect()))
          .hasMessageContaining("lacks docs");
      slow.set(false);
      awaitCaughtUp(catalog);
      assertThat(restored(store.connect(), null)).isEqualTo(everything(catalog));
    }
  }

  @Test
  void aFollowerKeepsAnAliasOnItsOldCollectionUntilItShowsTheNewOneWhole() throws Exception {
    try (Catalog catalog = primary(fresh(), store)) {
      write(catalog.getOrCreate("v1", FOUR), record("old", 1));
      commit(catalog.get("v1"));
      catalog.aliases().put("docs", "v1");
      try (Catalog follower = follower(fresh(), store.connect())) {
        awaitSame(follower, catalog);
        write(catalog.getOrCreate("v2", FOUR), record("new", 2));
        catalog.aliases().put("docs", "v2");
        catalog.drop("v1");
        catalog.aliases().put("marker", "v2");
        await("the later alias", () -> follower.aliases().all().containsKey("marker"));
        assertThat(contents(follower.get("docs"))).containsOnlyKeys("old");

        commit(catalog.get("v2"));
        awaitSame(follower, catalog);
      }
    }
  }

  @Test
  void aPrimaryThatWasTakenOverAcknowledgesNothingAndHarmsNothing() throws Exception {
    Path oldData = fresh();
    try (Catalog old = primary(oldData, store)) {
      VectorCollection docs = old.getOrCreate("docs", FOUR);
      write(docs, record("a", 1));
      try (Catalog next = primary(fresh(), store.connect())) {
        assertThatThrownBy(() -> write(docs, record("lost", 1)))
            .isInstanceOf(StoreException.ReadOnly.class);
        commit(docs);
        assertThatThrownBy(() -> old.drop("docs")).isInstanceOf(StoreException.ReadOnly.class);
        assertThat(old.backupStatus().role()).isEqualTo(BackupRole.DEPOSED);
        assertThat(contents(docs)).containsKey("a");

        write(next.get("docs"), record("b", 2));
        assertThat(contents(next.get("docs"))).containsOnlyKeys("a", "b");
        assertThat(restored(store, null)).isEqualTo(everything(next));
      }
    }
    assertThatThrownBy(() -> primary(oldData, store))
        .hasMessageContaining("another server has taken over");
    assertThatThrownBy(() -> follower(oldData, store)).hasMessageContaining("no copy of");
  }

  @Test
  void directoriesAndBackupsThatDoNotBelongTogetherAreRefused() throws Exception {
    Path data = fresh();
    Path image;
    try (Catalog catalog = primary(data, store)) {
      VectorCollection docs = catalog.getOrCreate("docs", FOUR);
      image = Samples.copy(data, fresh());
      write(docs, record("a", 1));
    }
    Path stranger = fresh();
    try (Catalog catalog = Catalog.open(stranger, QUIET)) {
      catalog.create("mine", FOUR);
    }
    Path copy = fresh();
    follower(copy, store).close();
    Set<String> objects = Set.copyOf(store.objects.keySet());

    assertThatThrownBy(() -> primary(image, store))
        .hasMessageContaining("newer than the data directory");
    assertThatThrownBy(() -> primary(stranger, store))
        .hasMessageContaining("another data directory");
    assertThatThrownBy(() -> follower(stranger, store)).hasMessageContaining("no copy of");
    assertThatThrownBy(() -> primary(data, new MemoryStore()))
        .hasMessageContaining("there is no backup");
    assertThatThrownBy(() -> primary(copy, new MemoryStore()))
        .hasMessageContaining("there is no backup");
    assertThatThrownBy(() -> Catalog.open(copy, QUIET)).hasMessageContaining("a follower's");
    assertThat(store.objects.keySet()).isEqualTo(objects);
  }

  @Test
  void anOutageLongerThanTheHeldLogStopsNothingAndIsCaughtUp() throws Exception {
    Path data = fresh();
    var options = new BackupOptions.Keep(store, false, WEEK);
    try (Catalog catalog = Catalog.openWithBackup(data, QUIET, options)) {
      write(catalog.getOrCreate("docs", FOUR), record("first", 1));
    }
    store.setAway(true);
    Map<String, Object> all;
    try (Catalog catalog = Catalog.openWithBackup(data, QUIET, options)) {
      VectorCollection docs = catalog.get("docs");
      for (int i = 0; i < 10; i++) {
        write(docs, record("r" + i, i));
        commit(docs);
      }
      write(docs, record("last", 1));
      assertThat(catalog.backupStatus().lastError()).contains("the store is away");
      assertThat(catalog.backupStatus().failures()).isPositive();
      store.setAway(false);
      awaitCaughtUp(catalog);
      assertThat(catalog.backupStatus().lastError()).isNull();
      all = everything(catalog);
    }
    assertThat(restored(store, null)).isEqualTo(all);
  }

  @Test
  void writesAreBackedUpWhileACommitIsStillOnItsWay() throws Exception {
    try (Catalog catalog = primary(fresh(), store)) {
      VectorCollection docs = catalog.getOrCreate("docs", FOUR);
      store.watcher =
          (_, _, _) -> {
            if (Thread.currentThread().getName().equals("winnow-backup-upload")) {
              throw new IOException("too slow");
            }
          };
      for (int i = 0; i < 12; i++) {
        write(docs, record("r" + i, i));
        commit(docs);
      }
      await("the failure", () -> catalog.backupStatus().lastError() != null);
      assertThat(restored(store, null)).isEqualTo(everything(catalog));
    }
  }

  @Test
  @Tag("slow")
  void retentionDeletesOldFilesAndAServerThatSleptThroughItIsStillDeposed() throws Exception {
    MemoryStore asleep = store.connect();
    try (Catalog old =
        Catalog.openWithBackup(fresh(), QUIET, new BackupOptions.Keep(asleep, false, WEEK))) {
      write(old.getOrCreate("docs", FOUR), record("a", 1));
      awaitCaughtUp(old);
      Set<String> early = Set.copyOf(store.objects.keySet());
      asleep.watcher =
          (verb, _, _) -> {
            if (verb.equals("create")) {
              throw new IOException("asleep");
            }
          };
      write(old.get("docs"), record("late", 1));
      await("its next step", () -> old.backupStatus().lastError() != null);

      Map<String, Object> all;
      try (Catalog next =
          Catalog.openWithBackup(
              fresh(), QUIET, new BackupOptions.Keep(store, true, Duration.ZERO))) {
        write(next.get("docs"), record("b", 2));
        next.get("docs").compact();
        await("retention", () -> store.objects.keySet().stream().noneMatch(early::contains));
        all = everything(next);
      }
      asleep.setAway(false);
      await("its end", () -> old.backupStatus().role() == BackupRole.DEPOSED);
      assertThat(restored(store, null)).isEqualTo(all);
    }
  }

  @Test
  void everyDamagedOrMissingObjectIsFoundAndNeverRestored() throws Exception {
    try (Catalog catalog = primary(fresh(), store)) {
      write(catalog.getOrCreate("docs", FOUR), record("a", 1));
      write(catalog.get("docs"), record("b", 1));
    }
    assertThat(Backups.check(store).damage()).isEmpty();
    for (String key : store.objects.keySet()) {
      MemoryStore flipped = store.copy();
      byte[] bytes = flipped.objects.get(key).clone();
      bytes[bytes.length - 4] ^= 1;
      flipped.objects.put(key, bytes);
      MemoryStore lacking = store.copy();
      lacking.objects.remove(key);
      // Without its last step, a backup is merely older.
      for (MemoryStore bad :
          key.equals(store.objects.lastKey()) ? List.of(flipped) : List.of(flipped, lacking)) {
        assertThatThrownBy(() -> restored(bad, null), key)
            .isInstanceOf(StoreException.Damaged.class);
        if (key.startsWith("data/")) {
          assertThat(Backups.check(bad).damage()).singleElement().asString().contains(key);
        }
      }
    }
  }

  @Test
  void aDamagedLocalFileStaysOutOfTheBackup() throws Exception {
    try (Catalog catalog = primary(folder.resolve("data"), store)) {
      VectorCollection docs = catalog.getOrCreate("docs", FOUR);
      write(docs, record("a", 1));
      Map<String, Object> sound = everything(catalog);
      for (Path file : DurableFiles.list(docs.handle().files().index())) {
        if (file.toString().endsWith(".tim")) {
          byte[] bytes = Files.readAllBytes(file);
          bytes[bytes.length / 2] ^= 1;
          Files.write(file, bytes, StandardOpenOption.WRITE);
        }
      }
      commit(docs);
      await("the failure", () -> catalog.backupStatus().lastError() != null);
      assertThat(catalog.backupStatus().lastError()).contains("fails its checksum");
      assertThat(restored(store, null)).isEqualTo(sound);
    }
  }
}
