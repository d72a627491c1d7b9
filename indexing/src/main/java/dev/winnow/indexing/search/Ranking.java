package dev.winnow.indexing.search;

import dev.winnow.indexing.record.Ids;
import dev.winnow.rerank.ScoredDocs;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.apache.lucene.util.BytesRef;
import org.jspecify.annotations.Nullable;

/**
 * Documents with their scores. Unless said otherwise: best first, and ties by id in UTF-8 order.
 */
record Ranking(List<Ranking.Entry> entries) {
  static final Ranking EMPTY = new Ranking(List.of());

  /**
   * One document's place.
   *
   * @param vectorScore after fusion, its score in the ranking by vector if it was there
   * @param textScore the same for the ranking by words
   */
  record Entry(int doc, float score, @Nullable Float vectorScore, @Nullable Float textScore) {
    Entry(int doc, float score) {
      this(doc, score, null, null);
    }
  }

  private record Named(Entry entry, BytesRef id) {}

  private static final Comparator<Named> BEST_FIRST =
      Comparator.comparingDouble((Named named) -> 0.0 - named.entry().score())
          .thenComparing(Named::id);

  /**
   * The best n of a list that is sorted by score. Ids are looked at only where scores tie.
   *
   * @param leaveOut a document to skip, or -1
   */
  static Ranking best(ScoredDocs sorted, int n, int leaveOut, Ids ids) throws IOException {
    int[] docs = sorted.docs();
    float[] scores = sorted.scores();
    List<Entry> best = new ArrayList<>(Math.min(n, docs.length));
    int from = 0;
    while (from < docs.length && best.size() < n) {
      int to = from + 1;
      while (to < docs.length && scores[to] == scores[from]) {
        to++;
      }
      if (to - from > 1) {
        for (int doc : firstById(docs, from, to, n - best.size(), leaveOut, ids)) {
          best.add(new Entry(doc, scores[from]));
        }
      } else if (docs[from] != leaveOut) {
        best.add(new Entry(docs[from], scores[from]));
      }
      from = to;
    }
    return new Ranking(best);
  }

  /** The first n of some tied documents by id. It keeps only n, since all documents may tie. */
  private static Collection<Integer> firstById(
      int[] docs, int from, int to, int n, int leaveOut, Ids ids) throws IOException {
    NavigableMap<BytesRef, Integer> first = new TreeMap<>();
    for (int i = from; i < to; i++) {
      if (docs[i] != leaveOut) {
        first.put(ids.of(docs[i]), docs[i]);
      }
      if (first.size() > n) {
        first.pollLastEntry();
      }
    }
    return first.values();
  }

  /** Sorts entries. */
  static Ranking of(Collection<Entry> entries, Ids ids) throws IOException {
    List<Named> named = new ArrayList<>(entries.size());
    for (Entry entry : entries) {
      named.add(new Named(entry, ids.of(entry.doc())));
    }
    return new Ranking(named.stream().sorted(BEST_FIRST).map(Named::entry).toList());
  }

  int size() {
    return entries.size();
  }

  int[] docs() {
    int[] docs = new int[size()];
    Arrays.setAll(docs, i -> entries.get(i).doc());
    return docs;
  }

  /** Up to {@code count} entries, after the first {@code offset}. */
  Ranking page(int offset, int count) {
    return new Ranking(entries.subList(Math.min(offset, size()), Math.min(offset + count, size())));
  }

  /** Those that score at least {@code minScore}. */
  Ranking atLeast(float minScore) {
    int n = 0;
    while (n < size() && entries.get(n).score() >= minScore) {
      n++;
    }
    return page(0, n);
  }

  /**
   * Reciprocal rank fusion, as if {@code ranksTaken} others came first in each ranking. One with a
   * weight of 0 brings in no documents, but still gives its own score to the other's.
   */
  static Ranking fuse(FusionSpec how, Ranking nearest, Ranking byWords, long ranksTaken, Ids ids)
      throws IOException {
    Map<Integer, Entry> fused = new HashMap<>();
    double place = how.constant() + ranksTaken;
    for (Entry near : nearest.entries()) {
      float earned = (float) (how.vectorWeight() / ++place);
      fused.put(near.doc(), new Entry(near.doc(), earned, near.score(), null));
    }
    place = how.constant() + ranksTaken;
    for (Entry text : byWords.entries()) {
      float earned = (float) (how.textWeight() / ++place);
      fused.merge(
          text.doc(),
          new Entry(text.doc(), earned, null, text.score()),
          (near, _) ->
              new Entry(text.doc(), near.score() + earned, near.vectorScore(), text.score()));
    }
    fused.values().removeIf(entry -> !isWeighted(how, entry));
    return of(fused.values(), ids);
  }

  private static boolean isWeighted(FusionSpec how, Entry entry) {
    return (entry.vectorScore() != null && how.vectorWeight() > 0)
        || (entry.textScore() != null && how.textWeight() > 0);
  }
}
