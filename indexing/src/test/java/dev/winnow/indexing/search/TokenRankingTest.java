package dev.winnow.indexing.search;

import static org.assertj.core.api.Assertions.assertThat;

import dev.winnow.indexing.filter.JsonText;
import dev.winnow.indexing.model.CollectionSpec;
import dev.winnow.rerank.Metric;
import dev.winnow.rerank.token.TokenVectors;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.function.Supplier;
import org.apache.lucene.util.VectorUtil;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class TokenRankingTest {
  private final Random random = new Random(3);
  @TempDir Path path;

  private SearchFixture index(Metric metric) throws IOException {
    return new SearchFixture(path, new CollectionSpec(16, metric, 1).withTokenDimensions(16));
  }

  private float[] ofLength(float length) {
    float[] vector = new float[16];
    for (int i = 0; i < vector.length; i++) {
      vector[i] = (float) random.nextGaussian();
    }
    VectorUtil.l2normalize(vector);
    for (int i = 0; i < vector.length; i++) {
      vector[i] *= length;
    }
    return vector;
  }

  private static TokenVectors repeated(float[] row) {
    return TokenVectors.of(Collections.nCopies(32, row).toArray(float[][]::new));
  }

  @Test
  void boostedRecordsDoNotCrowdOutTheBestByTokens() throws IOException {
    try (SearchFixture index = index(Metric.COSINE)) {
      float[] query = ofLength(1);
      index.put("best", query, null, "{'official': false}", TokenVectors.of(query));
      for (int i = 0; i < 2_000; i++) {
        float[] vector = ofLength(1);
        index.put("" + i, vector, null, "{'official': true}", TokenVectors.of(vector));
      }
      index.flush();
      List<Boost> boost = List.of(new Boost.Matching(JsonText.filter("{'official': true}"), 2));
      assertThat(index.ids(SearchSpec.builder().tokens(repeated(query)).boost(boost)))
          .startsWith("best");
    }
  }

  @Test
  void aDeletedRecordWithoutTokensDoesNotMakeASearchFiltered() throws IOException {
    try (SearchFixture index = index(Metric.COSINE)) {
      for (int i = 0; i < 10; i++) {
        float[] vector = ofLength(1);
        index.put("" + i, vector, null, null, i == 0 ? null : TokenVectors.of(vector));
      }
      index.flush();
      index.delete("0");
      index.flush();
      assertThat(index.ids(SearchSpec.builder().tokens(repeated(ofLength(1))))).hasSize(9);
      assertThat(index.searcher.recentQueries().size()).isOne();
    }
  }

  @Test
  void anExactSearchScansTheVectorsOnce() throws IOException {
    try (SearchFixture index = index(Metric.COSINE)) {
      for (int i = 0; i < 50; i++) {
        float[] vector = ofLength(1);
        index.put("" + i, vector, null, "{'n': 1}", i % 2 == 0 ? null : TokenVectors.of(vector));
      }
      index.flush();
      var request = SearchSpec.builder().exact(true).vector(ofLength(1));
      long oneScan = index.searcher.search(request.build()).profile().candidates();
      assertThat(oneScan).isPositive();
      request.tokens(repeated(ofLength(1)));
      assertThat(index.searcher.search(request.build()).profile().candidates()).isEqualTo(oneScan);
      request.boost(List.of(new Boost.Saturation("n", 1, 0.1)));
      assertThat(index.searcher.search(request.build()).profile().candidates()).isEqualTo(oneScan);
    }
  }

  @Test
  void recordsWithTokensAreFoundAmongManyWithout() throws IOException {
    try (SearchFixture index = index(Metric.COSINE)) {
      for (int i = 0; i < 3_000; i++) {
        float[] vector = ofLength(1);
        index.put("" + i, vector, null, null, i % 200 == 0 ? TokenVectors.of(vector) : null);
      }
      index.flush();
      assertThat(index.hits(SearchSpec.builder().tokens(repeated(ofLength(1)))))
          .hasSize(10)
          .allMatch(hit -> hit.parts().tokens() != null);
    }
  }

  @Test
  void recordsWithoutTokensComeLastEvenIfTheyFillTheDeepestList() throws IOException {
    try (SearchFixture index = index(Metric.COSINE)) {
      float[] query = ofLength(1);
      float[] opposite = query.clone();
      for (int i = 0; i < opposite.length; i++) {
        opposite[i] = -query[i];
      }
      for (int i = 0; i < SearchLimits.MAX_K + 2_000; i++) {
        index.put("bare" + i, ofLength(1), "note", "{'doc': %d, 'shelf': 1}".formatted(i), null);
        if (i % 1_000 == 0) {
          index.flush();
        }
      }
      index.put("far", opposite, null, "{'doc': -1, 'shelf': 1}", TokenVectors.of(query));
      index.put("other", opposite, null, "{'doc': -2, 'shelf': 2}", TokenVectors.of(opposite));
      index.flush();
      Supplier<SearchSpec.Builder> search = () -> SearchSpec.builder().tokens(repeated(query));

      for (var request :
          List.of(search.get(), search.get().groupBy("doc"), search.get().text("note"))) {
        assertThat(index.ids(request))
            .hasSize(10)
            .doesNotHaveDuplicates()
            .startsWith("far", "other");
      }
      assertThat(index.ids(search.get().filter(JsonText.filter("{'shelf': 1}"))))
          .hasSize(10)
          .startsWith("far")
          .doesNotContain("other");
    }
  }

  @Test
  void aFusedScoreKeepsItsScaleWhenRecordsHaveLongerRowsThanTheQuery() throws IOException {
    try (SearchFixture index = index(Metric.DOT)) {
      for (int i = 0; i < 50; i++) {
        float[][] rows = {ofLength(30), ofLength(30), ofLength(30), ofLength(30)};
        index.put("" + i, rows[0], "note " + i, null, TokenVectors.of(rows));
      }
      index.flush();
      assertThat(index.hits(SearchSpec.builder().tokens(repeated(ofLength(1))).text("note")))
          .hasSize(10)
          .allMatch(hit -> hit.score() > 0 && hit.score() <= 1);
    }
  }
}
