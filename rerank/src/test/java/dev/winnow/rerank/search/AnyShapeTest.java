package dev.winnow.rerank.search;

import static org.assertj.core.api.Assertions.assertThat;

import dev.winnow.rerank.Effort;
import dev.winnow.rerank.Metric;
import dev.winnow.rerank.QueryContext;
import dev.winnow.rerank.TestIndex;
import dev.winnow.rerank.Vectors;
import dev.winnow.rerank.format.Winnow1VectorsFormat;
import dev.winnow.rerank.internal.code.Floats;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Arrays;
import org.apache.lucene.codecs.KnnVectorsFormat;
import org.apache.lucene.store.MMapDirectory;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The recall that was asked for, on data of awkward shapes, by walking the graph. */
class AnyShapeTest {
  private static final int SIZE = 12_000;
  private static final int QUERIES = 60;
  private static final int DIMENSIONS = 96;

  @TempDir Path path;

  /** Each vector is {@code radius} times an ordinary one, added to one of {@code centers}. */
  private static float[][] around(int centers, float radius, long seed) {
    float[][] middles = Vectors.gaussian(centers, DIMENSIONS, seed + 7);
    float[][] vectors = Vectors.embeddings(SIZE + QUERIES, DIMENSIONS, seed);
    for (int row = 0; row < vectors.length; row++) {
      for (int i = 0; i < DIMENSIONS; i++) {
        vectors[row][i] = middles[row % centers][i] + radius / 3 * vectors[row][i];
      }
    }
    return vectors;
  }

  private static float[][] shape(String name) {
    float[][] vectors = Vectors.embeddings(SIZE + QUERIES, DIMENSIONS, 1);
    float[][] knots = around(2, 0.01f, 2);
    for (int row = 0; row < vectors.length; row++) {
      if (name.equals("near-copies") && row % 3 == 0) {
        vectors[row] = knots[row];
      } else if (name.equals("copies") && row < SIZE && row % 3 == 0) {
        vectors[row] = vectors[1 + row % 60];
      } else if (name.equals("drifting")) {
        // Later records lie further along one line. The queries come from all along it.
        float place = row < SIZE ? (float) row / SIZE : (float) (row - SIZE) / QUERIES;
        Floats.add(vectors[row], 30 * place, knots[0]);
      }
    }
    return switch (name) {
      case "templates" -> around(6, 0.1f, 3);
      case "islands" -> around(400, 0.2f, 4);
      default -> vectors;
    };
  }

  private static float[][] queries(float[][] all) {
    return Arrays.copyOfRange(all, SIZE, all.length);
  }

  @ParameterizedTest
  @CsvSource({
    "templates, COSINE",
    "templates, DOT",
    "islands, EUCLIDEAN",
    "near-copies, COSINE",
    "copies, EUCLIDEAN",
    "drifting, EUCLIDEAN"
  })
  @Tag("slow")
  void theDefaultRecallHolds(String shape, Metric metric) throws IOException {
    float[][] all = shape(shape);
    try (TestIndex index = new TestIndex(path, metric).load(Arrays.copyOf(all, SIZE), 1)) {
      TestIndex.Outcome outcome = index.measure(queries(all), 10, Effort.forRecall(0.98), null);
      assertThat(outcome.recall()).isGreaterThanOrEqualTo(0.97);
      assertThat(outcome.visited()).isLessThan(SIZE / 3.0);
      assertThat(outcome.reads()).isLessThan(200);
      assertThat(index.recall(queries(all), 100, null)).isGreaterThanOrEqualTo(0.97);
      assertThat(index.recall(queries(all), 10, id -> id % 7 < 3)).isGreaterThanOrEqualTo(0.97);
    }
  }

  @Test
  void aLowerTargetCostsLessAndEachIsMet() throws IOException {
    float[][] all = shape("ordinary");
    try (TestIndex index = new TestIndex(path, Metric.COSINE).load(Arrays.copyOf(all, SIZE), 1)) {
      TestIndex.Outcome lower = new TestIndex.Outcome(0, 0, 0, 0);
      for (double target : new double[] {0.7, 0.9, 0.95, 0.99}) {
        TestIndex.Outcome outcome = index.measure(queries(all), 10, Effort.forRecall(target), null);
        assertThat(outcome.recall()).isGreaterThanOrEqualTo(target - 0.01);
        assertThat(outcome.reads()).isGreaterThan(lower.reads());
        assertThat(outcome.visited()).isStrictlyBetween(lower.visited(), SIZE / 3.0);
        assertThat(outcome.rounds()).isLessThan(1.5);
        lower = outcome;
      }
    }
  }

  @Test
  void aCapOnReadsKeepsTheLikeliestCandidates() throws IOException {
    float[][] all = shape("ordinary");
    try (TestIndex index = new TestIndex(path, Metric.COSINE).load(Arrays.copyOf(all, SIZE), 1)) {
      TestIndex.Outcome free = index.measure(queries(all), 10, new Effort(8, 0.2, 400, 9, 0), null);
      TestIndex.Outcome capped =
          index.measure(queries(all), 10, new Effort(8, 0.2, 400, 0.2, 0), null);

      assertThat(free.reads()).isGreaterThan(3 * capped.reads());
      assertThat(capped.recall()).isGreaterThan(0.9);
    }
  }

  /**
   * In the small segment a cluster shares its cells with other records, so its estimates are rough
   * there and precise in the large one. The lucky among the rough must not push the precise out.
   */
  @ParameterizedTest
  @CsvSource({"0.01, true", "0.05, true", "0.01, false"})
  void roughEstimatesDoNotHidePreciseOnes(float radius, boolean roughFirst) throws IOException {
    float[][] near = around(4, radius, 6);
    float[][] others = Vectors.gaussian(840, DIMENSIONS, 7);
    try (TestIndex index = new TestIndex(path, Metric.COSINE)) {
      for (boolean rough : new boolean[] {roughFirst, !roughFirst}) {
        for (int id = rough ? 0 : 1000; id < (rough ? 1000 : 3400); id++) {
          index.put(id, id < others.length ? others[id] : near[id]);
        }
        index.refresh();
      }
      assertThat(index.recall(queries(near), 10, null)).isGreaterThanOrEqualTo(0.96);
    }
  }

  /** Seen from outside, the members of a shell are all about equally far, and none is sure. */
  @Test
  void aSearchThatCannotBecomeSureStopsAtItsCapAndSaysSo() throws IOException {
    float[][] shell = Vectors.gaussian(SIZE, 64, 5);
    Arrays.setAll(shell, row -> Floats.unit(shell[row]));
    KnnVectorsFormat scanned = new Winnow1VectorsFormat(1, 16, 100, Integer.MAX_VALUE);
    try (TestIndex index =
        new TestIndex(new MMapDirectory(path), Metric.EUCLIDEAN, scanned, false).load(shell, 1)) {
      QueryContext context = new QueryContext();
      assertThat(index.search(new float[64], 10, null, context)).hasSize(10);
      assertThat(context.profile().capped()).isTrue();
      assertThat(context.profile().candidates()).isBetween(1000L, 5000L);
    }
  }
}
