package dev.winnow.rerank.internal.search;

import dev.winnow.rerank.Effort;
import dev.winnow.rerank.Metric;
import dev.winnow.rerank.Profile;
import dev.winnow.rerank.QueryContext;
import dev.winnow.rerank.internal.code.Quantizer;
import dev.winnow.rerank.internal.graph.Scored;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.function.IntFunction;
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
 *                     ├────●────┤                      read: it may be above the bar
 *               ├──●──┤      ┆                         left
 *                            bar: the kth best score
 * </pre>
 *
 * Each round waits for the disk once, so the first is made to be the only one for most queries: it
 * guesses the bar from the estimates. Another follows only if the bar turns out much lower.
 */
final class AdaptiveRescoring implements Shortlists {
  /** The most errors by which the bar is guessed to lie under the kth best estimate. */
  private static final float MAX_LUCK = 1;

  /** No round is started for docs that are within the margin by less than this many errors. */
  private static final float TOLERANCE = 0.3f;

  /** Nor for one doubtful doc among this many hits, since most such docs do not belong. */
  private static final int HITS_PER_DOUBT = 25;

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
  private final WalkBudget budget;
  private final QueryContext context;

  /** The best k exact scores so far, in the units of the estimates. */
  private final Beam exact;

  private final List<int[]> batches = new ArrayList<>();
  private CodeSearch search;
  private CandidateQueue finds;

  /** The docs that were read before the search began again, in ascending order; null until then. */
  private int @Nullable [] readBefore;

  private long readsLeft;

  AdaptiveRescoring(
      List<SearchedSegment> segments, float[] query, int k, Effort effort, QueryContext context) {
    long width = (long) k + EXTRA_WIDTH;
    Effort scaled = new Effort(effort.margin(), effort.gap() * gapScale(width));
    long few = READ_ALL_PER_PLACE * width;
    IntFunction<CandidateQueue> newFinds =
        all -> CandidateQueue.withDoubtful(all <= few ? all : (int) width, scaled);
    this.newSearch = () -> new CodeSearch(segments, query, newFinds, context);
    this.search = newSearch.get();
    this.readsAll = search.eligible() <= few;
    this.finds = search.finds();
    this.metric = segments.isEmpty() ? Metric.DOT : segments.getFirst().vectors().layout().metric();
    this.k = k;
    this.margin = (float) effort.margin();
    this.context = context;
    this.exact = new Beam(Math.clamp(search.eligible(), 1, k));
    // The caps are several times what hard data needs, and are there to bound the slowest queries.
    double growth = 1 + effort.margin() * effort.margin();
    this.budget = new WalkBudget((150 + 8.0 * width) * growth, (6000 + 60.0 * width) * growth);
    this.readsLeft = Math.round(Math.min((1000 + 6.0 * width) * growth, (double) MAX_READS + k));
  }

  /**
   * The nodes of a wide beam link to one another, so each has many ways in and a smaller gap finds
   * it. An effort's gap is that for 10 hits.
   */
  private static double gapScale(long width) {
    return Math.pow((10.0 + EXTRA_WIDTH) / width, 0.3);
  }

  @Override
  public int[] first() {
    walk();
    if (readsAll) {
      return take(Float.NEGATIVE_INFINITY, margin);
    }
    // Just under the estimate, so that the docs that set the bar count as above it.
    float bar = Math.nextDown(kthEstimate());
    return take(bar, margin + luck(bar));
  }

  /**
   * The best estimates are partly the luckiest, the more so the more docs crowd in below them. If
   * their number grows by a factor f with each error, the exact bar is ln(f) / 2 errors lower.
   */
  private float luck(float bar) {
    double crowding = (double) finds.count(bar, 1) / Math.max(1, finds.count(bar, 0));
    return Math.clamp((float) Math.log(crowding) / 2, 0, MAX_LUCK);
  }

  private void walk() {
    if (!search.run(budget)) {
      context.add(Profile.CAPPED);
    }
  }

  /** The beam holds nodes, and one node may stand for many copies. */
  private float kthEstimate() {
    long[] ranked = finds.beam().ranked();
    IntsRefBuilder docs = new IntsRefBuilder();
    for (int i = ranked.length - 1; i >= 0; i--) {
      search.appendDocs(Scored.id(ranked[i]), 0, k, docs, k);
      if (docs.length() == k) {
        return Scored.score(ranked[i]);
      }
    }
    return Float.NEGATIVE_INFINITY;
  }

  @Override
  public int[] next(float[] scores) {
    for (float score : scores) {
      exact.offer(Quantizer.asEstimate(metric, score), 0);
    }
    float bar = exact.floor();
    if (readBefore == null && finds.passedOverAny(bar)) {
      beginAgain();
    }
    if (bar < finds.bar()) {
      finds.lowerBar(bar);
      walk();
    }
    if (finds.count(bar, margin - TOLERANCE) <= k / HITS_PER_DOUBT) {
      return new int[0];
    }
    if (batches.size() == MAX_ROUNDS) {
      context.add(Profile.CAPPED);
      return new int[0];
    }
    return take(bar, margin);
  }

  /**
   * Where errors differ widely, a few rough and lucky estimates can raise the bar past precise ones
   * that belong. Those are no longer listed, so the search is made again with the bar now known.
   */
  private void beginAgain() {
    CodeSearch first = search;
    search = newSearch.get();
    first.close();
    finds = search.finds();
    finds.lowerBar(exact.floor());
    readBefore = batches.stream().flatMapToInt(Arrays::stream).sorted().toArray();
    walk();
  }

  private int[] take(float bar, float errors) {
    long[] nodes = finds.take(bar, errors);
    int[] docs = docsOf(nodes);
    if (docs.length > readsLeft) {
      context.add(Profile.CAPPED);
      Arrays.sort(nodes);
      docs = Arrays.copyOf(docsOf(nodes), (int) readsLeft);
    }
    readsLeft -= docs.length;
    batches.add(docs);
    return docs;
  }

  /**
   * From the last node to the first. Copies score alike, so k of one vector would be enough. A few
   * times more are taken, for a caller that orders ties in a way of its own.
   */
  private int[] docsOf(long[] nodes) {
    IntsRefBuilder docs = new IntsRefBuilder();
    docs.grow(nodes.length);
    int[] read = Objects.requireNonNullElse(readBefore, new int[0]);
    int limit = (int) Math.min(readsLeft + 1 + read.length, ArrayUtil.MAX_ARRAY_LENGTH);
    int copies = (int) Math.min(4 * ((long) k + EXTRA_WIDTH), limit);
    for (int i = nodes.length - 1; i >= 0; i--) {
      search.appendDocs(Scored.id(nodes[i]), 0, copies, docs, limit);
    }
    return read.length == 0
        ? Arrays.copyOf(docs.ints(), docs.length())
        : Arrays.stream(docs.ints(), 0, docs.length())
            .filter(doc -> Arrays.binarySearch(read, doc) < 0)
            .toArray();
  }

  @Override
  public void close() {
    search.close();
  }
}
