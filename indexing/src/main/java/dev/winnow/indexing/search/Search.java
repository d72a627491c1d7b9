package dev.winnow.indexing.search;

import dev.winnow.indexing.filter.RecordFilter;
import dev.winnow.indexing.record.FetchedRecord;
import dev.winnow.indexing.search.Ranker.Part;
import dev.winnow.rerank.DocFilter;
import dev.winnow.rerank.QueryContext;
import dev.winnow.rerank.SearchRule;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import org.apache.lucene.util.IOFunction;
import org.jspecify.annotations.Nullable;

/**
 * One request, bound to a view. {@link #finish} ranks its hits and fetches them. For one thread.
 *
 * <p>A {@link Ranker} gives the best records, and groups, diversity and the page follow. Which one
 * depends on the request:
 *
 * <ul>
 *   <li>by a vector alone or by words alone, that one list is the ranking;
 *   <li>for the caller's ids, a given depth, ranks or token vectors, a {@link ListRanker} has all
 *       the candidates;
 *   <li>any other sum of scores takes a {@link ThresholdRanker}.
 * </ul>
 */
final class Search {
  /** Diversity chooses each hit among this many, and needs room to get past a run of copies. */
  private static final int DIVERSE_POOL_PER_HIT = 4;

  private static final int MIN_DIVERSE_POOL = 100;

  /** The lengths at which a ranking is settled. See {@link #inSteps}. */
  private static final int[] STEPS = {10, 30, 100, 300, 1_000, 3_000, SearchLimits.MAX_K};

  private final ReadContext read;
  private final NearestVectors vectors;
  private final SearchSpec request;
  private final QueryContext work;
  private final float @Nullable [] vector;
  private final @Nullable TextQuery text;
  private final @Nullable LateInteraction tokens;
  private final @Nullable DocFilter filter;

  /** The matches that are searched first: those with token vectors, if the rest must come last. */
  private final @Nullable DocFilter preferred;

  /** The record that a search by id starts from and leaves out, or -1. */
  private final int origin;

  /** How many hits, or groups, the page is chosen from. */
  private final int pool;

  private final @Nullable Double oversample;
  private @Nullable Ranking firstNearest;
  private @Nullable Scoring scoring;
  private @Nullable Ranker ranker;

