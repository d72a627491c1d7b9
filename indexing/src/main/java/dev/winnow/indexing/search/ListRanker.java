package dev.winnow.indexing.search;

import dev.winnow.indexing.search.Scoring.Part;
import dev.winnow.indexing.search.SearchOutcome.ScoreParts;
import dev.winnow.rerank.DocFilter;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Gives every score to one list of candidates and ranks those, looking no further. It serves the
 * caller's ids, a given depth, fusion by rank and token vectors. For one search.
 */
final class ListRanker {
  /** A list of candidates is at least this deep, unless the request gives its depth. */
  static final int MIN_DEPTH = 100;

  private final Search search;
  private final ReadContext read;
  private final SearchSpec request;
  private final Scoring scoring;
  private final Map<Part, Ranking> sorted = new EnumMap<>(Part.class);
  private List<Ranking.Entry> candidates = List.of();
  private List<String> missing = List.of();

  /** How deep the list goes, and whether a deeper one would have more. */
  private int depth;

  private boolean canDeepen;

  /** The most hits that the list was made to give. */
  private int listedFor;

  ListRanker(Search search, Scoring scoring) {
    this.search = search;
    this.scoring = scoring;
    read = search.read;
    request = search.request;
  }

  /** How many candidates it takes to find the best n. */
  static int depthFor(int n, SearchSpec request, @Nullable LateInteraction tokens) {
    int needed = tokens == null ? Math.max(n, MIN_DEPTH) : tokens.depth(n);
    return Objects.requireNonNullElse(request.fusionOrDefault().depth(), needed);
  }

  void listFor(int n) throws IOException {
    if (n > listedFor) {
      listedFor = n;
      list(Math.max(depth, depthFor(n, request, search.tokens)));
    }
  }

  boolean deepen() throws IOException {
    if (!canDeepen) {
      return false;
    }
    list(Math.min(3 * depth, SearchLimits.MAX_K));
    return true;
  }

  List<String> missing() {
    return missing;
  }

  private void list(int newDepth) throws IOException {
    List<Ranking.Entry> found = request.ids() == null ? retrieve(newDepth) : given(request.ids());
    if (request.tokenDepth() != null) {
      Ranking best = Ranking.of(fused(found), read.ids()).page(0, request.tokenDepth());
      Set<Integer> docs =
          best.entries().stream().map(Ranking.Entry::doc).collect(Collectors.toSet());
      found = found.stream().filter(entry -> docs.contains(entry.doc())).toList();
    }
    candidates = fused(search.tokens == null ? found : search.tokens.rescore(found, listedFor));
    sorted.clear();
  }

  private List<Ranking.Entry> given(List<String> ids) throws IOException {
    ReadContext.Found found = read.find(ids);
    missing = found.missing();
    IntStream.Builder docs = IntStream.builder();
    for (int doc : found.docs()) {
      if (doc != search.origin && read.matches(search.filter, doc)) {
        docs.add(doc);
      }
    }
    return scoring.score(Part.WHOLE, Ranking.EMPTY, docs.build().toArray());
  }

  @SuppressWarnings("ReferenceEquality") // A filter is a function, and has no other equality.
  private List<Ranking.Entry> retrieve(int newDepth) throws IOException {
    read.reserve(2L * (newDepth - depth) * Ranking.ENTRY_BYTES);
    depth = newDepth;
    List<Ranking.Entry> found = bestAmong(search.preferred);
    if (found.size() < depth && search.preferred != search.filter) {
      // Every preferred record is listed, so the others may follow.
      Map<Integer, Ranking.Entry> byDoc = new LinkedHashMap<>();
      found.forEach(entry -> byDoc.put(entry.doc(), entry));
      bestAmong(search.filter).forEach(entry -> byDoc.putIfAbsent(entry.doc(), entry));
      found = List.copyOf(byDoc.values());
    }
    canDeepen = !request.fixesCandidates() && depth < SearchLimits.MAX_K && found.size() >= depth;
    return found;
  }

