package dev.winnow.indexing;

import static dev.winnow.indexing.Samples.FOUR;
import static dev.winnow.indexing.Samples.QUIET;
import static dev.winnow.indexing.Samples.nearest;
import static dev.winnow.indexing.Samples.range;
import static dev.winnow.indexing.Samples.record;
import static dev.winnow.indexing.Samples.vector;
import static dev.winnow.indexing.Samples.write;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.winnow.indexing.model.StoreException;
import dev.winnow.indexing.store.DurableFiles;
import dev.winnow.indexing.store.LogFile;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** One bit of a stored vector has rotted, where start-up does not look. */
class DamagedSegmentTest {
  @TempDir Path root;

  @BeforeEach
  void storeAndDamage() throws IOException {
    try (Catalog catalog = Catalog.open(root, QUIET)) {
      catalog.getOrCreate("c", FOUR).write(range(0, 100, 4));
    }
    byte[] wanted = new byte[4 * Float.BYTES];
    LogFile.wrap(wanted).asFloatBuffer().put(vector(50, 4));
    int damaged = 0;
    for (Path file : DurableFiles.list(root.resolve("collections/c/index"))) {
      byte[] bytes = Files.readAllBytes(file);
      int at = new String(bytes, ISO_8859_1).indexOf(new String(wanted, ISO_8859_1));
      if (at >= 0 && damaged++ == 0) {
        bytes[at] ^= 1;
        Files.write(file, bytes);
      }
    }
    assertThat(damaged).isPositive();
  }

  @Test
  void aSnapshotFailsRatherThanPassForABackup() {
    try (Catalog catalog = Catalog.open(root, QUIET)) {
      VectorCollection collection = catalog.get("c");
      assertThatThrownBy(() -> collection.snapshot(OutputStream.nullOutputStream()))
          .isInstanceOf(StoreException.Damaged.class)
          .hasMessageContaining("checksum");
    }
    try (Catalog restarted = Catalog.open(root, QUIET)) {
      assertThat(restarted.damaged().get("c")).contains(".wvo");
    }
  }

  @Test
  void afterAMergeFindsItWritesAreRefusedAndSearchesGoOn() {
    try (Catalog catalog = Catalog.open(root, QUIET)) {
      VectorCollection collection = catalog.get("c");
      write(collection, record("new", 1000));
      assertThatThrownBy(collection::compact).isInstanceOf(StoreException.Damaged.class);
      assertThatThrownBy(() -> write(collection, record("refused", 1001)))
          .isInstanceOf(StoreException.Damaged.class);
      assertThat(nearest(collection, vector(1000, 4))).startsWith("new");
      assertThat(catalog.damaged().get("c")).contains(".wvo");

      assertThat(catalog.check("c", true, () -> false).lostIds()).contains("50");
      write(catalog.get("c"), record("accepted", 1001));
      assertThat(Samples.contents(catalog.get("c"))).containsKeys("new", "accepted");
    }
  }
}
