package dev.winnow.indexing.tune;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import dev.winnow.indexing.filter.JsonText;
import dev.winnow.indexing.filter.RecordFilter;
import dev.winnow.indexing.search.Caller;
import dev.winnow.indexing.search.Embeddings;
import dev.winnow.indexing.search.SearchCancelledException;
import dev.winnow.indexing.search.SearchFixture;
import dev.winnow.indexing.search.SearchSpec;
import dev.winnow.indexing.tune.TuneOutcome.Setting;
import dev.winnow.rerank.Metric;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.LongConsumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("slow")
class TuneTest {
  private static final Embeddings EMBEDDINGS = new Embeddings(17, 96);

  private static SearchFixture index;
  private static List<float[]> own;
  private static List<float[]> unseen;

  @BeforeAll
  static void load(@TempDir Path path) throws IOException {
    index = new SearchFixture(path, 96, Metric.COSINE);
    for (int i = 0; i < 6000; i++) {
      index.put("" + i, EMBEDDINGS.next(), null, "{'tenth': " + i % 10 + "}");
    }
    index.flush();
    own = EMBEDDINGS.list(200);
    unseen = EMBEDDINGS.list(300);
  }

  @AfterAll
  static void close() throws IOException {
    index.close();
  }

  @BeforeEach
  void forgetTuning() {
    index.forgetTuning();
  }

  private static TuneOutcome tune(double target, List<float[]> queries, boolean apply) {
    return Tuner.tune(index.searcher, new TuneSpec(10, target, queries, RecordFilter.ALL, apply));
  }

  private static long candidates(SearchSpec.Builder request) {
    return index.searcher.search(request.vector(own.getFirst()).build()).profile().candidates();
  }

  @Test
  void aCallerThatLeavesEndsTheEvaluationOfTheFilter() {
    // The caller leaves during the first charge, which outlasts the time between two polls. The
    // filter matches nothing, so no later step is there to notice.
    AtomicBoolean left = new AtomicBoolean();
    LongConsumer leave =
        _ -> {
          left.set(true);
          CompletableFuture.runAsync(
                  () -> {}, CompletableFuture.delayedExecutor(150, TimeUnit.MILLISECONDS))
              .join();
        };
    Caller caller = new Caller(RecordFilter.ALL, System.nanoTime(), left::get, leave);
    TuneSpec request = new TuneSpec(10, 0.9, own, JsonText.filter("{'tenth': -7}"), false);
    assertThatThrownBy(() -> Tuner.tune(index.searcher.serving(caller), request))
        .isInstanceOf(SearchCancelledException.class);
  }

  @Test
  void aTargetMetOnSampledRecordsHoldsOnUnseenQueries() {
    TuneOutcome result = tune(0.99, List.of(), true);
    assertThat(result.applied()).isTrue();
    assertThat(result.advice()).isNull();
    assertThat(result.queries()).isEqualTo(1000);
    assertThat(index.recall(unseen, 10)).isGreaterThanOrEqualTo(0.98);
  }

  @Test
  void aTargetMetOnTheUsersQueriesHoldsOnUnseenOnes() {
    TuneOutcome result = tune(0.99, own, true);
    assertThat(index.recall(own, 10)).isCloseTo(result.chosen().recall(), within(0.002));
    assertThat(index.recall(unseen, 10)).isGreaterThanOrEqualTo(0.98);
  }

  @Test
  void theFixedDepthInTheReplyReachesTheTargetToo() {
    Setting chosen = tune(0.99, own, false).chosen();
    SearchSpec.Builder fixed = SearchSpec.builder().oversample(chosen.oversample()).ef(chosen.ef());
    assertThat(candidates(fixed)).isEqualTo(chosen.candidates());
    long found = 0;
    for (float[] query : own) {
      var exact = index.searcher.search(SearchSpec.builder().vector(query).exact(true).build());
      found +=
          index.searcher.search(fixed.vector(query).build()).hits().stream()
              .filter(hit -> hit.score() >= exact.hits().getLast().score())
              .count();
    }
    assertThat(found / (10.0 * own.size())).isGreaterThanOrEqualTo(0.99);
  }

