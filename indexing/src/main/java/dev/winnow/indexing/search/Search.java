package dev.winnow.indexing.search;

import dev.winnow.indexing.model.InvalidInputException;
import dev.winnow.indexing.record.DocumentLayout;
import dev.winnow.indexing.record.FetchedRecord;
import dev.winnow.indexing.search.ReadContext.Scratch;
import dev.winnow.indexing.search.SearchOutcome.ScoreParts;
import dev.winnow.indexing.search.SearchOutcome.ScoredRecord;
import dev.winnow.rerank.DocFilter;
import dev.winnow.rerank.NearestQuery;
import dev.winnow.rerank.QueryContext;
import dev.winnow.rerank.ScoredDocs;
import dev.winnow.rerank.SearchDepth;
import dev.winnow.rerank.SearchRule;
import dev.winnow.rerank.rescore.NearestSearch;
import dev.winnow.rerank.rescore.Rescorer;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Queue;
import org.jspecify.annotations.Nullable;

/**
 * One request, bound to a view. {@link #run} finds its hits and fetches them. For one thread.
 *
 * <p>A search by a vector alone is all here: it finds candidates among the codes in RAM, and
 * rescores them on their full vectors from disk. Words, boosts, tokens, groups and given ids take a
 * {@link Ranker}, which comes back for the {@link #nearest} as often as it needs.
 */
final class Search {
  /** Diversity chooses each hit among this many, and needs room to get past a run of copies. */
  private static final int DIVERSE_POOL_PER_HIT = 4;

  private static final int MIN_DIVERSE_POOL = 100;

  /** Roughly what a candidate takes while its read is planned and it is scored. */
  private static final long CANDIDATE_BYTES = 64;

  /** A place in the beam, or a node that a walk has visited and keeps. */
  private static final long NODE_BYTES = 24;

  private static final long VISITS_PER_PLACE = 12;

  /** A search holds its filter's matches until it ends, so a batch runs this much at a time. */
  private static final long MAX_FILTER_BYTES = 32 << 20;

  final ReadContext read;
  final SearchSpec request;
  final QueryContext work;
  final float @Nullable [] vector;
  final @Nullable LateInteraction tokens;
  final @Nullable DocFilter filter;

  /** The matches that are searched first: those with token vectors, if the rest must come last. */
  final @Nullable DocFilter preferred;

  /** The record that a search by id starts from and leaves out, or -1. */
  final int origin;

  /** How many hits, or groups, the page is chosen from. */
  final int pool;

  private final @Nullable Double oversample;

  /** How many of the nearest are asked for first. A batch finds those ahead of the rest. */
  private final int firstLength;

  private @Nullable Ranking firstNearest;

  /** Checks the request against the collection. */
  Search(ReadContext read, SearchSpec request) throws IOException {
    this.read = read;
    this.request = request;
    work = read.newContext();
    if (request.text() != null) {
      TextQuery.words(read.settings(), request.text());
    }
    tokens = request.tokens() == null ? null : new LateInteraction(read, request, work);
    filter = read.matcher(request.eligible());
    // An exact search takes every match as a candidate, so none need come first.
    boolean prefersNone = request.fixesCandidates() || request.exact();
    preferred = tokens == null || prefersNone ? filter : tokens.narrow(filter);
    if (request.id() != null) {
      int[] found = read.find(List.of(request.id())).docs();
      if (found.length == 0) {
        throw new RecordNotFoundException(request.id());
      }
      origin = found[0];
      vector = read.vectors(found, request.prefetch())[0];
    } else {
      origin = -1;
      vector = request.vector() == null && tokens != null ? tokens.mean() : request.vector();
      if (vector != null) {
        read.settings().checkQuery(vector);
      }
    }
    // Where a diverse search says how many candidates to rescore, they are its pool.
    boolean poolIsRescored =
        request.diversity() > 0 && request.oversample() != null && request.isByVectorAlone();
    pool = pool(request, poolIsRescored ? request.oversample() : null);
    oversample = poolIsRescored ? Double.valueOf(1) : request.oversample();
    firstLength = request.isByVectorAlone() ? pool : Ranker.firstLength(request, pool, tokens);
    long candidates = request.ids() == null ? firstLength : request.ids().size();
    read.reserve((candidates + (long) pool * request.groupSize()) * Ranking.ENTRY_BYTES);
  }

