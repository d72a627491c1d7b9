package dev.winnow.indexing;

import static dev.winnow.indexing.Samples.FOUR;
import static dev.winnow.indexing.Samples.QUIET;
import static dev.winnow.indexing.Samples.await;
import static dev.winnow.indexing.Samples.contents;
import static dev.winnow.indexing.Samples.nearest;
import static dev.winnow.indexing.Samples.record;
import static dev.winnow.indexing.Samples.write;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.winnow.indexing.model.Change;
import dev.winnow.indexing.model.StoreException;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DiskFullTest {
  @TempDir Path temp;
  private SimulatedDisk disk;

  @BeforeEach
  void storeOneRecord() throws IOException {
    disk = new SimulatedDisk(temp.resolve("live"));
    try (Catalog catalog = Catalog.open(disk.root(), QUIET)) {
      write(catalog.getOrCreate("c", FOUR), record("old", 1));
    }
  }

  private static void fill(SimulatedDisk disk, String under) {
    disk.beforeEach(
        operation -> {
          if (operation.kind().equals("write") && operation.path().toString().contains(under)) {
            throw new IOException("No space left on device");
          }
        });
  }

  @Test
  void aWriteThatCannotBeLoggedIsRefusedAndLeavesNoTrace() {
    try (Catalog catalog = Catalog.open(disk.root(), QUIET)) {
      VectorCollection collection = catalog.get("c");
      fill(disk, "/");
      assertThatThrownBy(() -> write(collection, record("refused", 2)))
          .isInstanceOf(StoreException.DiskFull.class)
          .hasMessageContaining("make room");
      assertThatThrownBy(() -> catalog.create("d", FOUR))
          .isInstanceOf(StoreException.DiskFull.class);
      assertThat(nearest(collection, 1, 0, 0, 0)).containsExactly("old");

      disk.beforeEach(_ -> {});
      write(collection, record("new", 3));
      assertThat(contents(collection)).containsOnlyKeys("old", "new");
      assertThat(catalog.create("d", FOUR)).isTrue();
    }
  }

  @Test
  void aFlushThatKillsTheIndexWriterLosesNothingAndWritingResumes() {
    try (Catalog catalog = Catalog.open(disk.root(), QUIET)) {
      VectorCollection collection = catalog.get("c");
      write(collection, record("acknowledged", 2));
      fill(disk, "/index/");
      for (int attempt = 0; attempt < 2; attempt++) {
        assertThatThrownBy(collection::refresh).isInstanceOf(StoreException.DiskFull.class);
        assertThat(nearest(collection, 1, 0, 0, 0)).containsExactly("old");
      }

      disk.beforeEach(_ -> {});
      write(collection, record("new", 3));
      assertThat(contents(collection)).containsOnlyKeys("old", "acknowledged", "new");
    }
  }

  @Test
  void acknowledgedWritesAppearByThemselvesOnceThereIsRoom() throws InterruptedException {
    try (Catalog catalog =
        Catalog.open(disk.root(), QUIET.with(o -> o.refreshInterval = Duration.ofMillis(300)))) {
      VectorCollection collection = catalog.get("c");
      fill(disk, "/index/");
      write(collection, record("acknowledged", 2));
      assertThatThrownBy(collection::refresh).isInstanceOf(StoreException.DiskFull.class);
      disk.beforeEach(_ -> {});
      await("the write to appear", () -> collection.stats().count() == 2);
    }
  }

  @Test
  void aCollectionWithNoRoomToReplayOpensOnceThereIs() throws Exception {
    SimulatedDisk rebooted;
    try (Catalog catalog = Catalog.open(disk.root(), QUIET)) {
      write(catalog.get("c"), record("logged", 2));
      rebooted = disk.onlySynced().boot(temp.resolve("rebooted"));
    }
    fill(rebooted, "/index/");
    try (Catalog catalog = Catalog.open(rebooted.root(), QUIET)) {
      assertThatThrownBy(() -> catalog.get("c")).isInstanceOf(StoreException.DiskFull.class);
      rebooted.beforeEach(_ -> {});
      await("the collection to open", () -> catalog.damaged().isEmpty());
      assertThat(contents(catalog.get("c"))).containsOnlyKeys("old", "logged");
    }
  }

  @Test
  void withinTheReserveOnlyDeletesAreTaken() {
    try (Catalog catalog =
        Catalog.open(disk.root(), QUIET.with(o -> o.minFreeDiskBytes = Long.MAX_VALUE))) {
      VectorCollection collection = catalog.get("c");
      assertThatThrownBy(() -> write(collection, record("new", 2)))
          .isInstanceOf(StoreException.DiskFull.class);
      assertThat(write(collection, new Change.Delete("old")).deleted()).isOne();
      assertThat(contents(collection)).isEmpty();
    }
  }
}
