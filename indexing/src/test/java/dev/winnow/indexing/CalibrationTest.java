package dev.winnow.indexing;

import static dev.winnow.indexing.Samples.QUIET;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.winnow.indexing.filter.JsonText;
import dev.winnow.indexing.filter.RecordFilter;
import dev.winnow.indexing.model.CollectionSpec;
import dev.winnow.indexing.search.Calibration;
import dev.winnow.indexing.search.Calibration.MeasuredRecall;
import dev.winnow.indexing.search.RecallPolicy;
import dev.winnow.indexing.search.RecentQueries;
import dev.winnow.indexing.search.SearchOutcome.ScoredRecord;
import dev.winnow.indexing.search.SearchSpec;
import dev.winnow.indexing.tune.CalibrationScheduler;
import dev.winnow.rerank.Metric;
import dev.winnow.rerank.Profile;
import dev.winnow.rerank.prefetch.Prefetcher;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import org.apache.lucene.search.IndexSearcher;
import org.apache.lucene.util.IOFunction;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class CalibrationTest {
  private static final int DIMENSIONS = 48;
  private static final int RECORDS = 400;

  @TempDir Path data;

  private static VectorCollection load(Catalog catalog) {
    VectorCollection collection =
        catalog.getOrCreate("c", new CollectionSpec(DIMENSIONS, Metric.COSINE, 1));
    write(collection, 0, RECORDS);
    return collection;
  }

  private static void write(VectorCollection collection, int from, int to) {
    collection.write(Samples.range(from, to, DIMENSIONS));
    collection.refresh();
  }

  private static Calibration calibration(VectorCollection collection) {
    return collection.searcher().source().policy().calibration();
  }

  /** The recall of searches with no settings, on vectors that are not stored. */
  private static double recall(VectorCollection collection) {
    int found = 0;
    for (int i = 1; i <= 90; i++) { // too few for a calibration on real queries
      SearchSpec.Builder search = SearchSpec.builder().vector(Samples.vector(-i, DIMENSIONS));
      List<ScoredRecord> hits = collection.searcher().search(search.build()).hits();
      double bar =
          collection.searcher().search(search.exact(true).build()).hits().getLast().score();
      found += (int) hits.stream().filter(hit -> hit.score() >= bar).count();
    }
    return found / 900.0;
  }

  @Test
  void theMeasuredRecallIsTheRealOneAndSurvivesARestartWithoutAnotherCheck() {
    Calibration first;
    try (Catalog catalog = Catalog.open(data, QUIET)) {
      VectorCollection collection = load(catalog);
      assertThat(collection.measuredRecall()).isEmpty();
      catalog.calibrateNow();
      MeasuredRecall measured = collection.measuredRecall().orElseThrow();
      assertThat(measured.queries()).isEqualTo(RECORDS);
      assertThat(measured.source()).isEqualTo(Calibration.Source.RECORDS);
      first = calibration(collection);
      assertThat(measured.recall()).isGreaterThanOrEqualTo(0.98);
      assertThat(measured.recall()).isCloseTo(recall(collection), within(0.015));
    }
    try (Catalog catalog = Catalog.open(data, QUIET)) {
      VectorCollection collection = catalog.get("c");
      Calibration stored = calibration(collection);
      assertThat(stored).isEqualTo(first);
      assertThat(collection.searcher().count(RecordFilter.ALL)).isEqualTo(RECORDS);
      catalog.calibrateNow();
      assertThat(calibration(collection)).isSameAs(stored);
    }
  }

  @Test
  void itRunsAgainOnlyOnceAFifthOfTheRecordsHaveChanged() {
    try (Catalog catalog = Catalog.open(data, QUIET)) {
      VectorCollection collection = load(catalog);
      catalog.calibrateNow();
      Calibration first = calibration(collection);
      write(collection, 0, RECORDS / 6);
      catalog.calibrateNow();
      assertThat(calibration(collection)).isSameAs(first);
      write(collection, RECORDS / 6, RECORDS / 3);
      catalog.calibrateNow();
      assertThat(calibration(collection).mark()).isNotEqualTo(first.mark());
    }
  }

  @Test
  void collectionsThatSettleTogetherOnASlowHostAllHaveAResultWithinHalfAMinute() {
    AtomicLong clock = new AtomicLong();
    try (Catalog catalog = Catalog.open(data, QUIET)) {
      List<Slow> subjects = new ArrayList<>();
      for (String name : List.of("a", "b", "c", "d", "e")) {
        VectorCollection collection =
            catalog.getOrCreate(name, new CollectionSpec(DIMENSIONS, Metric.COSINE, 1));
        write(collection, 0, 150);
        subjects.add(new Slow(collection.calibrationSubject(), clock));
      }
      try (CalibrationScheduler scheduler =
          new CalibrationScheduler(
              () -> List.copyOf(subjects), () -> false, new Prefetcher(), clock::get)) {
        scheduler.runNow();
      }
      for (Slow subject : subjects) {
        assertThat(subject.storedAt.getFirst()).isLessThan(Duration.ofSeconds(30));
        assertThat(subject.storedAt).as("an early result, then a full one").hasSizeGreaterThan(1);
        assertThat(subject.policy().calibration().queries()).isEqualTo(150);
      }
    }
  }

  /** Each look at it takes a tenth of a second by the clock. */
  private static final class Slow implements CalibrationScheduler.Subject {
    final List<Duration> storedAt = new ArrayList<>();
    private final CalibrationScheduler.Subject real;
    private final AtomicLong clock;

    Slow(CalibrationScheduler.Subject real, AtomicLong clock) {
      this.real = real;
      this.clock = clock;
    }

    @Override
    public String name() {
      return real.name();
    }

    @Override
    public RecallPolicy policy() {
      return real.policy();
    }

    @Override
    public RecentQueries recentQueries() {
      return real.recentQueries();
    }

    @Override
    public boolean isSettled() {
      return true;
    }

    @Override
    public boolean peek(IOFunction<IndexSearcher, Boolean> work) throws IOException {
      clock.addAndGet(Duration.ofMillis(100).toNanos());
      return real.peek(work);
    }

    @Override
    public void store(Calibration result, Calibration replaced) throws IOException {
      storedAt.add(Duration.ofNanos(clock.get()));
      real.store(result, replaced);
    }
  }

  @Test
  void aLowerRecallNeedsNoNewCalibration() {
    try (Catalog catalog = Catalog.open(data, QUIET)) {
      VectorCollection collection = load(catalog);
      catalog.calibrateNow();
      collection.setRecall(0.9);
      assertThat(collection.measuredRecall().orElseThrow().recall()).isBetween(0.9, 0.93);
      assertThat(recall(collection)).isBetween(0.88, 0.96);
    }
  }

  @Test
  void copiesOfAVectorDoNotUseUpACalibratedCap() {
    try (Catalog catalog = Catalog.open(data, QUIET)) {
      VectorCollection collection =
          catalog.getOrCreate("c", new CollectionSpec(DIMENSIONS, Metric.COSINE, 1));
      collection.write(
          IntStream.range(0, 9_000)
              .mapToObj(i -> Samples.upsert("" + i, Samples.vector(i / 5, DIMENSIONS)))
              .toList());
      collection.compact();
      collection.refresh();
      for (int i = 1_000; i < 1_300; i++) {
        collection
            .searcher()
            .search(SearchSpec.builder().vector(Samples.vector(-i, DIMENSIONS)).build());
      }
      catalog.calibrateNow();
      assertThat(calibration(collection).source()).isEqualTo(Calibration.Source.QUERIES);
      assertThat(recall(collection)).isGreaterThan(0.95);
    }
  }

  @Test
  void whereReadsAreSlowSearchesWalkFurtherAndReadLess() {
    try (Catalog catalog = Catalog.open(data, QUIET)) {
      Profile cached = workAfterReadsOf(Duration.ofNanos(400), catalog);
      Profile cold = workAfterReadsOf(Duration.ofNanos(10_000), catalog);
      assertThat(cold.candidates()).isLessThan(cached.candidates());
      assertThat(cold.visited()).isGreaterThan(cached.visited());
    }
  }

  /** The work of some searches, in a new collection that was calibrated on such reads. */
  private static Profile workAfterReadsOf(Duration read, Catalog catalog) {
    VectorCollection collection =
        catalog.getOrCreate("c" + read.toNanos(), new CollectionSpec(256, Metric.COSINE, 1));
    collection.write(
        IntStream.range(0, 20_000).mapToObj(i -> Samples.upsert("" + i, embedding(i))).toList());
    collection.compact();
    collection.refresh();
    Profile timed = Profile.ofSearch(1, 50).plus(Profile.ofRescoring(1, read.toNanos()));
    for (int i = 1_000; i < 1_150; i++) {
      collection.recentQueries().add(embedding(-i), timed);
    }
    catalog.calibrateNow();
    return IntStream.rangeClosed(1, 90)
        .mapToObj(i -> SearchSpec.builder().vector(embedding(-i)).k(100).build())
        .map(search -> collection.searcher().search(search).profile())
        .reduce(Profile.NONE, Profile::plus);
  }

  /** It varies in few directions, so that a walk of its graph beats a scan. */
  private static float[] embedding(int seed) {
    float[] vector = Samples.vector(seed, 256);
    for (int i = 0; i < vector.length; i++) {
      vector[i] /= 5 + i;
    }
    return vector;
  }

  @Test
  void onlyDistinctUnfilteredQueriesReplaceTheRecords() {
    try (Catalog catalog = Catalog.open(data, QUIET)) {
      VectorCollection collection = load(catalog);
      RecordFilter some = JsonText.filter("{'$id': {'$ne': 'none'}}");
      for (int i = 1; i <= 150; i++) {
        collection
            .searcher()
            .search(SearchSpec.builder().vector(Samples.vector(-1, DIMENSIONS)).build());
        collection
            .searcher()
            .search(
                SearchSpec.builder().vector(Samples.vector(-i, DIMENSIONS)).filter(some).build());
      }
      catalog.calibrateNow();
      assertThat(calibration(collection).source()).isEqualTo(Calibration.Source.RECORDS);

      for (int i = 1; i <= 150; i++) {
        collection
            .searcher()
            .search(SearchSpec.builder().vector(Samples.vector(-i, DIMENSIONS)).build());
      }
      catalog.calibrateNow();
      assertThat(calibration(collection).source()).isEqualTo(Calibration.Source.QUERIES);
      assertThat(calibration(collection).queries()).isEqualTo(150);
    }
  }

  @Test
  void theBackgroundThreadMeasuresACollectionByItself() throws InterruptedException {
    try (Catalog catalog =
        Catalog.open(data, QUIET.with(o -> o.refreshInterval = Duration.ofMillis(50)))) {
      VectorCollection collection =
          catalog.getOrCreate("c", new CollectionSpec(DIMENSIONS, Metric.COSINE, 1));
      write(collection, 0, 2);
      Samples.await("a measured recall", () -> collection.measuredRecall().isPresent());
      assertThat(collection.measuredRecall().orElseThrow().recall()).isEqualTo(1);
    }
  }
}
