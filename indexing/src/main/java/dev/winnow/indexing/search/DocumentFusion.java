package dev.winnow.indexing.search;

import dev.winnow.indexing.filter.Value;
import dev.winnow.indexing.search.Ranker.Part;
import dev.winnow.rerank.DocFilter;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;

/**
 * The groups of a hybrid search, each fused as one document: its best record by vector and its best
 * by words may be two different ones. It is the threshold algorithm again, over the best groups by
 * each half. For one search.
 */
final class DocumentFusion {
  private final ReadContext read;
  private final SearchSpec request;
  private final DocFilter eligible;
  private final Map<Integer, Value> groupOfLeader = new HashMap<>();

  DocumentFusion(ReadContext read, SearchSpec request, DocFilter eligible) {
    this.read = read;
    this.request = request;
    this.eligible = eligible;
  }

  /** One record for each of the best groups, with its group's score. */
  Ranking leaders(Ranker ranker, int wanted) throws IOException {
    for (int n = ThresholdRanker.firstList(wanted); ; n = Math.min(3 * n, SearchLimits.MAX_K)) {
      Map<Value, Ranking.Entry> near = grouping(ranker, Part.NEARNESS, n, 1).firstHits();
      Map<Value, Ranking.Entry> words = grouping(ranker, Part.WORDS, n, 1).firstHits();
      boolean isAll = near.size() < n;
      float highestUnseen = lowest(near) + (words.size() < n ? 0 : lowest(words));
      if (words.size() == n) {
        complete(words, near.keySet(), ranker, Part.WORDS);
      }
      complete(near, words.keySet(), ranker, Part.NEARNESS);
      List<Ranking.Entry> fused = new ArrayList<>();
      near.forEach(
          (group, hit) -> {
            Ranking.Entry text = words.get(group);
            fused.add(hit.withScore(hit.score() + (text == null ? 0 : text.score())));
            groupOfLeader.put(hit.doc(), group);
          });
      Ranking best = Ranking.of(fused, read.ids()).page(0, wanted);
      if (isAll || n == SearchLimits.MAX_K || best.entries().getLast().score() >= highestUnseen) {
        return best;
      }
    }
  }

  Value groupOf(Ranking.Entry leader) {
    return Objects.requireNonNull(groupOfLeader.get(leader.doc()));
  }

  /**
   * The best hits of those leaders' groups, side by side. The first of each has its group's score.
   */
  Ranking members(Ranker ranker, Ranking leaders) throws IOException {
    if (leaders.size() == 0) {
      return leaders;
    }
    List<Value> page = leaders.entries().stream().map(this::groupOf).toList();
    Map<Value, Ranking> members =
        grouping(ranker, Part.WHOLE, page.size(), request.groupSize()).bestOf(page);
    List<Ranking.Entry> hits = new ArrayList<>();
    for (Ranking.Entry leader : leaders.entries()) {
      List<Ranking.Entry> own = members.getOrDefault(groupOf(leader), Ranking.EMPTY).entries();
      hits.add(own.isEmpty() ? leader : own.getFirst().withScore(leader.score()));
      // Rounding must not put a hit above its group.
      own.stream()
          .skip(1)
          .forEach(hit -> hits.add(hit.withScore(Math.min(hit.score(), leader.score()))));
    }
    return new Ranking(hits);
  }

  /** Finds one half of the groups that only the other half has brought in. */
  private void complete(Map<Value, Ranking.Entry> half, Set<Value> groups, Ranker ranker, Part part)
      throws IOException {
    List<Value> lacking = groups.stream().filter(group -> !half.containsKey(group)).toList();
    grouping(ranker, part, lacking.size(), 1)
        .bestOf(lacking)
        .forEach((group, hits) -> half.put(group, hits.entries().getFirst()));
  }

  private Grouping grouping(Ranker ranker, Part part, int count, int size) {
    return new Grouping(
        read, request, count, size, eligible, (n, among) -> ranker.best(part, n, among));
  }

  private static float lowest(Map<Value, Ranking.Entry> half) {
    return (float) half.values().stream().mapToDouble(Ranking.Entry::score).min().orElse(0);
  }
}
