package dev.winnow.rerank;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import org.apache.lucene.index.VectorSimilarityFunction;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class MetricTest {
  @ParameterizedTest
  @EnumSource
  void refusesWhatCannotBeScoredAndSaysWhy(Metric metric) {
    assertThatThrownBy(() -> metric.check(new float[] {1, Float.NaN}))
        .hasMessageContaining("vector[1] is NaN");
    assertThatThrownBy(() -> metric.check(new float[] {3e25f, 4e25f}))
        .hasMessageContainingAll("5.00e+25", "1e15");
    assertThatThrownBy(() -> metric.check(new float[] {1e-30f, 0})).hasMessageContaining("1e-15");
  }

  @Test
  void refusesZerosUnderCosineOnly() {
    Metric.DOT.check(new float[4]);
    Metric.EUCLIDEAN.check(new float[4]);
    assertThatThrownBy(() -> Metric.COSINE.check(new float[4])).hasMessageContaining("all zeros");
  }

  @ParameterizedTest
  @EnumSource
  void mapsScoresAsLuceneDoes(VectorSimilarityFunction similarity) {
    float[] query = {0.6f, 0.8f};
    for (float[] vector : new float[][] {{1, 0}, {-0.8f, -0.6f}}) {
      assertThat(Metric.toLuceneScore(similarity, Metric.of(similarity).score(query, vector)))
          .isCloseTo(similarity.compare(query, vector), within(1e-6f));
    }
  }

  @Test
  void depthFollowsOversampleAndRaisesEf() {
    assertThat(SearchDepth.of(10, 1.1, 5, 384, 1)).isEqualTo(new SearchDepth(10, 11, 11));
    assertThat(SearchDepth.of(10, 3.0, 100, 384, 1)).isEqualTo(new SearchDepth(10, 30, 100));
    assertThat(new SearchDepth(10, 90, 160).forFilter()).isEqualTo(new SearchDepth(10, 180, 180));
    assertThat(new SearchDepth(1, 60_000, 1).forFilter().candidates()).isEqualTo(100_000);
    assertThat(SearchDepth.of(10_000, null, null, 33, 1).candidates()).isEqualTo(100_000);
  }
}
