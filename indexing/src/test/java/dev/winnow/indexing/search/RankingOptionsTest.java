package dev.winnow.indexing.search;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.winnow.indexing.filter.JsonText;
import dev.winnow.indexing.model.InvalidInputException;
import dev.winnow.indexing.record.RecordPart;
import dev.winnow.indexing.search.SearchOutcome.ScoredRecord;
import dev.winnow.rerank.Metric;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.ToDoubleFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import tools.jackson.databind.JsonNode;

/** Offsets, group sizes, diversity and fusion. */
class RankingOptionsTest {
  private static final Embeddings EMBEDDINGS = new Embeddings(31, 64);
  private static final float[] QUERY = EMBEDDINGS.next(8);

  private static SearchFixture index;

  /**
   * 300 records with "pump" lie near the query, all of one manual. One with "pump ZX9041" lies far
   * off, among 600 others in 40 manuals.
   */
  @BeforeAll
  static void load(@TempDir Path path) throws IOException {
    index = new SearchFixture(path, 64, Metric.COSINE);
    for (int i = 0; i < 900; i++) {
      boolean near = i % 3 == 0;
      index.put(
          "r" + i,
          EMBEDDINGS.next(near ? 8 : -3),
          near ? "pump" : "valve" + " part".repeat(i % 4),
          "{'manual': %s}".formatted(near ? "'pumps'" : i % 40));
      if (i % 250 == 249) {
        index.flush();
      }
    }
    index.put("far", EMBEDDINGS.next(-8), "pump ZX9041", "{'manual': 'single'}");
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

  private static FusionSpec toDepth(int depth) {
    return new FusionSpec(FusionSpec.Method.RANK, 1, 1, 60, depth);
  }

  private static List<String> pages(SearchSpec.Builder request, int pages, int k) {
    return IntStream.range(0, pages)
        .mapToObj(page -> index.ids(request.k(k).offset(page * k)))
        .flatMap(List::stream)
        .toList();
  }

  @Test
  void pagesAddUpToTheLongerListEvenWhereScoresTie() {
    for (var request :
        List.of(
            near().exact(true),
            SearchSpec.builder().id("r0").exact(true),
            words("pump"),
            words("valve part"),
            near().exact(true).groupBy("manual"),
            near().exact(true).groupBy("manual").groupSize(2),
            words("valve").groupBy("manual").groupSize(3),
            near().exact(true).diversity(0.5))) {
      List<String> whole = index.ids(request.k(24));
      assertThat(whole).hasSize(24 * request.build().groupSize());
      assertThat(pages(request, 4, 6)).isEqualTo(whole);
    }
    assertThat(index.hits(near().offset(895))).hasSize(6);
    assertThat(index.hits(near().offset(9_990))).isEmpty();
  }

  @Test
  void eightHybridPagesOf25Are200DifferentRecords() {
    SearchSpec.Builder request = near().text("pump ZX9041").fusion(toDepth(200));
    List<String> paged = pages(request, 8, 25);
    assertThat(paged).hasSize(200).doesNotHaveDuplicates();
    assertThat(paged).isEqualTo(index.ids(request.k(200).offset(0)));
  }

  @Test
  void aGivenDepthFixesTheListForGroupsAndDiversityToo() {
    SearchSpec.Builder request = near().text("valve").fusion(toDepth(30));
    List<String> list = index.ids(request.k(100));
    assertThat(list).hasSize(60);
    assertThat(pages(request.diversity(0.6), 10, 7)).containsExactlyInAnyOrderElementsOf(list);
    assertThat(pages(request.diversity(0).groupBy("manual").groupSize(30), 20, 3))
        .containsExactlyInAnyOrderElementsOf(list);
  }

  @Test
  void aWeightOfZeroLeavesTheOtherRanking() {
    assertThat(
            index.ids(
                near()
                    .text("ZX9041")
                    .fusion(new FusionSpec(FusionSpec.Method.RANK, 0, 1, 60, null))))
        .containsExactly("far");
    assertThat(
            index.ids(
                near()
                    .text("ZX9041")
                    .k(200)
                    .fusion(new FusionSpec(FusionSpec.Method.RANK, 1, 0, 60, 100))))
        .isEqualTo(index.ids(near().k(100)));
  }

  @ParameterizedTest
  @CsvSource({"1, 5", "3, 4", "10, 3", "42, 2", "50, 20"})
  void groupsAreFilledBehindOneThatFillsEveryList(int k, int size) {
    for (var request : List.of(near().exact(true), words("pump valve part"))) {
      Map<JsonNode, List<String>> groups = new LinkedHashMap<>();
      for (ScoredRecord hit : index.hits(request.k(1_000).include(Set.of(RecordPart.METADATA)))) {
        groups
            .computeIfAbsent(hit.record().metadata().get("manual"), _ -> new ArrayList<>())
            .add(hit.id());
      }
      assertThat(index.ids(request.k(k).groupBy("manual").groupSize(size)))
          .isEqualTo(
              groups.values().stream().limit(k).flatMap(ids -> ids.stream().limit(size)).toList());
    }
  }

  @Test
  void hybridAndApproximateGroupsLieSideBySideBestFirst() {
    for (var request : List.of(near(), near().text("pump valve"), near().diversity(0.5))) {
      List<ScoredRecord> hits =
          index.hits(
              request
                  .filter(JsonText.filter("{'manual': {'$ne': 'single'}}"))
                  .groupBy("manual")
                  .k(12)
                  .groupSize(5)
                  .include(Set.of(RecordPart.METADATA)));
      assertThat(hits).hasSize(60).extracting(ScoredRecord::id).doesNotHaveDuplicates();
      assertThat(hits.stream().map(hit -> hit.record().metadataJson()).distinct()).hasSize(12);
      for (int from = 0; from < 60; from += 5) {
        String manual = hits.get(from).record().metadataJson();
        assertThat(hits.subList(from, from + 5))
            .allMatch(hit -> hit.record().metadataJson().equals(manual))
            .isSortedAccordingTo((a, b) -> Float.compare(b.score(), a.score()));
      }
    }
  }

  @ParameterizedTest
  @EnumSource(Metric.class)
  void diversityIsMaximalMarginalRelevanceAndKeepsScoresExact(Metric metric, @TempDir Path path)
      throws IOException {
    Embeddings embeddings = new Embeddings(32, 16);
    float[] query = embeddings.next();
    try (SearchFixture small = new SearchFixture(path, 16, metric)) {
      for (int i = 0; i < 200; i++) {
        small.put("r" + i, embeddings.next());
      }
      small.flush();
      SearchSpec.Builder request = SearchSpec.builder().vector(query).k(8);
      List<ScoredRecord> pool = new ArrayList<>(small.hits(request.k(40).oversample(1.0)));
      List<ScoredRecord> expected = new ArrayList<>(List.of(pool.removeFirst()));
      while (expected.size() < 8) {
        ToDoubleFunction<ScoredRecord> worth =
            hit ->
                0.4 * hit.score()
                    - 0.6
                        * expected.stream()
                            .map(taken -> small.vectors.get(taken.id()))
                            .mapToDouble(taken -> metric.score(taken, small.vectors.get(hit.id())))
                            .max()
                            .orElseThrow();
        expected.add(Collections.max(pool, Comparator.comparingDouble(worth)));
        pool.remove(expected.getLast());
      }
      assertThat(small.hits(request.k(8).oversample(5.0).diversity(0.6)))
          .isEqualTo(expected)
          .isNotEqualTo(small.hits(request.diversity(0)));
    }
  }

  @Test
  void diversityGetsPastARunOfCopies(@TempDir Path path) throws IOException {
    try (SearchFixture small = new SearchFixture(path, 3, Metric.COSINE)) {
      for (int i = 0; i < 60; i++) {
        small.put("copy" + i, new float[] {1, 0.3f, i * 1e-5f}, "pump", null);
      }
      small.put("other", new float[] {1, -0.5f, 0}, "pump part", null);
      small.flush();
      for (String text : Arrays.asList(null, "pump")) {
        var request = SearchSpec.builder().vector(new float[] {1, 0, 0}).text(text).k(2);
        assertThat(small.ids(request)).doesNotContain("other");
        assertThat(small.ids(request.diversity(0.7))).hasSize(2).endsWith("other");
      }
      assertThat(small.ids(words("absent").diversity(1))).isEmpty();
    }
  }

  @Test
  void aBatchAnswersAsSingleSearchesDo() {
    List<SearchSpec> requests =
        Stream.of(
                near().offset(7),
                near().diversity(0.3),
                near().groupBy("manual").groupSize(3),
                near().text("pump").fusion(toDepth(50)).offset(20))
            .map(SearchSpec.Builder::build)
            .toList();
    assertThat(index.searcher.searchAll(requests).stream().map(SearchOutcome::hits))
        .isEqualTo(requests.stream().map(r -> index.searcher.search(r).hits()).toList());
  }

  @Test
  void optionsOutOfRangeAreRefusedByName() {
    assertRefused(near().offset(-1)::build, "offset must be at least 0");
    assertRefused(near().offset(9_991)::build, "k + offset at most 10000");
    assertRefused(near().offset(Integer.MAX_VALUE)::build, "k + offset at most 10000");
    assertRefused(near().groupSize(2)::build, "group_size needs group_by");
    assertRefused(near().groupBy("a").groupSize(0)::build, "group_size must be");
    assertRefused(near().groupBy("a").groupSize(1_001)::build, "x group_size must be at most");
    assertRefused(near().diversity(1.1)::build, "diversity must be a number from 0 to 1");
    assertRefused(near().diversity(Double.NaN)::build, "diversity must be a number from 0 to 1");
    assertRefused(near().diversity(0.1).k(1_001)::build, "at most 1000");
    assertRefused(near().fusion(FusionSpec.DEFAULT)::build, "needs text beside a vector");
    assertRefused(words("a").fusion(FusionSpec.DEFAULT)::build, "needs text beside a vector");
    assertRefused(() -> new FusionSpec(FusionSpec.Method.RANK, 0, 0, 60, null), "both 0");
    assertRefused(() -> new FusionSpec(FusionSpec.Method.RANK, 1, -1, 60, null), "fusion.text");
    assertRefused(() -> toDepth(10_001), "fusion.depth");
    SearchSpec grouped = near().groupBy("a").groupSize(501).build();
    assertRefused(() -> index.searcher.searchAll(List.of(grouped, grouped)), "k sums to 10020");
  }

  private static void assertRefused(ThrowingCallable call, String message) {
    assertThatThrownBy(call)
        .isInstanceOf(InvalidInputException.class)
        .hasMessageContaining(message);
  }
}
