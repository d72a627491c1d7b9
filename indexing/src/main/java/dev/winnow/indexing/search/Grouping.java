package dev.winnow.indexing.search;

import dev.winnow.indexing.filter.MetadataFields;
import dev.winnow.indexing.filter.RecordFilter;
import dev.winnow.indexing.filter.SegmentMatcher;
import dev.winnow.indexing.filter.Value;
import dev.winnow.indexing.search.Ranking.Entry;
import dev.winnow.indexing.search.Scoring.Part;
import dev.winnow.rerank.DocFilter;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.apache.lucene.util.FixedBitSet;
import org.jspecify.annotations.Nullable;

/**
 * Finds the best groups, and the best hits of each. For one search.
 *
 * <p>One large group can fill any list of a fixed length. So the search runs in rounds, each with
 * the groups found so far filtered out, until there are enough. Then the groups of the page that
 * are not yet full are searched in the same way, without the hits that they have. Every round adds
 * a hit or proves that there is none.
 *
 * <p>A hybrid search fuses each group as one document, whose best record by vector and best by
 * words may be two different ones. That is the threshold algorithm again, over the best groups by
 * each half.
 */
final class Grouping {
  /** The fewest bodies that are read together. A list is seldom needed to its end. */
  private static final int MIN_BATCH = 32;

  private final Search search;
  private final ReadContext read;
  private final SearchSpec request;
  private final Ranker ranker;
  private final String key;
  private final boolean isFused;
  private final Map<Integer, Value> groupOfLeader = new HashMap<>();

  Grouping(Search search, Ranker ranker) {
    this.search = search;
    this.ranker = ranker;
    read = search.read;
    request = search.request;
    key = Objects.requireNonNull(request.groupBy());
    FusionSpec fusion = request.fusionOrDefault();
    isFused = request.isHybrid() && fusion.vectorWeight() > 0 && fusion.textWeight() > 0;
  }

  /** How many documents the first round seeks. */
  static int firstLength(int hits) {
    return longer(hits, hits);
  }

  /** Lists double up to a length past which another round is cheaper than a longer list. */
  private static int longer(int n, int wanted) {
    return Math.min(2 * n, Math.clamp(16L * wanted, 200, SearchLimits.MAX_K));
  }

  /** The groups of the page side by side, each with its hits best first. */
  Ranking page() throws IOException {
    if (isFused) {
      return fusedPage().atLeast(request.minScore());
    }
    ranker.prepareFor(search.pool);
    Groups groups;
    do {
      groups = new Groups(Part.WHOLE, request.groupSize()).seek(search.pool);
      // A list that min_score cut short would be deepened to the limit for nothing.
    } while (groups.hits.size() < search.pool && request.minScore() == null && ranker.deepen());
    List<Entry> leaders = groups.hits.values().stream().map(List::getFirst).toList();
    List<Value> page = groupsOf(search.pageOf(Ranking.of(leaders, read.ids())));
    groups.fill(page);
    List<List<Entry>> sorted = new ArrayList<>();
    for (Value group : page) {
      sorted.add(groups.bestFirst(group));
    }
    if (request.diversity() == 0) {
      // A later round may have found a better hit than a group's leader.
      sorted.sort(Comparator.comparingDouble(hits -> 0.0 - hits.getFirst().score()));
    }
    return new Ranking(sorted.stream().flatMap(List::stream).toList());
  }

  /** The first hit of each group has the group's score. */
  private Ranking fusedPage() throws IOException {
    Ranking leaders = ranker.pageInSteps(this::fusedLeaders, this::groupOf);
    Groups members = new Groups(Part.WHOLE, request.groupSize());
    members.fill(groupsOf(leaders));
    List<Entry> hits = new ArrayList<>();
    for (Entry leader : leaders.entries()) {
      List<Entry> own = members.bestFirst(groupOf(leader));
      hits.add(own.isEmpty() ? leader : own.getFirst().withScore(leader.score()));
      // Rounding must not put a hit above its group.
      own.stream()
          .skip(1)
          .forEach(hit -> hits.add(hit.withScore(Math.min(hit.score(), leader.score()))));
    }
    return new Ranking(hits);
  }

  /** One record for each of the best groups, with its group's score. */
  private Ranking fusedLeaders(int wanted) throws IOException {
    for (int n = ThresholdRanker.firstLength(wanted); ; n = Math.min(3 * n, SearchLimits.MAX_K)) {
      Groups near = new Groups(Part.NEARNESS, 1).seek(n);
      Groups words = new Groups(Part.WORDS, 1).seek(n);
      boolean isAll = near.hits.size() < n || n == SearchLimits.MAX_K;
      float highestUnseen = near.lowest();
      // Each half is looked up for the groups that only the other half has brought in.
      if (words.hits.size() == n) {
        highestUnseen += words.lowest();
        words.fill(near.hits.keySet());
      }
      near.fill(words.hits.keySet());
      List<Entry> fused = new ArrayList<>();
      for (List<Entry> hits : near.hits.values()) {
        Entry hit = hits.getFirst();
        List<Entry> text = words.hits.get(groupOf(hit));
        fused.add(hit.withScore(hit.score() + (text == null ? 0 : text.getFirst().score())));
      }
      Ranking best = Ranking.of(fused, read.ids()).page(0, wanted);
      if (isAll || best.entries().getLast().score() >= highestUnseen) {
        return best.size() < wanted && ranker.deepen() ? fusedLeaders(wanted) : best;
      }
    }
  }

