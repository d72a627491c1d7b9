package dev.winnow.indexing.search;

import dev.winnow.indexing.record.DocumentLayout;
import dev.winnow.indexing.record.LiveMatches;
import dev.winnow.rerank.DocFilter;
import dev.winnow.rerank.Profile;
import dev.winnow.rerank.QueryContext;
import dev.winnow.rerank.ScoredDocs;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.lucene.index.LeafReaderContext;
import org.apache.lucene.index.ReaderUtil;
import org.apache.lucene.search.BulkScorer;
import org.apache.lucene.search.DocIdSetIterator;
import org.apache.lucene.search.FieldDoc;
import org.apache.lucene.search.LeafCollector;
import org.apache.lucene.search.ScoreDoc;
import org.apache.lucene.search.Scorer;
import org.apache.lucene.search.Sort;
import org.apache.lucene.search.SortField;
import org.apache.lucene.search.TopFieldCollector;
import org.apache.lucene.search.TopFieldCollectorManager;
import org.apache.lucene.search.Weight;
import org.apache.lucene.util.Bits;
import org.jspecify.annotations.Nullable;

/** Runs a {@link TextQuery}, and counts the time as the search's work. For one thread. */
final class TextScorer {
  private static final int DOCS_BETWEEN_TIMEOUT_CHECKS = 1 << 15;

  /** Ties go by id, not by document number, so that a longer list starts with the shorter one. */
  private static final Sort BEST_FIRST =
      new Sort(SortField.FIELD_SCORE, new SortField(DocumentLayout.ID, SortField.Type.STRING_VAL));

  private final Weight weight;
  private final List<LeafReaderContext> leaves;
  private final QueryContext work;
  private final Map<Integer, Float> remembered = new HashMap<>();

  TextScorer(Weight weight, List<LeafReaderContext> leaves, QueryContext work) {
    this.weight = weight;
    this.leaves = leaves;
    this.work = work;
  }

  /** The best n live records that pass the filter, best first. */
  ScoredDocs best(int n, @Nullable DocFilter filter) throws IOException {
    TopFieldCollector collector = new TopFieldCollectorManager(BEST_FIRST, n, n).newCollector();
    for (LeafReaderContext leaf : leaves) {
      Bits accepted =
          filter == null ? leaf.reader().getLiveDocs() : LiveMatches.of(leaf, filter.matches(leaf));
      collect(leaf, accepted, collector.getLeafCollector(leaf));
    }
    ScoreDoc[] best = collector.topDocs().scoreDocs;
    int[] docs = new int[best.length];
    float[] scores = new float[best.length];
    for (int i = 0; i < best.length; i++) {
      docs[i] = best[i].doc;
      scores[i] = (float) ((FieldDoc) best[i]).fields[0];
    }
    return new ScoredDocs(docs, scores);
  }

  /** Passes a segment's accepted matches to a collector, which may have low scores skipped. */
  void collect(LeafReaderContext leaf, @Nullable Bits accepted, LeafCollector collector)
      throws IOException {
    long start = System.nanoTime();
    BulkScorer scorer = weight.bulkScorer(leaf);
    for (int doc = 0; scorer != null && doc < leaf.reader().maxDoc(); ) {
      work.checkTimeout();
      long end = Math.min((long) doc + DOCS_BETWEEN_TIMEOUT_CHECKS, DocIdSetIterator.NO_MORE_DOCS);
      doc = scorer.score(collector, accepted, doc, (int) end);
    }
    collector.finish();
    work.add(Profile.ofSearch(0, System.nanoTime() - start));
  }

  /** Keeps a score that a collector was given, so that {@link #scores} need not read it again. */
  void remember(int doc, float score) {
    remembered.put(doc, score);
  }

  /** The scores of documents in ascending order, with 0 for one that has none of the words. */
  float[] scores(int[] docs) throws IOException {
    long start = System.nanoTime();
    float[] scores = new float[docs.length];
    for (int i = 0; i < docs.length; ) {
      LeafReaderContext leaf = leaves.get(ReaderUtil.subIndex(docs[i], leaves));
      int end = i;
      boolean allKnown = true;
      for (; end < docs.length && docs[end] - leaf.docBase < leaf.reader().maxDoc(); end++) {
        allKnown &= remembered.containsKey(docs[end]);
      }
      Scorer scorer = allKnown ? null : weight.scorer(leaf);
      for (; i < end; i++) {
        work.checkTimeout();
        int doc = docs[i] - leaf.docBase;
        boolean matches =
            scorer != null
                && (scorer.docID() < doc ? scorer.iterator().advance(doc) : scorer.docID()) == doc;
        scores[i] =
            scorer != null && matches ? scorer.score() : remembered.getOrDefault(docs[i], 0f);
      }
    }
    work.add(Profile.ofSearch(0, System.nanoTime() - start));
    return scores;
  }
}
