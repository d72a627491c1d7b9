package dev.winnow.rerank.rescore;

import dev.winnow.rerank.ScoredDocs;
import dev.winnow.rerank.internal.graph.Scored;
import dev.winnow.rerank.internal.simd.ShortSort;
import org.apache.lucene.util.ArrayUtil;

/** Collects scored docs, and keeps the best {@code n} with any that tie with the nth. */
final class TopScores {
  private static final int SLACK = 4096;

  private final int n;
  private long[] entries;
  private int size;
  private long pruneAt;

  /** The nth best score at the last pruning. A scan's docs nearly all fall below it. */
  private float floor = Float.NEGATIVE_INFINITY;

  TopScores(int n) {
    this.n = n;
    this.entries = new long[Math.min(n, SLACK)];
    this.pruneAt = 2L * n + SLACK;
  }

  void add(int doc, float score) {
    if (score < floor) {
      return;
    }
    entries = ArrayUtil.grow(entries, size + 1);
    // Complemented, so that ascending order is best first. Adding zero turns -0 into 0.
    entries[size++] = ~Scored.pack(score + 0f, doc);
    if (size >= pruneAt) {
      prune();
      floor = Scored.score(~entries[size - 1]);
      pruneAt = 2L * size + SLACK;
    }
  }

  /** Leaves out the docs whose score is NaN, which stands for having no vector. */
  void addAll(int[] docs, float[] scores) {
    entries = ArrayUtil.grow(entries, size + Math.min(docs.length, SLACK));
    for (int i = 0; i < docs.length; i++) {
      if (!Float.isNaN(scores[i])) {
        add(docs[i], scores[i]);
      }
    }
  }

  private void prune() {
    ShortSort.sort(entries, size);
    int kept = Math.min(n, size);
    while (kept < size && Scored.score(~entries[kept]) == Scored.score(~entries[n - 1])) {
      kept++;
    }
    size = kept;
  }

  ScoredDocs toScoredDocs() {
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