  @Test
  void theCheapestSettingThatReachesTheTargetIsChosen() {
    TuneOutcome result = tune(0.9, own, false);
    assertThat(result.settings().stream().filter(s -> s.recallLowerBound() >= 0.9).findFirst())
        .contains(result.chosen());
    assertThat(result.settings().getFirst().recall()).isLessThan(0.9);
    assertThat(result.settings()).allMatch(s -> s.pages() > 0 && s.p99Millis() >= s.p50Millis());
    assertThat(result.chosen().pages()).isLessThan(tune(0.99, own, false).chosen().pages());
    assertThat(result.applied()).isFalse();
    assertThat(index.policy().calibration()).isNull();
  }

  @Test
  void aFilterIsMeasuredButNeverApplied() {
    RecordFilter filter = JsonText.filter("{'tenth': 3}");
    assertThat(
            Tuner.tune(index.searcher, new TuneSpec(10, 0.9, own, filter, false)).chosen().recall())
        .isBetween(0.9, 0.96);
    assertThatIllegalArgumentException()
        .isThrownBy(() -> new TuneSpec(10, 0.9, own, filter, true))
        .withMessageContaining("apply cannot go with filter");
  }

  @Test
  void aCalibrationNeverEasesAFilteredSearch() {
    RecordFilter filter = JsonText.filter("{'tenth': 3}");
    long before = candidates(SearchSpec.builder().filter(filter).recall(0.9));
    tune(0.9, own, true);
    assertThat(candidates(SearchSpec.builder().filter(filter))).isGreaterThanOrEqualTo(before);
  }

  @Test
  void aHandfulOfQueriesEarnsAWarning() {
    assertThat(tune(0.99, own.subList(0, 3), false).advice()).contains("These 3 queries");
  }

  // A lone record can only find itself, so any answer at all would show it was not left out.
  @Test
  void thereMustBeSomethingToFind(@TempDir Path path) throws IOException {
    try (SearchFixture lone = new SearchFixture(path, 96, Metric.COSINE)) {
      lone.put("a", own.getFirst());
      lone.flush();
      assertThatIllegalArgumentException()
          .isThrownBy(
              () ->
                  Tuner.tune(
                      lone.searcher, new TuneSpec(10, 0.9, List.of(), RecordFilter.ALL, true)))
          .withMessageContaining("too few records");
    }
    assertThatIllegalArgumentException()
        .isThrownBy(() -> tune(0.9, List.of(own.getFirst(), new float[2]), false))
        .withMessageStartingWith("queries[1]: vector has 2 dimensions");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> tune(97, own, false))
        .withMessageContaining("target");
  }

  @Test
  void anUnreachableTargetGetsAdviceAndChangesNothing(@TempDir Path path) throws IOException {
    // Two clusters so distant that a float can barely tell their members apart, so that they are
    // taken for copies.
    Random random = new Random(19);
    List<float[]> vectors =
        Stream.generate(
                () -> {
                  float[] vector = new float[96];
                  float side = random.nextBoolean() ? 4e6f : -4e6f;
                  for (int i = 0; i < vector.length; i++) {
                    vector[i] = side + (float) random.nextGaussian();
                  }
                  return vector;
                })
            .limit(2060)
            .toList();
    try (SearchFixture hard = new SearchFixture(path, 96, Metric.EUCLIDEAN)) {
      for (int i = 60; i < vectors.size(); i++) {
        hard.put("" + i, vectors.get(i));
      }
      hard.flush();
      TuneOutcome result =
          Tuner.tune(
              hard.searcher, new TuneSpec(1, 0.99, vectors.subList(0, 60), RecordFilter.ALL, true));
      assertThat(result.chosen()).isNull();
      assertThat(result.applied()).isFalse();
      assertThat(result.advice()).contains("No setting reaches", "bits = 2", "exact");
      assertThat(hard.policy().calibration()).isNull();
    }
  }
}
