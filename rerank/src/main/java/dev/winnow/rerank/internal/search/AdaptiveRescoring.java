package dev.winnow.rerank.internal.search;

import dev.winnow.rerank.Effort;
import dev.winnow.rerank.Metric;
import dev.winnow.rerank.Profile;
import dev.winnow.rerank.QueryContext;
import dev.winnow.rerank.internal.code.Quantizer;
import dev.winnow.rerank.internal.graph.Scored;
import dev.winnow.rerank.internal.segment.FieldLayout;
import dev.winnow.rerank.internal.simd.ShortSort;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Supplier;
import org.apache.lucene.util.ArrayUtil;
import org.apache.lucene.util.IntsRefBuilder;
import org.jspecify.annotations.Nullable;

/**
 * Asks for exact scores until the best k are sure: until no doc that is left has an estimate within
 * the margin of the kth best exact score.
 *
 * <pre>
 *   estimate ± margin      ├──●──┤  ├──●──┤            read
 *                     ├────●────┤                      read: it may be above the threshold
 *               ├──●──┤      ┆                         left
 *                            threshold: the kth best score
 * </pre>
 *
 * Each round waits for the disk once, so the first is made to be the only one for nearly all
 * queries: it predicts the threshold from the estimates. Another follows only if that was far off.
 */
final class AdaptiveRescoring implements Shortlists {
  /** The most standard errors by which selection bias may widen the margin. */
  private static final float MAX_BIAS = 2;

  /**
   * A filter may leave only docs that nearly tie, whose best estimates are all lucky. Listing nodes
   * this many errors further down spares such a search from having to {@link #beginAgain}.
   */
  private static final float FILTER_RESERVE = 1;

  /** No further round is started for docs that are within the margin by less than this. */
  private static final float TOLERANCE = 0.75f;

  /** Nor for one doubtful doc among this many hits, since most such docs do not belong. */
  private static final int HITS_PER_UNREAD = 25;

  private static final int MAX_ROUNDS = 3;
  private static final int MAX_READS = 100_000;

  /** The beam is this much wider than k, so that a short list does not end a walk by chance. */
  private static final int EXTRA_WIDTH = 10;

  /**
   * Up to this many docs for each place in the beam are all read, so few records are never missed.
   */
  private static final int READ_ALL_PER_PLACE = 5;

  private final Supplier<CodeSearch> newSearch;
  private final Metric metric;
  private final int k;
  private final boolean readsAll;
  private final float margin;
  private final QueryContext context;

  private final List<int[]> batches = new ArrayList<>();
  private CodeSearch search;

  /**
   * The places that were read before the search began again, in ascending order; null until then.
   */
  private int @Nullable [] readBefore;

  /** Counted in nodes, as a calibration counts them, so copies do not use up the cap. */
  private long readsLeft;

  private int leastNodes;

  AdaptiveRescoring(
      List<SearchedSegment> segments, float[] query, int k, Effort effort, QueryContext context) {
    long eligible = 0;
    boolean filtered = false;
    for (SearchedSegment segment : segments) {
      eligible += segment.eligible();
      filtered |= segment.matches() != null;
    }
    this.readsAll = eligible <= READ_ALL_PER_PLACE * ((long) k + EXTRA_WIDTH);
    int width = readsAll ? Integer.MAX_VALUE : k + EXTRA_WIDTH;
    WalkRule rule =
        WalkRule.of(
            gap(effort.gap(), k),
            effort.visits() * visitUnit(segments, k),
            effort.patience(),
            width,
            (float) effort.doubt());
    this.margin = (float) effort.margin();
    float reserve = Math.max(0, margin) + MAX_BIAS + (filtered ? FILTER_RESERVE : 0);
    this.newSearch = () -> new CodeSearch(segments, query, width, reserve, rule, context);
    this.search = newSearch.get();
    this.metric = segments.isEmpty() ? Metric.DOT : segments.getFirst().vectors().layout().metric();
    this.k = k;
    this.context = context;
    this.readsLeft = readsAll ? eligible : maxReads(effort.reads(), k);
  }

  /**
   * The nodes of a wide beam link to one another, so each has many ways in and a smaller gap finds
   * it. An effort's gap is that for 10 hits.
   */
  static float gap(double effortGap, int k) {
    return (float) (effortGap * Math.pow((10.0 + EXTRA_WIDTH) / ((double) k + EXTRA_WIDTH), 0.3));
  }

  /** What {@link Effort#visits} is multiplied by. Walks grow with about this power of the size. */
  static double visitUnit(List<SearchedSegment> segments, int k) {
    double roots = 0;
    for (SearchedSegment segment : segments) {
      FieldLayout layout = segment.vectors().layout();
      roots += layout.hasGraph() ? Math.sqrt(layout.size() / 100_000.0) : 0;
    }
    return (k + 100.0) * (roots == 0 ? 1 : Math.pow(roots, 0.6));
  }

  static long maxReads(double effortReads, int k) {
    return k + Math.round(Math.min(effortReads * (k + 100.0), MAX_READS));
  }

  CodeSearch search() {
    return search;
  }

