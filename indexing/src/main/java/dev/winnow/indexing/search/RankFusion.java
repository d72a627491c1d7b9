package dev.winnow.indexing.search;

import dev.winnow.indexing.record.Ids;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Joins a ranking by vector and one by words, whose scores cannot be compared, by their ranks. */
final class RankFusion {
  /** A document at rank r (from 1) earns 1 / (this + r). */
  private static final int CONSTANT = 60;

  private RankFusion() {}

  /** Fuses as if {@code ranksTaken} others came first in each ranking. */
  static Ranking fuse(Ranking nearest, Ranking byWords, long ranksTaken, Ids ids)
      throws IOException {
    Map<Integer, Ranking.Entry> fused = new HashMap<>();
    for (Ranking ranking : List.of(nearest, byWords)) {
      long rank = ranksTaken;
      for (int doc : ranking.docs()) {
        fused.merge(
            doc,
            new Ranking.Entry(doc, 1f / (CONSTANT + ++rank)),
            (a, b) -> new Ranking.Entry(doc, a.score() + b.score()));
      }
    }
    return Ranking.of(fused.values(), ids);
  }
}
