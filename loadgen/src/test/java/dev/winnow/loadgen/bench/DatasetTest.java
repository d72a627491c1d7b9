package dev.winnow.loadgen.bench;

import static dev.winnow.loadgen.bench.Fixtures.gaussian;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.within;

import dev.winnow.rerank.Metric;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DatasetTest {
  private final float[][] base = gaussian(1, 21, 12);
  private final float[][] queries = gaussian(2, 3, 12);

  @Test
  void wideningKeepsEveryInnerProduct() {
    Dataset data = new Dataset(base, queries, Metric.DOT, 100);
    float[][] wide = data.vectors();

    assertThat(wide[20]).hasSize(100).doesNotContain(0f);
    for (int row = 0; row < base.length; row++) {
      assertThat(Metric.DOT.score(data.queries[2], wide[row]))
          .isCloseTo(Metric.DOT.score(queries[2], base[row]), within(1e-4f));
    }
  }

  @Test
  void theNameChangesWithAnythingThatChangesTheIndex() {
    String name = new Dataset(base, queries, Metric.DOT, null).name();

    assertThat(new Dataset(base, gaussian(3, 5, 12), Metric.DOT, 12).name()).isEqualTo(name);
    assertThat(new Dataset(base, queries, Metric.COSINE, null).name()).isNotEqualTo(name);
    assertThat(new Dataset(base, queries, Metric.DOT, 16).name()).isNotEqualTo(name);
    base[20][11]++;
    assertThat(new Dataset(base, queries, Metric.DOT, null).name()).isNotEqualTo(name);
  }

  @Test
  void badVectorsAreRefusedByFileAndRow() {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> new Dataset(base, gaussian(2, 3, 13), Metric.DOT, null))
        .withMessageContaining("--queries, vector 1: 13 dimensions");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> new Dataset(base, queries, Metric.DOT, 8))
        .withMessageContaining("--widen 8");
    base[4] = new float[12];
    assertThatIllegalArgumentException()
        .isThrownBy(() -> new Dataset(base, queries, Metric.COSINE, null))
        .withMessageContaining("--base, vector 5");
  }

  @Test
  void aTieFillsOnlyThePlacesThatAreLeft(@TempDir Path cache) throws IOException {
    float[][] line = {{9}, {2}, {1}, {-2}, {2}};
    Dataset data = new Dataset(line, new float[][] {{0.001f}, {0}}, Metric.EUCLIDEAN, null);

    for (int run = 0; run < 2; run++) {
      GroundTruth truth = GroundTruth.computed(data, 2, cache);
      assertThat(truth.found(1, new int[] {2, 3})).isEqualTo(2);
      assertThat(truth.found(1, new int[] {4, 2})).isEqualTo(2);
      assertThat(truth.found(1, new int[] {1, 4})).isEqualTo(1);
      assertThat(truth.found(0, new int[] {0, 3})).isZero();
    }
  }

  @Test
  void givenTruthMustFitTheData() {
    Dataset data = new Dataset(base, queries, Metric.DOT, null);
    int[][] rows = {{3, 1, 0}, {4, 5, 6}, {7, 8, 21}};

    assertThat(GroundTruth.given(rows, data, 2).found(0, new int[] {1, 0})).isEqualTo(1);
    assertThatIllegalArgumentException()
        .isThrownBy(() -> GroundTruth.given(rows, data, 3))
        .withMessageContaining("names vector 21 in row 3");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> GroundTruth.given(rows, data, 4))
        .withMessageContaining("fewer than --k 4");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> GroundTruth.given(new int[][] {{1}}, data, 1))
        .withMessageContaining("1 rows for 3 queries");
  }
}