  private static int pool(SearchSpec request, @Nullable Double oversample) {
    int wanted = request.pageEnd();
    Integer depth = request.fusionOrDefault().depth();
    if (request.diversity() == 0) {
      return wanted;
    } else if (oversample != null) {
      return (int) Math.min(Math.round(wanted * oversample), SearchLimits.MAX_K);
    } else if (request.ids() != null) {
      return Math.max(1, request.ids().size());
    } else if (depth != null) {
      return Math.min(2 * depth, SearchLimits.MAX_K);
    }
    return Math.max(MIN_DIVERSE_POOL, DIVERSE_POOL_PER_HIT * wanted);
  }

  /** Ranks, pages and fetches. */
  SearchOutcome run() throws IOException {
    Ranker ranker = request.isByVectorAlone() ? null : new Ranker(this);
    Ranking page =
        ranker == null ? pageOf(nearest(pool, filter).atLeast(request.minScore())) : ranker.page();
    long start = System.nanoTime();
    List<ScoredRecord> hits = new ArrayList<>(page.size());
    for (FetchedRecord record : read.records(page.docs(), request.include(), request.prefetch())) {
      Ranking.Entry entry = page.entries().get(hits.size());
      ScoreParts parts = request.hasParts() ? entry.parts() : ScoreParts.NONE;
      hits.add(new ScoredRecord(record, entry.score(), parts));
    }
    read.yieldOrAbort(); // A search that is out of time fails here at the latest.
    List<String> missing = ranker == null ? List.of() : ranker.missing();
    return new SearchOutcome(hits, missing, work.profile(), System.nanoTime() - start);
  }

  Ranking pageOf(Ranking best) throws IOException {
    Ranking order =
        request.diversity() > 0 ? Diversity.pick(read, request, best.page(0, pool)) : best;
    return order.page(request.offset(), request.k());
  }

  /** The n nearest among some documents, or among all for null; fewer only if no more qualify. */
  @SuppressWarnings("ReferenceEquality") // A filter is a function, and has no other equality.
  Ranking nearest(int n, @Nullable DocFilter among) throws IOException {
    // Only in an exact search is a short list sure to be the start of a longer one.
    if (among != preferred || (request.exact() ? n > firstLength : n != firstLength)) {
      return find(n, among);
    }
    if (firstNearest == null) {
      firstNearest = find(firstLength, among);
    }
    return firstNearest.page(0, n);
  }

  private Ranking find(int n, @Nullable DocFilter among) throws IOException {
    ScoredDocs found;
    if (request.exact()) {
      Rescorer rescorer = read.fetcher(request.prefetch()).vectors();
      float[] query = Objects.requireNonNull(vector);
      found =
          rescorer.scan(read.searcher(), DocumentLayout.VECTOR, query, withOrigin(n), among, work);
    } else {
      NearestQuery query = graphQuery(n, among);
      read.reserve(Scratch.WALK, walkBytes(read, query));
      // A tally of its own, since the request's also has the time of its words and earlier walks.
      QueryContext own = work.withSameDeadline();
      try {
        found = read.nearestSearch(request.prefetch()).find(query, own);
      } finally {
        work.add(own.profile());
        offerToCalibration(query, own);
      }
    }
    return Ranking.best(found, n, origin, read.ids());
  }

  /** The origin is searched like any other record, since its links lead to the answer. */
  private int withOrigin(int n) {
    return origin < 0 ? n : n + 1;
  }

  private NearestQuery graphQuery(int n, @Nullable DocFilter among) {
    float[] query = Objects.requireNonNull(vector);
    SearchRule rule = read.policy().rule(request, n, oversample, among != null, read.reader());
    if (origin >= 0 && rule instanceof SearchDepth depth) {
      rule = new SearchDepth(depth.k() + 1, depth.candidates() + 1, depth.ef());
    }
    return new NearestQuery(query, withOrigin(n), rule, among);
  }

