package dev.winnow.indexing.search;

import dev.winnow.indexing.record.Ids;
import dev.winnow.indexing.request.FusionSpec;
import java.io.IOException;
import java.util.HashMap;
import java.util.Map;

/** Joins a ranking by vector and one by words, whose scores cannot be compared, by their ranks. */
final class RankFusion {
  private RankFusion() {}

  /**
   * Fuses as if {@code ranksTaken} others came first in each ranking. One with a weight of 0 brings
   * in no documents, but still gives its own score to the other's.
   */
  static Ranking fuse(FusionSpec how, Ranking nearest, Ranking byWords, long ranksTaken, Ids ids)
      throws IOException {
    Map<Integer, Ranking.Entry> fused = new HashMap<>();
    double place = how.constant() + ranksTaken;
    for (Ranking.Entry near : nearest.entries()) {
      float earned = (float) (how.vectorWeight() / ++place);
      fused.put(near.doc(), new Ranking.Entry(near.doc(), earned, near.score(), null));
    }
    place = how.constant() + ranksTaken;
    for (Ranking.Entry text : byWords.entries()) {
      float earned = (float) (how.textWeight() / ++place);
      fused.merge(
          text.doc(),
          new Ranking.Entry(text.doc(), earned, null, text.score()),
          (near, _) ->
              new Ranking.Entry(
                  text.doc(), near.score() + earned, near.vectorScore(), text.score()));
    }
    fused.values().removeIf(entry -> !isWeighted(how, entry));
    return Ranking.of(fused.values(), ids);
  }

  private static boolean isWeighted(FusionSpec how, Ranking.Entry entry) {
    return (entry.vectorScore() != null && how.vectorWeight() > 0)
        || (entry.textScore() != null && how.textWeight() > 0);
  }
}
