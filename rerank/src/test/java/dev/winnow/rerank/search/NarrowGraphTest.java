package dev.winnow.rerank.search;

import static org.assertj.core.api.Assertions.assertThat;

import dev.winnow.rerank.Effort;
import dev.winnow.rerank.Metric;
import dev.winnow.rerank.TestIndex;
import dev.winnow.rerank.Vectors;
import dev.winnow.rerank.format.Winnow1VectorsFormat;
import java.io.IOException;
import java.util.Arrays;
import org.apache.lucene.store.ByteBuffersDirectory;
import org.apache.lucene.util.VectorUtil;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

class NarrowGraphTest {
  private static final int SIZE = 30_000;

  /** Just past the width up to which a graph is built from floats, and with no clusters to help. */
  private static final int DIMENSIONS = 40;

  private static final Effort BUILT_IN = Effort.forRecall(0.98);
  private static final Effort GAP_ALONE =
      new Effort(BUILT_IN.margin(), BUILT_IN.gap(), BUILT_IN.visits(), BUILT_IN.reads(), 0);

  @Test
  void theBuiltInGapAloneReachesItsRecallByAWalk() throws IOException {
    try (TestIndex index = oneGraph(SIZE, DIMENSIONS)) {
      TestIndex.Outcome outcome =
          index.measure(Vectors.gaussian(100, DIMENSIONS, 2), 100, GAP_ALONE, null);
      assertThat(outcome.visited()).isLessThan(SIZE / 3.0);
      assertThat(outcome.recall()).isGreaterThanOrEqualTo(0.97);
    }
  }

  @Test
  @Tag("slow")
  void patienceReachesItWhereTheGapEndsAWalkTooSoon() throws IOException {
    float[][] queries = Vectors.gaussian(300, 56, 2);
    try (TestIndex index = oneGraph(50_000, 56)) {
      assertThat(index.measure(queries, 10, GAP_ALONE, null).recall()).isLessThan(0.95);
      for (int k : new int[] {1, 10, 100}) {
        assertThat(index.measure(queries, k, BUILT_IN, null).recall()).isGreaterThanOrEqualTo(0.97);
      }
    }
  }

  @Test
  @Tag("slow")
  void patienceReachesItOverSeveralSegments() throws IOException {
    float[][] queries = Vectors.gaussian(200, 64, 2);
    var format = new Winnow1VectorsFormat(4, 16, 100, 10_000);
    try (var index = new TestIndex(new ByteBuffersDirectory(), Metric.COSINE, format, false)) {
      index.load(Vectors.gaussian(120_000, 64, 1), 3);
      assertThat(index.reader().leaves()).hasSize(3);
      assertThat(index.measure(queries, 10, GAP_ALONE, null).recall()).isLessThan(0.96);
      assertThat(index.measure(queries, 10, BUILT_IN, null).recall()).isGreaterThanOrEqualTo(0.97);
    }
  }

  @Test
  void pastItsCapAPatientWalkGivesWayToAScanUnlessAllScoresTie() throws IOException {
    float[][] vectors = Vectors.gaussian(SIZE + 1, 64, 1);
    Arrays.setAll(vectors, i -> VectorUtil.l2normalize(vectors[i]));
    Effort tightCap =
        new Effort(BUILT_IN.margin(), BUILT_IN.gap(), 15, BUILT_IN.reads(), BUILT_IN.patience());
    try (TestIndex index =
        new TestIndex(
            new ByteBuffersDirectory(),
            Metric.EUCLIDEAN,
            new Winnow1VectorsFormat(4, 16, 100, SIZE),
            false)) {
      index.load(Arrays.copyOf(vectors, SIZE), 1).merge();

      assertThat(index.measure(new float[][] {vectors[SIZE]}, 10, tightCap, null).visited())
          .isGreaterThanOrEqualTo(SIZE);
      assertThat(index.measure(new float[][] {new float[64]}, 10, tightCap, null).visited())
          .isLessThan(SIZE / 3.0);
    }
  }

  private static TestIndex oneGraph(int size, int dimensions) throws IOException {
    var format = new Winnow1VectorsFormat(4, 16, 100, size);
    TestIndex index = new TestIndex(new ByteBuffersDirectory(), Metric.COSINE, format, false);
    index.load(Vectors.gaussian(size, dimensions, 1), 1).merge();
    return index;
  }
}
