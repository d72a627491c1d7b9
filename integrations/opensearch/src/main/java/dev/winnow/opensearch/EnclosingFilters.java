package dev.winnow.opensearch;

import java.util.ArrayList;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.stream.Stream;
import org.apache.lucene.search.BooleanClause;
import org.apache.lucene.search.BooleanClause.Occur;
import org.apache.lucene.search.BooleanQuery;
import org.apache.lucene.search.MatchAllDocsQuery;
import org.apache.lucene.search.Query;
import org.apache.lucene.search.QueryVisitor;
import org.apache.lucene.search.join.ToChildBlockJoinQuery;
import org.jspecify.annotations.Nullable;
import org.opensearch.common.lucene.search.Queries;
import org.opensearch.index.search.OpenSearchToParentBlockJoinQuery;
import org.opensearch.index.shard.SearchOperationListener;
import org.opensearch.search.internal.SearchContext;

/**
 * Tells each {@code winnow} query what the rest of its request demands of a hit: the filter of an
 * alias, and the required clauses of every enclosing {@code bool}, which is also how the security
 * plugin adds document-level security. Applied only afterwards, they would leave fewer than k hits.
 * OpenSearch still applies them itself, so nothing here can let a hidden document through.
 */
final class EnclosingFilters implements SearchOperationListener {
  @Override
  public void onPreQueryPhase(SearchContext context) {
    // A supplier, because the security plugin's listener may run after this one.
    for (DeferredQuery query : winnowQueries(context.parsedQuery().query())) {
      query.setEnclosingFilters(() -> filtersOf(query, context));
    }
  }

  /** Fetching parses the request anew, and searches again for names, scores and inner hits. */
  @Override
  public void onPreFetchPhase(SearchContext context) {
    onPreQueryPhase(context);
    for (SearchContext innerHits : context.innerHits().getInnerHits().values()) {
      for (DeferredQuery copy : winnowQueries(innerHits.query())) {
        winnowQueries(context.parsedQuery().query()).stream()
            .filter(copy::equals)
            .findFirst()
            .ifPresent(query -> copy.setEnclosingFilters(() -> filtersOf(query, context)));
      }
    }
  }

  @SuppressWarnings("ReferenceEquality") // Equal queries may stand under different conditions.
  private static List<Query> filtersOf(DeferredQuery query, SearchContext context) {
    List<Query> found = new ArrayList<>();
    BiConsumer<DeferredQuery, List<Query>> collect =
        (each, filters) -> found.addAll(each == query ? filters : List.of());
    List<Query> alias = Stream.ofNullable(context.aliasFilter()).toList();
    context.parsedQuery().query().visit(new Descent(context, List.of(), alias, collect));
    return found;
  }

  private static List<DeferredQuery> winnowQueries(Query root) {
    List<DeferredQuery> found = new ArrayList<>();
    root.visit(
        new QueryVisitor() {
          @Override
          public void visitLeaf(Query leaf) {
            if (leaf instanceof DeferredQuery query) {
              found.add(query);
            }
          }

          @Override
          public QueryVisitor getSubVisitor(Occur occur, Query parent) {
            return this;
          }
        });
    return found;
  }

  /** What a bool requires apart from its {@code winnow} queries, or null if that is nothing. */
  private static @Nullable Query requiredBy(BooleanQuery bool) {
    boolean needsShould =
        bool.getMinimumNumberShouldMatch() > 0
            && bool.getClauses(Occur.SHOULD).stream().allMatch(q -> winnowQueries(q).isEmpty());
    List<BooleanClause> clauses =
        bool.clauses().stream()
            .filter(clause -> needsShould || clause.occur() != Occur.SHOULD)
            .filter(clause -> winnowQueries(clause.query()).isEmpty())
            .toList();
    if (clauses.isEmpty()) {
      return null;
    }
    return new BooleanQuery.Builder()
        .add(clauses)
        .add(new MatchAllDocsQuery(), Occur.FILTER) // Without it, must_not alone matches nothing.
        .setMinimumNumberShouldMatch(needsShould ? bool.getMinimumNumberShouldMatch() : 0)
        .build();
  }

  /** Walks down a query, gathering conditions. It skips {@code must_not}, as visitors do. */
  private static final class Descent extends QueryVisitor {
    private final SearchContext context;
    private final BiConsumer<DeferredQuery, List<Query>> found;

    /** Under a {@code nested} query, the top-level conditions as one on nested documents. */
    private final List<Query> inherited;

    private final List<Query> onThisLevel;

    Descent(
        SearchContext context,
        List<Query> inherited,
        List<Query> onThisLevel,
        BiConsumer<DeferredQuery, List<Query>> found) {
      this.context = context;
      this.inherited = inherited;
      this.onThisLevel = onThisLevel;
      this.found = found;
    }

    @Override
    public void visitLeaf(Query leaf) {
      if (leaf instanceof DeferredQuery query) {
        found.accept(query, Stream.concat(inherited.stream(), onThisLevel.stream()).toList());
      }
    }

    @Override
    public QueryVisitor getSubVisitor(Occur occur, Query parent) {
      if (parent instanceof OpenSearchToParentBlockJoinQuery nested) {
        // Its path is that of the enclosing nested query, so null at the top level.
        boolean leavesTop = nested.getPath() == null && !onThisLevel.isEmpty();
        return new Descent(context, leavesTop ? onChildren() : inherited, List.of(), found);
      }
      // A bool asks for its MUST visitor first, and then asks that one for the others.
      if (occur == Occur.MUST && parent instanceof BooleanQuery bool) {
        var all = Stream.concat(onThisLevel.stream(), Stream.ofNullable(requiredBy(bool)));
        return new Descent(context, inherited, all.toList(), found);
      }
      return super.getSubVisitor(occur, parent);
    }

    private List<Query> onChildren() {
      Query topLevel = Queries.newNonNestedFilter();
      var parents = new BooleanQuery.Builder().add(topLevel, Occur.FILTER);
      onThisLevel.forEach(filter -> parents.add(filter, Occur.FILTER));
      return List.of(
          new ToChildBlockJoinQuery(
              parents.build(), context.bitsetFilterCache().getBitSetProducer(topLevel)));
    }
  }
}
