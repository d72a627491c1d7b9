package dev.winnow.indexing.search;

import dev.winnow.indexing.filter.MetadataFields;
import dev.winnow.indexing.filter.RecordFilter;
import dev.winnow.indexing.filter.Value;
import dev.winnow.indexing.record.DocumentLayout;
import dev.winnow.rerank.DocFilter;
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

  private final ReadContext read;
  private final SearchSpec request;
  private final String key;
  private final DocFilter eligible;
  private final Retriever rounds;
  private final int count;
  private final int size;

  /** Each group's hits, in the order found. */
  private final Map<Value, List<Ranking.Entry>> groups = new HashMap<>();

  private final Map<Integer, Value> groupOfLeader = new HashMap<>();

  /** Whether the first list held every match, and all of it has been taken that is needed. */
  private boolean hasOneList;

  /**
   * Seeks {@code count} groups of up to {@code size} hits.
   *
   * @param eligible only documents that have a single value under the key
   */
  Grouping(
      ReadContext read,
      SearchSpec request,
      int count,
      int size,
      DocFilter eligible,
      Retriever rounds) {
    this.read = read;
    this.request = request;
    this.count = count;
    this.size = size;
    this.key = Objects.requireNonNull(request.groupBy());
    this.eligible = eligible;
    this.rounds = rounds;
  }

  /** Lists double up to a length past which another round is cheaper than a longer list. */
  private static int longer(int n, int wanted) {
    return Math.min(2 * n, Math.clamp(16L * wanted, 200, SearchLimits.MAX_K));
  }

  /** How many documents the first round seeks. */
  static int firstList(int count, int size) {
    return longer(count * size, count * size);
  }

  /** The best hit of each of the best groups. */
  Ranking leaders() throws IOException {
    return Ranking.of(firstHits().values(), read.ids());
  }

  /** The same by group, in a new map. */
  Map<Value, Ranking.Entry> firstHits() throws IOException {
    int n = firstList(count, size);
    boolean more = take(rounds.best(n, eligible), n, count * size);
    hasOneList = !more;
    while (more && groups.size() < count) {
      n = longer(n, count * size);
      RecordFilter unseen = new RecordFilter.Not(new RecordFilter.In(key, groups.keySet()));
      more =
          take(rounds.best(n, eligibleAnd(unseen, List.of())), n, (count - groups.size()) * size);
    }
    Map<Value, Ranking.Entry> first = new HashMap<>();
    groups.forEach((group, hits) -> first.put(group, hits.getFirst()));
    return first;
  }

  /** In place of seeking groups: the best hits of each of these that has any. */
  Map<Value, Ranking> bestOf(List<Value> given) throws IOException {
    given.forEach(group -> groups.put(group, new ArrayList<>()));
    fill(given);
    Map<Value, Ranking> best = new HashMap<>();
    for (Value group : given) {
      if (!hitsOf(group).isEmpty()) {
        best.put(group, Ranking.of(hitsOf(group), read.ids()));
      }
    }
    return best;
  }

  /** The groups of some of those leaders, side by side, each with its hits best first. */
  Ranking withMembers(Ranking leaders) throws IOException {
    if (size == 1) {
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
      open.removeIf(group -> hitsOf(group).size() == size);
      if (open.isEmpty()) {
        return;
      }
      List<Ranking.Entry> taken = open.stream().flatMap(group -> hitsOf(group).stream()).toList();
      int vacancies = open.size() * size - taken.size();
      n = longer(Math.max(n, vacancies), vacancies);
      DocFilter among = eligibleAnd(new RecordFilter.In(key, open), taken);
      more = take(rounds.best(n, among), n, vacancies);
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

    return round.size() >= n;
  }

  private boolean offer(Value group, Ranking.Entry hit) {
    if (groups.size() < count && groups.putIfAbsent(group, new ArrayList<>()) == null) {
      groupOfLeader.put(hit.doc(), group);
    }
    List<Ranking.Entry> hits = groups.get(group);
    return hits != null && hits.size() < size && hits.add(hit);
  }

  private Value[] groupsOf(int[] docs) throws IOException {
    Value[] groups = new Value[docs.length];
    read.metadata(
        docs,
        request.prefetch(),
        (metadata, i) ->
            groups[i] = Objects.requireNonNull(MetadataFields.singleValue(metadata, key)));
    return groups;
  }

  // No other search will ask for this filter, so it stays out of the cache.
  private DocFilter eligibleAnd(RecordFilter filter, List<Ranking.Entry> except) {

    FixedBitSet[] byLeaf = new FixedBitSet[read.reader().leaves().size()];
    return leaf -> {
      if (byLeaf[leaf.ord] == null) {
        FixedBitSet docs =
            DocumentLayout.matcher(leaf.reader(), read.settings(), read::yieldOrAbort)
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
