package dev.winnow.rerank.internal.search;

import dev.winnow.rerank.QueryContext;
import dev.winnow.rerank.internal.code.Estimates;
import dev.winnow.rerank.internal.code.Probe;
import dev.winnow.rerank.internal.graph.Copies;
import dev.winnow.rerank.internal.graph.PackedRows;
import dev.winnow.rerank.internal.segment.SegmentVectors;
import java.util.function.IntPredicate;
import org.apache.lucene.search.DocIdSetIterator;
import org.apache.lucene.util.BitSet;
import org.apache.lucene.util.BitSetIterator;
import org.apache.lucene.util.IntsRefBuilder;
import org.jspecify.annotations.Nullable;

/** One query's search of one segment's codes, by graph or by scan, whichever costs less. */
final class SegmentSearch {
  /**
   * A graph visit costs about as much as scanning this many codes: it misses the cache, and pays
   * for the visited set and the frontier.
   */
  private static final int VISIT_COST = 3;

  /** Narrower than this, a walk often settles in the wrong part of the graph. */
  private static final int MIN_OWN_WIDTH = 16;

  private static final int SCAN_BLOCK = 128;
  private static final int VISITS_BETWEEN_CHECKS = 16_384;

  private final SearchedSegment segment;
  private final SegmentVectors vectors;
  private final Copies copies;
  private final Probe probe;
  private final Visited visited;
  private final CandidateQueue finds;
  private final QueryContext context;
  private final int eligible;
  private @Nullable GraphWalk walk;
  private boolean scanned;

  /** Codes scored other than by the walk. */
  private long scanVisits;

  SegmentSearch(
      SearchedSegment segment,
      int eligible,
      float[] prepared,
      Visited visited,
      CandidateQueue finds,
      QueryContext context) {
    this.segment = segment;
    this.vectors = segment.vectors();
    this.copies = vectors.layout().copies();
    this.eligible = eligible;
    this.visited = visited;
    this.finds = finds;
    this.context = context;
    this.probe = vectors.newProbe(prepared);
  }

  /**
   * CandidateQueue what would be this segment's part of the beam if the best were spread evenly. It
   * does nothing the second time.
   *
   * @param total the eligible vectors of all segments
   */
  void begin(WalkBudget budget, int total) {
    if (walk != null || scanned) {
      return;
    }
    PackedRows links = vectors.links();
    Beam shared = finds.beam();
    int share = (int) Math.ceilDiv((long) shared.width() * eligible, total);
    Beam own = eligible == total ? shared : new Beam(Math.max(share, MIN_OWN_WIDTH));
    double expectedVisits = filtered(budget.expected() * own.width() / shared.width());
    if (links == null || expectedVisits * VISIT_COST > eligible) {
      scan();
      return;
    }
    int hidden = segment.hidden() < 0 ? -1 : vectors.docToSlot(segment.hidden());
    if (hidden >= 0 && copies.leader(hidden) == hidden && copies.end(hidden) == hidden + 1) {
      visited.addAll(segment.docBase(), new int[] {hidden}, 1);
    }
    IntPredicate accept = segment.acceptsAll() ? null : this::acceptsAnyCopy;
    GraphWalk started = new GraphWalk(links, probe, visited, segment.docBase(), accept, finds);
    walk = started;
    EntryPoints entrance = EntryPoints.find(vectors.layout(), probe);
    scanVisits += entrance.visits();
    started.seed(entrance.slots(), own);
    follow(started, own, budget);
  }

  /** Visits grow as the share of nodes that a walk may accept falls. */
  private double filtered(double visits) {
    return visits * vectors.layout().size() / eligible;
  }

  /**
   * Goes on for as long as this segment can improve on what all have found.
   *
   * @return false if the budget ran out first
   */
  boolean finish(WalkBudget budget) {
    return walk == null || scanned || follow(walk, finds.beam(), budget);
  }

