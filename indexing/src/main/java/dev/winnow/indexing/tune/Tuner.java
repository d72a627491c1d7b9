package dev.winnow.indexing.tune;

import dev.winnow.indexing.filter.RecordFilter;
import dev.winnow.indexing.input.InvalidInputException;
import dev.winnow.indexing.record.DocumentLayout;
import dev.winnow.indexing.request.PrefetchMode;
import dev.winnow.indexing.request.SearchDefaults;
import dev.winnow.indexing.request.SearchLimits;
import dev.winnow.indexing.search.CollectionSearcher;
import dev.winnow.indexing.search.ReadContext;
import dev.winnow.indexing.search.SearchSource;
import dev.winnow.indexing.search.VectorSpace;
import dev.winnow.indexing.tune.ExactNeighbours.Answer;
import dev.winnow.indexing.tune.ExactNeighbours.Query;
import dev.winnow.indexing.tune.TuneOutcome.Setting;
import dev.winnow.rerank.DocFilter;
import dev.winnow.rerank.SearchDepth;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.SplittableRandom;
import org.jspecify.annotations.Nullable;

/**
 * Finds the cheapest search depth that reaches a recall.
 *
 * <p>A true neighbour is missed because the graph search never saw it, which a larger {@code ef}
 * cures, or because its code ranked it too low, which only more candidates cure. So for each
 * oversample in turn the width is doubled while that can still close the gap, until the pages alone
 * cost more than the best setting found.
 */
public final class Tuner {
  private static final double[] OVERSAMPLES = {
    1, 1.5, 2, 3, 4, 5, 6, 8, 11, 16, 24, 32, 48, 64, 100
  };
  private static final int NARROWEST_EF = 64;
  private static final int MAX_WIDENINGS = 5;

  /**
   * A sampled record is left out of its result but not out of the graph, where its own links lead
   * to its neighbours. That flatters a narrow search most, so those are not tried.
   */
  private static final int NARROWEST_EF_FOR_RECORDS = 128;

  /** Bounds the time and memory of tuning: queries beyond this many true neighbours go unused. */
  private static final int MAX_NEIGHBOURS = 200_000;

  /** With fewer queries, their variance is itself too uncertain to trust. */
  private static final int FEW_QUERIES = 50;

  private final ReadContext call;
  private final TuneSpec request;
  private final VectorSpace space;
  private final List<Trial> trials = new ArrayList<>();

  private Tuner(ReadContext call, TuneSpec request, VectorSpace space) {
    this.call = call;
    this.request = request;
    this.space = space;
  }

  /**
   * Measures search depths against exact search and picks the cheapest that reaches the target. It
   * reads every matching vector once and runs thousands of searches, so it takes seconds or more.
   */
  public static TuneOutcome tune(CollectionSearcher searcher, TuneSpec request) {
    return searcher.read(
        null, call -> new Tuner(call, request, searcher.space()).run(searcher.source()));
  }

  private TuneOutcome run(SearchSource source) throws IOException {
    List<Query> queries = request.queries().isEmpty() ? sampledQueries() : givenQueries();
    int[] docs = DocumentLayout.matchingDocs(call.reader(), request.filter());
    List<Answer> answers = ExactNeighbours.find(call, space, queries, docs, request.k());
    if (answers.isEmpty()) {
      throw new InvalidInputException(
          RecordFilter.isEmpty(request.filter())
              ? "the collection has too few records to tune on; load them first"
              : "the filter matches too few records to tune on; widen it");
    }
    tryDepths(answers);
    Setting chosen = cheapest().map(Trial::setting).orElse(null);
    boolean applied = chosen != null && request.apply();
    if (chosen != null && applied) {
      source.storeDefaults(new SearchDefaults(request.k(), chosen.oversample(), chosen.ef()));
    }
    return new TuneOutcome(
        request.k(),
        request.target(),
        answers.size(),
        trials.stream()
            .sorted(Comparator.comparingDouble(Trial::cost))
            .map(Trial::setting)
            .toList(),
        chosen,
        applied,
        chosen == null ? whatWouldHelp() : caveat(answers));
  }

