package dev.winnow.rerank.search;

import static org.assertj.core.api.Assertions.assertThat;

import dev.winnow.rerank.Effort;
import dev.winnow.rerank.Metric;
import dev.winnow.rerank.QueryContext;
import dev.winnow.rerank.TestIndex;
import dev.winnow.rerank.Vectors;
import dev.winnow.rerank.format.Winnow1VectorsFormat;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Arrays;
import org.apache.lucene.codecs.KnnVectorsFormat;
import org.apache.lucene.store.MMapDirectory;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Scans of split codes, which are the ones that can be screened. */
class WideScanTest {
  private static final int SIZE = 6000;

  @ParameterizedTest
  @CsvSource({"COSINE, 1, 768", "DOT, 2, 384", "EUCLIDEAN, 2, 384"})
  void everyCodeIsLookedAtOnceAndTheRecallHolds(
      Metric metric, int bits, int dimensions, @TempDir Path path) throws IOException {
    float[][] all = Vectors.embeddings(SIZE + 40, dimensions, 1);
    float[][] queries = Arrays.copyOfRange(all, SIZE, all.length);
    KnnVectorsFormat scanned = new Winnow1VectorsFormat(bits, 16, 100, Integer.MAX_VALUE);
    Effort effort = Effort.forRecall(0.99);
    try (TestIndex index =
        new TestIndex(new MMapDirectory(path), metric, scanned, false)
            .load(Arrays.copyOf(all, SIZE), 1)) {
      TestIndex.Outcome whole = index.measure(queries, 10, effort, null);
      assertThat(whole.recall()).isGreaterThanOrEqualTo(0.99);
      assertThat(whole.visited()).isEqualTo(SIZE);

      if (metric != Metric.COSINE) {
        assertThat(index.search(new float[dimensions], 10, null, new QueryContext())).hasSize(10);
      }

      for (int id = 0; id < SIZE; id += 4) {
        index.delete(id);
      }
      index.refresh();
      TestIndex.Outcome filtered = index.measure(queries, 10, effort, id -> id % 3 != 0);
      assertThat(filtered.recall()).isGreaterThanOrEqualTo(0.99);
      assertThat(filtered.visited()).isEqualTo(SIZE * 2 / 3.0);
    }
  }

  /** Each query is turned away from the records that match, so its walk gives up. */
  @Test
  void aScanAfterAWalkFindsCopiesAndMeetsNoCodeTwice(@TempDir Path path) throws IOException {
    float[][] vectors = Vectors.embeddings(SIZE, 704, 2);
    for (int id = 0; id < SIZE; id++) {
      vectors[id][0] += id % 10 < 7 ? 20 : -20;
      vectors[id] = id % 100 == 11 ? vectors[id - 10] : vectors[id];
    }
    float[][] queries = Vectors.embeddings(30, 704, 2);
    Arrays.stream(queries).forEach(query -> query[0] -= 20);
    try (TestIndex index = new TestIndex(path, Metric.EUCLIDEAN).load(vectors, 1)) {
      TestIndex.Outcome outcome =
          index.measure(queries, 10, Effort.forRecall(0.99), id -> id % 10 < 7);
      assertThat(outcome.recall()).isGreaterThanOrEqualTo(0.98);
      // 4,200 records match. A walk gives up after a third as many visits, most of them to matches.
      assertThat(outcome.visited()).isBetween(4200.0, 5200.0);
    }
  }
}
