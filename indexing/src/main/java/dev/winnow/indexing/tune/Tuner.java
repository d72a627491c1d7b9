package dev.winnow.indexing.tune;

import dev.winnow.indexing.model.InvalidInputException;
import dev.winnow.indexing.record.DocumentLayout;
import dev.winnow.indexing.record.LiveMatches;
import dev.winnow.indexing.search.Calibration;
import dev.winnow.indexing.search.Calibration.DataMark;
import dev.winnow.indexing.search.CollectionSearcher;
import dev.winnow.indexing.search.PrefetchMode;
import dev.winnow.indexing.search.ReadContext;
import dev.winnow.indexing.search.SearchLimits;
import dev.winnow.indexing.search.SearchSource;
import dev.winnow.indexing.tune.TuneOutcome.Setting;
import dev.winnow.rerank.DocFilter;
import dev.winnow.rerank.Effort;
import dev.winnow.rerank.Metric;
import dev.winnow.rerank.NearestQuery;
import dev.winnow.rerank.Profile;
import dev.winnow.rerank.QueryContext;
import dev.winnow.rerank.ScoredDocs;
import dev.winnow.rerank.SearchDepth;
import dev.winnow.rerank.SearchRule;
import dev.winnow.rerank.recall.Calibrator;
import dev.winnow.rerank.recall.RecallCurve;
import dev.winnow.rerank.recall.StandIns;
import dev.winnow.rerank.rescore.NearestSearch;
import java.io.IOException;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.stream.IntStream;
import org.apache.lucene.util.VectorUtil;
import org.apache.lucene.util.hnsw.NeighborQueue;
import org.jspecify.annotations.Nullable;

/** Calibrates a collection on a user's queries, against exact answers, and reports on it. */
public final class Tuner {
  private static final int MAX_DEEPENINGS = 6;

  /** Bounds the time and memory of tuning: queries beyond this many true neighbours go unused. */
  private static final int MAX_NEIGHBOURS = 200_000;

  /** With fewer queries, their variance is itself too uncertain to trust. */
  private static final int FEW_QUERIES = 50;

  /** The report has the efforts for so many lower and higher targets too. */
  private static final int NEIGHBOURING_TARGETS = 2;

  /** A walk of fixed width scores about this many codes for each place in its beam. */
  private static final int VISITS_PER_PLACE = 10;

  /** A block of vectors stays in the processor's cache while every query is scored against it. */
  private static final int BLOCK_BYTES = 512 * 1024;

  /** {@code origin} is the document that it was taken from and that it must not find, or -1. */
  @SuppressWarnings("ArrayRecordComponent") // Never compared.
  private record Query(float[] vector, int origin) {}

  /** A query and its right answer, best first. */
  private record Answer(Query query, ScoredDocs best) {
    /** The share of the best k that a search found. A hit that ties with the kth is right. */
    double recallOf(ScoredDocs found, int k) {
      int hits = Math.min(k, best.scores().length);
      float[] scores = found.scores();
      int right = 0;
      while (right < Math.min(hits, scores.length) && scores[right] >= best.scores()[hits - 1]) {
        right++;
      }
      return (double) right / hits;
    }
  }

  /** Every query, searched under one rule: the mean recall, and each one's work and time. */
  @SuppressWarnings("ArrayRecordComponent") // Never compared.
  private record Trial(double recall, List<Profile> work, long[] nanos) {}

  private final ReadContext read;
  private final TuneSpec request;
  private final int k;
  private final double target;
  private final @Nullable DocFilter filter;
  private final List<Answer> answers = new ArrayList<>();

  private Tuner(ReadContext read, TuneSpec request) throws IOException {
    this.read = read;
    this.request = request;
    this.k = request.k();
    this.target = Objects.requireNonNullElse(request.target(), read.settings().recall());
    this.filter = read.matcher(request.filter());
    // Every record's number is gathered, and then copied into an array.
    read.reserve(2L * Integer.BYTES * read.reader().numDocs());
    answer(request.queries().isEmpty() ? sampledQueries() : givenQueries());
    if (answers.isEmpty()) {
      throw new InvalidInputException(
          filter == null
              ? "the collection has too few records to tune on; load them first"
              : "the filter matches too few records to tune on; widen it");
    }
  }

  /** It reads every matching vector once and runs thousands of searches, so it takes seconds. */
  public static TuneOutcome tune(CollectionSearcher searcher, TuneSpec request) {
    return searcher.read(read -> new Tuner(read, request).run(searcher.source()));
  }

