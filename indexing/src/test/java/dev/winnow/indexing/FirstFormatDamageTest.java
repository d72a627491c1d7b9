package dev.winnow.indexing;

import static dev.winnow.indexing.Samples.QUIET;
import static dev.winnow.indexing.Samples.contents;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.winnow.indexing.model.StoreException;
import dev.winnow.indexing.record.RecordPart;
import dev.winnow.indexing.search.CollectionSearcher;
import dev.winnow.indexing.store.DurableFiles;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.zip.GZIPInputStream;
import org.apache.lucene.codecs.CodecUtil;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Damage to segments of format 1, which have a checksum for each file and none for each record. */
class FirstFormatDamageTest {
  private static final String SNAPSHOT = "stored/v1/snapshot.tar.gz";

  @TempDir Path root;

  private VectorCollection restore(Catalog catalog) throws IOException {
    try (InputStream in = new GZIPInputStream(getClass().getResourceAsStream(SNAPSHOT))) {
      return catalog.restore("c", in);
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {".wvo", ".wcd"})
  void aRecordIsNotReadFromAFileThatFailsItsChecksum(String kind) throws IOException {
    Set<String> ids;
    try (Catalog catalog = Catalog.open(root, QUIET)) {
      VectorCollection collection = restore(catalog);
      ids = contents(collection).keySet();
      flipBeforeTheFooter(kind);
      assertThatThrownBy(() -> contents(collection)).isInstanceOf(StoreException.Damaged.class);
    }
    try (Catalog catalog = Catalog.open(root, QUIET)) {
      CollectionSearcher searcher = catalog.get("c").searcher();
      assertThatThrownBy(() -> searcher.get(List.copyOf(ids), EnumSet.allOf(RecordPart.class)))
          .isInstanceOf(StoreException.Damaged.class);
      assertThat(catalog.check("c", true, () -> false).lostIds()).hasSameElementsAs(ids);
    }
  }

  @Test
  void codesAreRebuiltFromTheVectors() throws IOException {
    Map<String, String> right;
    try (Catalog catalog = Catalog.open(root, QUIET)) {
      right = contents(restore(catalog));
    }
    flipBeforeTheFooter(".wvi");
    try (Catalog catalog = Catalog.open(root, QUIET)) {
      assertThat(catalog.check("c", true, () -> false).repaired()).isTrue();
      assertThat(contents(catalog.get("c"))).isEqualTo(right);
    }
  }

  private void flipBeforeTheFooter(String kind) throws IOException {
    for (Path file : DurableFiles.list(root.resolve("collections/c/index"))) {
      if (file.toString().endsWith(kind)) {
        byte[] bytes = Files.readAllBytes(file);
        bytes[bytes.length - CodecUtil.footerLength() - 1] ^= 1;
        Files.write(file, bytes, StandardOpenOption.WRITE);
      }
    }
  }
}
