package dev.winnow.indexing.search;

import dev.winnow.indexing.filter.MetadataFields;
import dev.winnow.indexing.filter.RecordFilter;
import dev.winnow.indexing.filter.Value;
import dev.winnow.indexing.record.DocumentLayout;
import dev.winnow.indexing.record.RecordFetcher;
import dev.winnow.indexing.record.StoredJson;
import dev.winnow.rerank.DocFilter;
import dev.winnow.rerank.QueryContext;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.apache.lucene.util.FixedBitSet;
import tools.jackson.databind.JsonNode;

/**
 * Finds the best hits of each of some groups. For one search.
 *
 * <p>One large group can fill any list of a fixed length. So the search runs in rounds, each with
 * the groups found so far filtered out, until there are enough. Then the groups of the page that
 * are not yet full are searched in the same way, without the hits that they have. Every round adds
 * a hit or proves that there is none.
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
  private final ListLengths lengths;

  /** Each group's hits, in the order found. */
  private final Map<Value, List<Ranking.Entry>> groups = new HashMap<>();

  private final Map<Integer, Value> groupOfLeader = new HashMap<>();
  private long ranksTaken;

  /** Whether no further round may run: the depth is fixed, or the first list held every match. */
  private boolean hasOneList;

  /** Takes as {@code eligible} only documents that have a single value under the key. */
  Grouping(
      ReadContext read,
      SearchSpec request,
      ListLengths lengths,
      DocFilter eligible,
      Rounds rounds) {
    this.read = read;
    this.request = request;
    this.lengths = lengths;
    this.key = Objects.requireNonNull(request.groupBy());
    this.eligible = eligible;
    this.rounds = rounds;
  }

  /** Lists double up to a length past which another round is cheaper than a longer list. */
  static int longer(int n, int wanted) {
    return Math.min(2 * n, Math.clamp(16L * wanted, 200, SearchLimits.MAX_K));
  }

  /** The best hit of each group in the pool, starting from the search's first list. */
  Ranking leaders(Ranking first) throws IOException {
    int n = lengths.list();
    hasOneList = lengths.isFixed() || first.size() < n;
    boolean more = take(first, n, lengths.pool() * request.groupSize()) && !hasOneList;
    while (more && groups.size() < lengths.pool()) {
      n = longer(n, lengths.pool() * request.groupSize());
      RecordFilter unseen = new RecordFilter.Not(new RecordFilter.In(key, groups.keySet()));
      int vacancies = (lengths.pool() - groups.size()) * request.groupSize();
      more = take(rounds.next(n, eligibleAnd(unseen, List.of()), ranksTaken), n, vacancies);
    }
    return Ranking.of(groups.values().stream().map(List::getFirst).toList(), read.ids());
  }

  /** The groups of some of those leaders, side by side, each with its hits best first. */
  Ranking withMembers(Ranking leaders) throws IOException {
    if (request.groupSize() == 1) {
      return leaders;
    }
    List<Value> page = Arrays.stream(leaders.docs()).mapToObj(groupOfLeader::get).toList();
    if (!hasOneList) {
      fill(page);
    }
    List<Ranking> sorted = new ArrayList<>();
    for (Value group : page) {
      sorted.add(Ranking.of(hitsOf(group), read.ids()));
    }
    if (request.diversity() == 0) {
      // A later round may have found a better hit than a group's leader.
      sorted.sort(Comparator.comparingDouble(hits -> 0.0 - hits.entries().getFirst().score()));
    }
    return new Ranking(sorted.stream().flatMap(hits -> hits.entries().stream()).toList());
  }

  private void fill(List<Value> page) throws IOException {
    Set<Value> open = new HashSet<>(page);
    boolean more = true;
    for (int n = 0; more; ) {
      open.removeIf(group -> hitsOf(group).size() == request.groupSize());
      if (open.isEmpty()) {
        return;
      }
      List<Ranking.Entry> taken = open.stream().flatMap(group -> hitsOf(group).stream()).toList();
      int vacancies = open.size() * request.groupSize() - taken.size();
      n = longer(Math.max(n, vacancies), vacancies);
      DocFilter among = eligibleAnd(new RecordFilter.In(key, open), taken);
      more = take(rounds.next(n, among, ranksTaken), n, vacancies);
    }
  }

  private List<Ranking.Entry> hitsOf(Value group) {
    return Objects.requireNonNull(groups.get(group));
  }

  /**
   * Gives up to {@code vacancies} hits of a round to their groups.
   *
   * @param n how many the round sought
   * @return whether another round could find more
   */
  private boolean take(Ranking round, int n, int vacancies) throws IOException {
    int taken = 0;
    int from = 0;
    while (from < round.size() && taken < vacancies) {
      Ranking batch = round.page(from, Math.max(MIN_BATCH, from + vacancies - taken));
      Value[] groupOf = groupsOf(batch.docs());
      for (int i = 0; i < groupOf.length; i++) {
        taken += offer(groupOf[i], batch.entries().get(i)) ? 1 : 0;
      }
      from += batch.size();
    }
    if (taken == 0 && round.size() > 0) {
      throw new IllegalStateException("the index and the stored metadata disagree on " + key);
    }
    ranksTaken += n;
    return round.size() >= n;
  }

  private boolean offer(Value group, Ranking.Entry hit) {
    if (groups.size() < lengths.pool() && groups.putIfAbsent(group, new ArrayList<>()) == null) {
      groupOfLeader.put(hit.doc(), group);
    }
    List<Ranking.Entry> hits = groups.get(group);
    return hits != null && hits.size() < request.groupSize() && hits.add(hit);
  }

  private Value[] groupsOf(int[] docs) throws IOException {
    Value[] groups = new Value[docs.length];
    RecordFetcher fetcher = read.fetcher(request.prefetch());
    fetcher.readBodies(
        read.searcher(),
        docs,
        read.newContext(),
        (body, i) -> {
          JsonNode metadata = StoredJson.readObject(Objects.requireNonNull(body.metadataJson()));
          groups[i] = Objects.requireNonNull(MetadataFields.singleValue(metadata, key));
        });
    return groups;
  }

  // No other search will ask for this filter, so it stays out of the cache.
  private DocFilter eligibleAnd(RecordFilter filter, List<Ranking.Entry> except) {
    QueryContext context = read.newContext();
    FixedBitSet[] byLeaf = new FixedBitSet[read.reader().leaves().size()];
    return leaf -> {
      if (byLeaf[leaf.ord] == null) {
        FixedBitSet docs =
            DocumentLayout.matcher(leaf.reader(), read.settings(), context::checkTimeout)
                .matches(filter);
        docs.and(eligible.matches(leaf));
        for (Ranking.Entry hit : except) {
          if (hit.doc() >= leaf.docBase && hit.doc() - leaf.docBase < docs.length()) {
            docs.clear(hit.doc() - leaf.docBase);
          }
        }
        byLeaf[leaf.ord] = docs;
      }
      return byLeaf[leaf.ord];
    };
  }
}