  private List<Ranking.Entry> bestAmong(@Nullable DocFilter among) throws IOException {
    Ranking lifted = Ranking.EMPTY;
    if (request.ranksBySum()) {
      lifted = new ThresholdRanker(search, scoring, Part.WHOLE, depth).best(among);
      // A boost counts for far more beside one cosine than beside a MaxSim, so the boosted records
      // alone would crowd out the best by their tokens.
      if (request.text() != null || request.tokenDepth() != null) {
        return lifted.entries();
      }
    } else if (request.text() != null && request.fusionOrDefault().textWeight() > 0) {
      lifted = new ThresholdRanker(search, scoring, Part.WORDS, depth).best(among);
    }
    Ranking near = scoring.byVector(Part.WHOLE) ? search.nearest(depth, among) : Ranking.EMPTY;
    return scoring.score(Part.WHOLE, near, lifted.docs());
  }

  /** Reciprocal rank fusion, if it is asked for. A hit shows only the scores whose ranks count. */
  private List<Ranking.Entry> fused(List<Ranking.Entry> scored) {
    if (!request.isFusedByRank()) {
      return scored;
    }
    FusionSpec how = request.fusionOrDefault();
    boolean byTokens = scored.stream().anyMatch(entry -> entry.parts().tokens() != null);
    Map<Float, Integer> nearRanks =
        ranks(scored, byTokens ? ScoreParts::tokens : ScoreParts::vector);
    Map<Float, Integer> textRanks = ranks(scored, ScoreParts::text);
    textRanks.remove(0f); // It has none of the words.
    List<Ranking.Entry> fused = new ArrayList<>();
    for (Ranking.Entry entry : scored) {
      ScoreParts parts = entry.parts();
      Integer nearRank = nearRanks.get(byTokens ? parts.tokens() : parts.vector());
      Integer textRank = textRanks.get(parts.text());
      double nearness = nearRank == null ? 0 : how.vectorWeight() / (how.constant() + nearRank);
      double words = textRank == null ? 0 : how.textWeight() / (how.constant() + textRank);
      double score = nearness + words + Objects.requireNonNullElse(parts.boost(), 0f);
      Float vector = nearRank != null || byTokens ? parts.vector() : null;
      Float text = textRank != null ? parts.text() : null;
      ScoreParts shown = new ScoreParts(vector, text, parts.boost(), parts.tokens());
      fused.add(
          entry.score() == LateInteraction.LAST
              ? new Ranking.Entry(entry.doc(), LateInteraction.LAST, 0, shown)
              : new Ranking.Entry(entry.doc(), (float) score, (float) words, shown));
    }
    return fused;
  }

  /** The rank of each score that counts, from 1. Equal scores share the best of their ranks. */
  private Map<Float, Integer> ranks(
      List<Ranking.Entry> scored, Function<ScoreParts, @Nullable Float> score) {
    List<Float> order =
        scored.stream()
            .map(entry -> score.apply(entry.parts()))
            .filter(Objects::nonNull)
            .sorted(Comparator.reverseOrder())
            .limit(request.ids() == null ? depth : scored.size())
            .toList();
    Map<Float, Integer> ranks = new HashMap<>();
    for (int i = 0, rank = 1; i < order.size(); i++) {
      rank = order.get(i) < order.get(rank - 1) ? i + 1 : rank;
      ranks.put(order.get(i), rank);
    }
    return ranks;
  }

  Ranking best(Part part, int n, @Nullable DocFilter among) throws IOException {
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
    Stream<Ranking.Entry> all = candidates.stream();
    return switch (part) {
      case WHOLE -> candidates;
      case NEARNESS -> all.map(hit -> hit.withScore(hit.score() - hit.words())).toList();
      case WORDS ->
          all.filter(hit -> hit.words() > 0).map(hit -> hit.withScore(hit.words())).toList();
    };
  }
}
