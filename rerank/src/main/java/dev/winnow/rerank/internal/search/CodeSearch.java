package dev.winnow.rerank.internal.search;

import dev.winnow.rerank.Profile;
import dev.winnow.rerank.QueryContext;
import dev.winnow.rerank.internal.code.Probe;
import dev.winnow.rerank.internal.code.Quantizer;
import dev.winnow.rerank.internal.segment.FieldLayout;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.apache.lucene.util.IntsRefBuilder;
import org.jspecify.annotations.Nullable;

/**
 * One query's search of the codes of many segments. For one thread.
 *
 * <p>All segments feed one {@link CandidateQueue}, and each step of the walk goes to the segment
 * with the best node. So a segment that holds all the answers gets all the visits, and the others
 * cost little. Scans come last, when the threshold is high and few of their codes are listed.
 */
final class CodeSearch implements AutoCloseable {
  /** A walk that still finds neighbours this far past its cap would need most nodes to find all. */
  private static final int CAPS_BEFORE_SCAN = 2;

  private final List<SegmentSearch> searches = new ArrayList<>();
  private final List<GraphWalk> walks = new ArrayList<>();
  private final int[] bases;
  private final Workspace workspace = Workspace.acquire();
  private final WalkRule rule;
  private final Patience patience;
  private final QueryContext context;
  private final int eligible;
  private boolean started;
  private long reportedVisits;

  /** Hears of a walk before each of its steps, and once after the last. */
  interface Observer {
    /** Returns whether to take the step, which needs a gap of {@code gap}. */
    boolean before(double visits, float gap);
  }

  /**
   * @param segments of one field, in ascending order of their doc bases
   * @param width the threshold is the best estimate of this number
   * @param reserve see {@link CandidateQueue}
   */
  CodeSearch(
      List<SearchedSegment> segments,
      float[] query,
      int width,
      float reserve,
      WalkRule rule,
      QueryContext context) {
    long start = System.nanoTime();
    this.rule = rule;
    this.context = context;
    bases = new int[segments.size()];
    float errorShare = meanErrorShare(segments);
    Quantizer preparer = null;
    float[] prepared = query;
    int total = 0;
    for (SearchedSegment segment : segments) {
      int count = segment.eligible();
      if (count > 0) {
        Quantizer quantizer = segment.vectors().layout().quantizer();
        if (preparer == null || !preparer.preparesLike(quantizer)) {
          preparer = quantizer;
          prepared = quantizer.prepare(query);
        }
        bases[searches.size()] = segment.docBase();
        Probe probe = segment.vectors().newProbe(prepared, errorShare, rule.doubt());
        searches.add(new SegmentSearch(segment, probe, workspace, context));
        total += count;
      }
    }
    eligible = total;
    workspace.candidates.reset(Math.clamp(total, 1, width), reserve);
    patience = new Patience(rule.patience(), workspace.candidates.width());
    if (total > 0) {
      workspace.visited.reset(
          segments.getLast().docBase() + segments.getLast().vectors().layout().size());
    }
    report(start);
  }

  /** By size, so that a small segment which comes or goes does not change what a margin means. */
  private static float meanErrorShare(List<SearchedSegment> segments) {
    double sum = 0;
    long vectors = 0;
    for (SearchedSegment segment : segments) {
      FieldLayout layout = segment.vectors().layout();
      sum += (double) layout.errorShare() * layout.size();
      vectors += layout.size();
    }
    return (float) (sum / Math.max(1, vectors));
  }

  CandidateQueue candidates() {
    return workspace.candidates;
  }

  /** At least as many as there are docs to be found. */
  int eligible() {
    return eligible;
  }

  /**
   * Searches until the rule says to stop. It can be called again after the threshold is lowered.
   *
   * @return false if the cap on visits cut a walk short
   */
  boolean run(@Nullable Observer observer) {
    long start = System.nanoTime();
    try {
      context.checkTimeout();
      if (!started) {
        started = true;
        for (SegmentSearch search : searches) {
          GraphWalk walk = GraphWalk.start(search, eligible, rule, workspace);
          if (walk != null) {
            walks.add(walk);
          }
        }
      }
      boolean complete = walk(observer);
      for (SegmentSearch search : searches) {
        if (search.needsScan()) {
          new CodeScan(search, rule, workspace).run();
        }
      }
      return complete;
    } finally {
      report(start);
    }
  }

  private boolean walk(@Nullable Observer observer) {
    CandidateQueue candidates = workspace.candidates;
    while (true) {
      float threshold = candidates.threshold();
      GraphWalk next = null;
      float needed = Float.POSITIVE_INFINITY;
      double visits = 0;
      for (GraphWalk walk : walks) {
        float gap = walk.gapTo(threshold);
        if (gap < needed) {
          next = walk;
          needed = gap;
        }
        visits += walk.visitsUnfiltered();
      }
      if (observer != null && !observer.before(visits, needed)) {
        return true;
      }
      if (next == null) {
        return true;
      }
      boolean finding = patience.isStillFinding(visits, candidates.finds());
      if (!finding && needed > rule.gapAfter(visits)) {
        return true;
      }
      // With too few results the needed gap is minus infinity, and the cap must not end the walk.
      if (visits >= rule.maxVisits() && candidates.isFull()) {
        if (!finding || candidates.nearlyTie(visits)) {
          return false;
        }
        if (visits >= CAPS_BEFORE_SCAN * rule.maxVisits()) {
          searches.forEach(SegmentSearch::leaveToScan);
          return true;
        }
      }
      next.step(threshold, needed);
    }
  }

  private void report(long startNanos) {
    long visits = 0;
    for (SegmentSearch search : searches) {
      visits += search.visits();
    }
    context.add(Profile.ofSearch(visits - reportedVisits, System.nanoTime() - startNanos));
    reportedVisits = visits;
  }

  /** See {@link SegmentSearch#appendPlaces}. */
  void appendPlaces(int id, int from, int to, IntsRefBuilder places, int limit) {
    searchOf(id).appendPlaces(id, from, to, places, limit);
  }

  private SegmentSearch searchOf(int id) {
    int found = Arrays.binarySearch(bases, 0, searches.size(), id);
    return searches.get(found >= 0 ? found : -2 - found);
  }

  /** Whether any node stands for several docs. */
  boolean hasCopies() {
    for (SegmentSearch search : searches) {
      if (!search.copies.isEmpty()) {
        return true;
      }
    }
    return false;
  }

  /** The id of the node that stands for a doc which the query may find. */
  int nodeOf(int doc) {
    return searchOf(doc).nodeOf(doc);
  }

  /** Whether a walk has visited a node, or a scan is sure to. */
  boolean hasFound(int node) {
    return searchOf(node).isLeftToScan() || workspace.visited.contains(node);
  }

  @Override
  public void close() {
    workspace.release();
  }
}