  /** Checks the request against the collection. */
  Search(ReadContext read, NearestVectors vectors, SearchSpec request) throws IOException {
    this.read = read;
    this.vectors = vectors;
    this.request = request;
    work = read.newContext();
    text =
        request.text() == null
            ? null
            : new TextQuery(read.textSearcher(), read.settings(), request.text());
    tokens =
        request.tokens() == null
            ? null
            : new LateInteraction(read, request, request.tokens(), work);
    filter = read.matcher(eligible(request));
    preferred = tokens == null || request.fixesCandidates() ? filter : tokens.narrow(filter);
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
        request.diversity() > 0
            && request.oversample() != null
            && isPlain()
            && text == null
            && request.groupBy() == null;
    pool = pool(request, poolIsRescored ? request.oversample() : null);
    oversample = poolIsRescored ? Double.valueOf(1) : request.oversample();
    long candidates = request.ids() == null ? firstList() : request.ids().size();
    read.reserve((candidates + (long) pool * request.groupSize()) * Scoring.ENTRY_BYTES);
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

  private static RecordFilter eligible(SearchSpec request) {
    return request.groupBy() == null
        ? request.filter()
        : new RecordFilter.And(
            List.of(request.filter(), new RecordFilter.SingleValued(request.groupBy())));
  }

  private boolean isPlain() {
    return !request.hasParts() && request.ids() == null;
  }

  private boolean isListed() {
    return request.ids() != null || tokens != null || request.joinsTwoLists();
  }

  /** Whether {@link #finish} starts from the answer to {@link #vectorQuery}. */
  boolean needsNearest() {
    return vector != null
        && request.ids() == null
        && request.fusionOrDefault().vectorWeight() > 0
        && (request.groupBy() == null || isPlain());
  }

  boolean isFiltered() {
    return preferred != null;
  }

  NearestVectors.Query vectorQuery() {
    return vectorQuery(firstList(), preferred);
  }

  private int firstList() {
    if (isPlain()) {
      return request.groupBy() == null ? pool : Grouping.firstList(pool, request.groupSize());
    }
    int n = isListed() ? ListRanker.depthFor(steps()[0], request, tokens) : steps()[0];
    return request.joinsTwoLists() || !request.sumsScores() ? n : ThresholdRanker.firstList(n);
  }

  private NearestVectors.Query vectorQuery(int n, @Nullable DocFilter among) {
    float[] query = Objects.requireNonNull(vector);
    SearchRule rule = null;
    if (!request.exact()) {
      rule = read.policy().rule(request, n, oversample, among != null, read.reader());
      // Calibration gets no filtered search, so that no tenant's queries can lower another's
      // recall.
      if (among == null && origin < 0) {
        read.recentQueries().add(query);
      }
    }
    return new NearestVectors.Query(query, among, n, origin, rule, request.prefetch(), work);
  }

  /**
   * Ranks, groups, diversifies, pages and fetches.
   *
   * @param nearest the answer to {@link #vectorQuery}, if a batch has found it already
   */
  SearchOutcome finish(@Nullable Ranking nearest) throws IOException {
    firstNearest = nearest;
    Ranking page = request.groupBy() == null ? records() : groups(Objects.requireNonNull(filter));
    List<String> missing = ranker instanceof ListRanker list ? list.missing() : List.of();
    // A batch holds on to its searches, and these are large.
    scoring = null;
    ranker = null;
    long start = System.nanoTime();
    List<ScoredRecord> hits = new ArrayList<>(page.size());
    for (FetchedRecord record : read.records(page.docs(), request.include(), request.prefetch())) {
      Ranking.Entry entry = page.entries().get(hits.size());
      ScoreParts parts = request.hasParts() ? entry.parts() : ScoreParts.NONE;
      hits.add(new ScoredRecord(record, entry.score(), parts));
    }
    read.yieldOrAbort(); // A search that is out of time fails here at the latest.
    return new SearchOutcome(hits, missing, work.profile(), System.nanoTime() - start);
  }

  private Ranking records() throws IOException {
    if (isPlain()) {
      return pageOf(goodEnough(plain(pool, filter)));
    }
    return pageOf(
        goodEnough(inSteps(n -> rankerFor(n).best(Part.WHOLE, n, filter), Ranking.Entry::doc)));
  }

  private Ranking groups(DocFilter eligible) throws IOException {
    FusionSpec fusion = request.fusionOrDefault();
    if (request.isHybrid() && fusion.vectorWeight() > 0 && fusion.textWeight() > 0) {
      DocumentFusion documents = new DocumentFusion(read, request, eligible);
      Ranking leaders = inSteps(n -> leaders(documents, n), documents::groupOf);
      Ranking page = pageOf(goodEnough(leaders));
      return goodEnough(documents.members(Objects.requireNonNull(ranker), page));
    }
    while (true) {
      Ranker records = rankerFor(pool);
      Retriever rounds = (n, among) -> goodEnough(records.best(Part.WHOLE, n, among));
      Grouping groups = new Grouping(read, request, pool, request.groupSize(), eligible, rounds);
      Ranking leaders = groups.leaders();
      // A list that min_score cut short would be deepened to the limit for nothing.
      if (leaders.size() == pool || request.minScore() != null || !deepen()) {
        return groups.withMembers(pageOf(leaders));
      }
    }
  }

  private Ranking leaders(DocumentFusion documents, int n) throws IOException {
    Ranking leaders = documents.leaders(rankerFor(n), n);
    while (leaders.size() < n && deepen()) {
      leaders = documents.leaders(rankerFor(n), n);
    }
    return leaders;
  }

  /**
   * A deeper search may find a record that a shallower one missed, and would so push a hit of one
   * page onto the next. So every page settles the first ten places in the same way, then the first
   * thirty, and so on. What is found late takes a later place.
   *
   * @param identity what must not come twice
   */
  private Ranking inSteps(
      IOFunction<Integer, Ranking> best, Function<Ranking.Entry, Object> identity)
      throws IOException {
    Map<Object, Ranking.Entry> settled = new LinkedHashMap<>();
    for (int n : steps()) {
      for (Ranking.Entry entry : best.apply(n).entries()) {
        if (settled.size() < n) {
          settled.putIfAbsent(identity.apply(entry), entry);
        }
      }
      if (settled.size() < n) {
        break;
      }
    }
    return new Ranking(List.copyOf(settled.values()));
  }

  private int[] steps() {
    boolean isFixed =
        request.ids() != null
            || request.fusionOrDefault().depth() != null
            || request.diversity() > 0;
    boolean isSure =
        isListed()
            ? !request.isHybrid() && (request.boost().isEmpty() || request.exact())
            : vector == null || request.exact();
    if (isFixed || isSure) {
      return new int[] {pool};
    }
    int first = request.joinsTwoLists() ? ListRanker.MIN_DEPTH : 0;
    int last = Arrays.stream(STEPS).filter(n -> n >= Math.max(first, pool)).min().orElseThrow();
    return Arrays.stream(STEPS).filter(n -> n >= first && n <= last).toArray();
  }

  private Ranking pageOf(Ranking ranking) throws IOException {
    if (request.diversity() > 0) {
      return Diversity.pick(read, request, ranking.page(0, pool))
          .page(request.offset(), request.k());
    }
    Ranking page = ranking.page(request.offset(), request.k());
    // Across two steps, a record that was found late may score above an earlier one.
    return isPlain() || steps().length == 1 ? page : Ranking.of(page.entries(), read.ids());
  }

  private Ranking goodEnough(Ranking ranking) {
    // As a float, a score that was printed in one reply passes as min_score in the next.
    Double minScore = request.minScore();
    return minScore == null ? ranking : ranking.atLeast(minScore.floatValue());
  }

  private Ranking plain(int n, @Nullable DocFilter among) throws IOException {
    return vector != null ? nearest(n, among) : scoring().bestTexts(n, among);
  }

  @SuppressWarnings("ReferenceEquality") // A filter is a function, and has no other equality.
  private Ranking nearest(int n, @Nullable DocFilter among) throws IOException {
    if (among != preferred || n != firstList() || !needsNearest()) {
      return vectors.find(vectorQuery(n, among));
    }
    if (firstNearest == null) {
      firstNearest = vectors.find(vectorQuery());
    }
    return firstNearest;
  }

  private Scoring scoring() throws IOException {
    if (scoring == null) {
      scoring = Scoring.of(read, request, vector, text, origin, work);
    }
    return scoring;
  }

  /** A ranker that can give the best n. */
  private Ranker rankerFor(int n) throws IOException {
    if (isPlain()) {
      return (_, length, among) -> plain(length, among);
    }
    if (ranker == null) {
      ranker =
          isListed()
              ? new ListRanker(request, scoring(), tokens, this::nearest, filter, preferred)
              : new ThresholdRanker(scoring(), this::nearest);
    }
    if (ranker instanceof ListRanker list) {
      list.listFor(n);
    }
    return ranker;
  }

  private boolean deepen() throws IOException {
    return ranker instanceof ListRanker list && list.deepen();
  }
}