  /** A filter far from the query makes a walk long. Once it has cost as much as a scan, scan. */
  private boolean follow(GraphWalk walk, Beam own, WalkBudget budget) {
    long scanCost = eligible / VISIT_COST;
    long cap = (long) filtered(budget.limit());
    while (true) {
      // A walk that has not filled its beam has too few hits to stop at the cap.
      long limit = own.isFull() ? Math.min(scanCost, cap) : scanCost;
      if (walk.visits() >= limit && limit < scanCost) {
        return false;
      }
      boolean ended = walk.run(own, Math.min(limit, walk.visits() + VISITS_BETWEEN_CHECKS));
      if (ended && own.isFull()) {
        return true;
      }
      context.checkTimeout();
      if (ended || walk.visits() >= scanCost) {
        finds.expectMuchLuck();
        scan();
        return true;
      }
    }
  }

  private boolean acceptsAnyCopy(int leader) {
    for (int slot = leader, end = copies.end(leader); slot < end; slot++) {
      if (segment.accepts(vectors.slotToDoc(slot))) {
        return true;
      }
    }
    return false;
  }

  /** Offers every eligible code that the walk has not. */
  private void scan() {
    scanned = true;
    int[] slots = new int[SCAN_BLOCK];
    Estimates estimates = new Estimates(SCAN_BLOCK);
    BitSet matches = segment.matches();
    if (matches == null) {
      int size = vectors.layout().size();
      for (int first = 0; first < size; first += SCAN_BLOCK) {
        int count = Math.min(SCAN_BLOCK, size - first);
        for (int i = 0; i < count; i++) {
          slots[i] = first + i;
        }
        scanBlock(slots, count, estimates);
      }
      return;
    }
    BitSetIterator docs = new BitSetIterator(matches, eligible);
    int count = 0;
    for (int doc = docs.nextDoc(); doc != DocIdSetIterator.NO_MORE_DOCS; doc = docs.nextDoc()) {
      int slot = vectors.docToSlot(doc);
      if (slot >= 0) {
        slots[count++] = slot;
      }
      if (count == SCAN_BLOCK) {
        scanBlock(slots, count, estimates);
        count = 0;
      }
    }
    scanBlock(slots, count, estimates);
  }

  private void scanBlock(int[] slots, int size, Estimates estimates) {
    int count = size;
    if (walk != null || !copies.isEmpty()) {
      for (int i = 0; i < count; i++) {
        slots[i] = copies.leader(slots[i]);
      }
      count = visited.addAll(segment.docBase(), slots, count);
    }
    probe.estimate(slots, count, estimates);
    boolean allLive = segment.liveDocs() == null && segment.hidden() < 0;
    float bar = finds.bar();
    for (int i = 0; i < count; i++) {
      if (finds.isHopeful(estimates, i, bar) && (allLive || acceptsAnyCopy(slots[i]))) {
        finds.offer(estimates, i, segment.docBase() + slots[i]);
        bar = finds.bar();
      }
    }
    if ((scanVisits + count) / VISITS_BETWEEN_CHECKS > scanVisits / VISITS_BETWEEN_CHECKS) {
      context.checkTimeout();
    }
    scanVisits += count;
  }

  long visits() {
    return scanVisits + (walk == null ? 0 : walk.visits());
  }

  /**
   * Appends the accepted docs of a node, which are a leader and its copies, until there are {@code
   * limit}. Of those docs it takes only numbers {@code from} to {@code to}, exclusive.
   */
  void appendDocs(int id, int from, int to, IntsRefBuilder docs, int limit) {
    int leader = id - segment.docBase();
    int end = copies.end(leader);
    int taken = 0;
    for (int slot = leader; slot < end && taken < to && docs.length() < limit; slot++) {
      int doc = vectors.slotToDoc(slot);
      if (segment.accepts(doc) && taken++ >= from) {
        docs.append(segment.docBase() + doc);
      }
    }
  }
}
