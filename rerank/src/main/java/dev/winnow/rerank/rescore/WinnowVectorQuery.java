package dev.winnow.rerank.rescore;

import dev.winnow.rerank.DocFilter;
import dev.winnow.rerank.NearestQuery;
import dev.winnow.rerank.Profile;
import dev.winnow.rerank.QueryContext;
import dev.winnow.rerank.ScoredDocs;
import dev.winnow.rerank.SearchDepth;
import dev.winnow.rerank.SearchRule;
import java.io.IOException;
import java.util.Arrays;
import java.util.Objects;
import java.util.function.Consumer;
import org.apache.lucene.search.IndexSearcher;
import org.apache.lucene.search.Query;
import org.apache.lucene.search.QueryVisitor;
import org.jspecify.annotations.Nullable;

/**
 * Both stages as a Lucene query: matches the {@code k} nearest documents of a field in Winnow's
 * format. The work is done in {@link #rewrite}. Scores are exact, mapped by {@link
 * Metric#toLuceneScore}.
 */
public final class WinnowVectorQuery extends Query {
  private final String field;
  private final float[] vector;
  private final int k;
  private final SearchRule rule;
  private final @Nullable Query filter;
  private final Rescorer rescorer;
  private final Consumer<Profile> onProfile;

  /**
   * @param rule such as {@code Effort.forRecall(0.98)}
   * @param filter applied during the search, so that there are k hits if k documents match
   * @param onProfile told the work of each rewrite, on the thread that did it
   */
  public WinnowVectorQuery(
      String field,
      float[] vector,
      int k,
      SearchRule rule,
      @Nullable Query filter,
      Rescorer rescorer,
      Consumer<Profile> onProfile) {
    if (rule instanceof SearchDepth depth && (k < 1 || k > depth.candidates())) {
      throw new IllegalArgumentException(
          "k must be from 1 to the " + depth.candidates() + " candidates, not " + k);
    }
    if (k < 1) {
      throw new IllegalArgumentException("k must be at least 1, not " + k);
    }
    this.field = field;
    this.vector = vector.clone();
    this.k = k;
    this.rule = rule;
    this.filter = filter;
    this.rescorer = rescorer;
    this.onProfile = onProfile;
  }

  /**
   * @throws QueryTimeoutException if the searcher's timeout passes
   */
  @Override
  public Query rewrite(IndexSearcher searcher) throws IOException {
    QueryContext context = new QueryContext(searcher.getTimeout());
    DocFilter docFilter = filter == null ? null : DocFilter.of(searcher, filter);
    ScoredDocs scored =
        new NearestSearch(searcher, field, rescorer)
            .find(new NearestQuery(vector, k, rule, docFilter), context);
    onProfile.accept(context.profile());
    return ScoredDocsQuery.of(searcher.getIndexReader(), field, scored, k);
  }

  @Override
  public void visit(QueryVisitor visitor) {
    if (visitor.acceptField(field)) {
      visitor.visitLeaf(this);
    }
  }

  @Override
  public String toString(String defaultField) {
    String filtered = filter == null ? "" : "[" + filter + "]";
    return "WinnowVectorQuery:" + field + "[k=" + k + ", " + rule + "]" + filtered;
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof WinnowVectorQuery that
        && field.equals(that.field)
        && Arrays.equals(vector, that.vector)
        && k == that.k
        && rule.equals(that.rule)
        && Objects.equals(filter, that.filter);
  }

  @Override
  public int hashCode() {
    return Objects.hash(classHash(), field, Arrays.hashCode(vector), k, rule, filter);
  }
}
