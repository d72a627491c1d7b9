package dev.winnow.indexing.search;

import static java.util.concurrent.CompletableFuture.delayedExecutor;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import dev.winnow.indexing.filter.JsonText;
import dev.winnow.indexing.filter.RecordFilter;
import dev.winnow.indexing.record.FetchedRecord;
import dev.winnow.indexing.record.RecordPart;
import dev.winnow.indexing.search.SearchOutcome.ScoredRecord;
import dev.winnow.rerank.Metric;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongConsumer;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Every read keeps to its caller's scope, clock and budget. */
class CallerTest {
  private static final Embeddings EMBEDDINGS = new Embeddings(21, 64);
  private static final float[] QUERY = EMBEDDINGS.next();
  private static final RecordFilter ACME = JsonText.filter("{'tenant': 'acme'}");
  private static final long SECOND = 1_000_000_000;

  private static SearchFixture index;
  private static CollectionSearcher acme;

  @BeforeAll
  static void load(@TempDir Path path) throws IOException {
    index = new SearchFixture(path, 64, Metric.COSINE);
    for (int i = 0; i < 600; i++) {
      String tenant = i % 3 == 0 ? "acme" : "other";
      String metadata = "{'tenant': '%s', 'doc': %d}".formatted(tenant, i % 20);
      index.put(tenant + i, EMBEDDINGS.next(), "word " + tenant, metadata);
      if (i % 200 == 199) {
        index.flush();
      }
    }
    acme = index.searcher.serving(new Caller(ACME, System.nanoTime(), () -> false, _ -> {}));
  }

  @AfterAll
  static void close() throws IOException {
    index.close();
  }

  private static SearchSpec.Builder near() {
    return SearchSpec.builder().vector(QUERY);
  }

  private static List<SearchSpec.Builder> everyKind() {
    return List.of(
        near(),
        near().exact(true),
        near().text("other word"),
        near().groupBy("doc"),
        SearchSpec.builder().text("other word"),
        SearchSpec.builder().id("acme3"));
  }

  @Test
  void aScopeActsAsAFilterOnEveryKindOfSearch() {
    List<SearchSpec> requests = everyKind().stream().map(SearchSpec.Builder::build).toList();
    List<List<ScoredRecord>> filtered =
        new ArrayList<>(
            everyKind().stream().map(request -> index.hits(request.filter(ACME))).toList());
    // A scope has word statistics of its own, so scores from words differ.
    for (int i = 0; i < requests.size(); i++) {
      if (requests.get(i).text() != null) {
        List<ScoredRecord> scoped = acme.search(requests.get(i)).hits();
        assertThat(scoped.stream().map(ScoredRecord::id))
            .isEqualTo(filtered.get(i).stream().map(ScoredRecord::id).toList());
        filtered.set(i, scoped);
      }
    }
    assertThat(filtered).allMatch(hits -> hits.size() == 10);
    assertThat(requests.stream().map(request -> acme.search(request).hits())).isEqualTo(filtered);
    assertThat(acme.searchAll(requests).stream().map(SearchOutcome::hits)).isEqualTo(filtered);
    assertThat(acme.count(RecordFilter.ALL)).isEqualTo(200);
    assertThat(acme.count(JsonText.filter("{'tenant': {'$ne': 'acme'}}"))).isZero();
  }

  @Test
  void textScoresInAScopeAreThoseOfItsRecordsAlone(@TempDir Path path) throws IOException {
    try (SearchFixture own = new SearchFixture(path, 64, Metric.COSINE)) {
      own.put("a", QUERY, "merger plan plan_b", "{'tenant': 'acme'}");
      own.put("b", QUERY, "lunch plan", "{'tenant': 'acme'}");
      own.flush();
      var scoped = own.searcher.serving(new Caller(ACME, System.nanoTime(), () -> false, _ -> {}));
      SearchSpec request = SearchSpec.builder().text("merger plan_b").build();
      List<ScoredRecord> alone = own.searcher.search(request).hits();
      own.put("c", QUERY, "merger merger and a longer text b", "{'tenant': 'other'}");
      own.flush();
      assertThat(scoped.search(request).hits()).hasSize(2).isEqualTo(alone);
    }
  }

  @Test
  void aRecordOutsideTheScopeIsMissing() {
    List<String> ids = List.of("other1", "acme597", "never", "other599");
    GetOutcome got = acme.get(ids, RecordPart.ALL);
    assertThat(got.records()).extracting(FetchedRecord::id).containsExactly("acme597");
    assertThat(got.missing()).containsExactly("other1", "never", "other599");
    SearchOutcome reranked = acme.search(near().ids(ids).build());
    assertThat(reranked.hits()).extracting(ScoredRecord::id).containsExactly("acme597");
    assertThat(reranked.missing()).isEqualTo(got.missing());
    assertThatExceptionOfType(RecordNotFoundException.class)
        .isThrownBy(() -> acme.search(SearchSpec.builder().id("other1").build()));
  }

