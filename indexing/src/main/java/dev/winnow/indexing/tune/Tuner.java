package dev.winnow.indexing.tune;

import dev.winnow.indexing.filter.RecordFilter;
import dev.winnow.indexing.model.InvalidInputException;
import dev.winnow.indexing.record.DocumentLayout;
import dev.winnow.indexing.search.CollectionSearcher;
import dev.winnow.indexing.search.PrefetchMode;
import dev.winnow.indexing.search.ReadContext;
import dev.winnow.indexing.search.SearchDefaults;
import dev.winnow.indexing.search.SearchSource;
import dev.winnow.indexing.tune.ExactNeighbours.Query;
import dev.winnow.indexing.tune.TuneOutcome.Setting;
import dev.winnow.rerank.DocFilter;
import dev.winnow.rerank.Effort;
import dev.winnow.rerank.SearchDepth;
import dev.winnow.rerank.SearchRule;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.SplittableRandom;
import org.apache.lucene.util.IOFunction;
import org.jspecify.annotations.Nullable;

/** Finds the cheapest effort that reaches a recall, graded against exact answers. */
public final class Tuner {
  private static final int MAX_DEEPENINGS = 6;

  /** Bounds the time and memory of tuning: queries beyond this many true neighbours go unused. */
  private static final int MAX_NEIGHBOURS = 200_000;

  /** With fewer queries, their variance is itself too uncertain to trust. */
  private static final int FEW_QUERIES = 50;

  private final ReadContext call;
  private final TuneSpec request;

  private Tuner(ReadContext call, TuneSpec request) {
    this.call = call;
    this.request = request;
  }

  /**
   * Measures search depths against exact search and picks the cheapest that reaches the target. It
   * reads every matching vector once and runs thousands of searches, so it takes seconds or more.
   */
  public static TuneOutcome tune(CollectionSearcher searcher, TuneSpec request) {
    return searcher.read(null, call -> new Tuner(call, request).run(searcher.source()));
  }

  private TuneOutcome run(SearchSource source) throws IOException {
    // Every record's number is gathered, and then copied into an array.
    call.caller().reserve().accept(2L * Integer.BYTES * call.reader().numDocs());
    List<Query> queries = request.queries().isEmpty() ? sampledQueries() : givenQueries();
    DocFilter filter = call.matcher(request.filter());
    int[] docs = DocumentLayout.matchingDocs(call.reader(), filter);
    List<RightAnswer> answers =
        ExactNeighbours.find(call, call.settings(), queries, docs, request.k());
    if (answers.isEmpty()) {
      throw new InvalidInputException(
          RecordFilter.isEmpty(request.filter())
              ? "the collection has too few records to tune on; load them first"
              : "the filter matches too few records to tune on; widen it");
    }
    IOFunction<SearchRule, Trial> measure =
        rule -> Trial.run(call, answers, filter, request.k(), rule);
    List<Trial> trials =
        new ArrayList<>(EffortClimb.run(measure::apply, request.target()).values());
    trials.sort(Comparator.comparingDouble(Trial::cost));
    List<Setting> settings = new ArrayList<>();
    Setting chosen = null;
    for (Trial trial : trials) {
      if (chosen == null && trial.reaches(request.target())) {
        chosen = setting(trial, depthThatReaches(trial.likeDepth(), measure));
        settings.add(chosen);
      } else {
        settings.add(setting(trial, trial.likeDepth()));
      }
    }
    boolean applied = chosen != null && request.apply();
    if (chosen != null && applied) {
      source.storeDefaults(
          new SearchDefaults(
              request.k(), chosen.oversample(), chosen.ef(), chosen.effort(), request.target()));
    }
    String advice = chosen == null ? whatWouldHelp(settings) : caveat(answers);
    return new TuneOutcome(
        request.k(), request.target(), answers.size(), settings, chosen, applied, advice);
  }

  /** Programs pass the reply's oversample and ef to their searches, so those must do as well. */
  private SearchDepth depthThatReaches(SearchDepth guess, IOFunction<SearchRule, Trial> measure)
      throws IOException {
    SearchDepth depth = guess;
    for (int i = 0; i < MAX_DEEPENINGS && !measure.apply(depth).reaches(request.target()); i++) {
      depth = Trial.depth(request.k(), depth.candidates() * 3L / 2 + 1, depth.ef() * 3L / 2 + 1);
    }
    return depth;
  }

  private Setting setting(Trial trial, SearchDepth depth) {
    // Rounded down, so that k times it stays within the limit on candidates.
    double oversample = Math.floor(100.0 * depth.candidates() / request.k()) / 100;
    return new Setting(
        (Effort) trial.rule(),
        oversample,
        depth.ef(),
        (int) Math.ceil(request.k() * oversample - 1e-6),
        trial.recalls().mean(),
        trial.recalls().lowerBound(),
        trial.pages(),
        trial.p50Millis(),
        trial.p99Millis());
  }

  private List<Query> givenQueries() {
    List<Query> queries = new ArrayList<>();
    for (float[] vector : request.queries()) {
      try {
        call.settings().checkQuery(vector);
      } catch (InvalidInputException e) {
        throw new InvalidInputException("queries[" + queries.size() + "]: " + e.getMessage(), e);
      }
      queries.add(new Query(vector, -1));
    }
    return queries.subList(0, Math.min(queries.size(), MAX_NEIGHBOURS / request.k()));
  }

  // Queries come from the whole collection: a user's need not lie near what a filter lets through.
  private List<Query> sampledQueries() throws IOException {
    int[] live = DocumentLayout.matchingDocs(call.reader(), null);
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

  private String whatWouldHelp(List<Setting> settings) {
    Setting best = Collections.max(settings, Comparator.comparingDouble(Setting::recallLowerBound));
    List<String> remedies = new ArrayList<>();
    if (best.recall() >= request.target()) {
      remedies.add("give more queries, to narrow the margin");
    }
    if (call.settings().bits() < 4) {
      remedies.add("load the records into a collection with bits = " + 2 * call.settings().bits());
    }
    remedies.add("search with exact = true");
    return String.format(
        Locale.ROOT,
        "No setting reaches a recall of %s. The best, margin %s with gap %s, gives %.4f, or %.4f"
            + " less the sampling error. Lower the target, or %s.",
        request.target(),
        best.effort().margin(),
        best.effort().gap(),
        best.recall(),
        best.recallLowerBound(),
        String.join(", or ", remedies));
  }

  private @Nullable String caveat(List<RightAnswer> answers) {
    long hits = answers.stream().mapToLong(RightAnswer::hits).sum();
    if (answers.size() >= FEW_QUERIES && 1 - RecallTally.smallestMargin(hits) >= request.target()) {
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
