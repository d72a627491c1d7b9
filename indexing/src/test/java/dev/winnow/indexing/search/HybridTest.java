package dev.winnow.indexing.search;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.winnow.indexing.filter.JsonText;
import dev.winnow.indexing.filter.RecordFilter;
import dev.winnow.indexing.search.SearchOutcome.ScoredRecord;
import dev.winnow.rerank.Metric;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What a hybrid search gets right at its default settings. */
class HybridTest {
  private static final FusionSpec BY_RANK = new FusionSpec(FusionSpec.Method.RANK, 1, 1, 60, null);

  @TempDir Path path;

  private static float[] at(double angle) {
    return new float[] {(float) Math.cos(angle), (float) Math.sin(angle)};
  }

  private static SearchSpec.Builder east(String text) {
    return SearchSpec.builder().vector(at(0)).text(text);
  }

  @Test
  void whereTextsTieTheVectorsDecide() throws IOException {
    try (SearchFixture index = new SearchFixture(path, 2, Metric.COSINE)) {
      for (int i = 0; i < 600; i++) {
        index.put("p" + (999 - i), at(i / 400.0), i < 150 ? "red plate" : "blue mug", null);
      }
      index.flush();
      assertThat(index.ids(east("blue mug").k(3))).containsExactly("p849", "p848", "p847");
      assertThat(index.ids(east("red plate").k(3).fusion(BY_RANK)))
          .containsExactly("p999", "p998", "p997");
    }
  }

