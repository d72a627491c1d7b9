package dev.winnow.rerank.rescore;

import dev.winnow.rerank.Metric;
import dev.winnow.rerank.ScoredDocs;
import java.util.Collections;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.TreeMap;
import org.apache.lucene.index.IndexReader;
import org.apache.lucene.index.LeafReader;
import org.apache.lucene.index.LeafReaderContext;
import org.apache.lucene.index.ReaderUtil;
import org.apache.lucene.index.VectorSimilarityFunction;
import org.apache.lucene.search.DocIdSetIterator;
import org.apache.lucene.search.Explanation;
import org.apache.lucene.search.IndexSearcher;
import org.apache.lucene.search.MatchNoDocsQuery;
import org.apache.lucene.search.Query;
import org.apache.lucene.search.QueryVisitor;
import org.apache.lucene.search.ScoreMode;
import org.apache.lucene.search.Scorer;
import org.apache.lucene.search.ScorerSupplier;
import org.apache.lucene.search.Weight;
import org.jspecify.annotations.Nullable;

/** Matches a fixed list of documents of one reader, with fixed scores. */
final class ScoredDocsQuery extends Query {
  private final Object readerId;
  private final NavigableMap<Integer, Float> scores = new TreeMap<>();

  private ScoredDocsQuery(IndexReader reader) {
    this.readerId = reader.getContext().id();
  }

  /**
   * The first {@code n} of {@code scored}, with Lucene's scores for {@code field}.
   *
   * @param others fill the places that are left, with a score of zero
   */
  static Query of(IndexReader reader, String field, ScoredDocs scored, int n, int... others) {
    ScoredDocsQuery query = new ScoredDocsQuery(reader);
    int[] docs = scored.docs();
    if (docs.length > 0) {
      LeafReader leaf = reader.leaves().get(ReaderUtil.subIndex(docs[0], reader.leaves())).reader();
      VectorSimilarityFunction similarity =
          leaf.getFieldInfos().fieldInfo(field).getVectorSimilarityFunction();
      for (int i = 0; i < Math.min(n, docs.length); i++) {
        query.scores.put(docs[i], Metric.toLuceneScore(similarity, scored.scores()[i]));
      }
    }
    for (int i = 0; i < others.length && query.scores.size() < n; i++) {
      query.scores.putIfAbsent(others[i], 0f);
    }
    return query.scores.isEmpty()
        ? new MatchNoDocsQuery("no document has a vector to score")
        : query;
  }

  @Override
  public Weight createWeight(IndexSearcher searcher, ScoreMode scoreMode, float boost) {
    if (!searcher.getIndexReader().getContext().id().equals(readerId)) {
      throw new IllegalStateException("this query was rewritten for another reader");
    }
    return new Weight(this) {
      @Override
      public Explanation explain(LeafReaderContext leaf, int doc) {
        Float score = scores.get(leaf.docBase + doc);
        return score == null
            ? Explanation.noMatch("not among the " + scores.size() + " nearest")
            : Explanation.match(score * boost, "among the " + scores.size() + " nearest");
      }

      @Override
      public @Nullable ScorerSupplier scorerSupplier(LeafReaderContext leaf) {
        var own = scores.subMap(leaf.docBase, true, leaf.docBase + leaf.reader().maxDoc(), false);
        return own.isEmpty()
            ? null
            : new DefaultScorerSupplier(newScorer(own, leaf.docBase, boost));
      }

      @Override
      public boolean isCacheable(LeafReaderContext leaf) {
        return false;
      }
    };
  }

  private static Scorer newScorer(NavigableMap<Integer, Float> scores, int docBase, float boost) {
    float maxScore = Collections.max(scores.values()) * boost;
    return new Scorer() {
      private int doc = -1;
      private float score;

      @Override
      public int docID() {
        return doc;
      }

      @Override
      public float score() {
        return score * boost;
      }

      @Override
      public float getMaxScore(int upTo) {
        return maxScore;
      }

      @Override
      public DocIdSetIterator iterator() {
        return new DocIdSetIterator() {
          @Override
          public int docID() {
            return doc;
          }

          @Override
          public int nextDoc() {
            return advance(doc + 1);
          }

          @Override
          public int advance(int target) {
            var next = scores.ceilingEntry((int) Math.min(NO_MORE_DOCS, (long) docBase + target));
            doc = next == null ? NO_MORE_DOCS : next.getKey() - docBase;
            score = next == null ? 0 : next.getValue();
            return doc;
          }

          @Override
          public long cost() {
            return scores.size();
          }
        };
      }
    };
  }

  @Override
  public void visit(QueryVisitor visitor) {
    visitor.visitLeaf(this);
  }

  @Override
  public String toString(String field) {
    return "ScoredDocs[" + scores.size() + "]";
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof ScoredDocsQuery that
        && readerId.equals(that.readerId)
        && scores.equals(that.scores);
  }

  @Override
  public int hashCode() {
    return Objects.hash(classHash(), readerId, scores);
  }
}
