package dev.winnow.indexing.search;

import static java.util.Comparator.comparingDouble;

import dev.winnow.indexing.filter.RecordFilter;
import dev.winnow.indexing.search.SearchOutcome.ScoredRecord;
import dev.winnow.rerank.Metric;
import dev.winnow.rerank.token.TokenVectors;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.DoubleUnaryOperator;
import java.util.function.ToDoubleFunction;
import java.util.stream.IntStream;

/** Ranks as the manual says, by scoring every record and sorting. */
final class RankingModel {
  /** A stored record. All but its id, vector, text and shelf may be missing. */
  @SuppressWarnings("ArrayRecordComponent")
  record Row(
      String id,
      float[] vector,
      String text,
      Integer group,
      int shelf,
      Integer likes,
      Long seconds,
      TokenVectors tokens) {}

  record Hit(Row row, double near, double words, double score) {}

  private static final Comparator<Hit> BEST_FIRST =
      comparingDouble((Hit hit) -> -hit.score()).thenComparing(hit -> hit.row().id());

  private final SearchFixture index;
  private final Metric metric;

  /** With the deleted ones, which count in the statistics. */
  private final List<Row> stored;

  RankingModel(SearchFixture index, Metric metric, List<Row> stored) {
    this.index = index;
    this.metric = metric;
    this.stored = stored;
  }

  /** The page, and in {@code all} every record's own score. Filters stand for "shelf is not 0". */
  List<Hit> page(SearchSpec request, Map<String, Hit> all) {
    List<Row> rows =
        stored.stream()
            .filter(row -> index.vectors.containsKey(row.id()) && !row.id().equals(request.id()))
            .filter(row -> RecordFilter.isEmpty(request.filter()) || row.shelf() != 0)
            .filter(row -> request.groupBy() == null || row.group() != null)
            .filter(row -> request.ids() == null || request.ids().contains(row.id()))
            .toList();
    if (request.tokenDepth() != null) {
      rows =
          scored(request, rows, null).stream().limit(request.tokenDepth()).map(Hit::row).toList();
    }
    List<Hit> hits = scored(request, rows, request.tokens());
    hits.forEach(hit -> all.put(hit.row().id(), hit));
    FusionSpec fusion = request.fusionOrDefault();
    boolean asDocuments =
        request.isHybrid() && fusion.vectorWeight() > 0 && fusion.textWeight() > 0;
    Map<Object, List<Hit>> groups = new LinkedHashMap<>();
    for (Hit hit : hits) {
      Object key = request.groupBy() == null ? hit.row().id() : hit.row().group();
      groups.computeIfAbsent(key, _ -> new ArrayList<>()).add(hit);
    }
    for (List<Hit> group : asDocuments ? groups.values() : List.<List<Hit>>of()) {
      double fused = highest(group, Hit::near) + highest(group, Hit::words);
      group.set(0, new Hit(group.getFirst().row(), 0, 0, fused));
    }
    return groups.values().stream()
        .sorted(Comparator.comparing(List::getFirst, BEST_FIRST))
        .skip(request.offset())
        .limit(request.k())
        .flatMap(group -> group.stream().limit(request.groupSize()))
        .filter(hit -> request.minScore() == null || hit.score() >= request.minScore())
        .toList();
  }

  private static double highest(List<Hit> hits, ToDoubleFunction<Hit> part) {
    return hits.stream().mapToDouble(part).max().orElseThrow();
  }

  private List<Hit> scored(SearchSpec request, List<Row> rows, TokenVectors tokens) {
    float[] query = request.id() == null ? request.vector() : index.vectors.get(request.id());
    query = query == null && request.tokens() != null ? request.tokens().mean() : query;
    Map<String, Double> byVector =
        query == null ? Map.of() : scores(SearchSpec.builder().vector(query).exact(true));
    Map<String, Double> byText =
        request.text() == null ? Map.of() : scores(SearchSpec.builder().text(request.text()));
    FusionSpec fusion = request.fusionOrDefault();
    int depth = fusion.depth() == null ? Integer.MAX_VALUE : fusion.depth();
    Set<String> candidates = new HashSet<>();
    candidates.addAll(first(rows, byVector, fusion.vectorWeight() > 0 ? depth : 0));
    candidates.addAll(first(rows, byText, fusion.textWeight() > 0 ? depth : 0));
    List<Row> listed =
        rows.stream()
            .filter(row -> request.ids() != null || candidates.contains(row.id()))
            .toList();
    double share = fusion.vectorWeight() / (fusion.vectorWeight() + 2 * fusion.textWeight());
    DoubleUnaryOperator nearness =
        !request.isHybrid() ? null : tokens == null ? nearness(query) : nearness(tokens);
    if (tokens != null) {
      byVector = new HashMap<>();
      for (Row row : listed.stream().filter(each -> each.tokens() != null).toList()) {
        byVector.put(row.id(), maxSim(tokens, row.tokens()));
      }
    }
    double rarities = request.isHybrid() ? rarities(request.text()) : 1;
    List<Hit> hits = new ArrayList<>();
    for (Row row : listed) {
      double near = byVector.getOrDefault(row.id(), 0.0);
      double words = byText.getOrDefault(row.id(), 0.0);
      if (request.isFusedByRank()) {
        near = fusion.vectorWeight() * reciprocal(row, listed, byVector, fusion, depth);
        words = fusion.textWeight() * reciprocal(row, listed, byText, fusion, depth);
      } else if (request.isHybrid()) {
        near = nearness.applyAsDouble(near);
        near *= near < 0 && tokens == null ? share / 10 : share;
        words = (1 - share) * words / rarities;
      }
      near += request.boost().stream().mapToDouble(term -> boost(term, row)).sum();
      hits.add(
          tokens != null && row.tokens() == null
              ? new Hit(row, -Float.MAX_VALUE, 0, -Float.MAX_VALUE)
              : new Hit(row, near, words, near + words));
    }
    hits.sort(BEST_FIRST);
    return hits;
  }

