package dev.winnow.indexing.search;

import dev.winnow.rerank.DocFilter;
import java.io.IOException;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Ranks one list of candidates that have their scores, and looks no further. */
final class ListRanker implements Ranker {
  private final ReadContext read;
  private final List<Ranking.Entry> candidates;
  private final Map<Part, Ranking> sorted = new EnumMap<>(Part.class);

  ListRanker(ReadContext read, List<Ranking.Entry> candidates) {
    this.read = read;
    this.candidates = candidates;
  }

  @Override
  public Ranking best(Part part, int n, @Nullable DocFilter among) throws IOException {
    Ranking all = sorted.get(part);
    if (all == null) {
      all = Ranking.of(by(part), read.ids());
      sorted.put(part, all);
    }
    List<Ranking.Entry> best = new ArrayList<>();
    for (int i = 0; i < all.size() && best.size() < n; i++) {
      if (read.matches(among, all.entries().get(i).doc())) {
        best.add(all.entries().get(i));
      }
    }
    return new Ranking(best);
  }

  private List<Ranking.Entry> by(Part part) {
    return switch (part) {
      case WHOLE -> candidates;
      case NEARNESS ->
          candidates.stream().map(entry -> entry.withScore(entry.score() - entry.words())).toList();
      case WORDS ->
          candidates.stream()
              .filter(entry -> entry.words() > 0)
              .map(entry -> entry.withScore(entry.words()))
              .toList();
    };
  }
}
