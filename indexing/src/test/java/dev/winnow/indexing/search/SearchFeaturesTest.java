package dev.winnow.indexing.search;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.winnow.indexing.filter.JsonText;
import dev.winnow.indexing.filter.RecordFilter;
import dev.winnow.indexing.record.RecordPart;
import dev.winnow.indexing.search.SearchOutcome.ScoredRecord;
import dev.winnow.rerank.Metric;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SearchFeaturesTest {
  private static final Embeddings EMBEDDINGS = new Embeddings(11, 64);
  private static final float[] QUERY = EMBEDDINGS.next(8);
  private static final RecordFilter EVEN = JsonText.filter("{'even': true}");

  private static SearchFixture index;

  /** 2,000 chunks of one book crowd around the query. 1,000 records in 25 books lie farther off. */
  @BeforeAll
  static void load(@TempDir Path path) throws IOException {
    index = new SearchFixture(path, 64, Metric.COSINE);
    for (int i = 0; i < 3000; i++) {
      boolean crowd = i % 3 != 0;
      index.put(
          "r" + i,
          EMBEDDINGS.next(crowd ? 8 : -1),
          "common word" + i % 50 + " pad".repeat(i % 11),
          "{'even': %b, 'in': {'book': %s}}".formatted(i % 2 == 0, crowd ? "'big'" : i % 25));
      if (i % 1000 == 999) {
        index.flush();
      }
    }
    index.put("listed", QUERY, "The Quick-brown FOX, and (a) title:", "{'in': {'book': ['x']}}");
    index.put("bare", QUERY);
    index.put("deleted", QUERY, "fox", "{'in': {'book': 'gone'}}");
    index.flush();
    index.delete("deleted");
    index.flush();
  }

  @AfterAll
  static void close() throws IOException {
    index.close();
  }

  private static SearchSpec.Builder near() {
    return SearchSpec.builder().vector(QUERY);
  }

  private static SearchSpec.Builder words(String text) {
    return SearchSpec.builder().text(text);
  }

  @Test
  void searchByIdLeavesOutThatRecordAlone() {
    for (boolean exact : List.of(false, true)) {
      assertThat(index.ids(SearchSpec.builder().id("bare").exact(exact).oversample(1.0)))
          .hasSize(10)
          .doesNotContain("bare");
      assertThat(index.ids(SearchSpec.builder().id("bare").exact(exact))).startsWith("listed");
    }
    assertThat(index.ids(SearchSpec.builder().id("listed").text("fox"))).doesNotContain("listed");
    assertThatExceptionOfType(RecordNotFoundException.class)
        .isThrownBy(() -> index.hits(SearchSpec.builder().id("deleted")))
        .withMessageContaining("\"deleted\"");
  }

  @Test
  void minScoreKeepsAHitWithExactlyThatScore() {
    List<ScoredRecord> hits = index.hits(near());
    double printed = Double.parseDouble(Float.toString(hits.get(5).score()));
    assertThat(index.hits(near().minScore(printed))).isEqualTo(hits.subList(0, 6));
    assertThat(index.hits(near().minScore(1.5))).isEmpty();
  }

  @Test
  void hitsCarryOnlyWhatIsIncluded() {
    assertThat(index.hits(near().k(2)))
        .allMatch(
            hit ->
                hit.record().text() == null
                    && hit.record().metadata() == null
                    && hit.record().vector() == null);
    List<ScoredRecord> whole = index.hits(near().k(2).include(RecordPart.ALL));
    assertThat(whole.get(0).record().vector()).isEqualTo(QUERY);
    assertThat(whole.get(0).record().text()).isNull();
    assertThat(whole.get(0).record().metadata()).isNull();
    assertThat(whole.get(1).record().text()).startsWith("The Quick");
    assertThat(whole.get(1).record().metadataJson()).isEqualTo("{\"in\":{\"book\":[\"x\"]}}");
    assertThat(index.hits(near().k(2).include(Set.of(RecordPart.TEXT))).get(1).record().metadata())
        .isNull();
  }

  @Test
  void thePrefetchModeChangesTheReadsAndNotTheHits() {
    SearchOutcome never = index.searcher.search(near().prefetch(PrefetchMode.NEVER).build());
    SearchOutcome always = index.searcher.search(near().prefetch(PrefetchMode.ALWAYS).build());
    assertThat(never.hits()).isEqualTo(always.hits()).isEqualTo(index.hits(near()));
    assertThat(never.profile().prefetchedPages()).isZero();
    assertThat(always.profile().prefetchedPages()).isEqualTo(always.profile().pages()).isPositive();
    assertThat(index.searcher.search(near().oversample(2.5).build()).profile().candidates())
        .isEqualTo(25);
  }

  @Test
  void aFilterDoublesTheCandidatesOfAFixedWidthButNotThoseAskedFor() {
    long unfiltered = index.searcher.search(near().ef(160).build()).profile().candidates();
    assertThat(index.searcher.search(near().ef(160).filter(EVEN).build()).profile().candidates())
        .isEqualTo(2 * unfiltered);
    SearchSpec asked = near().filter(EVEN).oversample(2.5).build();
    assertThat(index.searcher.search(asked).profile().candidates()).isEqualTo(25);
  }

  @Test
  void aBatchAnswersAsSingleSearchesDo() {
    List<SearchSpec> requests =
        Stream.of(
                near(),
                near().filter(EVEN).prefetch(PrefetchMode.NEVER).include(Set.of(RecordPart.TEXT)),
                near().exact(true),
                near().text("word7").filter(EVEN),
                near().filter(JsonText.filter("{'nothing': 1}")),
                words("word3"),
                SearchSpec.builder().id("r5").minScore(0.9),
                near().groupBy("in.book"))
            .map(SearchSpec.Builder::build)
            .toList();
    assertThat(index.searcher.searchAll(requests).stream().map(SearchOutcome::hits))
        .isEqualTo(requests.stream().map(r -> index.searcher.search(r).hits()).toList());
    assertThat(index.searcher.searchAll(List.of())).isEmpty();
  }

  @Test
  void aBatchRequestsAPageOnce() {
    SearchSpec request = near().prefetch(PrefetchMode.ALWAYS).build();
    List<SearchOutcome> results = index.searcher.searchAll(Collections.nCopies(7, request));
    assertThat(results.stream().mapToLong(result -> result.profile().prefetchedPages()).sum())
        .isEqualTo(index.searcher.search(request).profile().prefetchedPages());
  }

  @Test
  void groupsAreFoundBehindOneThatFillsEveryList() {
    Set<Object> seen = new HashSet<>();
    List<String> leaders =
        index.hits(near().k(10_000).exact(true).include(Set.of(RecordPart.METADATA))).stream()
            .filter(
                hit -> hit.id().startsWith("r") && seen.add(hit.record().metadata().at("/in/book")))
            .map(ScoredRecord::id)
            .toList();
    assertThat(leaders).hasSize(26);
    assertThat(index.ids(near().groupBy("in.book").exact(true))).isEqualTo(leaders.subList(0, 10));
    assertThat(index.ids(near().groupBy("in.book").oversample(20.0).k(100))).isEqualTo(leaders);
    assertThat(index.ids(near().groupBy("in.book").minScore(0.9))).containsExactly(leaders.get(0));
    assertThat(index.ids(near().groupBy("in"))).isEmpty();
    assertThat(index.ids(near().groupBy("even").filter(EVEN))).hasSize(1);
    for (var request : List.of(near(), words("common"), near().text("common"))) {
      List<ScoredRecord> hits =
          index.hits(request.groupBy("in.book").k(20).include(RecordPart.ALL));
      assertThat(hits.stream().map(hit -> hit.record().metadata().at("/in/book")).distinct())
          .hasSize(20);
      assertThat(hits).isSortedAccordingTo((a, b) -> Float.compare(b.score(), a.score()));
    }
  }

  @Test
  void textMatchesAnyWordAndHasNoSyntax() {
    assertThat(index.ids(words("fox"))).containsExactly("listed");
    assertThat(index.ids(words("-quick +absent* title:\"("))).containsExactly("listed");
    assertThat(index.ids(words(" ?! "))).isEmpty();
    assertThat(index.ids(words("common FOX"))).hasSize(10).startsWith("listed");
    assertThat(index.ids(words("word4 word5").k(500))).hasSize(120);
    assertThat(index.ids(words("word4 word5").k(500).filter(EVEN))).hasSize(60);
    // Of equal matches, the shortest texts come first.
    assertThat(index.hits(words("word4").k(5).include(Set.of(RecordPart.TEXT))))
        .allMatch(hit -> hit.record().text().equals("common word4"));
    assertThat(index.ids(words(differentWords(1024)))).hasSize(10);
    assertThatIllegalArgumentException()
        .isThrownBy(() -> index.hits(words(differentWords(1025))))
        .withMessageContaining("more than 1024 different words");
  }

  private static String differentWords(int count) {
    return IntStream.range(0, count).mapToObj(i -> "word" + i).collect(Collectors.joining(" "));
  }

  @Test
  void rerankScoresWhatIsStoredAndListsWhatIsNot() {
    List<String> ids = List.of("r2999", "deleted", "bare", "r1", "r1", "r1500", "never");
    SearchOutcome all = rerank(ids, 10);
    assertThat(all.missing()).containsExactly("deleted", "never");
    assertThat(all.hits()).hasSize(4).first().extracting(ScoredRecord::id).isEqualTo("bare");
    assertThat(all.hits()).isSubsetOf(index.hits(near().k(10_000).exact(true)));
    assertThat(all.profile().prefetchedPages()).isEqualTo(all.profile().pages()).isPositive();
    assertThat(rerank(ids, 2).hits()).isEqualTo(all.hits().subList(0, 2));
    assertThat(rerank(List.of(), 10).hits()).isEmpty();
  }

  private static SearchOutcome rerank(List<String> ids, int k) {
    return index.searcher.search(near().ids(ids).k(k).prefetch(PrefetchMode.ALWAYS).build());
  }

  @Test
  void aLateSearchFailsInsteadOfAnsweringShort() {
    // A hundred rankings of every record cannot be made in a millisecond.
    SearchSpec slow = near().text("common").k(100).oversample(100.0).timeoutMillis(1L).build();
    assertThatExceptionOfType(SearchTimeoutException.class)
        .isThrownBy(() -> index.searcher.searchAll(Collections.nCopies(100, slow)))
        .withMessageContaining("timeout_ms = 1");
    assertThat(index.hits(near().timeoutMillis(600_000L))).hasSize(10);
  }

  @Test
  void requestsOutOfRangeAreRefusedByName() {
    for (int k : new int[] {0, -1, 10_001, Integer.MAX_VALUE}) {
      assertRefused(near().k(k), "k must be an integer from 1 to 10000, not " + k);
    }
    assertRefused(SearchSpec.builder(), "needs a vector, an id or text");
    assertRefused(near().id("a"), "vector or id, not both");
    assertRefused(near().oversample(0.5), "oversample must be at least 1");
    assertRefused(near().oversample(Double.NaN), "oversample must be at least 1");
    assertRefused(near().oversample(10_001.0), "at most 100000");
    assertRefused(near().ef(0), "ef must be an integer from 1 to 100000");
    assertRefused(words("a").minScore(0.5), "min_score");
    assertRefused(near().groupBy("k".repeat(1_025)), "group_by");
    assertRefused(near().timeoutMillis(0L), "timeout_ms");
    assertRefused(Collections.nCopies(257, near().build()), "limit is 256");
    assertRefused(Collections.nCopies(2, near().k(5001).build()), "k sums to 10002");
    assertRefused(List.of(near().build(), near().vector(new float[1]).build()), "searches[1]: ");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> index.searcher.get(Collections.nCopies(10_001, "a"), Set.of()))
        .withMessageContaining("limit is 10000");
  }

  private static void assertRefused(SearchSpec.Builder request, String message) {
    assertThatIllegalArgumentException().isThrownBy(request::build).withMessageContaining(message);
  }

  private static void assertRefused(List<SearchSpec> batch, String message) {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> index.searcher.searchAll(batch))
        .withMessageContaining(message);
  }
}
