package dev.winnow.langchain4j;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import dev.winnow.client.BulkResult;
import dev.winnow.client.CollectionClient;
import dev.winnow.client.CollectionInfo;
import dev.winnow.client.CollectionSettings;
import dev.winnow.client.Filter;
import dev.winnow.client.Hit;
import dev.winnow.client.Include;
import dev.winnow.client.Metric;
import dev.winnow.client.Prefetch;
import dev.winnow.client.ProblemException;
import dev.winnow.client.Refresh;
import dev.winnow.client.RerankRequest;
import dev.winnow.client.SearchRequest;
import dev.winnow.client.SearchResult;
import dev.winnow.client.StoredRecord;
import dev.winnow.client.TuneRequest;
import dev.winnow.client.TuneResult;
import dev.winnow.client.WinnowClient;
import dev.winnow.client.Write;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Every call of the Java client against a real server, which its own module cannot depend on. */
class ClientIT {
  @RegisterExtension static final RunningServer server = new RunningServer();

  private static final float[] EAST = {1, 0};
  private static final float[] AWKWARD = {0.1f, 7.038531e-26f};
  private static final long BIG = 9_007_199_254_740_993L;

  private final CollectionClient docs = server.newCollection();

  @BeforeEach
  void fill() {
    docs.create(CollectionSettings.of(2).metric(Metric.DOT).bits(2));
    docs.bulk(
        List.of(
            Write.upsert("a/b", new float[] {3, 4})
                .text("red fox")
                .metadata(Map.of("n", BIG, "g", "x")),
            Write.upsert("文書", new float[] {2, 0})
                .text("grey wolf")
                .metadata(Map.of("n", 2.5, "g", "x", "t", "2025-03-01T01:00:00+02:00")),
            Write.upsert("c", AWKWARD).metadata(Map.of("g", "y"))));
  }

  @Test
  void describesCompactsAndDropsCollections() {
    CollectionInfo info = docs.compact();
    assertThat(info)
        .extracting(
            CollectionInfo::name,
            CollectionInfo::dimensions,
            CollectionInfo::metric,
            CollectionInfo::bits,
            CollectionInfo::count,
            CollectionInfo::segments)
        .containsExactly(docs.name(), 2, Metric.DOT, 2, 3L, 1);
    assertThat(List.of(info.ramBytes(), info.residentBytes(), info.diskBytes())).doesNotContain(0L);
    assertThat(server.client().collections())
        .extracting(CollectionInfo::name)
        .contains(docs.name());
    assertThat(problem(() -> docs.create(CollectionSettings.of(3))).code()).isEqualTo("conflict");
    docs.drop();
    assertThat(docs.exists()).isFalse();
  }

  @Test
  void readsTheServersOwnPages() {
    assertThat(server.client().isHealthy()).isTrue();
    assertThat(server.client().metrics()).contains("# TYPE");
    assertThat(server.client().openApi()).contains("\"openapi\"");
  }

  @Test
  void searchesInEveryWay() {
    SearchRequest east = SearchRequest.near(EAST);
    SearchResult result =
        docs.search(
            east.k(2)
                .oversample(2)
                .ef(50)
                .prefetch(Prefetch.ALWAYS)
                .timeout(Duration.ofMinutes(1))
                .include(Include.TEXT)
                .profile(true));
    assertThat(result.hits()).extracting(Hit::score).containsExactly(3.0, 2.0);
    assertThat(result.hits().getFirst().text()).contains("red fox");
    assertThat(result.profile()).containsKey("pages");
    assertThat(result.tookMs()).isPositive();
    assertThat(
            docs.searchBatch(
                List.of(
                    east.exact(true).minScore(2.5),
                    east.groupBy("g"),
                    east.text("wolf").k(1),
                    east.filter(Filter.eq("g", "y")),
                    SearchRequest.matching("fox"),
                    SearchRequest.nearRecord("a/b").k(1))))
        .extracting(r -> r.hits().stream().map(Hit::id).toList())
        .containsExactly(
            List.of("a/b"),
            List.of("a/b", "c"),
            List.of("文書"),
            List.of("c"),
            List.of("a/b"),
            List.of("文書"));
    SearchResult reranked = docs.rerank(RerankRequest.of(EAST, List.of("c", "gone", "文書")).k(1));
    assertThat(reranked.hits()).extracting(Hit::id).containsExactly("文書");
    assertThat(reranked.missing()).containsExactly("gone");
  }

