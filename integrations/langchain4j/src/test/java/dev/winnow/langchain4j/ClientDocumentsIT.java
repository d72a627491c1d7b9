package dev.winnow.langchain4j;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;
import static org.assertj.core.api.Assertions.within;

import dev.winnow.client.Boost;
import dev.winnow.client.CollectionClient;
import dev.winnow.client.CollectionSettings;
import dev.winnow.client.FacetRequest;
import dev.winnow.client.FacetValue;
import dev.winnow.client.Filter;
import dev.winnow.client.Fusion;
import dev.winnow.client.Hit;
import dev.winnow.client.Include;
import dev.winnow.client.ListRequest;
import dev.winnow.client.RecordPage;
import dev.winnow.client.Refresh;
import dev.winnow.client.ReplaceResult;
import dev.winnow.client.RerankRequest;
import dev.winnow.client.ScopedToken;
import dev.winnow.client.SearchRequest;
import dev.winnow.client.StoredRecord;
import dev.winnow.client.TokenRequest;
import dev.winnow.client.VectorFormat;
import dev.winnow.client.WinnowClient;
import dev.winnow.client.Write;
import java.io.IOException;
import java.io.InputStream;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The Java client's calls for tenants, documents and pages, against a real server. */
class ClientDocumentsIT {
  @RegisterExtension static final RunningServer server = new RunningServer();

  private static final float[] EAST = {1, 0};
  private static final SearchRequest NEAR = SearchRequest.near(EAST);

  private final CollectionClient docs = server.newCollection();

  @BeforeEach
  void fill() {
    docs.bulk(
        List.of(
            Write.upsert("a#1", EAST).metadata(Map.of("doc", "a", "tags", List.of(1, 10))),
            Write.upsert("a#2", new float[] {1, 0.1f})
                .metadata(Map.of("doc", "a", "tags", List.of(3))),
            Write.upsert("b#1", new float[] {1, 1})
                .text("pump")
                .metadata(
                    Map.of("doc", "bb", "acl", List.of(Map.of("user", "ann", "role", "edit"))))));
  }

  private List<String> hits(SearchRequest search) {
    return docs.search(search).hits().stream().map(Hit::id).toList();
  }

  private List<String> listed(Filter filter) {
    return docs.listAll(ListRequest.matching(filter).limit(1)).map(StoredRecord::id).toList();
  }

  @Test
  void listsAndFacets() {
    RecordPage first = docs.list(ListRequest.all().limit(2).include());
    assertThat(first.records())
        .map(StoredRecord::fields)
        .containsExactly(Map.of("id", "a#1"), Map.of("id", "a#2"));
    assertThat(docs.list(ListRequest.all().after(first.next().orElseThrow())).next()).isEmpty();
    assertThat(listed(Filter.exists("doc"))).containsExactly("a#1", "a#2", "b#1");

    assertThat(docs.facet(FacetRequest.of("doc").limit(1)))
        .extracting(FacetValue::value, FacetValue::count)
        .containsExactly(tuple("a", 2L));
    assertThat(docs.facet(FacetRequest.of("tags").filter(Filter.size("tags", 1))))
        .map(FacetValue::value)
        .containsExactly(3);
  }

  @Test
  void filtersByIdsPrefixesAndArrays() {
    assertThat(listed(Filter.idIn(List.of("a#2", "none")))).containsExactly("a#2");
    assertThat(listed(Filter.idPrefix("a#"))).containsExactly("a#1", "a#2");
    assertThat(listed(Filter.prefix("doc", "b"))).containsExactly("b#1");
    assertThat(listed(Filter.containsAll("tags", List.of(10, 1)))).containsExactly("a#1");
    assertThat(listed(Filter.elemMatch("tags", Filter.of(Map.of("$gt", 2, "$lt", 5)))))
        .containsExactly("a#2");
    Filter editor = Filter.and(Filter.eq("user", "ann"), Filter.eq("role", "edit"));
    assertThat(listed(Filter.elemMatch("acl", editor))).containsExactly("b#1");
  }

  @Test
  void filtersByWords() {
    docs.bulk(
        List.of(Write.update("a#1").text("water pump"), Write.update("a#2").text("pump water")));
    assertThat(listed(Filter.anyWord("water oil"))).containsExactly("a#1", "a#2");
    assertThat(listed(Filter.allWords("pump water"))).containsExactly("a#1", "a#2");
    assertThat(listed(Filter.phrase("water pump"))).containsExactly("a#1");
  }

