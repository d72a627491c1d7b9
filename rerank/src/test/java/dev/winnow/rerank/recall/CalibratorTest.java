package dev.winnow.rerank.recall;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.winnow.rerank.Metric;
import dev.winnow.rerank.QueryContext;
import dev.winnow.rerank.TestIndex;
import dev.winnow.rerank.Vectors;
import dev.winnow.rerank.prefetch.Backoff;
import dev.winnow.rerank.prefetch.Prefetcher;
import dev.winnow.rerank.rescore.Rescorer;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Arrays;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class CalibratorTest {
  private static final int RECORDS = 30_000;
  private static final int QUERIES = 1000;
  private static final int K = 10;

  /** These vectors are too narrow to be quantized, so every miss is the walk's. */
  private final float[][] vectors = Vectors.gaussian(RECORDS + QUERIES, 32, 1);

  private final Rescorer rescorer = new Rescorer(new Prefetcher(), Backoff.adaptive());

  @Test
  @Tag("slow")
  void anEffortFittedOnStoredRecordsGivesNewQueriesTheirRecall(@TempDir Path path)
      throws IOException {
    try (TestIndex index = new TestIndex(path, Metric.COSINE)) {
      index.load(Arrays.copyOf(vectors, RECORDS), 1);
      var calibrator = new Calibrator(TestIndex.FIELD, K);
      var standIns = new StandIns(1);
      for (int i = 0; i < QUERIES; i++) {
        int doc = standIns.next(index.reader());
        calibrator.add(index.searcher(), rescorer, vectors[index.id(doc)], doc, new QueryContext());
      }
      RecallCurve.Point standIn = calibrator.fit(0.9, false).getFirst().pointFor(0.9);
      RecallCurve.Point sample = calibrator.fit(0.9, true).getFirst().pointFor(0.9);
      assertThat(standIn.recall() - standIn.lowerBound())
          .isGreaterThan(1.5 * (sample.recall() - sample.lowerBound()));

      float[][] queries = Arrays.copyOfRange(vectors, RECORDS, vectors.length);
      assertThat(index.measure(queries, K, standIn.effort(), _ -> true).recall())
          .isCloseTo(standIn.recall(), within(0.015));
    }
  }
}
