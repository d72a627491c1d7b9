package dev.winnow.indexing;

import static dev.winnow.indexing.Samples.QUIET;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.winnow.indexing.model.Change;
import dev.winnow.indexing.model.CollectionSpec;
import dev.winnow.indexing.model.StoreException;
import dev.winnow.indexing.search.SearchSpec;
import dev.winnow.indexing.text.TextAnalyzer;
import dev.winnow.rerank.Metric;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class AnalyzerSettingTest {
  private static final CollectionSpec PLAIN = new CollectionSpec(2, Metric.COSINE, 1);
  private static final CollectionSpec GERMAN =
      new CollectionSpec(2, Metric.COSINE, 1, TextAnalyzer.GERMAN);

  @TempDir Path temp;

  @Test
  void itHoldsThroughARestartAndASnapshot() throws IOException {
    ByteArrayOutputStream snapshot = new ByteArrayOutputStream();
    try (Catalog catalog = Catalog.open(temp, QUIET)) {
      write(catalog.getOrCreate("c", GERMAN), "first");
      catalog.get("c").snapshot(snapshot);
    }
    try (Catalog catalog = Catalog.open(temp, QUIET)) {
      catalog.restore("copy", new ByteArrayInputStream(snapshot.toByteArray()));
      for (String name : List.of("c", "copy")) {
        VectorCollection collection = catalog.get(name);
        assertThat(collection.settings()).isEqualTo(GERMAN);
        write(collection, "second");
        assertThat(collection.searcher().search(SearchSpec.builder().text("Hauses").build()).hits())
            .hasSize(2);
      }
    }
  }

  @Test
  void onlyASettingThatIsGivenCanConflict() {
    try (Catalog catalog = Catalog.open(temp, QUIET)) {
      assertThat(catalog.create("c", GERMAN)).isTrue();
      assertThat(catalog.create("c", PLAIN, Set.of("analyzer"))).isFalse();
      assertThatThrownBy(() -> catalog.create("c", PLAIN))
          .isInstanceOf(StoreException.Conflict.class)
          .hasMessageContaining("exists with analyzer german, not analyzer unicode");
      assertThat(catalog.get("c").settings()).isEqualTo(GERMAN);
    }
  }

  private static void write(VectorCollection collection, String id) {
    collection.write(List.of(new Change.Upsert(id, new float[] {1, 0}, "alte Häuser", null)));
    collection.refresh();
  }
}