  @Test
  void tokenVectorsComeBackInRowsAndAreSearched() {
    float[][] rows = {{1, 0}, {0, 2}, {3, 4}};
    CollectionClient pages = server.newCollection();
    pages.create(CollectionSettings.of(2).tokenDimensions(2));
    pages.bulk(List.of(Write.upsertTokens("a", rows), Write.upsert("b", EAST)));
    assertThat(pages.info().tokenDimensions()).isEqualTo(2);
    List<StoredRecord> records = pages.get(List.of("a", "b"));
    assertThat(records.getFirst().tokenVectors().orElseThrow()).isDeepEqualTo(rows);
    assertThat(records.getLast().tokenVectors()).isEmpty();
    float[][] query = {{0, 1}, {1, 0}};
    Hit found =
        pages
            .search(SearchRequest.nearTokens(query).tokenDepth(10).include(Include.TOKEN_VECTORS))
            .hits()
            .getFirst();
    assertThat(found.tokenScore()).hasValue(2);
    assertThat(found.tokenVectors().orElseThrow()).isDeepEqualTo(rows);
    assertThat(pages.rerank(RerankRequest.nearTokens(query, List.of("b", "a"))).hits())
        .map(Hit::id)
        .containsExactly("a", "b");
    try (Stream<StoredRecord> all = pages.records()) {
      assertThat(all.flatMap(record -> record.tokenVectors().stream()).toList().getFirst())
          .isDeepEqualTo(rows);
    }
  }

  @Test
  void replacesAndUpdatesByFilter() {
    Filter a = Filter.idPrefix("a#");
    assertThat(docs.update(a, Collections.singletonMap("tags", null))).isEqualTo(2);
    assertThat(docs.get(List.of("a#1")).getFirst().metadata()).isEqualTo(Map.of("doc", "a"));
    ReplaceResult result = docs.replace(a, List.of(Write.upsert("a#9", EAST)));
    assertThat(List.of(result.deleted(), result.upserted())).containsExactly(2L, 1L);
    assertThat(hits(NEAR)).containsExactly("a#9", "b#1");
  }

  @Test
  void pagesGroupsSpreadsAndFusesHits() {
    assertThat(hits(NEAR.offset(2))).containsExactly("b#1");
    assertThat(hits(NEAR.k(1).groupBy("doc").groupSize(2))).containsExactly("a#1", "a#2");
    assertThat(hits(NEAR.k(2).diversity(0.9))).containsExactly("a#1", "b#1");

    Fusion fusion = Fusion.defaults().vector(4).text(2).constant(1).depth(1);
    List<Hit> fused = docs.search(NEAR.text("pump").fusion(fusion)).hits();
    assertThat(fused)
        .extracting(Hit::id, Hit::score)
        .containsExactly(tuple("a#1", 2.0), tuple("b#1", 1.0));
    assertThat(fused.getFirst().vectorScore()).hasValue(1);
    assertThat(fused.getFirst().textScore()).isEmpty();
    assertThat(fused.getLast().textScore().orElseThrow()).isPositive();
  }

  @Test
  void eachKindOfBoostIsAdded() {
    Instant now = Instant.now();
    docs.bulk(
        List.of(
            Write.update("b#1")
                .metadata(Map.of("likes", 30, "at", now.minus(Duration.ofDays(2)).toString()))));
    Map.of(
            Boost.matching(Filter.anyWord("pump"), 2), 2.0,
            Boost.popular("likes", 10, 4), 3.0,
            Boost.near("likes", 10, 20, 8), 4.0,
            Boost.recent("at", Duration.ofDays(1), 20), 5.0,
            Boost.near("at", now, Duration.ofDays(2), 12), 6.0)
        .forEach(
            (boost, added) -> {
              Hit first = docs.search(NEAR.boost(boost)).hits().getFirst();
              assertThat(first.id()).isEqualTo("b#1");
              assertThat(first.boostScore().orElseThrow()).isCloseTo(added, within(0.01));
            });
  }