  @Test
  void aTimeLimitCountsFromArrivalAndNoWorkStartsPastIt() {
    AtomicLong reserved = new AtomicLong();
    CollectionSearcher late =
        index.searcher.serving(
            new Caller(ACME, System.nanoTime() - 100 * SECOND, () -> false, reserved::addAndGet));
    assertThatExceptionOfType(SearchTimeoutException.class)
        .isThrownBy(() -> late.search(near().timeoutMillis(99_000L).build()));
    assertThat(reserved).hasValue(0);
    assertThat(late.search(near().timeoutMillis(999_000L).build()).hits()).hasSize(10);
  }

  @Test
  void aSearchThatRunsOutOfTimeInItsWalkIsOfferedToCalibration() {
    for (boolean batch : List.of(false, true)) {
      float[] query = QUERY.clone();
      query[batch ? 0 : 1] += 1;
      SearchSpec request = SearchSpec.builder().vector(query).build();
      AtomicInteger checks = new AtomicInteger();
      LongConsumer secondFails =
          _ -> {
            if (checks.incrementAndGet() == 2) {
              throw new SearchTimeoutException(1);
            }
          };
      CollectionSearcher slow =
          index.searcher.serving(
              new Caller(RecordFilter.ALL, System.nanoTime(), () -> false, _ -> {}, secondFails));

      assertThatExceptionOfType(SearchTimeoutException.class)
          .isThrownBy(
              batch ? () -> slow.searchAll(List.of(request, request)) : () -> slow.search(request));
      assertThat(index.searcher.recentQueries().toList()).contains(query);
    }
  }

  @Test
  void aReadWhoseCallerLeftWhileItWaitedDoesNotStart() {
    CollectionSearcher left =
        index.searcher.serving(new Caller(ACME, System.nanoTime() - SECOND, () -> true, _ -> {}));
    assertThatExceptionOfType(SearchCancelledException.class)
        .isThrownBy(() -> left.search(near().exact(true).build()));
    assertThatExceptionOfType(SearchCancelledException.class)
        .isThrownBy(() -> left.count(RecordFilter.ALL));
  }

  @Test
  void aBatchStopsMidwayWhenItsCallerLeaves() {
    // Each search is charged at the start, then the batch for its filters, then each search for its
    // hits. The caller leaves during the first charge for hits, which outlasts a poll's interval.
    AtomicInteger charges = new AtomicInteger();
    LongConsumer slowly =
        _ -> {
          if (charges.incrementAndGet() == 52) {
            CompletableFuture.runAsync(() -> {}, delayedExecutor(150, TimeUnit.MILLISECONDS))
                .join();
          }
        };
    CollectionSearcher leaving =
        index.searcher.serving(
            new Caller(ACME, System.nanoTime(), () -> charges.get() > 51, slowly));
    assertThatExceptionOfType(SearchCancelledException.class)
        .isThrownBy(() -> leaving.searchAll(Collections.nCopies(50, near().exact(true).build())));
    assertThat(charges.get()).isLessThan(100);
  }

  @Test
  void aReplyIsChargedForItsVectorsAndText() {
    long bare = charged(near().k(100));
    assertThat(bare).isBetween(100L * 100, 100L * 1_000);
    assertThat(charged(near().k(100).include(Set.of(RecordPart.VECTOR))) - bare)
        .isEqualTo(100 * 64 * Float.BYTES);
    assertThat(charged(near().k(100).include(Set.of(RecordPart.TEXT))) - bare)
        .isGreaterThan(100L * 2 * "word acme".length());
  }

  @Test
  void aSearchIsChargedForItsCandidatesAndBeamUpToTheSizeOfTheCollection() {
    long plain = charged(near().k(1));
    assertThat(plain).isLessThan(1_000);
    assertThat(charged(near().k(1).oversample(100_000.0)) - plain).isBetween(600L * 64, 600L * 128);
    assertThat(charged(near().k(1).oversample(1.0).ef(100_000)) - plain)
        .isBetween(600L * 8, 600L * 64);
  }

  @Test
  void aBatchIsChargedForTheSearchesThatRunAtOnce() {
    long deep = chargedForBatch(64, near().k(1).oversample(100_000.0));
    assertThat(deep - chargedForBatch(64, near().k(1))).isBetween(16 * 600L * 64, 16 * 600L * 128);
  }

  @Test
  void aBatchIsChargedForItsFiltersMatches() {
    long filtered =
        chargedForBatch(64, near().k(1).filter(JsonText.filter("{'doc': {'$gte': 0}}")));
    assertThat(filtered - chargedForBatch(64, near().k(1))).isEqualTo(64 * 600 / Byte.SIZE);
  }

  private static long chargedForBatch(int searches, SearchSpec.Builder request) {
    AtomicLong reserved = new AtomicLong();
    index
        .searcher
        .serving(new Caller(RecordFilter.ALL, System.nanoTime(), () -> false, reserved::addAndGet))
        .searchAll(Collections.nCopies(searches, request.build()));
    return reserved.get();
  }

  private static long charged(SearchSpec.Builder request) {
    AtomicLong reserved = new AtomicLong();
    index
        .searcher
        .serving(new Caller(ACME, System.nanoTime(), () -> false, reserved::addAndGet))
        .search(request.build());
    return reserved.get();
  }
}
