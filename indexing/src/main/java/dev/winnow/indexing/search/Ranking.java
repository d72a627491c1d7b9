package dev.winnow.indexing.search;

import dev.winnow.indexing.record.Ids;
import dev.winnow.indexing.search.SearchOutcome.ScoreParts;
import dev.winnow.rerank.ScoredDocs;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.apache.lucene.util.BytesRef;
import org.jspecify.annotations.Nullable;

/**
 * Documents with their scores. Unless said otherwise: best first, and ties by id in UTF-8 order.
 */
record Ranking(List<Ranking.Entry> entries) {
  static final Ranking EMPTY = new Ranking(List.of());

  /** Roughly what a document takes in the rankings that it passes through. */
  static final long ENTRY_BYTES = 128;

  /**
   * One document's place.
   *
   * @param words how much of the score the text gave, in a hybrid search
   */
  record Entry(int doc, float score, float words, ScoreParts parts) {
    Entry(int doc, float score) {
      this(doc, score, 0, ScoreParts.NONE);
    }

    Entry withScore(float other) {
      return new Entry(doc, other, words, parts);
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

  /** Those that reach a score, if one is given. As a float, it passes a hit that showed it. */
  Ranking atLeast(@Nullable Double minScore) {
    return minScore == null
        ? this
        : new Ranking(
            entries.stream().filter(hit -> hit.score() >= minScore.floatValue()).toList());
  }
}