  /** Plain searches, which other tests hold to brute force. */
  private Map<String, Double> scores(SearchSpec.Builder plain) {
    Map<String, Double> scores = new HashMap<>();
    index.hits(plain.k(stored.size())).forEach(hit -> scores.put(hit.id(), (double) hit.score()));
    return scores;
  }

  private static List<String> first(List<Row> rows, Map<String, Double> scores, int depth) {
    return rows.stream()
        .map(Row::id)
        .filter(scores::containsKey)
        .sorted(comparingDouble((String id) -> -scores.get(id)).thenComparing(id -> id))
        .limit(depth)
        .toList();
  }

  private static double reciprocal(
      Row row, List<Row> rows, Map<String, Double> scores, FusionSpec fusion, int depth) {
    Double own = scores.get(row.id());
    if (own == null) {
      return 0;
    }
    long rank =
        1 + rows.stream().filter(other -> scores.getOrDefault(other.id(), own) > own).count();
    return rank > depth ? 0 : 1 / (fusion.constant() + rank);
  }

  private DoubleUnaryOperator nearness(float[] query) {
    double[] scores =
        stored.stream().mapToDouble(row -> metric.score(query, row.vector())).toArray();
    if (metric == Metric.EUCLIDEAN) {
      double squared = Arrays.stream(scores).map(score -> score * score).average().orElseThrow();
      return score -> 1 - score * score / squared;
    }
    double mean = Arrays.stream(scores).sum() / (scores.length + 1);
    double squaredLength =
        stored.stream()
            .mapToDouble(row -> metric.score(row.vector(), row.vector()))
            .average()
            .orElseThrow();
    double perfect = Math.sqrt(metric.score(query, query) * squaredLength);
    return score -> (score - mean) / (perfect - mean);
  }

  private double maxSim(TokenVectors query, TokenVectors record) {
    return IntStream.range(0, query.rows())
        .mapToDouble(
            q ->
                IntStream.range(0, record.rows())
                    .mapToDouble(r -> metric.score(query.row(q), record.row(r)))
                    .max()
                    .orElseThrow())
        .sum();
  }

  /**
   * The average is that of a sample, so the scale's zero is taken from one hit. Under dot the rows'
   * length is a sample's too, so the slope is taken from a second.
   */
  private DoubleUnaryOperator nearness(TokenVectors query) {
    var nearnessAlone = new FusionSpec(FusionSpec.Method.SCORE, 1, 0, 60, null);
    var probe = SearchSpec.builder().tokens(query).text("the").fusion(nearnessAlone);
    ScoredRecord hit = index.hits(probe.ids(List.of("r1"))).getFirst();
    if (metric == Metric.DOT) {
      ScoredRecord other =
          index.hits(probe.ids(IntStream.range(2, 12).mapToObj(i -> "r" + i).toList())).stream()
              .filter(each -> each.parts().tokens() != null)
              .max(Comparator.comparingDouble(each -> Math.abs(each.score() - hit.score())))
              .orElseThrow();
      double rise = (other.score() - hit.score()) / (other.parts().tokens() - hit.parts().tokens());
      return score -> hit.score() + rise * (score - hit.parts().tokens());
    }
    double perfect =
        IntStream.range(0, query.rows())
            .mapToDouble(q -> metric.score(query.row(q), query.row(q)))
            .sum();
    double slope = (1 - hit.score()) / (perfect - hit.parts().tokens());
    return score -> 1 - slope * (perfect - score);
  }

  private double rarities(String text) {
    double sum = 0;
    for (String word : text.split(" ", -1)) {
      long having = Math.max(1, stored.stream().filter(row -> row.text().contains(word)).count());
      sum += Math.log(1 + (stored.size() - having + 0.5) / (having + 0.5));
    }
    return sum;
  }

  /** A filter here stands for "shelf is 1". */
  static double boost(Boost term, Row row) {
    return term.weight()
        * switch (term) {
          case Boost.Matching _ -> row.shelf() == 1 ? 1 : 0;
          case Boost.Saturation curve ->
              row.likes() == null ? 0 : row.likes() / (row.likes() + curve.pivot());
          case Boost.Decay curve ->
              row.seconds() == null
                  ? 0
                  : Math.pow(2, -Math.abs(row.seconds() - curve.origin()) / curve.halfLife());
        };
  }
}
