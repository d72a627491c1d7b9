package dev.winnow.indexing.search;

import dev.winnow.indexing.filter.MetadataFields;
import dev.winnow.indexing.filter.RecordFilter;
import dev.winnow.indexing.filter.SegmentMatcher;
import dev.winnow.indexing.filter.Value;
import dev.winnow.indexing.record.Bodies;
import dev.winnow.indexing.record.MetadataJson;
import dev.winnow.indexing.request.SearchLimits;
import dev.winnow.indexing.request.SearchSpec;
import dev.winnow.rerank.DocFilter;
import dev.winnow.rerank.QueryContext;
import java.io.IOException;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.apache.lucene.util.FixedBitSet;

/**
 * Finds the best hit of each of k groups.
 *
 * <p>One large group can fill any list of a fixed length. So the search runs in rounds, each with
 * the groups found so far filtered out. Every round finds a new group or proves that there is none.
 */
final class Grouping {
  private final ReadContext call;
  private final SearchSpec request;
  private final String key;
  private final Search search;
  private final QueryContext context;
  private final Set<Value> groups = new HashSet<>();
  private final Map<Integer, Float> leaders = new HashMap<>();

  Grouping(ReadContext call, SearchSpec request, String key, Search search) {
    this.call = call;
    this.request = request;
    this.key = key;
    this.search = search;
    context = call.newContext();
  }

  Ranking bestOfEachGroup() throws IOException {
    RecordFilter groupable =
        new RecordFilter.And(List.of(request.filter(), new RecordFilter.SingleValued(key)));
    DocFilter eligible = Objects.requireNonNull(call.matcher(groupable));
    long ranksTaken = 0;
    int n = request.text() == null ? longer(request.k()) : search.listLength();
    while (true) {
      Ranking ranking = search.rank(n, groups.isEmpty() ? eligible : unseen(eligible), ranksTaken);
      int before = groups.size();
      takeLeaders(ranking);
      if (groups.size() == request.k() || ranking.size() < n) {
        return Ranking.of(leaders, call.ids());
      }
      if (groups.size() == before) {
        throw new IllegalStateException("the index and the stored metadata disagree on " + key);
      }
      ranksTaken += n;
      n = longer(n);
    }
  }

  /** Lists double up to a length past which another round is cheaper than a longer list. */
  private int longer(int n) {
    return Math.min(2 * n, Math.clamp(16L * request.k(), 200, SearchLimits.MAX_K));
  }

  private void takeLeaders(Ranking ranking) throws IOException {
    try (Bodies bodies = call.fetcher(request.prefetch()).bodies(call.searcher(), ranking.docs())) {
      for (int i = 0; i < ranking.size() && groups.size() < request.k(); i++) {
        context.checkTimeout();
        int doc = ranking.docs()[i];
        // The filter let through only records that have a single value under the key.
        String json = Objects.requireNonNull(bodies.next().metadataJson());
        Value group = MetadataFields.singleValue(MetadataJson.parse(json), key);
        if (groups.add(Objects.requireNonNull(group))) {
          leaders.put(doc, ranking.scores()[i]);
        }
      }
    }
  }

  // No other search will ask for this filter, so it stays out of the cache.
  private DocFilter unseen(DocFilter eligible) {
    RecordFilter others = new RecordFilter.Not(new RecordFilter.In(key, groups));
    FixedBitSet[] byLeaf = new FixedBitSet[call.reader().leaves().size()];
    return leaf -> {
      if (byLeaf[leaf.ord] == null) {
        FixedBitSet docs = new SegmentMatcher(leaf.reader(), context::checkTimeout).matches(others);
        docs.and(eligible.matches(leaf));
        byLeaf[leaf.ord] = docs;
      }
      return byLeaf[leaf.ord];
    };
  }
}
