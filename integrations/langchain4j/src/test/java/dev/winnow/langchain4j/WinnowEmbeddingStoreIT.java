package dev.winnow.langchain4j;

import static dev.langchain4j.store.embedding.filter.MetadataFilterBuilder.metadataKey;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.langchain4j.data.document.Metadata;
import dev.langchain4j.data.embedding.Embedding;
import dev.langchain4j.data.segment.TextSegment;
import dev.langchain4j.store.embedding.EmbeddingMatch;
import dev.langchain4j.store.embedding.EmbeddingSearchRequest;
import dev.langchain4j.store.embedding.filter.Filter;
import dev.winnow.client.CollectionClient;
import dev.winnow.client.CollectionSettings;
import dev.winnow.client.Metric;
import dev.winnow.client.TokenRequest;
import dev.winnow.client.WinnowClient;
import dev.winnow.client.Write;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.logging.Logger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** What LangChain4j's own suites do not reach. */
class WinnowEmbeddingStoreIT {
  @RegisterExtension static final RunningServer server = new RunningServer();

  private static final Embedding QUERY = Embedding.from(new float[] {1, 0});

  private final CollectionClient collection = server.newCollection();
  private final WinnowEmbeddingStore store = new WinnowEmbeddingStore(collection, 50);

  @Test
  void aMissingCollectionIsAnEmptyStore() {
    store.remove("a");
    store.removeAll(metadataKey("n").isEqualTo(1));
    store.removeAll(metadataKey("name").containsString("a"));
    store.removeAll();
    assertThat(search(null, 5)).isEmpty();
    assertThat(collection.exists()).isFalse();
  }

  @Test
  void aSearchOfAMissingCollectionIsLogged() {
    List<String> messages = new ArrayList<>();
    Logger log = Logger.getLogger(WinnowEmbeddingStore.class.getName());
    log.setFilter(record -> !messages.add(record.getMessage()));
    search(null, 5);
    log.setFilter(null);
    assertThat(messages).singleElement().asString().contains(collection.name());
  }

  @Test
  void aLocalFilterFindsMatchesHoweverFarTheyAre() {
    addFan();
    assertThat(ids(metadataKey("name").containsString("-3"), 2)).containsExactly("3", "30");
    assertThat(ids(metadataKey("name").isGreaterThan("doc-96"), 2)).containsExactly("97", "98");
    Filter mixed = metadataKey("name").containsString("7").and(metadataKey("n").isGreaterThan(10));
    assertThat(ids(mixed, 7)).containsExactly("17", "27", "37", "47", "57", "67", "70");
  }

  @Test
  void aHybridStoreFindsWordsAndCanSayThatNothingIsRelevant() {
    addFan();
    Embedding far = Embedding.from(new float[] {50, 60});
    store.addAll(
        List.of("pump"),
        List.of(far),
        List.of(TextSegment.from("ZX2071", Metadata.from("name", "pump"))));
    var request =
        EmbeddingSearchRequest.builder()
            .queryEmbedding(far)
            .query("ZX2071")
            .minScore(0.5)
            .maxResults(3);
    assertThat(store.search(request.build()).matches()).hasSize(3);
    assertThat(store.hybrid().search(request.build()).matches())
        .map(EmbeddingMatch::embeddingId)
        .containsExactly("pump");
    request.filter(metadataKey("name").containsString("p"));
    assertThat(store.hybrid().search(request.build()).matches())
        .map(EmbeddingMatch::embeddingId)
        .containsExactly("pump");
    assertThat(store.hybrid().search(request.query("qwfp").build()).matches()).isEmpty();
  }

  @Test
  void moreResultsThanOneSearchGivesAreNotCutShort() {
    addFan();
    assertThat(ids(null, Integer.MAX_VALUE)).hasSize(100).startsWith("0").endsWith("99");
  }

  @Test
  void removesByALocalFilter() {
    addFan();
    store.removeAll(metadataKey("name").containsString("9").and(metadataKey("n").isLessThan(20)));
    assertThat(ids(null, 100)).hasSize(98).doesNotContain("9", "19");
  }

  @Test
  void aLongChainOfConditionsStaysWithinTheServersDepth() {
    addFan();
    Filter chain =
        IntStream.range(60, 140)
            .mapToObj(n -> metadataKey("n").isEqualTo(n))
            .reduce((a, b) -> a.or(b))
            .orElseThrow();
    assertThat(ids(chain, 2)).containsExactly("60", "61");
  }

