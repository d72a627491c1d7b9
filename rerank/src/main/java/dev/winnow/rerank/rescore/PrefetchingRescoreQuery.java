package dev.winnow.rerank.rescore;

import dev.winnow.rerank.Profile;
import dev.winnow.rerank.QueryContext;
import dev.winnow.rerank.ScoredDocs;
import dev.winnow.rerank.Shortlist;
import dev.winnow.rerank.prefetch.Backoff;
import dev.winnow.rerank.prefetch.Prefetcher;
import java.io.IOException;
import java.util.Arrays;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.apache.lucene.index.LeafReaderContext;
import org.apache.lucene.search.DocIdSetIterator;
import org.apache.lucene.search.IndexSearcher;
import org.apache.lucene.search.Query;
import org.apache.lucene.search.QueryVisitor;
import org.apache.lucene.search.RescoreTopNQuery;
import org.apache.lucene.search.ScoreMode;
import org.apache.lucene.search.Scorer;
import org.apache.lucene.search.Weight;
import org.apache.lucene.util.Bits;
import org.jspecify.annotations.Nullable;

/**
 * Rescores another query's matches by their full vectors and keeps the best {@code n}, as Lucene's
 * {@link RescoreTopNQuery} does, but reads the vectors as one prefetched batch. As there, a match
 * without a vector scores zero. Unlike there, a deleted document never takes one of the places.
 */
public final class PrefetchingRescoreQuery extends Query {
  private static final Rescorer SHARED = new Rescorer(Prefetcher.SHARED, Backoff.adaptive());

  private final Query query;
  private final float[] target;
  private final String field;
  private final int n;
  private final Rescorer rescorer;
  private final Consumer<Profile> onProfile;

  /**
   * A drop-in for {@link RescoreTopNQuery#createFullPrecisionRescorerQuery}. All queries made here
   * share one adaptive policy and {@link Prefetcher#SHARED}.
   */
  public static Query createFullPrecisionRescorerQuery(
      Query in, float[] target, String field, int n) {
    return new PrefetchingRescoreQuery(in, target, field, n, SHARED, _ -> {});
  }

  /**
   * @param onProfile told the work of each rewrite, on the thread that did it
   */
  public PrefetchingRescoreQuery(
      Query query,
      float[] target,
      String field,
      int n,
      Rescorer rescorer,
      Consumer<Profile> onProfile) {
    if (n < 1) {
      throw new IllegalArgumentException("n must be at least 1, not " + n);
    }
    this.query = query;
    this.target = target.clone();
    this.field = field;
    this.n = n;
    this.rescorer = rescorer;
    this.onProfile = onProfile;
  }

  @Override
  public Query rewrite(IndexSearcher searcher) throws IOException {
    int[] matches = liveMatches(searcher);
    QueryContext context = new QueryContext();
    ScoredDocs scored = rescorer.rescore(searcher, field, new Shortlist(target, matches), context);
    onProfile.accept(context.profile());
    return ScoredDocsQuery.of(searcher.getIndexReader(), field, scored, n, matches);
  }

  private int[] liveMatches(IndexSearcher searcher) throws IOException {
    Weight weight = searcher.createWeight(searcher.rewrite(query), ScoreMode.COMPLETE_NO_SCORES, 1);
    IntStream.Builder matches = IntStream.builder();
    for (LeafReaderContext leaf : searcher.getIndexReader().leaves()) {
      Scorer scorer = weight.scorer(leaf);
      if (scorer == null) {
        continue;
      }
      Bits live = leaf.reader().getLiveDocs();
      DocIdSetIterator docs = scorer.iterator();
      for (int doc = docs.nextDoc(); doc != DocIdSetIterator.NO_MORE_DOCS; doc = docs.nextDoc()) {
        if (live == null || live.get(doc)) {
          matches.add(leaf.docBase + doc);
        }
      }
    }
    return matches.build().toArray();
  }

  @Override
  public void visit(QueryVisitor visitor) {
    query.visit(visitor);
  }

  @Override
  public String toString(String defaultField) {
    return "PrefetchingRescoreQuery:" + query.toString(defaultField) + ":" + field + "[" + n + "]";
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof PrefetchingRescoreQuery that
        && query.equals(that.query)
        && Arrays.equals(target, that.target)
        && field.equals(that.field)
        && n == that.n;
  }

  @Override
  public int hashCode() {
    return Objects.hash(classHash(), query, Arrays.hashCode(target), field, n);
  }
}
