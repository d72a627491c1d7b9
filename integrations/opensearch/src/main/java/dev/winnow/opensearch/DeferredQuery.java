package dev.winnow.opensearch;

import dev.winnow.rerank.QueryTimeoutException;
import java.io.IOException;
import java.util.List;
import java.util.function.Function;
import java.util.function.Supplier;
import org.apache.lucene.index.LeafReaderContext;
import org.apache.lucene.search.FilterWeight;
import org.apache.lucene.search.IndexSearcher;
import org.apache.lucene.search.MatchNoDocsQuery;
import org.apache.lucene.search.Query;
import org.apache.lucene.search.QueryVisitor;
import org.apache.lucene.search.ScoreMode;
import org.apache.lucene.search.Weight;
import org.jspecify.annotations.Nullable;

/**
 * Holds back a query that does its work while being rewritten until its hits are needed.
 *
 * <p>OpenSearch rewrites a request's query in every phase, so the fetch phase would search a second
 * time. It also starts the request's timeout only after rewriting.
 */
final class DeferredQuery extends Query {
  private record Result(Object readerId, List<Query> filters, Query hits) {}

  private final Function<List<Query>, Query> searchWithin;

  /** The search under no enclosing filter, which is what identifies this query. */
  private final Query search;

  private volatile Supplier<List<Query>> enclosingFilters = List::of;

  /** One request may ask for several weights, to count hits or to explain them. */
  private volatile @Nullable Result last;

  /** The function builds the search, given further filters that its hits must pass. */
  DeferredQuery(Function<List<Query>, Query> searchWithin) {
    this.searchWithin = searchWithin;
    this.search = searchWithin.apply(List.of());
  }

  void setEnclosingFilters(Supplier<List<Query>> filters) {
    enclosingFilters = filters;
  }

  @Override
  public Weight createWeight(IndexSearcher searcher, ScoreMode mode, float boost)
      throws IOException {
    return new FilterWeight(this, hits(searcher).createWeight(searcher, mode, boost)) {
      // Which of a segment's documents are among the nearest depends on the other segments.
      @Override
      public boolean isCacheable(LeafReaderContext leaf) {
        return false;
      }
    };
  }

  private Query hits(IndexSearcher searcher) throws IOException {
    Object readerId = searcher.getTopReaderContext().id();
    Result result = last;
    List<Query> filters = enclosingFilters.get();
    if (result == null
        || !result.readerId().equals(readerId)
        || !result.filters().equals(filters)) {
      try {
        // Not searcher.rewrite: its profiler's timer cannot nest, and the filter is rewritten too.
        result = new Result(readerId, filters, searchWithin.apply(filters).rewrite(searcher));
      } catch (QueryTimeoutException e) {
        // OpenSearch checks again before each segment, and then reports the timeout its own way.
        return new MatchNoDocsQuery("timed out or cancelled");
      }
      last = result;
    }
    return result.hits();
  }

  @Override
  public void visit(QueryVisitor visitor) {
    visitor.visitLeaf(this);
  }

  @Override
  public String toString(String field) {
    return search.toString(field);
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof DeferredQuery deferred && search.equals(deferred.search);
  }

  @Override
  public int hashCode() {
    return 31 * classHash() + search.hashCode();
  }
}