  @Test
  void everyFilterMeansWhatItSays() {
    assertThat(
            Stream.of(
                    Filter.eq("n", BIG),
                    Filter.eq("n", BIG - 1),
                    Filter.ne("n", 2.5),
                    Filter.and(Filter.gte("n", 2.5), Filter.lte("n", 2.5)),
                    Filter.or(Filter.gt("n", 2.5), Filter.in("g", List.of("y"))),
                    Filter.notIn("g", List.of("x")),
                    Filter.not(Filter.exists("t")),
                    Filter.lt("t", Instant.parse("2025-03-01T00:00:00Z")))
                .map(docs::count))
        .containsExactly(1L, 0L, 2L, 1L, 2L, 1L, 2L, 1L);
  }

  @Test
  void recordsComeBackExactlyAndCanBePatchedAndDeleted() {
    assertThat(docs.get(List.of("c")).getFirst().vector().orElseThrow()).containsExactly(AWKWARD);
    Write patch = Write.update("a/b").text(null).metadata(Collections.singletonMap("g", null));
    assertThat(docs.bulk(List.of(patch)).updated()).isOne();
    StoredRecord patched = docs.get(List.of("a/b"), Include.TEXT, Include.METADATA).getFirst();
    assertThat(patched.metadata()).isEqualTo(Map.of("n", BIG));
    assertThat(patched.text()).isEmpty();
    assertThat(patched.vector()).isEmpty();
    assertThat(docs.delete(List.of("c", "gone"))).isOne();
    assertThat(docs.delete(Filter.eq("g", "x"))).isOne();
    assertThat(docs.deleteAll()).isOne();
    assertThat(docs.count()).isZero();
  }

  @Test
  void aRefusedLineIsThrownWithWhatWasKept() {
    List<Write> writes = List.of(Write.delete("c"), Write.upsert("bad", new float[3]));
    BulkResult kept = problem(() -> docs.bulk(writes)).bulkResult().orElseThrow();
    assertThat(List.of(kept.deleted(), kept.failed(), kept.linesApplied()))
        .containsExactly(1L, 1L, 2L);
    assertThat(kept.errors().getFirst().id()).contains("bad");
  }

  @Test
  void aRefusalBeforeALargeBodyIsReadKeepsItsStatus() {
    InputStream large = new ByteArrayInputStream(new byte[32 << 20]);
    try (WinnowClient stranger = WinnowClient.create(server.client().url().toString())) {
      assertThat(problem(() -> stranger.collection("x").bulk(large, Refresh.NOW)).code())
          .isEqualTo("unauthorized");
    }
    assertThat(problem(() -> docs.restore(large)).code()).isEqualTo("conflict");
    assertThat(problem(() -> server.newCollection().restore(large)).status()).isEqualTo(400);
  }

  @Test
  void exportsAndSnapshotsCopyACollection() throws IOException {
    CollectionClient restored = server.newCollection();
    try (InputStream snapshot = docs.snapshot()) {
      assertThat(restored.restore(snapshot).count()).isEqualTo(3);
    }
    CollectionClient imported = server.newCollection();
    try (InputStream export = restored.export()) {
      assertThat(imported.bulk(export, Refresh.NOW).upserted()).isEqualTo(3);
    }
    try (Stream<StoredRecord> copies = imported.records();
        Stream<StoredRecord> originals = docs.records()) {
      assertThat(copies.toList()).hasSize(3).hasSameElementsAs(originals.toList());
    }
  }

  @Test
  void anExportsFilterSurvivesTheQueryString() throws IOException {
    try (InputStream export = docs.export(Filter.eq("t", "2025-03-01T01:00:00+02:00"))) {
      assertThat(export).asString(StandardCharsets.UTF_8).contains("文書").hasLineCount(1);
    }
  }

  @Test
  void tunes() {
    TuneResult result = docs.tune(TuneRequest.target(0.9).k(2).queries(List.of(EAST)).apply(true));
    assertThat(result.reached()).isTrue();
    assertThat(result.applied()).isTrue();
    assertThat(result.settings()).contains(result.best().orElseThrow());
    assertThat(result.best().orElseThrow().recall()).isEqualTo(1);
    assertThat(result.best().orElseThrow().margin()).isFinite();
    assertThat(result.best().orElseThrow().gap()).isFinite();
  }

  @Test
  void aimsForARecall() {
    assertThat(docs.setRecall(0.9).recall()).isEqualTo(0.9);
    SearchRequest search = SearchRequest.near(EAST).recall(0.99).profile(true);
    assertThat(docs.search(search).profile()).containsKey("rounds").containsEntry("capped", false);
    assertThat(problem(() -> docs.search(search.exact(true))).detail()).contains("recall");
  }

  private static ProblemException problem(Runnable call) {
    return catchThrowableOfType(ProblemException.class, call::run);
  }
}
