package dev.winnow.indexing.search;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Reciprocal rank fusion. Equal scores share the best of their ranks. */
final class RankFusion {
  private RankFusion() {}

  /**
   * Scores candidates anew by their ranks.
   *
   * @param depth the last rank that counts. A hit shows only the scores that reach it
   */
  static List<Ranking.Entry> fuse(FusionSpec how, List<Ranking.Entry> candidates, int depth) {
    boolean byTokens = candidates.stream().anyMatch(entry -> entry.parts().tokens() != null);
    int[] nearRanks = ranks(candidates, byTokens ? ScoreParts::tokens : ScoreParts::vector);
    int[] textRanks =
        ranks(candidates, parts -> parts.text() != null && parts.text() > 0 ? parts.text() : null);
    List<Ranking.Entry> fused = new ArrayList<>();
    for (int i = 0; i < nearRanks.length; i++) {
      ScoreParts parts = candidates.get(i).parts();
      boolean near = nearRanks[i] <= depth;
      boolean worded = textRanks[i] <= depth;
      double nearness = near ? how.vectorWeight() / (how.constant() + nearRanks[i]) : 0;
      double words = worded ? how.textWeight() / (how.constant() + textRanks[i]) : 0;
      double score = nearness + words + Objects.requireNonNullElse(parts.boost(), 0f);
      boolean lacksTokens = candidates.get(i).score() == LateInteraction.LAST;
      fused.add(
          new Ranking.Entry(
              candidates.get(i).doc(),
              lacksTokens ? LateInteraction.LAST : (float) score,
              lacksTokens ? 0 : (float) words,
              new ScoreParts(
                  near || byTokens ? parts.vector() : null,
                  worded ? parts.text() : null,
                  parts.boost(),
                  parts.tokens())));
    }
    return fused;
  }

  /** Each candidate's rank by one score, from 1, or the largest integer if it has no such score. */
  private static int[] ranks(
      List<Ranking.Entry> candidates, Function<ScoreParts, @Nullable Float> score) {
    List<Integer> order = new ArrayList<>();
    float[] scores = new float[candidates.size()];
    for (int i = 0; i < scores.length; i++) {
      Float value = score.apply(candidates.get(i).parts());
      if (value != null) {
        scores[i] = value;
        order.add(i);
      }
    }
    order.sort(Comparator.comparingDouble(i -> 0.0 - scores[i]));
    int[] ranks = new int[scores.length];
    Arrays.fill(ranks, Integer.MAX_VALUE);
    for (int place = 0; place < order.size(); place++) {
      int at = order.get(place);
      boolean tied = place > 0 && scores[order.get(place - 1)] == scores[at];
      ranks[at] = tied ? ranks[order.get(place - 1)] : place + 1;
    }
    return ranks;
  }
}