  @Test
  void aRerankTakesWhatASearchDoesAndJoinsItsBatch() {
    List<String> ids = List.of("a#2", "b#1");
    RerankRequest byWords = RerankRequest.matching("pump", ids).k(1);
    assertThat(docs.rerank(byWords).hits()).map(Hit::id).containsExactly("b#1");
    RerankRequest hybrid =
        RerankRequest.of(EAST, ids).text("pump").fusion(Fusion.byRank()).offset(1);
    assertThat(
            docs.searchBatch(
                List.of(NEAR.k(1), hybrid, RerankRequest.nearRecord("a#1", ids).minScore(0.9))))
        .flatMap(result -> result.hits().stream().map(Hit::id).toList())
        .containsExactly("a#1", "a#2", "a#2");
  }

  @Test
  void vectorsTravelAsBase64() throws IOException {
    RerankRequest rerank = RerankRequest.of(EAST, List.of("a#1")).include(Include.VECTOR);
    assertThat(
            List.of(
                docs.search(NEAR.include(Include.VECTOR)).hits().getFirst(),
                docs.rerank(rerank).hits().getFirst(),
                docs.get(List.of("a#1")).getFirst(),
                docs.list(ListRequest.all()).records().getFirst()))
        .allSatisfy(
            record -> {
              assertThat(record.fields()).containsEntry("vector", "AACAPwAAAAA=");
              assertThat(record.vector().orElseThrow()).isEqualTo(EAST);
            });
    try (InputStream export = docs.export(Filter.idPrefix("a#1"), VectorFormat.BASE64)) {
      assertThat(new String(export.readAllBytes(), UTF_8)).contains("AACAPwAAAAA=");
    }
  }

  @Test
  void setsListsAndDeletesAliases() {
    WinnowClient client = server.client();
    client.setAlias("current", docs.name());
    assertThat(client.aliases()).isEqualTo(Map.of("current", docs.name()));
    assertThat(client.collection("current").count()).isEqualTo(3);
    client.deleteAlias("current");
    assertThat(client.aliases()).isEmpty();
    assertThatIllegalArgumentException().isThrownBy(() -> client.deleteAlias("../collections/a"));
  }

  @Test
  void anExportTakesAFilterOfAnyLength() throws IOException {
    Filter filter = Filter.idIn(List.of("a#1", "x".repeat(400), "y".repeat(400)));
    try (InputStream export = docs.export(Filter.or(Collections.nCopies(50, filter)))) {
      assertThat(new String(export.readAllBytes(), UTF_8)).hasLineCount(1).contains("a#1");
    }
  }

  @Test
  void aRefreshShowsEarlierWrites() {
    docs.bulk(List.of(Write.upsert("c#1", EAST)), Refresh.LATER);
    docs.refresh();
    assertThat(hits(NEAR)).contains("c#1");
  }

  @Test
  void aTokensFilterMustRestrict() {
    TokenRequest read = TokenRequest.read(docs.name());
    for (Filter filter : List.of(Filter.of(Map.of()), Filter.eq("doc", null), Filter.and())) {
      assertThatThrownBy(() -> server.client().createToken(read.filter(filter)))
          .hasMessageContainingAll("filter", "400");
    }
    assertThatThrownBy(() -> read.filter(null)).isInstanceOf(NullPointerException.class);
  }

  @Test
  void makesTokensOfEachKind() {
    try (WinnowClient reader =
            server.clientWith(TokenRequest.read(docs.name()).filter(Filter.eq("doc", "a")));
        WinnowClient writer = server.clientWith(TokenRequest.write("test-*"));
        WinnowClient scraper = server.clientWith(TokenRequest.metrics())) {
      assertThat(reader.collection(docs.name()).count()).isEqualTo(2);
      assertThatThrownBy(reader.collection(docs.name())::deleteAll).hasMessageContaining("403");
      assertThat(writer.collection(docs.name()).deleteAll()).isEqualTo(3);
      assertThat(scraper.metrics()).contains("winnow_");
    }
    ScopedToken token =
        server.client().createToken(TokenRequest.metrics().expiresIn(Duration.ofDays(2)));
    assertThat(token.expiresAt()).isAfter(Instant.now().plus(Duration.ofDays(1)));
    assertThat(token.toString()).doesNotContain(token.token());
  }
}
