package dev.winnow.indexing.search;

import dev.winnow.indexing.filter.MetadataFields;
import dev.winnow.indexing.filter.RecordFilter;
import dev.winnow.indexing.filter.SegmentMatcher;
import dev.winnow.indexing.filter.Value;
import dev.winnow.indexing.record.MetadataJson;
import dev.winnow.indexing.record.RecordFetcher;
import dev.winnow.indexing.request.SearchLimits;
import dev.winnow.indexing.request.SearchSpec;
import dev.winnow.rerank.DocFilter;
import dev.winnow.rerank.QueryContext;
import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import org.apache.lucene.util.FixedBitSet;
import tools.jackson.databind.JsonNode;

/**
 * Finds the best hit of each of k groups.
 *
 * <p>One large group can fill any list of a fixed length. So the search runs in rounds, each with
 * the groups found so far filtered out. Every round finds a new group or proves that there is none.
 */
final class Grouping {
  /** The fewest bodies that are read together. A list is seldom needed to its end. */
  private static final int MIN_BATCH = 32;

  /** Searches again. */
  interface Rounds {
    /**
     * The best n among some documents; fewer only if no more qualify.
     *
     * @param ranksTaken how many ranks earlier rounds have used up
     */
    Ranking next(int n, DocFilter among, long ranksTaken) throws IOException;
  }

  private final ReadContext read;
  private final SearchSpec request;
  private final String key;
  private final DocFilter eligible;
  private final Rounds rounds;
  private final Map<Value, Ranking.Entry> leaders = new HashMap<>();

  /** Takes as {@code eligible} only documents that have a single value under the key. */
  Grouping(ReadContext read, SearchSpec request, DocFilter eligible, Rounds rounds) {
    this.read = read;
    this.request = request;
    this.key = Objects.requireNonNull(request.groupBy());
    this.eligible = eligible;
    this.rounds = rounds;
  }

  /** Lists double up to a length past which another round is cheaper than a longer list. */
  static int longer(int n, int wanted) {
    return Math.min(2 * n, Math.clamp(16L * wanted, 200, SearchLimits.MAX_K));
  }

  /** The best hit of each group, starting from a ranking for which {@code length} were sought. */
  Ranking leaders(Ranking first, int length) throws IOException {
    Ranking ranking = first;
    long ranksTaken = 0;
    int n = length;
    while (true) {
      int before = leaders.size();
      takeLeaders(ranking);
      if (leaders.size() == request.k() || ranking.size() < n) {
        return Ranking.of(leaders.values(), read.ids());
      }
      if (leaders.size() == before) {
        throw new IllegalStateException("the index and the stored metadata disagree on " + key);
      }
      ranksTaken += n;
      n = longer(n, request.k());
      RecordFilter unseen = new RecordFilter.Not(new RecordFilter.In(key, leaders.keySet()));
      ranking = rounds.next(n, eligibleAnd(unseen), ranksTaken);
    }
  }

  private void takeLeaders(Ranking ranking) throws IOException {
    int from = 0;
    while (from < ranking.size() && leaders.size() < request.k()) {
      Ranking batch = ranking.page(from, Math.max(MIN_BATCH, from + request.k() - leaders.size()));
      Value[] groups = groupsOf(batch.docs());
      for (int i = 0; i < groups.length && leaders.size() < request.k(); i++) {
        leaders.putIfAbsent(groups[i], batch.entries().get(i));
      }
      from += batch.size();
    }
  }

  private Value[] groupsOf(int[] docs) throws IOException {
    Value[] groups = new Value[docs.length];
    RecordFetcher fetcher = read.readers().fetcher(request.prefetch());
    fetcher.readBodies(
        read.searcher(),
        docs,
        read.newContext(),
        (body, i) -> {
          JsonNode metadata = MetadataJson.parse(Objects.requireNonNull(body.metadataJson()));
          groups[i] = Objects.requireNonNull(MetadataFields.singleValue(metadata, key));
        });
    return groups;
  }

  // No other search will ask for this filter, so it stays out of the cache.
  private DocFilter eligibleAnd(RecordFilter filter) {
    QueryContext context = read.newContext();
    FixedBitSet[] byLeaf = new FixedBitSet[read.reader().leaves().size()];
    return leaf -> {
      if (byLeaf[leaf.ord] == null) {
        FixedBitSet docs = new SegmentMatcher(leaf.reader(), context::checkTimeout).matches(filter);
        docs.and(eligible.matches(leaf));
        byLeaf[leaf.ord] = docs;
      }
      return byLeaf[leaf.ord];
    };
  }
}