  @Override
  public int[] first() {
    walk();
    return placesWithinCap(firstNodes(margin));
  }

  /**
   * Takes the nodes of the first round off the queue.
   *
   * @return each {@link Scored} by the margin that it needs, negated
   */
  long[] firstNodes(float margin) {
    CandidateQueue candidates = search.candidates();
    if (readsAll) {
      return candidates.take(Float.NEGATIVE_INFINITY, 0, 0);
    }
    float threshold = kthEstimate();
    // The best estimates are partly the luckiest, the more so the more docs crowd in below them. So
    // the exact threshold is lower, and more of the true best have low estimates.
    leastNodes = candidates.count(threshold, 0);
    double crowding = (double) candidates.count(threshold, 1) / Math.max(1, leastNodes);
    float bias = Math.clamp((float) Math.log(crowding), 0, MAX_BIAS);
    return candidates.take(threshold, Math.max(margin, -bias), bias);
  }

  /** How many nodes {@link #firstNodes} takes at any margin. With copies it may be under k. */
  int leastNodes() {
    return leastNodes;
  }

  private void walk() {
    if (!search.run(null)) {
      context.add(Profile.CAPPED);
    }
  }

  /** The queue holds nodes, and one node may stand for many copies. */
  private float kthEstimate() {
    if (!search.hasCopies()) {
      return search.candidates().nthBest(k);
    }
    long[] ranked = search.candidates().ranked();
    IntsRefBuilder places = new IntsRefBuilder();
    for (int i = ranked.length - 1; i >= 0; i--) {
      search.appendPlaces(Scored.id(ranked[i]), 0, k, places, k);
      if (places.length() == k) {
        return Scored.score(ranked[i]);
      }
    }
    return Float.NEGATIVE_INFINITY;
  }

  @Override
  public int[] next(float kthScore) {
    if (readsLeft == 0) {
      return new int[0];
    }
    float threshold = Quantizer.asEstimate(metric, kthScore);
    if (readBefore == null && search.candidates().droppedAnyNear(threshold)) {
      beginAgain(threshold);
    }
    CandidateQueue candidates = search.candidates();
    if (candidates.count(threshold, margin - TOLERANCE) <= k / HITS_PER_UNREAD) {
      return new int[0];
    }
    if (batches.size() == MAX_ROUNDS) {
      context.add(Profile.CAPPED);
      return new int[0];
    }
    return placesWithinCap(candidates.take(threshold, margin, 0));
  }

  /**
   * Where errors differ widely, a few rough and lucky estimates can raise the threshold past
   * precise ones that belong. Those are no longer listed, so the search is made again with the
   * threshold now known.
   */
  private void beginAgain(float threshold) {
    CodeSearch first = search;
    search = newSearch.get();
    first.close();
    search.candidates().lowerThreshold(threshold);
    readBefore = batches.stream().flatMapToInt(Arrays::stream).sorted().toArray();
    walk();
  }

  private int[] placesWithinCap(long[] nodes) {
    // After a new start, the list has nodes that were read before.
    long allowed = readsLeft + (readBefore == null ? 0 : readBefore.length);
    int count = (int) Math.min(nodes.length, allowed);
    if (count < nodes.length) {
      context.add(Profile.CAPPED);
    }
    boolean hasCopies = search.hasCopies();
    if (count < nodes.length || hasCopies) {
      ShortSort.sort(nodes, nodes.length);
    }
    int[] places = unread(hasCopies ? copiesOfBest(nodes, count) : lastIds(nodes, count));
    readsLeft -= Math.min(readsLeft, Math.min(count, places.length));
    batches.add(places);
    return places;
  }

  /** A node's id is the place of its vector. */
  private static int[] lastIds(long[] nodes, int count) {
    int[] ids = new int[count];
    for (int i = 0; i < count; i++) {
      ids[i] = Scored.id(nodes[nodes.length - count + i]);
    }
    return ids;
  }

  /**
   * The places of the best {@code count} nodes, which are sorted worst first. Copies score alike,
   * so k of one vector would be enough. A few times more are taken, for a caller that orders ties
   * in a way of its own. They may fill the limit on docs, so the best nodes come first.
   */
  private int[] copiesOfBest(long[] nodes, int count) {
    IntsRefBuilder places = new IntsRefBuilder();
    places.grow(count);
    long read = readBefore == null ? 0 : readBefore.length;
    int limit = (int) Math.min(5L * k + MAX_READS + read, ArrayUtil.MAX_ARRAY_LENGTH);
    int copies = (int) Math.min(4 * ((long) k + EXTRA_WIDTH), limit);
    for (int i = 1; i <= count; i++) {
      search.appendPlaces(Scored.id(nodes[nodes.length - i]), 0, copies, places, limit);
    }
    return Arrays.copyOf(places.ints(), places.length());
  }

  private int[] unread(int[] places) {
    int[] read = readBefore;
    return read == null
        ? places
        : Arrays.stream(places).filter(place -> Arrays.binarySearch(read, place) < 0).toArray();
  }

  @Override
  public void close() {
    search.close();
  }
}
