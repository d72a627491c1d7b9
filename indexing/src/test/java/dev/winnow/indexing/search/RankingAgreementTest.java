package dev.winnow.indexing.search;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.winnow.indexing.filter.JsonText;
import dev.winnow.indexing.model.CollectionSpec;
import dev.winnow.indexing.search.FusionSpec.Method;
import dev.winnow.indexing.search.RankingModel.Hit;
import dev.winnow.indexing.search.RankingModel.Row;
import dev.winnow.indexing.search.SearchOutcome.ScoredRecord;
import dev.winnow.rerank.Metric;
import dev.winnow.rerank.token.TokenVectors;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/**
 * Every combination of scores, boosts, filters, groups and paging ranks as {@link RankingModel}.
 */
@Tag("slow")
class RankingAgreementTest {
  private static final List<String> WORDS =
      List.of("the", "pump", "valve", "seal", "motor", "gasket", "rotor", "flange");
  private static final long NOW = 1_750_000_000;
  private static final long DAY = 86_400;

  /** Boosts, a filter, groups, an offset and ids: each is on or off. */
  private static final int SWITCHES = 1 << 5;

  private final Random random = new Random(5);
  private final Embeddings embeddings = new Embeddings(6, 16);
  private final List<Row> rows = new ArrayList<>();

  @ParameterizedTest
  @EnumSource(Metric.class)
  void exactSearchesAndReranksAgree(Metric metric, @TempDir Path path) throws IOException {
    try (SearchFixture index = load(path, metric, 3, 130)) {
      RankingModel model = new RankingModel(index, metric, rows);
      int combination = 0;
      for (Consumer<SearchSpec.Builder> scores : scores()) {
        // The metrics take turns, so that together they cover every setting of the switches.
        for (int switches = 0; switches < SWITCHES; switches++) {
          if (List.of(Metric.values()).get(combination++ % 3) == metric) {
            compare(index, model, vary(scores, switches));
          }
        }
      }
    }
  }

  @ParameterizedTest
  @EnumSource(names = {"COSINE", "DOT"})
  void tokenVectorsTakeTheVectorsPlace(Metric metric, @TempDir Path path) throws IOException {
    List<Consumer<SearchSpec.Builder>> kinds =
        List.of(
            request -> request.tokens(tokens()),
            request -> request.tokens(tokens()).vector(embeddings.next()).tokenDepth(40),
            request -> hybrid(request).tokens(tokens()),
            request -> hybrid(request).tokens(tokens()).tokenDepth(60).minScore(0.3),
            request ->
                hybrid(request).tokens(tokens()).fusion(new FusionSpec(Method.RANK, 2, 1, 5, 40)));
    try (SearchFixture index = load(path, metric, 3, 70)) {
      RankingModel model = new RankingModel(index, metric, rows);
      for (Consumer<SearchSpec.Builder> scores : kinds) {
        for (int switches = 0; switches < SWITCHES; switches++) {
          if ((Integer.bitCount(switches) % 2 == 0) == (metric == Metric.COSINE)) {
            compare(index, model, vary(scores, switches));
          }
        }
      }
    }
  }

  private TokenVectors tokens() {
    return TokenVectors.of(embeddings.list(2 + random.nextInt(3)).toArray(float[][]::new));
  }

  private List<Consumer<SearchSpec.Builder>> scores() {
    return List.of(
        request -> request.vector(embeddings.next()),
        request -> request.text(text(3)),
        request -> request.vector(embeddings.next()).minScore(0.3),
        request -> hybrid(request),
        request -> hybrid(request).minScore(0.35),
        request -> request.id("r1").text(text(2)),
        request -> hybrid(request).fusion(new FusionSpec(Method.SCORE, 3, 0.5, 60, null)),
        request -> hybrid(request).fusion(new FusionSpec(Method.SCORE, 0, 1, 60, null)),
        request -> hybrid(request).fusion(new FusionSpec(Method.SCORE, 1, 0, 60, null)),
        request -> hybrid(request).fusion(new FusionSpec(Method.SCORE, 1, 1, 60, 25)),
        request -> hybrid(request).fusion(new FusionSpec(Method.RANK, 2, 1, 5, 40)));
  }

  private SearchSpec.Builder hybrid(SearchSpec.Builder request) {
    return request
        .vector(embeddings.next())
        .text(text(3) + (random.nextBoolean() ? " absent" : ""));
  }

  private SearchSpec vary(Consumer<SearchSpec.Builder> scores, int switches) {
    SearchSpec.Builder request = SearchSpec.builder();
    scores.accept(request);
    request.k(1 + random.nextInt(12));
    if ((switches & 1) != 0) {
      request.boost(boosts());
    }
    if ((switches & 2) != 0) {
      request.filter(JsonText.filter("{'shelf': {'$ne': 0}}"));
    }
    if ((switches & 4) != 0) {
      request.groupBy("group").groupSize(1 + random.nextInt(3));
    }
    if ((switches & 8) != 0) {
      request.offset(1 + random.nextInt(30));
    }
    if ((switches & 16) == 0) {
      return request.exact(true).build();
    }
    FusionSpec given = request.build().fusion();
    if (given != null) {
      request.fusion(
          new FusionSpec(
              given.method(), given.vectorWeight(), given.textWeight(), given.constant(), null));
    }
    List<String> ids = random.ints(120, 0, rows.size() + 9).mapToObj(i -> "r" + i).toList();
    return request.ids(ids).recall(0.999).build();
  }

