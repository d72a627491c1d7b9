package dev.winnow.indexing.search;

import dev.winnow.indexing.record.Ids;
import dev.winnow.rerank.ScoredDocs;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.lucene.util.BytesRef;

/** Documents with their scores: best first, and equal scores by id in UTF-8 order. */
@SuppressWarnings("ArrayRecordComponent") // On the hot path, and never compared.
record Ranking(int[] docs, float[] scores) {
  /** In reciprocal rank fusion, a document at rank r (from 1) earns 1 / (this + r). */
  private static final int FUSION_CONSTANT = 60;

  private record Entry(int doc, float score, BytesRef id) {}

  private static final Comparator<Entry> BEST_FIRST =
      Comparator.comparingDouble((Entry entry) -> 0.0 - entry.score()).thenComparing(Entry::id);

  /**
   * The best n of a list that is sorted by score. Ids are looked at only where scores tie.
   *
   * @param leaveOut a document to skip, or -1
   */
  static Ranking best(ScoredDocs sorted, int n, int leaveOut, Ids ids) throws IOException {
    int[] allDocs = sorted.docs();
    float[] allScores = sorted.scores();
    int[] docs = new int[Math.min(n, allDocs.length)];
    float[] scores = new float[docs.length];
    int size = 0;
    int from = 0;
    while (from < allDocs.length && size < docs.length) {
      int to = from + 1;
      while (to < allDocs.length && allScores[to] == allScores[from]) {
        to++;
      }
      int[] tied = to - from == 1 ? null : byId(allDocs, from, to, ids);
      for (int i = from; i < to && size < docs.length; i++) {
        int doc = tied == null ? allDocs[i] : tied[i - from];
        if (doc != leaveOut) {
          docs[size] = doc;
          scores[size++] = allScores[from];
        }
      }
      from = to;
    }
    return new Ranking(docs, scores).first(size);
  }

  /** Sorts documents by the given scores. */
  static Ranking of(Map<Integer, Float> scores, Ids ids) throws IOException {
    List<Entry> entries = new ArrayList<>(scores.size());
    for (Map.Entry<Integer, Float> scored : scores.entrySet()) {
      entries.add(new Entry(scored.getKey(), scored.getValue(), ids.of(scored.getKey())));
    }
    entries.sort(BEST_FIRST);
    Ranking ranking = new Ranking(new int[entries.size()], new float[entries.size()]);
    for (int i = 0; i < entries.size(); i++) {
      ranking.docs[i] = entries.get(i).doc();
      ranking.scores[i] = entries.get(i).score();
    }
    return ranking;
  }

  /** Fuses two rankings by reciprocal rank, as if {@code ranksTaken} others came first in each. */
  static Ranking fuse(Ranking first, Ranking second, long ranksTaken, Ids ids) throws IOException {
    Map<Integer, Float> fused = new HashMap<>();
    for (Ranking ranking : List.of(first, second)) {
      for (int i = 0; i < ranking.size(); i++) {
        fused.merge(ranking.docs[i], 1f / (FUSION_CONSTANT + ranksTaken + i + 1), Float::sum);
      }
    }
    return of(fused, ids);
  }

  private static int[] byId(int[] docs, int from, int to, Ids ids) throws IOException {
    List<Entry> entries = new ArrayList<>(to - from);
    for (int i = from; i < to; i++) {
      entries.add(new Entry(docs[i], 0, ids.of(docs[i])));
    }
    entries.sort(BEST_FIRST);
    return entries.stream().mapToInt(Entry::doc).toArray();
  }

  int size() {
    return docs.length;
  }

  Ranking first(int n) {
    return n >= size() ? this : new Ranking(Arrays.copyOf(docs, n), Arrays.copyOf(scores, n));
  }

  /** Those that score at least {@code minScore}. */
  Ranking atLeast(float minScore) {
    int n = 0;
    while (n < size() && scores[n] >= minScore) {
      n++;
    }
    return first(n);
  }
}