  private List<Query> givenQueries() {
    List<Query> queries = new ArrayList<>();
    for (float[] vector : request.queries()) {
      try {
        space.checkQuery(vector);
      } catch (IllegalArgumentException e) {
        throw new InvalidInputException("queries[" + queries.size() + "]: " + e.getMessage(), e);
      }
      queries.add(new Query(vector, -1));
    }
    return queries.subList(0, Math.min(queries.size(), MAX_NEIGHBOURS / request.k()));
  }

  // Queries come from the whole collection: a user's need not lie near what a filter lets through.
  private List<Query> sampledQueries() throws IOException {
    int[] live = DocumentLayout.matchingDocs(call.reader(), RecordFilter.ALL);
    int wanted =
        Math.min(Math.clamp(20_000 / request.k(), 100, 1_000), MAX_NEIGHBOURS / request.k());
    int[] sample =
        live.length <= wanted
            ? live
            : new SplittableRandom(live.length)
                .ints(0, live.length)
                .distinct()
                .limit(wanted)
                .map(i -> live[i])
                .toArray();
    float[][] vectors =
        call.rescorer(PrefetchMode.ALWAYS)
            .read(call.searcher(), DocumentLayout.VECTOR, sample, call.newContext());
    List<Query> queries = new ArrayList<>();
    for (int i = 0; i < sample.length; i++) {
      queries.add(new Query(vectors[i], sample[i]));
    }
    return queries;
  }

  private void tryDepths(List<Answer> answers) throws IOException {
    DocFilter filter = call.matcher(request.filter());
    int narrowest = request.queries().isEmpty() ? NARROWEST_EF_FOR_RECORDS : NARROWEST_EF;
    for (double oversample : OVERSAMPLES) {
      if (request.k() * oversample > SearchLimits.MAX_CANDIDATES) {
        return;
      }
      double costToBeat = cheapest().map(Trial::cost).orElse(Double.POSITIVE_INFINITY);
      SearchDepth depth = space.depth(request.k(), oversample, narrowest, null);
      Trial trial = Trial.run(call, answers, filter, oversample, depth);
      trials.add(trial);
      if (trial.cost() >= costToBeat) {
        return;
      }
      for (int widenings = 0; widenings < MAX_WIDENINGS; widenings++) {
        if (trial.reaches(request.target())
            || trial.cost() >= costToBeat
            || 2 * depth.ef() > SearchLimits.MAX_CANDIDATES) {
          break;
        }
        depth = new SearchDepth(depth.k(), depth.candidates(), 2 * depth.ef());
        Trial wider = Trial.run(call, answers, filter, oversample, depth);
        trials.add(wider);
        double gain = wider.setting().recall() - trial.setting().recall();
        trial = wider;
        // Each doubling gains about half of what the last did.
        if (trial.setting().recallLowerBound() + 1.5 * gain < request.target()) {
          break;
        }
      }
    }
  }

  private Optional<Trial> cheapest() {
    return trials.stream()
        .filter(trial -> trial.reaches(request.target()))
        .min(Comparator.comparingDouble(Trial::cost));
  }

  private String whatWouldHelp() {
    Setting best =
        trials.stream()
            .map(Trial::setting)
            .max(Comparator.comparingDouble(Setting::recallLowerBound))
            .orElseThrow();
    List<String> remedies = new ArrayList<>();
    if (best.recall() >= request.target()) {
      remedies.add("give more queries, to narrow the margin");
    }
    if (space.bits() < 4) {
      remedies.add("load the records into a collection with bits = " + 2 * space.bits());
    }
    remedies.add("search with exact = true");
    return String.format(
        Locale.ROOT,
        "No setting reaches a recall of %s. The best, oversample %s with ef %d, gives %.4f, or %.4f"
            + " less the sampling error. Lower the target, or %s.",
        request.target(),
        best.oversample(),
        best.ef(),
        best.recall(),
        best.recallLowerBound(),
        String.join(", or ", remedies));
  }

  private @Nullable String caveat(List<Answer> answers) {
    if (answers.size() >= FEW_QUERIES && 1 - Trial.smallestMargin(answers) >= request.target()) {
      return null;
    }
    return "These %d queries cannot show that others will reach a recall of %s too. %s"
        .formatted(
            answers.size(),
            request.target(),
            request.target() == 1
                ? "Only a search with exact = true is sure to."
                : "Tune again with more of them.");
  }
}