  private TuneOutcome run(SearchSource source) throws IOException {
    double recall = Math.clamp(target, Effort.MIN_RECALL, Effort.MAX_RECALL);
    List<RecallCurve> curves = calibrate(recall);
    RecallCurve curve = curves.stream().filter(each -> each.k() == k).findFirst().orElseThrow();
    RecallCurve.Point aim = curve.pointFor(recall);

    Map<Effort, Setting> settings = new LinkedHashMap<>();
    Setting chosen = null;
    int place = curve.points().indexOf(aim);
    int end = Math.min(curve.points().size(), place + NEIGHBOURING_TARGETS + 1);
    for (int i = Math.max(0, place - NEIGHBOURING_TARGETS); i < end; i++) {
      RecallCurve.Point point = curve.points().get(i);
      if (i == place || !settings.containsKey(point.effort())) {
        Trial trial = measure(point.effort());
        boolean shown = point.lowerBound() >= target && trial.recall() >= target;
        boolean reaches = i == place && (shown || trial.recall() == 1);
        settings.put(point.effort(), setting(point, trial, reaches));
        chosen = reaches ? settings.get(point.effort()) : chosen;
      }
    }

    boolean applied = chosen != null && request.apply();
    if (applied) {
      Instant now = Instant.now().truncatedTo(ChronoUnit.SECONDS);
      source.applyTuning(
          recall,
          new Calibration(
              curves, Calibration.Source.TUNE, answers.size(), now, DataMark.of(read.reader())));
    }
    List<Setting> tried = List.copyOf(settings.values());
    String advice = chosen == null ? whatWouldHelp(tried) : caveat();
    return new TuneOutcome(k, target, answers.size(), tried, chosen, applied, advice);
  }

  /**
   * Answers exactly each query that has anything to find, in one pass over the vectors. They may be
   * far larger than RAM, so a scan for each query would read them from disk hundreds of times.
   */
  private void answer(List<Query> queries) throws IOException {
    Metric metric = read.settings().metric();
    int[] docs = liveDocs(filter);
    List<NeighborQueue> nearest =
        queries.stream().map(_ -> new NeighborQueue(Math.max(k, 100), false)).toList();
    int blockSize = Math.min(4096, BLOCK_BYTES / (Float.BYTES * read.settings().dimensions()));
    for (int from = 0; from < docs.length; from += blockSize) {
      int[] block = Arrays.copyOfRange(docs, from, Math.min(docs.length, from + blockSize));
      float[][] vectors = read.vectors(block, PrefetchMode.ALWAYS);
      if (metric == Metric.COSINE) {
        Arrays.stream(vectors).forEach(VectorUtil::l2normalize);
      }
      for (int q = 0; q < queries.size(); q++) {
        collect(metric, queries.get(q), block, vectors, nearest.get(q));
      }
    }
    for (int q = 0; q < queries.size(); q++) {
      Query query = queries.get(q);
      int[] best = nearest.get(q).nodes();
      if (best.length > 0) {
        // Scored again the way a search scores, or rounding could put a true neighbour just below
        // the lowest score that counts as one.
        var scored = read.rescore(query.vector(), best, PrefetchMode.ALWAYS, read.newContext());
        answers.add(new Answer(query, scored));
      }
    }
  }

  private static void collect(
      Metric metric, Query query, int[] docs, float[][] vectors, NeighborQueue nearest) {
    for (int i = 0; i < docs.length; i++) {
      if (docs[i] != query.origin()) {
        nearest.insertWithOverflow(
            docs[i],
            metric == Metric.EUCLIDEAN
                ? -VectorUtil.squareDistance(query.vector(), vectors[i])
                : VectorUtil.dotProduct(query.vector(), vectors[i]));
      }
    }
  }

  private List<RecallCurve> calibrate(double recall) throws IOException {
    Calibrator calibrator = new Calibrator(DocumentLayout.VECTOR, 1, 10, 100, k);
    for (Answer answer : answers) {
      calibrator.add(
          read.searcher(),
          search(answer, Effort.forRecall(recall)),
          answer.best(),
          read.newContext());
    }
    if (calibrator.queries() == 0) {
      throw new InvalidInputException(
          "the collection is still being rewritten from format 1; tune it when that has ended");
    }
    boolean representative =
        !request.queries().isEmpty() && answers.size() >= CalibrationRun.MIN_REAL_QUERIES;
    return calibrator.fit(recall, representative, read.recentQueries().codesPerRead());
  }

  private NearestQuery search(Answer answer, SearchRule rule) {
    return new NearestQuery(answer.query().vector(), k, rule, filter, answer.query().origin());
  }

  private Trial measure(SearchRule rule) throws IOException {
    NearestSearch search = read.nearestSearch(PrefetchMode.ADAPTIVE);
    List<Profile> work = new ArrayList<>();
    long[] nanos = new long[answers.size()];
    double recalls = 0;
    for (Answer answer : answers) {
      QueryContext context = read.newContext();
      long start = System.nanoTime();
      ScoredDocs found = search.find(search(answer, rule), context);
      nanos[work.size()] = System.nanoTime() - start;
      work.add(context.profile());
      recalls += answer.recallOf(found, k);
    }
    return new Trial(recalls / answers.size(), work, nanos);
  }