  @Test
  void sharingOnlyCommonWordsDoesNotBeatANearVector() throws IOException {
    try (SearchFixture index = new SearchFixture(path, 2, Metric.COSINE)) {
      for (int i = 0; i < 3; i++) {
        index.put("near" + i, at(0.02 * i), "Parcels arrive within two days", null);
        index.put("far" + i, at(1.3), "The shed is painted", null);
      }
      index.flush();
      assertThat(index.ids(east("when is the order I placed coming")))
          .startsWith("near0", "near1", "near2");
    }
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 3, 500})
  void aUniqueWordLosesOnlyToANearlyPerfectVectorAtAnySize(int others) throws IOException {
    try (SearchFixture index = new SearchFixture(path, 2, Metric.COSINE)) {
      index.put("word", at(Math.PI / 2), "pump zx2071", null);
      index.put("near", at(0), "pump seal", null);
      for (int i = 0; i < others; i++) {
        index.put("other" + i, at(i % 2 == 0 ? 1.6 : -1.6), "pump part", null);
      }
      index.flush();

      assertThat(index.ids(east("zx2071"))).startsWith("near", "word");
      assertThat(index.ids(east("zx2071").vector(at(-0.9)))).startsWith("word");
    }
  }

  @Test
  void aGroupJoinsItsBestVectorWithItsBestText() throws IOException {
    try (SearchFixture index = new SearchFixture(path, 2, Metric.COSINE)) {
      index.put("a1", at(0.05), "how it heats", "{'doc': 'A'}");
      index.put("a2", at(1.5), "clean filter", "{'doc': 'A'}");
      index.put("b1", at(0.2), "a filter lies in the box with the rest", "{'doc': 'B'}");
      index.put("c1", at(0.7), "something else", "{'doc': 'C'}");
      index.flush();
      assertThat(index.ids(east("clean filter").k(1))).containsExactly("b1");
      assertThat(index.ids(east("clean filter").k(1).groupBy("doc"))).containsExactly("a2");
      assertThat(index.ids(east("clean filter").groupBy("doc").groupSize(2).fusion(BY_RANK)))
          .containsExactly("a2", "a1", "b1", "c1");
    }
  }

  /** The first component, shared by all, squeezes the cosines together as some models do. */
  @ParameterizedTest
  @CsvSource({
    "COSINE, 0, 1",
    "COSINE, 2, 1",
    "DOT, 2, 30",
    "EUCLIDEAN, 0, 0.01",
    "EUCLIDEAN, 2, 9"
  })
  void theScoreMeansTheSameForEveryModelAndMetric(Metric metric, float shared, float length)
      throws IOException {
    Random random = new Random(3);
    List<float[]> vectors = new ArrayList<>();
    for (int i = 0; i <= 1_000; i++) {
      float[] vector = new float[257];
      for (int d = 1; d < vector.length; d++) {
        vector[d] = (random.nextBoolean() ? length : -length) / 16;
      }
      vector[0] = shared * length;
      vectors.add(vector);
    }
    float[] unrelated = vectors.removeLast();
    try (SearchFixture index = new SearchFixture(path, 257, metric)) {
      for (int i = 0; i < vectors.size(); i++) {
        index.put("r" + i, vectors.get(i), i == 7 ? "pump impeller" : "pump part", null);
      }
      index.flush();
      var same = SearchSpec.builder().vector(vectors.get(3)).text("nonsense").minScore(0.15);
      assertThat(index.hits(same))
          .singleElement()
          .satisfies(hit -> assertThat(hit.score()).isCloseTo(1 / 3f, within(0.005f)));
      assertThat(index.ids(same.vector(unrelated))).isEmpty();
      assertThat(index.ids(same.text("pump impeller"))).containsExactly("r7");
    }
  }

  @Test
  void pagesNeverRepeatARecordEvenWhereTheGraphMissesMany() throws IOException {
    Random random = new Random(4);
    try (SearchFixture index = new SearchFixture(path, 48, Metric.COSINE)) {
      for (int i = 0; i < 1_500; i++) {
        String text = "w" + random.nextInt(30) + " pad".repeat(random.nextInt(4));
        index.put("r" + i, noise(random), text, "{'doc': %d}".formatted(i % 500));
      }
      index.flush();
      Supplier<SearchSpec.Builder> rough =
          () -> SearchSpec.builder().vector(noise(random)).text("w1 rare").oversample(1.0).ef(1);
      for (var request :
          List.of(rough.get(), rough.get().fusion(BY_RANK), rough.get().groupBy("doc"))) {
        List<String> paged = new ArrayList<>();
        for (int offset = 0; offset < 126; offset += 9) {
          List<ScoredRecord> page = index.hits(request.k(9).offset(offset));
          assertThat(page).isSortedAccordingTo((a, b) -> Float.compare(b.score(), a.score()));
          page.forEach(hit -> paged.add(hit.id()));
        }
        assertThat(paged).hasSize(126).doesNotHaveDuplicates();
      }
    }
  }

  private static float[] noise(Random random) {
    float[] vector = new float[48];
    for (int i = 0; i < vector.length; i++) {
      vector[i] = (float) random.nextGaussian();
    }
    return vector;
  }

  @Test
  void scoresInAScopeShowNothingOfOtherVectors() throws IOException {
    try (SearchFixture index = new SearchFixture(path, 2, Metric.COSINE)) {
      index.put("a", at(0.3), "plan", "{'tenant': 'acme'}");
      index.put("b", at(1), "lunch", "{'tenant': 'acme'}");
      index.flush();
      List<ScoredRecord> alone = index.hits(east("plan"));
      index.put("c", at(0), "plan", "{'tenant': 'other'}");
      index.merge();
      RecordFilter acme = JsonText.filter("{'tenant': 'acme'}");
      assertThat(index.hits(east("plan").filter(acme))).isNotEqualTo(alone);
      var scoped =
          index.searcher.serving(new Caller(acme, System.nanoTime(), () -> false, _ -> {}));
      assertThat(scoped.search(east("plan").build()).hits()).isEqualTo(alone);
    }
  }

  @Test
  void anEmptyCollectionAndOneWithoutTextsAnswer() throws IOException {
    try (SearchFixture index = new SearchFixture(path, 2, Metric.COSINE)) {
      assertThat(index.hits(east("plan"))).isEmpty();
      assertThat(index.hits(east("plan").groupBy("doc"))).isEmpty();
      index.put("only", at(0));
      index.flush();
      assertThat(index.hits(east("plan")).getFirst().score()).isCloseTo(1 / 3f, within(1e-6f));
    }
  }
}