  @Test
  void keysWithDotsAndDollarsRoundTripAndFilter() {
    Metadata metadata =
        new Metadata(
            Map.of("dc.title", "a", "dc%2Etitle", "b", "$ref", "c", "50%", "d", "%.", "e"));
    store.add(QUERY, TextSegment.from("text", metadata));
    assertThat(search(metadataKey("dc.title").isEqualTo("b"), 1)).isEmpty();
    Filter both = metadataKey("dc.title").isEqualTo("a").and(metadataKey("$ref").isEqualTo("c"));
    assertThat(search(both, 1).getFirst().embedded().metadata()).isEqualTo(metadata);
  }

  @Test
  void readsRecordsThatAnotherClientWrote() {
    Map<String, Object> metadata = Map.of("draft", true, "name", 7);
    collection.bulk(List.of(Write.upsert("a", new float[] {-1, 0}).text("t").metadata(metadata)));
    EmbeddingMatch<TextSegment> match = search(null, 1).getFirst();
    assertThat(match.score()).isZero();
    assertThat(match.embedded().metadata().getString("draft")).isEqualTo("true");
    assertThat(search(metadataKey("name").isGreaterThan("a"), 1)).isEmpty();
  }

  @Test
  void refusesToScoreUnderAnotherMetric() {
    collection.create(CollectionSettings.of(2).metric(Metric.EUCLIDEAN));
    assertThatThrownBy(() -> search(null, 1)).hasMessageContaining("need a cosine collection");
  }

  @Test
  void filtersOnADottedKeyThatAnotherClientWrote() {
    collection.bulk(List.of(Write.upsert("a", QUERY.vector()).metadata(Map.of("dc.title", "x"))));
    assertThat(ids(metadataKey("dc.title").isEqualTo("x"), 1)).containsExactly("a");
    assertThat(ids(metadataKey("dc.title").isNotEqualTo("x"), 1)).isEmpty();
  }

  @Test
  void theServerNarrowsARangeOfStringsToItsCommonStart() {
    addFan();
    Filter range = metadataKey("name").isBetween("doc-91", "doc-93");
    assertThat(collection.count(new SplitFilter(range).remote().orElseThrow())).isEqualTo(11);
    assertThat(ids(range, 9)).containsExactly("91", "92", "93");
    // These two differ only in the second half of their surrogate pairs.
    assertThat(ids(metadataKey("name").isBetween("doc-😀", "doc-😁"), 9)).isEmpty();
  }

  @Test
  void replacesADocumentsSegmentsInOneStep() {
    addFan();
    List<TextSegment> segments = List.of(TextSegment.from("new"));
    List<String> added =
        store.replaceAll(metadataKey("n").isLessThan(98), List.of(QUERY), segments);
    assertThat(ids(null, 9)).containsExactly(added.getFirst(), "98", "99");
    assertThatThrownBy(
            () ->
                store.replaceAll(metadataKey("name").containsString("9"), List.of(QUERY), segments))
        .hasMessageContaining("in one step");
  }

  @Test
  void searchesWithATokenThatHidesRecordsAndTheMetric() {
    addFan();
    CollectionClient dot = server.newCollection();
    dot.create(CollectionSettings.of(2).metric(Metric.DOT));
    dot.bulk(List.of(Write.upsert("a", new float[] {9, 0}).metadata(Map.of("n", 99))));
    var request = new EmbeddingSearchRequest(QUERY, 99, 0.0, null);
    var token = TokenRequest.read("*").filter(dev.winnow.client.Filter.gte("n", 98));
    try (WinnowClient tenant = server.clientWith(token)) {
      assertThat(
              new WinnowEmbeddingStore(tenant.collection(collection.name()))
                  .search(request)
                  .matches())
          .map(EmbeddingMatch::embeddingId)
          .containsExactly("98", "99");
      assertThatThrownBy(
              () -> new WinnowEmbeddingStore(tenant.collection(dot.name())).search(request))
          .hasMessageContaining("need a cosine collection");
    }
  }

  /** A hundred records, each further from the query than the last. */
  private void addFan() {
    List<Integer> all = IntStream.range(0, 100).boxed().toList();
    store.addAll(
        all.stream().map(String::valueOf).toList(),
        all.stream().map(n -> Embedding.from(new float[] {50, n})).toList(),
        all.stream()
            .map(n -> TextSegment.from("text", new Metadata(Map.of("n", n, "name", "doc-" + n))))
            .toList());
  }

  private List<String> ids(Filter filter, int maxResults) {
    return search(filter, maxResults).stream().map(EmbeddingMatch::embeddingId).toList();
  }

  private List<EmbeddingMatch<TextSegment>> search(Filter filter, int maxResults) {
    return store.search(new EmbeddingSearchRequest(QUERY, maxResults, 0.0, filter)).matches();
  }
}