  /**
   * Programs pass the reply's oversample and ef to their searches. So those do as much work as nine
   * in ten of the trial's searches, and for the chosen setting they are deepened until they reach
   * the target too.
   */
  private Setting setting(RecallCurve.Point point, Trial trial, boolean chosen) throws IOException {
    SearchDepth depth =
        depth(
            percentile(trial.work().stream().mapToLong(Profile::candidates).toArray(), 0.9),
            percentile(trial.work().stream().mapToLong(Profile::visited).toArray(), 0.9)
                / VISITS_PER_PLACE);
    double enough = Math.min(trial.recall(), Math.max(target, point.recall()));
    for (int i = 0; chosen && i < MAX_DEEPENINGS && measure(depth).recall() < enough; i++) {
      depth = depth(depth.candidates() * 3L / 2 + 1, depth.ef() * 3L / 2 + 1);
    }
    // Rounded down, so that k times it stays within the limit on candidates.
    double oversample = Math.floor(100.0 * depth.candidates() / k) / 100;
    return new Setting(
        point.effort(),
        oversample,
        depth.ef(),
        (int) Math.ceil(k * oversample - 1e-6),
        trial.recall(),
        Math.min(trial.recall(), point.lowerBound()),
        trial.work().stream().mapToLong(Profile::pages).average().orElseThrow(),
        percentile(trial.nanos(), 0.5) / 1e6,
        percentile(trial.nanos(), 0.99) / 1e6);
  }

  /** The nearest depth that a request may name. */
  private SearchDepth depth(long candidates, long ef) {
    return new SearchDepth(
        k,
        Math.clamp(candidates, k, SearchLimits.MAX_CANDIDATES),
        Math.clamp(ef, 1, SearchLimits.MAX_CANDIDATES));
  }

  private static long percentile(long[] values, double share) {
    Arrays.sort(values);
    return values[(int) Math.ceil(share * values.length) - 1];
  }

  private List<Query> givenQueries() {
    List<Query> queries = new ArrayList<>();
    for (float[] vector : request.queries()) {
      try {
        read.settings().checkQuery(vector);
      } catch (InvalidInputException e) {
        throw new InvalidInputException("queries[" + queries.size() + "]: " + e.getMessage(), e);
      }
      queries.add(new Query(vector, -1));
    }
    return queries.subList(0, Math.min(queries.size(), MAX_NEIGHBOURS / Math.max(k, 100)));
  }

  // Queries come from the whole collection: a user's need not lie near what a filter lets through.
  private List<Query> sampledQueries() throws IOException {
    int wanted = Math.min(Math.clamp(20_000 / k, 100, 1_000), MAX_NEIGHBOURS / k);
    int records = read.reader().numDocs();
    StandIns standIns = new StandIns(records);
    int[] sample =
        records <= wanted
            ? liveDocs(null)
            : IntStream.generate(() -> standIns.next(read.reader()))
                .distinct()
                .limit(wanted)
                .toArray();
    float[][] vectors = read.vectors(sample, PrefetchMode.ALWAYS);
    List<Query> queries = new ArrayList<>();
    for (int i = 0; i < sample.length; i++) {
      queries.add(new Query(vectors[i], sample[i]));
    }
    return queries;
  }

  private int[] liveDocs(@Nullable DocFilter among) throws IOException {
    IntStream.Builder docs = IntStream.builder();
    LiveMatches.forEach(read.reader(), among, docs);
    return docs.build().toArray();
  }

  private String whatWouldHelp(List<Setting> settings) {
    Setting best = Collections.max(settings, Comparator.comparingDouble(Setting::recallLowerBound));
    List<String> remedies = new ArrayList<>();
    if (best.recall() >= target) {
      remedies.add("give more queries, to narrow the margin");
    }
    if (read.settings().bits() < 4) {
      remedies.add("load the records into a collection with bits = " + 2 * read.settings().bits());
    }
    remedies.add("search with exact = true");
    return String.format(
        Locale.ROOT,
        "No setting reaches a recall of %s. The best, margin %s with gap %s, gives %.4f, or %.4f"
            + " less the sampling error. Lower the target, or %s.",
        target,
        best.effort().margin(),
        best.effort().gap(),
        best.recall(),
        best.recallLowerBound(),
        String.join(", or ", remedies));
  }

  private @Nullable String caveat() {
    long hits = answers.stream().mapToLong(each -> Math.min(k, each.best().docs().length)).sum();
    // The rule of three: no miss in n tries is still in keeping with a rate of 3 / n.
    if (answers.size() >= FEW_QUERIES && 1 - 3.0 / hits >= target) {
      return null;
    }
    return "These %d queries cannot show that others will reach a recall of %s too. %s"
        .formatted(
            answers.size(),
            target,
            target == 1
                ? "Only a search with exact = true is sure to."
                : "Tune again with more of them.");
  }
}