  private Value groupOf(Entry leader) {
    return Objects.requireNonNull(groupOfLeader.get(leader.doc()));
  }

  private List<Value> groupsOf(Ranking leaders) {
    return leaders.entries().stream().map(this::groupOf).toList();
  }

  /** Some groups, each with up to {@code size} hits by one part of the score. */
  private final class Groups {
    private final Part part;
    private final int size;

    /** Each group's hits, in the order found. */
    private final Map<Value, List<Entry>> hits = new HashMap<>();

    /** Whether the first list held every match, so that no group can get more. */
    private boolean isComplete;

    Groups(Part part, int size) {
      this.part = part;
      this.size = size;
    }

    /** Finds the best {@code count} groups, each with at least its best hit. */
    Groups seek(int count) throws IOException {
      int n = firstLength(count * size);
      boolean more = round(n, search.filter, count, count * size);
      isComplete = !more && !isFused;
      while (more && hits.size() < count) {
        n = longer(n, count * size);
        RecordFilter unseen = new RecordFilter.Not(new RecordFilter.In(key, hits.keySet()));
        more = round(n, eligibleAnd(unseen, List.of()), count, (count - hits.size()) * size);
      }
      return this;
    }

    /** Makes these groups as full as their records allow. */
    void fill(Collection<Value> groups) throws IOException {
      Set<Value> open = new HashSet<>(groups);
      open.forEach(group -> hits.putIfAbsent(group, new ArrayList<>()));
      open.removeIf(group -> hitsOf(group).size() == size);
      boolean more = !isComplete;
      for (int n = 0; more && !open.isEmpty(); ) {
        List<Entry> taken = open.stream().flatMap(group -> hitsOf(group).stream()).toList();
        int vacancies = open.size() * size - taken.size();
        n = longer(Math.max(n, vacancies), vacancies);
        more = round(n, eligibleAnd(new RecordFilter.In(key, open), taken), 0, vacancies);
        open.removeIf(group -> hitsOf(group).size() == size);
      }
      hits.values().removeIf(List::isEmpty);
    }

    /**
     * Seeks n documents, and gives up to {@code vacancies} of them to their groups. New groups are
     * taken while there are fewer than {@code count}.
     *
     * @return whether another round could find more
     */
    private boolean round(int n, @Nullable DocFilter among, int count, int vacancies)
        throws IOException {
      // A fused group's score is more than that of any hit in it.
      Ranking found = ranker.best(part, n, among).atLeast(isFused ? null : request.minScore());
      int taken = 0;
      for (int from = 0; from < found.size() && taken < vacancies; ) {
        Ranking batch = found.page(from, Math.max(MIN_BATCH, from + vacancies - taken));
        Value[] groups = new Value[batch.size()];
        read.metadata(
            batch.docs(),
            request.prefetch(),
            (json, i) -> groups[i] = Objects.requireNonNull(MetadataFields.singleValue(json, key)));
        for (int i = 0; i < groups.length; i++) {
          taken += offer(groups[i], batch.entries().get(i), count) ? 1 : 0;
        }
        from += batch.size();
      }
      if (taken == 0 && found.size() > 0) {
        throw new IllegalStateException("the index and the stored metadata disagree on " + key);
      }
      return found.size() >= n;
    }

    private boolean offer(Value group, Entry hit, int count) {
      if (hits.size() < count) {
        hits.putIfAbsent(group, new ArrayList<>());
      }
      List<Entry> own = hits.get(group);
      if (own != null && own.isEmpty()) {
        groupOfLeader.put(hit.doc(), group);
      }
      return own != null && own.size() < size && own.add(hit);
    }

    private List<Entry> hitsOf(Value group) {
      return hits.getOrDefault(group, List.of());
    }

    List<Entry> bestFirst(Value group) throws IOException {
      return Ranking.of(hitsOf(group), read.ids()).entries();
    }

    float lowest() {
      return hits.values().stream().map(own -> own.getFirst().score()).reduce(Math::min).orElse(0f);
    }
  }

  // No other search will ask for this filter, so it stays out of the cache.
  private DocFilter eligibleAnd(RecordFilter filter, List<Entry> except) {
    FixedBitSet[] byLeaf = new FixedBitSet[read.reader().leaves().size()];
    return leaf -> {
      if (byLeaf[leaf.ord] == null) {
        FixedBitSet docs =
            new SegmentMatcher(leaf.reader(), read.storedRecords(), read::yieldOrAbort)
                .matches(filter);
        docs.and(Objects.requireNonNull(search.filter).matches(leaf));
        for (Entry hit : except) {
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
