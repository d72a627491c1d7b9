package dev.winnow.indexing.tune;

import dev.winnow.indexing.record.DocumentLayout;
import dev.winnow.indexing.search.Calibration;
import dev.winnow.indexing.search.DataMark;
import dev.winnow.indexing.search.MeasuredRecall;
import dev.winnow.indexing.search.RecallCurve;
import dev.winnow.indexing.search.RecallPolicy;
import dev.winnow.rerank.Effort;
import dev.winnow.rerank.NearestQuery;
import dev.winnow.rerank.QueryContext;
import dev.winnow.rerank.SearchRule;
import dev.winnow.rerank.rescore.NearestSearch;
import dev.winnow.rerank.rescore.Rescorer;
import java.io.IOException;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Objects;
import java.util.SplittableRandom;
import java.util.function.IntFunction;
import java.util.stream.Stream;
import org.apache.lucene.index.IndexReader;
import org.apache.lucene.index.MultiBits;
import org.apache.lucene.search.IndexSearcher;
import org.apache.lucene.util.Bits;

/**
 * One background check of a collection, which measures its {@link RecallCurve}s query by query.
 *
 * <p>A query is a stored record, hidden from its own search. Exact answers would cost a pass over
 * the disk and push hot vectors out of the page cache. So the answer is that of a search which goes
 * far beyond the highest rung. Each query may run on a later view than the last, so that a check
 * keeps no old files alive. For one thread.
 */
final class RecallCheck {
  /** Enough for a sampling error of about 0.003 on the short list. */
  static final int QUERIES = 320;

  /** A first result is stored after this many. */
  static final int EARLY_QUERIES = 48;

  private static final int FEW_HITS = 10;
  private static final int MANY_HITS = 100;
  private static final Effort DEEP = new Effort(4, 0.6);

  private final RecallPolicy policy;
  private final Rescorer rescorer;
  private final DataMark mark;
  private final int wanted;
  private final SplittableRandom random;
  private final List<RecallTally> few = tallies();
  private final List<RecallTally> many = tallies();
  private final RecallTally tuned = new RecallTally();
  private int queries;

  /** Begins a check of at least two records. */
  RecallCheck(RecallPolicy policy, IndexReader reader, Rescorer rescorer) {
    this.policy = policy;
    this.rescorer = rescorer;
    this.mark = DataMark.of(reader);
    this.wanted = Math.min(QUERIES, reader.numDocs());
    this.random = new SplittableRandom(mark.newestSegment() * 31 + mark.records());
  }

  private static List<RecallTally> tallies() {
    return Stream.generate(RecallTally::new).limit(RecallCurve.RUNGS).toList();
  }

  /** Whether a collection's last check, if any, no longer speaks for it. */
  static boolean isDue(RecallPolicy policy, IndexReader reader) {
    Calibration last = policy.calibration();
    return reader.numDocs() >= 2
        && (last == null
            || !last.complete()
            || policy.measured().isEmpty()
            || last.mark().isOutdatedBy(reader));
  }

  /** Whether the data and the tuned setting are still near enough to those that it began with. */
  boolean stillFits(RecallPolicy now, IndexReader reader) {
    return reader.numDocs() >= 2
        && Objects.equals(now.tuned(), policy.tuned())
        && (queries < EARLY_QUERIES || !mark.isOutdatedBy(reader));
  }

  int queries() {
    return queries;
  }

  boolean isComplete() {
    return queries >= wanted;
  }

  /** Runs one more query. */
  void step(IndexSearcher view) throws IOException {
    int origin = randomRecord(view.getIndexReader());
    float[] query =
        rescorer.read(view, DocumentLayout.VECTOR, new int[] {origin}, new QueryContext())[0];
    NearestSearch search = new NearestSearch(view, DocumentLayout.VECTOR, rescorer);
    float[] best =
        search
            .find(new NearestQuery(query, MANY_HITS, DEEP, null, origin), new QueryContext())
            .scores();
    IntFunction<RightAnswer> answer =
        k ->
            new RightAnswer(
                query, origin, Math.min(k, best.length), best[Math.min(k, best.length) - 1]);
    climb(search, answer.apply(FEW_HITS), few);
    climb(search, answer.apply(MANY_HITS), many);
    if (policy.tuned() != null) {
      RightAnswer right = answer.apply(tunedHits());
      SearchRule rule = policy.rule(right.hits(), RecallPolicy.Parameters.NONE, false);
      tuned.add(recall(search, right, rule), right.hits());
    }
    queries++;
  }

  private int tunedHits() {
    return Math.min(MANY_HITS, Objects.requireNonNull(policy.tuned()).k());
  }

  private int randomRecord(IndexReader reader) {
    Bits live = MultiBits.getLiveDocs(reader);
    int doc = random.nextInt(reader.maxDoc());
    while (live != null && !live.get(doc)) {
      doc = random.nextInt(reader.maxDoc());
    }
    return doc;
  }

  /** More effort finds no less, so a query that is fully answered need not be run again. */
  private static void climb(NearestSearch search, RightAnswer answer, List<RecallTally> rungs)
      throws IOException {
    double recall = 0;
    for (int rung = 0; rung < rungs.size(); rung++) {
      if (recall < 1) {
        Effort effort = Effort.forNines(RecallCurve.ninesOfRung(rung));
        recall = Math.max(recall, recall(search, answer, effort));
      }
      rungs.get(rung).add(recall, answer.hits());
    }
  }

  private static double recall(NearestSearch search, RightAnswer answer, SearchRule rule)
      throws IOException {
    return answer.recallOf(search.find(answer.search(rule, null), new QueryContext()));
  }

  /** What the queries so far show, of which there is at least one. */
  Calibration result() {
    Instant at = Instant.now().truncatedTo(ChronoUnit.SECONDS);
    return new Calibration(
        curve(FEW_HITS, few),
        curve(MANY_HITS, many),
        policy.tuned() == null
            ? null
            : new MeasuredRecall(tunedHits(), rounded(tuned.mean()), queries, at),
        queries,
        isComplete(),
        at,
        mark);
  }

  private static RecallCurve curve(int k, List<RecallTally> rungs) {
    return new RecallCurve(
        k,
        rungs.stream().map(rung -> rounded(rung.mean())).toList(),
        rungs.stream().map(rung -> rounded(rung.lowerBound())).toList());
  }

  private static double rounded(double recall) {
    return Math.round(recall * 1e5) / 1e5;
  }
}
