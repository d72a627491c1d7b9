package dev.winnow.indexing.search;

import dev.winnow.indexing.filter.RecordFilter;
import dev.winnow.indexing.record.DocumentLayout;
import dev.winnow.indexing.search.Ranker.Part;
import dev.winnow.rerank.DocFilter;
import dev.winnow.rerank.QueryContext;
import dev.winnow.rerank.ScoredDocs;
import java.io.IOException;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * One request, bound to a view: it says which nearest vectors it needs, and ranks its hits once it
 * has them. {@link CollectionSearcher#search} takes it through those steps. For one thread.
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

  /** A list of candidates is at least this deep, unless the request gives its depth. */
  private static final int MIN_DEPTH = 100;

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

  /** The record that a search by id starts from and leaves out, or -1. */
  private final int origin;

  /** How many hits, or groups, the page is chosen from. */
  private final int pool;

  private final @Nullable Double oversample;
  private List<String> missing = List.of();
  private Ranking firstNearest = Ranking.EMPTY;
  private @Nullable Scoring scoring;
  private @Nullable Ranker ranker;

  /** How deep the candidates of a {@link ListRanker} go, and whether deeper ones would add any. */
  private int depth;

  private boolean canDeepen;

  /** The most hits that the list was made to give. */
  private int listedFor;

  /** Checks the request against the collection. */
  Search(ReadContext read, NearestVectors vectors, SearchSpec request) throws IOException {
    this.read = read;
    this.vectors = vectors;
    this.request = request;
    work = read.newContext();
    text =
        request.text() == null
            ? null
            : new TextQuery(
                read.textSearcher(),
                read.settings().analyzer(),
                read.settings().analyzerVersion(),
                request.text());
    tokens =
        request.tokens() == null
            ? null
            : new LateInteraction(read, request, request.tokens(), work);
    filter = read.matcher(eligible(request));
    if (request.id() != null) {
      int[] found = read.find(List.of(request.id())).docs();
      if (found.length == 0) {
        throw new RecordNotFoundException(request.id());
      }
      origin = found[0];
      vector =
          read.rescorer(request.prefetch())
              .readVerified(read.searcher(), DocumentLayout.VECTOR, found, read.newContext())[0];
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
    read.caller()
        .reserve()
        .accept((candidates + (long) pool * request.groupSize()) * Scoring.ENTRY_BYTES);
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
    return request.ids() != null || tokens != null || joinsTwoLists();
  }

  /** Whether the candidates are the best of each ranking, as opposed to the best by their sum. */
  private boolean joinsTwoLists() {
    return givenDepth() != null || request.isFusedByRank();
  }

  private boolean sumsScores() {
    return text != null || !request.boost().isEmpty();
  }

  private @Nullable Integer givenDepth() {
    return request.fusionOrDefault().depth();
  }

  /** Whether {@link #finish} starts from the answer to {@link #vectorQuery}. */
  boolean needsNearest() {
    return vector != null
        && request.ids() == null
        && request.fusionOrDefault().vectorWeight() > 0
        && (request.groupBy() == null || isPlain());
  }

  boolean isFiltered() {
    return filter != null;
  }

  NearestVectors.Query vectorQuery() {
    return vectorQuery(firstList(), filter);
  }

  private int firstList() {
    if (isPlain()) {
      return request.groupBy() == null ? pool : Grouping.firstList(pool, request.groupSize());
    }
    int n = isListed() ? depthFor(steps()[0]) : steps()[0];
    return joinsTwoLists() || !sumsScores() ? n : ThresholdRanker.firstList(n);
  }

  private int depthFor(int wanted) {
    int needed = tokens == null ? Math.max(wanted, MIN_DEPTH) : tokens.depth(wanted);
    return Objects.requireNonNullElse(givenDepth(), needed);
  }

  private NearestVectors.Query vectorQuery(int n, @Nullable DocFilter among) {
    var parameters = new RecallPolicy.Parameters(oversample, request.ef(), request.recall());
    return new NearestVectors.Query(
        Objects.requireNonNull(vector),
        among,
        n,
        origin,
        parameters,
        request.exact(),
        request.prefetch(),
        work);
  }

  /** Ranks, groups, diversifies, pages and fetches. */
  SearchOutcome finish(Ranking nearest) throws IOException {
    firstNearest = nearest;
    Ranking hits = request.groupBy() == null ? records() : groups(Objects.requireNonNull(filter));
    // A batch holds on to its searches, and these are large.
    scoring = null;
    ranker = null;
    return read.hits(request, hits, missing, work);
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
      Grouping.Rounds rounds = (n, among) -> goodEnough(records.best(Part.WHOLE, n, among));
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

  /** Finds the best n. */
  private interface Step {
    Ranking best(int n) throws IOException;
  }

  /**
   * A deeper search may find a record that a shallower one missed, and would so push a hit of one
   * page onto the next. So every page settles the first ten places in the same way, then the first
   * thirty, and so on. What is found late takes a later place.
   *
   * @param identity what must not come twice
   */
  private Ranking inSteps(Step step, Function<Ranking.Entry, Object> identity) throws IOException {
    Map<Object, Ranking.Entry> settled = new LinkedHashMap<>();
    for (int n : steps()) {
      for (Ranking.Entry entry : step.best(n).entries()) {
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
    boolean isFixed = request.ids() != null || givenDepth() != null || request.diversity() > 0;
    boolean isSure =
        isListed()
            ? !request.isHybrid() && (request.boost().isEmpty() || request.exact())
            : vector == null || request.exact();
    if (isFixed || isSure) {
      return new int[] {pool};
    }
    int first = joinsTwoLists() ? MIN_DEPTH : 0;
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
    return vector != null ? nearest(n, among) : bestTexts(n, among);
  }

  @SuppressWarnings("ReferenceEquality") // A filter is a function, and has no other equality.
  private Ranking nearest(int n, @Nullable DocFilter among) throws IOException {
    return among == filter && n == firstList() && needsNearest()
        ? firstNearest
        : vectors.find(vectorQuery(n, among));
  }

  private Ranking bestTexts(int n, @Nullable DocFilter among) throws IOException {
    ScoredDocs best = Objects.requireNonNull(scoring().text()).best(origin < 0 ? n : n + 1, among);
    return Ranking.best(best, n, origin, read.ids());
  }

  private Scoring scoring() throws IOException {
    if (scoring == null) {
      scoring = Scoring.of(read, request, vector, text, work);
    }
    return scoring;
  }

  /** A ranker that can give the best n. */
  private Ranker rankerFor(int n) throws IOException {
    if (isPlain()) {
      return (_, length, among) -> plain(length, among);
    }
    if (ranker == null && !isListed()) {
      ranker = new ThresholdRanker(scoring(), this::nearest, origin);
    } else if (ranker == null || (isListed() && n > listedFor)) {
      listedFor = n;
      ranker = list(Math.max(depth, depthFor(n)));
    }
    return ranker;
  }

  /** Takes more candidates, for a list that has too few groups. Returns false if there are none. */
  private boolean deepen() throws IOException {
    if (!canDeepen) {
      return false;
    }
    ranker = list(Math.min(3 * depth, SearchLimits.MAX_K));
    return true;
  }

  /** The candidates, with every score. */
  private Ranker list(int newDepth) throws IOException {
    List<Ranking.Entry> candidates;
    if (request.ids() != null) {
      candidates = scoring().score(Ranking.EMPTY, given(request.ids()));
    } else {
      read.caller().reserve().accept(2L * (newDepth - depth) * Scoring.ENTRY_BYTES);
      depth = newDepth;
      candidates = found();
      boolean isGiven = givenDepth() != null || request.tokenDepth() != null;
      canDeepen = !isGiven && depth < SearchLimits.MAX_K && candidates.size() >= depth;
    }
    Integer compared = request.tokenDepth();
    if (compared != null) {
      candidates = Ranking.of(fused(candidates), read.ids()).page(0, compared).only(candidates);
    }
    if (tokens == null) {
      return new ListRanker(read, fused(candidates));
    }
    List<Ranking.Entry> scored = tokens.rescore(candidates, listedFor);
    // Records without tokens take places among the candidates, and must still come last.
    long withTokens = scored.stream().filter(entry -> entry.parts().tokens() != null).count();
    return canDeepen && withTokens < listedFor
        ? list(Math.min(3 * depth, SearchLimits.MAX_K))
        : new ListRanker(read, fused(scored));
  }

  private List<Ranking.Entry> found() throws IOException {
    if (!joinsTwoLists() && sumsScores()) {
      Ranker sum = new ThresholdRanker(scoring(), this::nearest, origin);
      Ranking best = sum.best(Part.WHOLE, depth, filter);
      // A boost counts for far more beside one cosine than beside a MaxSim, so the boosted records
      // alone would crowd out the best by their tokens.
      return tokens != null && text == null && request.tokenDepth() == null
          ? scoring().score(nearest(depth, filter), best.docs())
          : best.entries();
    }
    boolean byWords = text != null && request.fusionOrDefault().textWeight() > 0;
    Ranking near = scoring().byVector() ? nearest(depth, filter) : Ranking.EMPTY;
    return scoring().score(near, byWords ? bestTexts(depth, filter).docs() : new int[0]);
  }

  private List<Ranking.Entry> fused(List<Ranking.Entry> candidates) {
    int lastRank = request.ids() == null ? depth : candidates.size();
    return request.isFusedByRank()
        ? RankFusion.fuse(request.fusionOrDefault(), candidates, lastRank)
        : candidates;
  }

  private int[] given(List<String> ids) throws IOException {
    ReadContext.Found found = read.find(ids);
    missing = found.missing();
    IntStream.Builder docs = IntStream.builder();
    for (int doc : found.docs()) {
      if (doc != origin && read.matches(filter, doc)) {
        docs.add(doc);
      }
    }
    return docs.build().toArray();
  }
}
