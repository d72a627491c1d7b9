package dev.winnow.rerank.recall;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.winnow.rerank.Effort;
import dev.winnow.rerank.Metric;
import dev.winnow.rerank.QueryContext;
import dev.winnow.rerank.TestIndex;
import dev.winnow.rerank.Vectors;
import dev.winnow.rerank.format.Winnow1VectorsFormat;
import dev.winnow.rerank.prefetch.Backoff;
import dev.winnow.rerank.prefetch.Prefetcher;
import dev.winnow.rerank.rescore.Rescorer;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import org.apache.lucene.store.ByteBuffersDirectory;
import org.apache.lucene.store.MMapDirectory;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class CalibratorTest {
  private static final int RECORDS = 30_000;
  private static final int QUERIES = 1000;
  private static final int K = 10;

  /** These vectors are too narrow to be quantized, so every miss is the walk's. */
  private final float[][] vectors = Vectors.gaussian(RECORDS + QUERIES, 32, 1);

  private final Rescorer rescorer = new Rescorer(new Prefetcher(), Backoff.adaptive());

  @Test
  void aWalkIsNotEasedWhileMostRecordsHaveNoGraph(@TempDir Path path) throws IOException {
    var format = new Winnow1VectorsFormat();
    try (var index = new TestIndex(new MMapDirectory(path), Metric.COSINE, format, false)) {
      for (int id = 0; id < RECORDS; id++) {
        index.put(id, vectors[id]);
        if (id == 13_999 || id == 21_999 || id == RECORDS - 1) {
          index.refresh();
        }
      }
      var calibrator = new Calibrator(TestIndex.FIELD, K);
      for (int i = 0; i < 100; i++) {
        calibrator.add(index.searcher(), rescorer, vectors[RECORDS + i], -1, new QueryContext());
      }
      Effort effort = calibrator.fit(0.8, true, ReadCost.LEAST).getFirst().pointFor(0.8).effort();
      assertThat(effort.gap()).isGreaterThanOrEqualTo(Effort.forRecall(0.8).gap());
      assertThat(effort.visits()).isGreaterThanOrEqualTo(Effort.forRecall(0.8).visits());
    }
  }

  @Test
  void searchesUnlikeThoseMeasuredAreSafeAndNotFarTooLong(@TempDir Path path) throws IOException {
    try (TestIndex index = new TestIndex(path, Metric.COSINE)) {
      index.load(Arrays.copyOf(vectors, RECORDS), 1);
      var calibrator = new Calibrator(TestIndex.FIELD, K);
      for (int i = 0; i < 200; i++) {
        calibrator.add(index.searcher(), rescorer, vectors[RECORDS + i], -1, new QueryContext());
      }
      List<RecallCurve> curves = calibrator.fit(0.95, true, ReadCost.LEAST);
      float[][] queries = Arrays.copyOfRange(vectors, RECORDS + 200, RECORDS + 300);
      Effort tight = RecallCurve.effortFor(curves, 0.95, K);
      Effort builtIn = Effort.forRecall(0.95);
      double usual =
          Math.max(
              index.measure(queries, K, tight, _ -> true).visited(),
              index.measure(queries, K, builtIn, _ -> true).visited());
      assertThat(tight.gap()).isGreaterThan(1.5 * builtIn.gap());

      for (Effort unlike :
          List.of(
              RecallCurve.cautiousEffortFor(curves, 0.95, K),
              RecallCurve.effortFor(curves, 0.95, K + 1))) {
        TestIndex.Outcome outcome = index.measure(queries, K, unlike, _ -> true);
        assertThat(unlike.visits()).isGreaterThanOrEqualTo(builtIn.visits());
        assertThat(outcome.recall()).isGreaterThan(0.94);
        assertThat(outcome.visited()).isLessThan(1.5 * usual);
      }
    }
  }

  @Test
  void aHundredSearchesThatMissNothingDoNotShowARecallOf98(@TempDir Path path) throws IOException {
    try (TestIndex index = new TestIndex(path, Metric.COSINE)) {
      index.load(Arrays.copyOf(vectors, RECORDS), 1);
      var calibrator = new Calibrator(TestIndex.FIELD, 1);
      for (int i = 0; i < 100; i++) {
        calibrator.add(index.searcher(), rescorer, vectors[RECORDS + i], -1, new QueryContext());
      }
      RecallCurve.Point point =
          calibrator.fit(0.98, true, ReadCost.LEAST).getFirst().pointFor(0.98);
      assertThat(point.recall()).isEqualTo(1);
      assertThat(point.lowerBound()).isLessThan(0.98);
      assertThat(point.effort()).isEqualTo(point.effort().atLeast(Effort.forRecall(0.98)));
    }
  }

  /** A scan reads with the built-in margin, so it would lose what the longer walk was for. */
  @Test
  @Tag("slow")
  void slowReadsLengthenAWalkButDoNotTurnItIntoAScan() throws IOException {
    int size = 16_000;
    float[][] skewed = Vectors.gaussian(size + 200, 256, 1);
    for (float[] vector : skewed) {
      for (int i = 0; i < vector.length; i++) {
        vector[i] /= 20 + i;
      }
    }
    var format = new Winnow1VectorsFormat(1, 16, 100, size);
    try (var index = new TestIndex(new ByteBuffersDirectory(), Metric.COSINE, format, false)) {
      index.load(Arrays.copyOf(skewed, size), 1).merge();
      var calibrator = new Calibrator(TestIndex.FIELD, 100);
      for (int i = size; i < skewed.length; i++) {
        calibrator.add(index.searcher(), rescorer, skewed[i], -1, new QueryContext());
      }
      RecallCurve cached = calibrator.fit(0.98, true, ReadCost.LEAST).getFirst();
      RecallCurve cold = calibrator.fit(0.98, true, 200).getFirst();
      assertThat(cached.points().stream().filter(point -> !point.effort().isScan()))
          .isNotEmpty()
          .noneMatch(walk -> cold.pointFor(walk.target()).effort().isScan());
    }
  }

  @Test
  @Tag("slow")
  void onlyASampleOfRealQueriesNarrowsTheDoubtAndTheRecallIsAsPredicted() throws IOException {
    int size = 20_000;
    float[][] wide = Vectors.embeddings(size + 300, 768, 1);
    float[][] queries = Arrays.copyOfRange(wide, size, wide.length);
    var format = new Winnow1VectorsFormat(1, 16, 100, size);
    try (var index = new TestIndex(new ByteBuffersDirectory(), Metric.COSINE, format, false)) {
      index.load(Arrays.copyOf(wide, size), 1).merge();
      var real = new Calibrator(TestIndex.FIELD, K);
      var records = new Calibrator(TestIndex.FIELD, K);
      for (int i = 0; i < queries.length; i++) {
        real.add(index.searcher(), rescorer, queries[i], -1, new QueryContext());
        records.add(index.searcher(), rescorer, wide[index.id(i)], i, new QueryContext());
      }

      List<RecallCurve> curves = real.fit(0.95, true, ReadCost.LEAST);
      RecallCurve.Point point = curves.getFirst().pointFor(0.95);

      assertThat(point.effort().doubt()).isEqualTo(EffortFit.NARROW_DOUBT);
      assertThat(index.measure(queries, K, point.effort(), null).recall())
          .isBetween(point.recall() - 0.002, point.recall() + 0.01);
      assertThat(
              List.of(
                  point.loose(),
                  RecallCurve.cautiousEffortFor(curves, 0.95, K),
                  RecallCurve.effortFor(real.fit(0.95, false, ReadCost.LEAST), 0.95, K),
                  RecallCurve.effortFor(records.fit(0.95, true, ReadCost.LEAST), 0.95, K)))
          .allMatch(effort -> effort.doubt() >= Effort.USUAL_DOUBT);
    }
  }

  @Test
  void aScanForOneKIsNotSpreadToTheNext() {
    Effort builtIn = Effort.forRecall(0.98);
    Effort walk = new Effort(1, 0.5, 20, 0.3, 0);
    var walks = new RecallCurve.Point(0.98, walk, builtIn, 0.99, 0.98);
    var scans = new RecallCurve.Point(0.98, builtIn.asScan(), builtIn, 0.99, 0.98);
    List<RecallCurve> curves =
        List.of(
            new RecallCurve(1, List.of(scans)),
            new RecallCurve(10, List.of(scans)),
            new RecallCurve(100, List.of(walks)));

    assertThat(RecallCurve.effortFor(curves, 0.98, 5).isScan()).isTrue();
    assertThat(RecallCurve.effortFor(curves, 0.98, 20)).isEqualTo(builtIn);
    assertThat(RecallCurve.effortFor(curves, 0.98, 100)).isEqualTo(walk);
  }

  /** In the smaller set a walk gives way to a scan. In the larger one it reaches its cap first. */
  @ParameterizedTest
  @ValueSource(ints = {20_000, 130_000})
  @Tag("slow")
  void whereNoWalkReachesTheTargetSearchesScanAndTheRecallIsNotUnderstated(int size)
      throws IOException {
    float[][] queries = Vectors.gaussian(400, 128, 2);
    var format = new Winnow1VectorsFormat(4, 16, 100, size);
    try (var index = new TestIndex(new ByteBuffersDirectory(), Metric.COSINE, format, false)) {
      index.load(Vectors.gaussian(size, 128, 1), 1).merge();
      var calibrator = new Calibrator(TestIndex.FIELD, K);
      for (int i = 0; i < 300; i++) {
        calibrator.add(index.searcher(), rescorer, queries[i], -1, new QueryContext());
        if (i == 3 && size > 100_000) {
          RecallCurve.Point early =
              calibrator.fit(0.98, true, ReadCost.LEAST).getFirst().pointFor(0.98);
          assertThat(early.recall()).isLessThan(0.98);
          assertThat(early.effort().isScan()).as("a scan for a few misses").isFalse();
        }
      }
      RecallCurve curve = calibrator.fit(0.98, true, ReadCost.LEAST).getFirst();
      RecallCurve.Point point = curve.pointFor(0.98);
      float[][] unseen = Arrays.copyOfRange(queries, 300, 400);
      TestIndex.Outcome outcome = index.measure(unseen, K, point.effort(), null);

      assertThat(point.recall()).isGreaterThanOrEqualTo(0.98);
      assertThat(outcome.recall()).isGreaterThanOrEqualTo(0.98);
      assertThat(outcome.visited()).as("a scan, with no walk before it").isEqualTo(size);
      assertThat(point.loose().visits()).isEqualTo(Effort.forRecall(0.98).visits());
      assertThat(index.measure(unseen, K, curve.pointFor(0.5).effort(), null).visited())
          .isLessThan(size / 3.0);
    }
  }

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
      RecallCurve.Point standIn =
          calibrator.fit(0.9, false, ReadCost.LEAST).getFirst().pointFor(0.9);
      RecallCurve.Point sample = calibrator.fit(0.9, true, ReadCost.LEAST).getFirst().pointFor(0.9);
      assertThat(standIn.effort()).isEqualTo(standIn.loose());
      assertThat(sample.effort().visits()).isLessThan(standIn.effort().visits());
      for (RecallCurve.Point point : List.of(standIn, sample)) {
        double error = Math.sqrt((1 - point.recall()) / (QUERIES * K));
        assertThat(point.recall() - point.lowerBound()).isGreaterThan(1.9 * error);
      }

      float[][] queries = Arrays.copyOfRange(vectors, RECORDS, vectors.length);
      assertThat(index.measure(queries, K, standIn.effort(), _ -> true).recall())
          .isCloseTo(standIn.recall(), within(0.015));
    }
  }
}
