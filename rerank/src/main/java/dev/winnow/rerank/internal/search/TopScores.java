package dev.winnow.rerank.internal.search;

import dev.winnow.rerank.ScoredDocs;
import dev.winnow.rerank.internal.graph.Scored;
import dev.winnow.rerank.internal.simd.ShortSort;
import org.apache.lucene.util.ArrayUtil;

/** Collects scored docs, and keeps the best {@code n} with any that tie with the nth. */
public final class TopScores {
  private static final int SLACK = 4096;

  private final int n;
  private long[] entries = new long[0];
  private int size;

  /** The size after the last pruning. */
  private int pruned;

  /** The nth best score at the last pruning. A scan's docs nearly all fall below it. */
  private float floor = Float.NEGATIVE_INFINITY;

  public TopScores(int n) {
    this.n = n;
  }

  /** Leaves out the docs whose score is NaN, which stands for having no vector. */
  public void addAll(int[] docs, float[] scores) {
    entries = ArrayUtil.grow(entries, size + docs.length);
    for (int i = 0; i < docs.length; i++) {
      // Complemented, so that ascending order is best first. Adding zero turns -0 into 0.
      entries[size] = ~Scored.pack(scores[i] + 0f, docs[i]);
      size += scores[i] >= floor ? 1 : 0;
    }
    if (size >= 2L * Math.max(n, pruned) + SLACK) {
      prune();
    }
  }

  /** The nth best score so far, or negative infinity if there are fewer. */
  public float nth() {
    prune();
    return floor;
  }

  private void prune() {
    if (size == pruned) {
      return;
    }
    ShortSort.sort(entries, size);
    if (size >= n) {
      floor = Scored.score(~entries[n - 1]);
      int kept = n;
      while (kept < size && Scored.score(~entries[kept]) == floor) {
        kept++;
      }
      size = kept;
    }
    pruned = size;
  }

  public ScoredDocs toScoredDocs() {
    prune();
    int[] docs = new int[size];
    float[] scores = new float[size];
    for (int i = 0; i < size; i++) {
      docs[i] = Scored.id(~entries[i]);
      scores[i] = Scored.score(~entries[i]);
    }
    return new ScoredDocs(docs, scores);
  }
}
