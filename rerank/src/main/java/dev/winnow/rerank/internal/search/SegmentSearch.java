package dev.winnow.rerank.internal.search;

import dev.winnow.rerank.QueryContext;
import dev.winnow.rerank.internal.code.Estimates;
import dev.winnow.rerank.internal.code.Probe;
import dev.winnow.rerank.internal.graph.Copies;
import dev.winnow.rerank.internal.segment.SegmentVectors;
import org.apache.lucene.util.IntsRefBuilder;

/**
 * One query's search of one segment. A {@link GraphWalk} or a {@link CodeScan} chooses codes, and
 * this estimates them, and lists those that the query may find.
 */
final class SegmentSearch {
  /** A graph visit costs about as much as scanning this many codes, because it misses the cache. */
  static final int VISIT_COST = 3;

  static final int VISITS_BETWEEN_CHECKS = 16_384;

  final SearchedSegment segment;
  final SegmentVectors vectors;
  final Copies copies;
  final Probe probe;
  final QueryContext context;
  private final Workspace workspace;
  private final Estimates batch;
  private final CandidateQueue candidates;
  private boolean gaveWay;
  private boolean scanned;
  private long walkVisits;
  private long visits;

  SegmentSearch(SearchedSegment segment, Probe probe, Workspace workspace, QueryContext context) {
    this.segment = segment;
    this.vectors = segment.vectors();
    this.copies = vectors.layout().copies();
    this.probe = probe;
    this.workspace = workspace;
    this.batch = workspace.batch;
    this.candidates = workspace.candidates;
    this.context = context;
  }

  /** The share of the nodes that may be found. A walk takes longer as it falls. */
  double selectivity() {
    return (double) segment.eligible() / vectors.layout().size();
  }

  boolean isScanCheaperThan(double graphVisits) {
    return graphVisits * VISIT_COST > segment.eligible();
  }

  /**
   * Whether a scan has seen every code, or is sure to. A walk gives way once it has cost as much as
   * a scan, which a filter that is far from the query brings about.
   */
  boolean isLeftToScan() {
    return scanned || gaveWay || walkVisits == 0 || isScanCheaperThan((double) walkVisits);
  }

  /** Whether the segment was not walked, or its walk gave way or left too few results. */
  boolean needsScan() {
    return !scanned && (isLeftToScan() || !candidates.isFull());
  }

  void leaveToScan() {
    gaveWay = true;
  }

  void beginScan() {
    scanned = true;
  }

  /** Estimates those of a walk's nodes that have not been visited, and returns their number. */
  int visitNew(int nodes) {
    int count = workspace.visited.addAll(segment.docBase(), batch.slots, nodes);
    walkVisits += count;
    estimate(count, segment.acceptsAll());
    countVisits(count);
    return count;
  }

  /** Estimates a batch, and lists its competitive nodes that the query may find. */
  void estimate(int count, boolean allAccepted) {
    probe.estimate(batch, count, candidates.threshold());
    int[] kept = workspace.kept;
    int size = candidates.select(batch, count, kept);
    if (!allAccepted) {
      int accepted = 0;
      for (int j = 0; j < size; j++) {
        kept[accepted] = kept[j];
        accepted += acceptsAnyCopy(batch.slots[kept[j]]) ? 1 : 0;
      }
      size = accepted;
    }
    candidates.addAll(batch, kept, size, segment.docBase());
  }

  void countVisits(int count) {
    if ((visits + count) / VISITS_BETWEEN_CHECKS > visits / VISITS_BETWEEN_CHECKS) {
      context.checkTimeout();
    }
    visits += count;
  }

  private boolean acceptsAnyCopy(int leader) {
    for (int slot = leader, end = copies.end(leader); slot < end; slot++) {
      if (segment.accepts(vectors.slotToDoc(slot))) {
        return true;
      }
    }
    return false;
  }

  /** The id of the node that stands for a doc. Both include the segment's doc base. */
  int nodeOf(int doc) {
    return segment.docBase() + copies.leader(vectors.docToSlot(doc - segment.docBase()));
  }

  long walkVisits() {
    return walkVisits;
  }

  long visits() {
    return visits;
  }

  /**
   * Appends the places of a node's accepted vectors, which are a leader and its copies, until there
   * are {@code limit}. Of those vectors it takes only numbers {@code from} to {@code to},
   * exclusive.
   */
  void appendPlaces(int id, int from, int to, IntsRefBuilder places, int limit) {
    int leader = id - segment.docBase();
    int end = copies.end(leader);
    int taken = 0;
    for (int slot = leader; slot < end && taken < to && places.length() < limit; slot++) {
      if ((segment.acceptsAll() || segment.accepts(vectors.slotToDoc(slot))) && taken++ >= from) {
        places.append(segment.docBase() + slot);
      }
    }
  }
}
