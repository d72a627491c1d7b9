package dev.winnow.rerank.token;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import dev.winnow.rerank.Metric;
import dev.winnow.rerank.Vectors;
import dev.winnow.rerank.format.Precision;
import dev.winnow.rerank.internal.code.Rotation;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Random;
import java.util.function.ObjIntConsumer;
import java.util.function.ToDoubleFunction;
import java.util.stream.IntStream;
import org.apache.lucene.util.BytesRef;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Compares rescoring with MaxSim in doubles, on documents that draw words from a vocabulary. */
class TokenRescorerTest {
  private static final int DIMENSIONS = 48;
  private static final int DOCS = 150;
  private static final int K = 10;

  private final Random random = new Random(7);
  private final float[][] words = Vectors.gaussian(300, DIMENSIONS, 1);

  /** Holds documents in memory, and counts those that are read whole. */
  private static final class Stored implements TokenRescorer.Source {
    final List<BytesRef> codes = new ArrayList<>();
    final List<BytesRef> rows = new ArrayList<>();
    int rowReads;

    @Override
    public void readCodes(int[] docs, ObjIntConsumer<BytesRef> action) {
      read(codes, docs, action);
    }

    @Override
    public void readRows(int[] docs, ObjIntConsumer<BytesRef> action) {
      rowReads += docs.length;
      read(rows, docs, action);
    }

    private static void read(List<BytesRef> values, int[] docs, ObjIntConsumer<BytesRef> action) {
      for (int i = docs.length - 1; i >= 0; i--) {
        if (docs[i] < values.size()) {
          action.accept(values.get(docs[i]), i);
        }
      }
    }
  }

  private TokenVectors text(int rows, float offset, float scale) {
    float[][] text = new float[rows][DIMENSIONS];
    for (float[] row : text) {
      float[] word = words[(int) (words.length * Math.pow(random.nextDouble(), 2))];
      float length = scale * random.nextFloat(0.7f, 1.3f);
      for (int i = 0; i < DIMENSIONS; i++) {
        row[i] = length * (word[i] + offset + 0.4f * (float) random.nextGaussian());
      }
    }
    return TokenVectors.of(text);
  }

  private static double maxSim(Metric metric, TokenVectors query, TokenVectors document) {
    double sum = 0;
    for (int q = 0; q < query.rows(); q++) {
      float[] row = query.row(q);
      sum +=
          IntStream.range(0, document.rows())
              .mapToDouble(i -> Vectors.score(metric, row, document.row(i)))
              .max()
              .orElseThrow();
    }
    return sum;
  }

  /** An offset of 2 puts all cosines near 0.8. */
  @ParameterizedTest
  @CsvSource({
    "COSINE, 0, 1, false",
    "COSINE, 2, 1, false",
    "COSINE, 0, 1e-12, true",
    "DOT, 0, 1e12, false",
    "DOT, 2, 1e-12, false"
  })
  void findsTheBestWithExactScoresAndReadsFewWhole(
      Metric metric, float offset, float scale, boolean boosted) throws IOException {
    Stored stored = new Stored();
    List<TokenVectors> documents = new ArrayList<>();
    for (int doc = 0; doc < DOCS; doc++) {
      documents.add(text(random.nextInt(1, 40), offset, scale));
      stored.codes.add(TokenCodes.encode(documents.getLast(), metric));
      stored.rows.add(TokenRows.encode(documents.getLast(), Precision.FLOAT32));
    }
    int[] docs = IntStream.rangeClosed(0, DOCS).toArray();
    float[] added = boosted ? Vectors.gaussian(1, docs.length, 5)[0] : new float[docs.length];
    int queries = 12;
    int found = 0;
    for (int n = 0; n < queries; n++) {
      TokenVectors query = text(6, offset, scale);
      double[] truth =
          documents.stream().mapToDouble(each -> maxSim(metric, query, each)).toArray();
      TokenRescorer.Scores result =
          new TokenRescorer(new MaxSim(query, metric), stored).best(docs, added, K, 0.98);
      assertThat(result.scores()[DOCS]).isEqualTo(TokenRescorer.NO_TOKENS);
      List<Integer> expected = best(doc -> truth[doc] + added[doc]);
      for (int doc : best(doc -> result.scores()[doc] + added[doc])) {
        assertThat(result.exact()[doc]).isTrue();
        assertThat((double) result.scores()[doc]).isCloseTo(truth[doc], withinPercentage(0.01));
        found += expected.contains(doc) ? 1 : 0;
      }
    }
    assertThat(found).isGreaterThanOrEqualTo((int) Math.ceil(0.98 * queries * K));
    assertThat(stored.rowReads).isLessThan(queries * DOCS / 3);
  }

  private static List<Integer> best(ToDoubleFunction<Integer> score) {
    return IntStream.range(0, DOCS)
        .boxed()
        .sorted(Comparator.comparingDouble(score).reversed())
        .limit(K)
        .toList();
  }

  @Test
  void zerosAndEqualDocumentsGetFiniteScores() throws IOException {
    Stored stored = new Stored();
    for (int doc = 0; doc < 30; doc++) {
      TokenVectors tokens = TokenVectors.of(new float[] {doc % 2, 0}, new float[] {0, 0});
      stored.codes.add(TokenCodes.encode(tokens, Metric.DOT));
      stored.rows.add(TokenRows.encode(tokens, Precision.FLOAT16));
    }
    MaxSim query = new MaxSim(TokenVectors.of(new float[] {3, 1}, new float[] {0, 0}), Metric.DOT);
    float[] scores =
        new TokenRescorer(query, stored)
            .best(IntStream.range(0, 30).toArray(), null, 2, 0.98)
            .scores();
    for (int doc = 0; doc < 30; doc++) {
      assertThat(scores[doc]).isEqualTo(3f * (doc % 2));
    }
  }

  @Test
  void theRotationThatStoredCodesRelyOnHasNotChanged() {
    float[] vector = new float[128];
    for (int i = 0; i < vector.length; i++) {
      vector[i] = i; // Whole numbers, so that every sum is exact.
    }
    assertThat(Arrays.hashCode(Rotation.standard(128).apply(vector))).isEqualTo(-1329070079);
  }

  @Test
  void theDepthGrowsWithTheHitsTheRecallAndTheCollection() {
    int depth = TokenRescorer.depth(10, 0.98, 50_000);
    assertThat(TokenRescorer.depth(100, 0.98, 50_000)).isGreaterThan(depth);
    assertThat(TokenRescorer.depth(10, 0.9, 50_000)).isLessThan(depth);
    assertThat(TokenRescorer.depth(10, 0.98, 2_000)).isLessThan(depth);
    assertThat(TokenRescorer.depth(500, 0.5, 10)).isGreaterThanOrEqualTo(500);
  }
}
