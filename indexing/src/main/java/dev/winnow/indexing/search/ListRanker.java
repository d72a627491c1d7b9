package dev.winnow.indexing.search;

import dev.winnow.rerank.DocFilter;
import java.io.IOException;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Gives every score to one list of candidates and ranks those, looking no further. It serves the
 * caller's ids, a given depth, fusion by rank and token vectors. For one search.
 */
final class ListRanker implements Ranker {
  /** A list of candidates is at least this deep, unless the request gives its depth. */
  static final int MIN_DEPTH = 100;

  private final ReadContext read;
  private final SearchSpec request;
  private final Scoring scoring;
  private final @Nullable LateInteraction tokens;
  private final Retriever nearest;
  private final @Nullable DocFilter filter;
  private final @Nullable DocFilter preferred;
  private final Map<Part, Ranking> sorted = new EnumMap<>(Part.class);
  private List<Ranking.Entry> candidates = List.of();
  private List<String> missing = List.of();

  /** How deep the list goes, and whether a deeper one would have more. */
  private int depth;

  private boolean canDeepen;

  /** The most hits that the list was made to give. */
  private int listedFor;

  /**
   * Starts with an empty list.
   *
   * @param preferred the matches of {@code filter} that rank above all its others
   */
  ListRanker(
      SearchSpec request,
      Scoring scoring,
      @Nullable LateInteraction tokens,
      Retriever nearest,
      @Nullable DocFilter filter,
      @Nullable DocFilter preferred) {
    this.request = request;
    this.scoring = scoring;
    this.tokens = tokens;
    this.nearest = nearest;
    this.filter = filter;
    this.preferred = preferred;
    read = scoring.read();
  }

  /** How many candidates it takes to find the best n. */
  static int depthFor(int n, SearchSpec request, @Nullable LateInteraction tokens) {
    int needed = tokens == null ? Math.max(n, MIN_DEPTH) : tokens.depth(n);
    return Objects.requireNonNullElse(request.fusionOrDefault().depth(), needed);
  }

  /** Makes the list deep enough to give the best n. */
  void listFor(int n) throws IOException {
    if (n > listedFor) {
      listedFor = n;
      list(Math.max(depth, depthFor(n, request, tokens)));
    }
  }

  /** Takes more candidates, for a list that has too few groups. Returns false if there are none. */
  boolean deepen() throws IOException {
    if (!canDeepen) {
      return false;
    }
    list(Math.min(3 * depth, SearchLimits.MAX_K));
    return true;
  }

  /** The caller's ids that are not stored. */
  List<String> missing() {
    return missing;
  }

  private void list(int newDepth) throws IOException {
    List<Ranking.Entry> found = request.ids() == null ? retrieve(newDepth) : given(request.ids());
    if (request.tokenDepth() != null) {
      found = Ranking.of(fused(found), read.ids()).page(0, request.tokenDepth()).only(found);
    }
    candidates = fused(tokens == null ? found : tokens.rescore(found, listedFor));
    sorted.clear();
  }

  private List<Ranking.Entry> given(List<String> ids) throws IOException {
    ReadContext.Found found = read.find(ids);
    missing = found.missing();
    IntStream.Builder docs = IntStream.builder();
    for (int doc : found.docs()) {
      if (doc != scoring.origin() && read.matches(filter, doc)) {
        docs.add(doc);
      }
    }
    return scoring.score(Ranking.EMPTY, docs.build().toArray());
  }

  @SuppressWarnings("ReferenceEquality") // A filter is a function, and has no other equality.
  private List<Ranking.Entry> retrieve(int newDepth) throws IOException {
    read.reserve(2L * (newDepth - depth) * Scoring.ENTRY_BYTES);
    depth = newDepth;
    List<Ranking.Entry> found = bestAmong(preferred);
    if (found.size() < depth && preferred != filter) {
      // Every preferred record is listed, so the others may follow.
      Map<Integer, Ranking.Entry> byDoc = new LinkedHashMap<>();
      found.forEach(entry -> byDoc.put(entry.doc(), entry));
      bestAmong(filter).forEach(entry -> byDoc.putIfAbsent(entry.doc(), entry));
      found = List.copyOf(byDoc.values());
    }
    canDeepen = !request.fixesCandidates() && depth < SearchLimits.MAX_K && found.size() >= depth;
    return found;
  }

  private List<Ranking.Entry> bestAmong(@Nullable DocFilter among) throws IOException {
    if (!request.joinsTwoLists() && request.sumsScores()) {
      Ranking best = new ThresholdRanker(scoring, nearest).best(Part.WHOLE, depth, among);
      // A boost counts for far more beside one cosine than beside a MaxSim, so the boosted records
      // alone would crowd out the best by their tokens.
      return tokens != null && request.text() == null && request.tokenDepth() == null
          ? scoring.score(nearest.best(depth, among), best.docs())
          : best.entries();
    }
    boolean byWords = request.text() != null && request.fusionOrDefault().textWeight() > 0;
    Ranking near = scoring.byVector() ? nearest.best(depth, among) : Ranking.EMPTY;
    return scoring.score(near, byWords ? scoring.bestTexts(depth, among).docs() : new int[0]);
  }

  private List<Ranking.Entry> fused(List<Ranking.Entry> scored) {
    int lastRank = request.ids() == null ? depth : scored.size();
    return request.isFusedByRank()
        ? RankFusion.fuse(request.fusionOrDefault(), scored, lastRank)
        : scored;
  }

  @Override
  public Ranking best(Part part, int n, @Nullable DocFilter among) throws IOException {
    Ranking all = sorted.get(part);
    if (all == null) {
      all = Ranking.of(by(part), read.ids());
      sorted.put(part, all);
    }
    List<Ranking.Entry> best = new ArrayList<>();
    for (int i = 0; i < all.size() && best.size() < n; i++) {
      if (read.matches(among, all.entries().get(i).doc())) {
        best.add(all.entries().get(i));
      }
    }
    return new Ranking(best);
  }

  private List<Ranking.Entry> by(Part part) {
    return switch (part) {
      case WHOLE -> candidates;
      case NEARNESS ->
          candidates.stream().map(entry -> entry.withScore(entry.score() - entry.words())).toList();
      case WORDS ->
          candidates.stream()
              .filter(entry -> entry.words() > 0)
              .map(entry -> entry.withScore(entry.words()))
              .toList();
    };
  }
}