  private List<Boost> boosts() {
    List<Boost> terms =
        new ArrayList<>(
            List.of(
                new Boost.Matching(JsonText.filter("{'shelf': 1}"), weight()),
                new Boost.Saturation("likes", 100, weight()),
                new Boost.Decay("at", NOW, 30 * DAY, weight())));
    Collections.shuffle(terms, random);
    return terms.subList(0, 1 + random.nextInt(3));
  }

  private double weight() {
    return new double[] {0.02, 0.2, 1, 30, -0.5}[random.nextInt(5)];
  }

  /** Scores may tie within rounding, so each place must have the right score and a right to it. */
  private static void compare(SearchFixture index, RankingModel model, SearchSpec request) {
    Map<String, Hit> own = new HashMap<>();
    List<Hit> expected = model.page(request, own);
    List<ScoredRecord> hits = index.searcher.search(request).hits();
    assertThat(hits).as("%s", request).hasSameSizeAs(expected);
    assertThat(hits).extracting(ScoredRecord::id).doesNotHaveDuplicates();
    for (int i = 0; i < hits.size(); i++) {
      ScoredRecord hit = hits.get(i);
      var rounding = within(1e-5 * (1 + Math.abs(hit.score())));
      assertThat((double) hit.score())
          .as("%s", request)
          .isCloseTo(expected.get(i).score(), rounding);
      assertThat(own).as("%s", request).containsKey(hit.id());
      assertThat(own.get(hit.id()).score())
          .as("%s", request)
          .isCloseTo(own.get(expected.get(i).row().id()).score(), rounding);
      if (!request.boost().isEmpty()) {
        Row row = own.get(hit.id()).row();
        assertThat((double) hit.parts().boost())
            .isCloseTo(
                request.boost().stream().mapToDouble(term -> RankingModel.boost(term, row)).sum(),
                within(1e-5));
      }
    }
  }

  @Test
  void theNamedRecallHoldsForTheBoostedAndFusedOrder(@TempDir Path path) throws IOException {
    try (SearchFixture index = load(path, Metric.COSINE, 1, 4_000)) {
      int found = 0;
      int beyondTheNearest = 0;
      long read = 0;
      for (int i = 0; i < 40; i++) {
        float[] query = embeddings.next();
        SearchSpec.Builder request = SearchSpec.builder().vector(query).boost(boosts());
        request.text(i % 2 == 0 ? text(3) : null);
        SearchOutcome outcome = index.searcher.search(request.build());
        List<String> truth = index.ids(request.ids(List.copyOf(index.vectors.keySet())).k(10));
        List<String> nearest = index.ids(SearchSpec.builder().vector(query).k(100));
        found += (int) outcome.hits().stream().filter(hit -> truth.contains(hit.id())).count();
        beyondTheNearest += (int) truth.stream().filter(id -> !nearest.contains(id)).count();
        read += outcome.profile().candidates();
      }
      assertThat(found / 400.0).isGreaterThanOrEqualTo(0.98);
      assertThat(beyondTheNearest).isGreaterThan(100);
      assertThat(read / 40).isLessThan(400);
    }
  }

  /** Segments that are small enough to be sampled whole give the model's nearness exactly. */
  private SearchFixture load(Path path, Metric metric, int segments, int each) throws IOException {
    var settings = new CollectionSpec(16, metric, 1);
    var index =
        new SearchFixture(
            path, metric == Metric.EUCLIDEAN ? settings : settings.withTokenDimensions(16));
    for (int i = 0; i < segments * each; i++) {
      Row row =
          new Row(
              "r" + i,
              embeddings.next(2),
              text(1 + random.nextInt(5)),
              i % 11 == 0 ? null : (int) (150 * Math.pow(random.nextDouble(), 3)),
              random.nextInt(4),
              i % 7 == 0 ? null : (int) Math.exp(8 * random.nextDouble()),
              i % 5 == 0 ? null : NOW + random.nextLong(-400 * DAY, 20 * DAY),
              i % 6 == 0 || metric == Metric.EUCLIDEAN ? null : tokens());
      rows.add(row);
      String at = row.seconds() == null ? null : "'" + Instant.ofEpochSecond(row.seconds()) + "'";
      index.put(
          row.id(),
          row.vector(),
          row.text(),
          "{'group': %s, 'shelf': %s, 'likes': %s, 'at': %s}"
              .formatted(row.group(), row.shelf(), row.likes(), i % 2 == 0 ? at : row.seconds()),
          row.tokens());
      if (i % each == each - 1) {
        index.flush();
      }
    }
    for (int i = 2; i < rows.size(); i += 17) {
      index.delete("r" + i);
    }
    index.flush();
    return index;
  }

  private String text(int words) {
    return Stream.generate(() -> WORDS.get((int) (WORDS.size() * Math.pow(random.nextDouble(), 2))))
        .limit(words)
        .collect(Collectors.joining(" "));
  }
}