  /**
   * Calibration gets no filtered search, so that no tenant's queries can lower another's recall. It
   * does get those that failed, since the hardest run out of time, and without them it would be too
   * hopeful.
   */
  private void offerToCalibration(NearestQuery query, QueryContext tally) {
    if (query.filter() == null && origin < 0) {
      read.recentQueries().add(query.vector(), tally.profile());
    }
  }

  /** The heap for a fixed depth. An adaptive walk's lists grow with k, which is charged already. */
  private static long walkBytes(ReadContext read, NearestQuery query) {
    if (!(query.rule() instanceof SearchDepth depth)) {
      return 0;
    }
    int docs = read.reader().maxDoc();
    return CANDIDATE_BYTES * Math.min(depth.candidates(), docs)
        + NODE_BYTES * (Math.min(depth.ef(), docs) + Math.min(VISITS_PER_PLACE * depth.ef(), docs));
  }

  /** Runs a batch. Every request is checked before any is run. */
  static List<SearchOutcome> runAll(ReadContext read, List<SearchSpec> requests)
      throws IOException {
    Queue<Search> waiting = new ArrayDeque<>();
    for (SearchSpec request : requests) {
      try {
        waiting.add(new Search(read, request));
      } catch (InvalidInputException e) {
        throw new InvalidInputException("searches[" + waiting.size() + "]: " + e.getMessage(), e);
      }
    }
    long filterBytes = waiting.stream().mapToLong(Search::filterBytes).sum();
    if (filterBytes > 0) {
      read.reserve(Math.min(filterBytes, MAX_FILTER_BYTES + read.bitSetBytes()));
    }
    List<SearchOutcome> outcomes = new ArrayList<>();
    while (!waiting.isEmpty()) {
      List<Search> together = new ArrayList<>();
      for (long bytes = 0; !waiting.isEmpty() && bytes < MAX_FILTER_BYTES; ) {
        bytes += waiting.element().filterBytes();
        together.add(waiting.remove());
      }
      for (PrefetchMode mode : PrefetchMode.values()) {
        walkTogether(read, mode, together.stream().filter(each -> each.walksFirst(mode)).toList());
      }
      for (Search search : together) {
        outcomes.add(search.run());
      }
    }
    return outcomes;
  }

  private long filterBytes() {
    return preferred == null ? 0 : read.bitSetBytes();
  }

  /** Whether the search is sure to start with a walk for its first list, and to read so. */
  private boolean walksFirst(PrefetchMode mode) {
    return vector != null
        && request.prefetch() == mode
        && !request.exact()
        && request.ids() == null
        && request.fusionOrDefault().vectorWeight() > 0
        && (request.groupBy() == null || !request.hasParts());
  }

  /** Finds the first list of each search, and requests a page that several want only once. */
  private static void walkTogether(ReadContext read, PrefetchMode mode, List<Search> batch)
      throws IOException {
    List<NearestQuery> queries =
        batch.stream().map(each -> each.graphQuery(each.firstLength, each.preferred)).toList();
    // Only so many walks are under way at one time, each with a bit for every document.
    read.reserve(
        Scratch.WALK,
        queries.stream()
            .map(query -> walkBytes(read, query) + read.bitSetBytes())
            .sorted(Comparator.reverseOrder())
            .limit(NearestSearch.MAX_TOGETHER)
            .reduce(0L, Long::sum));
    List<QueryContext> work = batch.stream().map(each -> each.work).toList();
    List<ScoredDocs> found;
    try {
      found = read.nearestSearch(mode).findAll(queries, work);
    } finally {
      for (int i = 0; i < batch.size(); i++) {
        batch.get(i).offerToCalibration(queries.get(i), work.get(i));
      }
    }
    for (int i = 0; i < batch.size(); i++) {
      Search each = batch.get(i);
      each.firstNearest = Ranking.best(found.get(i), each.firstLength, each.origin, read.ids());
    }
  }
}
