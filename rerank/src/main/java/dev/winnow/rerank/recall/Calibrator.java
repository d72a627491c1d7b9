package dev.winnow.rerank.recall;

import dev.winnow.rerank.Effort;
import dev.winnow.rerank.NearestQuery;
import dev.winnow.rerank.QueryContext;
import dev.winnow.rerank.ScoredDocs;
import dev.winnow.rerank.internal.search.SearchTrace;
import dev.winnow.rerank.internal.search.SearchedSegment;
import dev.winnow.rerank.rescore.NearestSearch;
import dev.winnow.rerank.rescore.Rescorer;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.DoubleStream;
import org.apache.lucene.index.LeafReaderContext;
import org.apache.lucene.search.IndexSearcher;

/**
 * Finds the efforts that give recalls on one index: {@link #add} some queries, then {@link #fit}.
 * Each query is searched once or twice for each k, however many efforts are compared, and may run
 * on a later view of the index than the last. For one thread.
 */
public final class Calibrator {
  private static final double[] TARGETS = {
    0.5, 0.7, 0.8, 0.9, 0.93, 0.95, 0.96, 0.97, 0.98, 0.985, 0.99, 0.995, Effort.MAX_RECALL
  };

  /**
   * Exact answers would cost a pass over the disk, and push hot vectors out of the page cache. This
   * search walks about seven times as far as a usual one, or scans all codes if that costs less.
   * Where that is not enough, its patience takes it further.
   */
  private static final Effort THOROUGH = new Effort(SearchTrace.MAX_MARGIN, 10, 150, 30, 50);

  /** That search asks for at least this many hits, since a few would say little of its progress. */
  private static final int THOROUGH_K = 100;

  /**
   * That search misses about one neighbour in a thousand, so it cannot vouch for more than this.
   */
  private static final double MAX_VOUCHED_RECALL = 0.99;

  private final String field;
  private boolean exact = true;
  private final SortedMap<Integer, Traces> traces = new TreeMap<>();

  /** Those for one k, by their doubt. */
  private record Traces(List<SearchTrace> usual, List<SearchTrace> narrow) {}

  /** Calibrates for these numbers of hits. */
  public Calibrator(String field, int... ks) {
    this.field = field;
    for (int k : ks) {
      traces.put(k, new Traces(new ArrayList<>(), new ArrayList<>()));
    }
  }

  /** The most hits that a query is traced for, which is how many its right answer needs. */
  public int maxK() {
    return traces.lastKey();
  }

  public int queries() {
    return traces.firstEntry().getValue().usual().size();
  }

  /**
   * Adds a query, whose answer is taken from a far more thorough search.
   *
   * @param hidden see {@link NearestQuery}
   */
  public void add(
      IndexSearcher searcher, Rescorer rescorer, float[] vector, int hidden, QueryContext context)
      throws IOException {
    exact = false;
    NearestQuery query =
        new NearestQuery(vector, Math.max(maxK(), THOROUGH_K), THOROUGH, null, hidden);
    add(
        searcher,
        query,
        new NearestSearch(searcher, field, rescorer).find(query, context),
        context);
  }

  /**
   * Adds a query whose right answer, for {@link #maxK} hits, is known. Its k and rule are ignored.
   */
  public void add(
      IndexSearcher searcher, NearestQuery query, ScoredDocs answer, QueryContext context)
      throws IOException {
    List<LeafReaderContext> withoutCodes = new ArrayList<>();
    List<SearchedSegment> segments =
        SearchedSegment.of(searcher.getIndexReader(), field, query, withoutCodes);
    float[] scores = answer.scores();
    if (scores.length == 0 || !withoutCodes.isEmpty()) {
      return;
    }
    boolean hasTails =
        segments.stream()
            .anyMatch(segment -> segment.vectors().layout().quantizer().tailBytes() > 0);
    for (Map.Entry<Integer, Traces> entry : traces.entrySet()) {
      int k = entry.getKey();
      int tied = Math.min(k, scores.length);
      while (tied < scores.length && scores[tied] == scores[tied - 1]) {
        tied++;
      }
      int[] truth = Arrays.copyOf(answer.docs(), tied);
      Traces own = entry.getValue();
      SearchTrace usual =
          new SearchTrace(segments, query.vector(), k, Effort.USUAL_DOUBT, truth, context);
      own.usual().add(usual);
      // A stored record cannot show that real queries would bear a narrow doubt.
      if (query.hidden() < 0 && usual.walked() && hasTails) {
        own.narrow()
            .add(
                new SearchTrace(
                    segments, query.vector(), k, EffortFit.NARROW_DOUBT, truth, context));
      }
    }
  }

  /**
   * A curve for each k, from at least one query.
   *
   * @param target gets a point of its own, beside the usual ones
   * @param representative whether the queries are like those to come. Tight caps lower the p99, but
   *     would cut harder queries short. Other queries must also clear a target by twice their error
   * @param codesPerRead a {@link ReadCost#value}. It divides the work between walks and reads, and
   *     has no part in the recall
   */
  public List<RecallCurve> fit(double target, boolean representative, double codesPerRead) {
    List<RecallCurve> curves = new ArrayList<>();
    traces.forEach(
        (k, own) -> {
          EffortFit fit = new EffortFit(own.usual(), own.narrow(), representative, codesPerRead);
          DoubleStream targets =
              DoubleStream.concat(Arrays.stream(TARGETS), DoubleStream.of(target))
                  .distinct()
                  .sorted();
          List<RecallCurve.Point> points =
              targets
                  .mapToObj(each -> fit.pointFor(each, exact || each <= MAX_VOUCHED_RECALL))
                  .toList();
          curves.add(new RecallCurve(k, points));
        });
    return curves;
  }
}
