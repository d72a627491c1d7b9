package dev.winnow.rerank.internal.search;

import dev.winnow.rerank.QueryContext;
import dev.winnow.rerank.internal.code.Estimates;
import dev.winnow.rerank.internal.code.Probe;
import dev.winnow.rerank.internal.graph.Copies;
import dev.winnow.rerank.internal.graph.PackedRows;
import dev.winnow.rerank.internal.segment.SegmentVectors;
import dev.winnow.rerank.internal.simd.WalkLoops;
import java.util.Arrays;
import java.util.Objects;
import org.apache.lucene.util.FixedBitSet;
import org.apache.lucene.util.IntsRefBuilder;
import org.jspecify.annotations.Nullable;

/**
 * One query's search of one segment's codes: a best-first walk of its graph, or a scan if that
 * costs less. A walk goes step by step, so that those of several segments can share one threshold.
 */
final class SegmentSearch {
  /** A graph visit costs about as much as scanning this many codes, because it misses the cache. */
  private static final int VISIT_COST = 3;

  /**
   * A walk follows this many nodes whatever the threshold. Its entry points are rough, and another
   * segment's results would otherwise end it before it has found the query's neighbourhood.
   */
  private static final int DESCENT = 16;

  /**
   * A step's further nodes may need this much more gap than its first. That does not depend on the
   * gap which is allowed, so a walk takes the same steps under every effort until it stops.
   */
  private static final float STEP_GAP = 0.03f;

  /** A scan of this many codes for each cell meets most cells, so it measures all centers first. */
  private static final int CODES_PER_CENTER = 8;

  private static final int VISITS_BETWEEN_CHECKS = 16_384;

  private final SearchedSegment segment;
  private final SegmentVectors vectors;
  private final Copies copies;
  private final Probe probe;
  private final WalkRule rule;
  private final Workspace workspace;
  private final Estimates batch;
  private final CandidateQueue candidates;
  private final QueryContext context;
  private final int eligible;
  private final int[] step = new int[PackedRows.MAX_ROWS_AT_ONCE];
  private @Nullable Frontier frontier;
  private @Nullable PackedRows links;
  private boolean scanned;
  private int followed;
  private long walkVisits;
  private long visits;

  /**
   * Screening repays only if it drops half of the codes. So it earns credit for each code that it
   * drops beyond half, pays for each that it falls short, and pauses while the credit is spent.
   */
  private int screenCredit = 512;

  /** Keeps loads that only bring memory into the cache from being optimized away. */
  @SuppressWarnings("UnusedVariable")
  private float touched;

  SegmentSearch(
      SearchedSegment segment,
      int eligible,
      Probe probe,
      WalkRule rule,
      Workspace workspace,
      QueryContext context) {
    this.segment = segment;
    this.vectors = segment.vectors();
    this.copies = vectors.layout().copies();
    this.eligible = eligible;
    this.rule = rule;
    this.workspace = workspace;
    this.batch = workspace.batch;
    this.candidates = workspace.candidates;
    this.context = context;
    this.probe = probe;
  }

  /**
   * Starts a walk, unless a scan would cost less.
   *
   * @param total the eligible vectors of all segments
   */
  void startWalk(int total) {
    double expected = Math.max(rule.expectedVisits() * eligible / total, 8.0 * DESCENT);
    links = expected / selectivity() * VISIT_COST > eligible ? null : vectors.links();
    if (links == null) {
      return;
    }
    int hidden = segment.hidden() < 0 ? -1 : vectors.docToSlot(segment.hidden());
    if (hidden >= 0 && copies.leader(hidden) == hidden && copies.end(hidden) == hidden + 1) {
      batch.slots[0] = hidden;
      workspace.visited.addAll(segment.docBase(), batch.slots, 1);
    }
    double width = (double) candidates.width() * eligible / total;
    EntryPoints entry = EntryPoints.find(vectors, probe, batch, width);
    visits += entry.visits();
    int count = estimateNew(entry.count());
    float best = -Float.MAX_VALUE;
    float widest = 0;
    for (int i = 0; i < count; i++) {
      best = Math.max(best, batch.scores[i]);
      widest = Math.max(widest, batch.spreads[i]);
    }
    Frontier started = workspace.nextFrontier();
    frontier = started;
    started.reset(rule, best, widest / 32);
    started.addAll(batch, count, workspace.kept);
    while (followed < DESCENT && isWalking()) {
      step(Float.NEGATIVE_INFINITY, 0);
    }
  }

  /** The share of the nodes that may be found. A walk takes longer as it falls. */
  private double selectivity() {
    return (double) eligible / vectors.layout().size();
  }

  /** Whether there is a node to follow. A walk ends once it has cost as much as a scan. */
  boolean isWalking() {
    return gapTo(0) < Float.POSITIVE_INFINITY;
  }

  /** The gap that a walk needs to follow the best node here; see {@link Frontier#gapTo}. */
  float gapTo(float threshold) {
    return frontier == null || scanned || isScanCheaper()
        ? Float.POSITIVE_INFINITY
        : frontier.gapTo(threshold) + rule.spreads();
  }

  /** A filter that is far from the query makes a walk long. */
  private boolean isScanCheaper() {
    return walkVisits * VISIT_COST >= eligible;
  }

  /** Follows the links of the best node, which needs a gap of {@code needed}, and of a few more. */
  void step(float threshold, float needed) {
    float gap = Math.max(0, needed) + STEP_GAP;
    Frontier frontier = Objects.requireNonNull(this.frontier);
    PackedRows links = Objects.requireNonNull(this.links);
    int most = Math.min(nodesPerStep(), Math.min(step.length, Workspace.BATCH / links.maxLinks()));
    int taken = 0;
    do {
      step[taken++] = frontier.take();
    } while (taken < most && frontier.gapTo(threshold) + rule.spreads() <= gap);
    followed += taken;
    int neighbors = links.read(step, taken, batch.slots);
    frontier.addAll(batch, estimateNew(neighbors), workspace.kept);
  }

  /**
   * A walk mostly waits for memory, so a step follows several nodes at once. Early on, many would
   * be nodes about to be outdone. So the number rises with those followed: quickly to about 16, and
   * then slowly, for the long walks of a large segment, which miss the cache most.
   */
  private int nodesPerStep() {
    return Math.min(2 + followed / 5, 16 + followed / 64);
  }

  /** Estimates those of the batch's nodes that have not been visited, and returns their number. */
  private int estimateNew(int nodes) {
    int count = workspace.visited.addAll(segment.docBase(), batch.slots, nodes);
    walkVisits += count;
    estimate(count, segment.acceptsAll());
    countVisits(count);
    return count;
  }

  /** Estimates a batch, and lists its competitive nodes that the query may find. */
  private void estimate(int count, boolean allAccepted) {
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

  private void countVisits(int count) {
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

  /**
   * Scans the segment if it was not walked, or if its walk was given up or left too few results.
   */
  void scanIfNeeded() {
    if (scanned || (!willScan() && candidates.isFull())) {
      return;
    }
    scanned = true;
    FixedBitSet matches = segment.matches();
    float[] centers =
        vectors.layout().cells() <= eligible / CODES_PER_CENTER ? probe.scoreCenters(batch) : null;
    ScanOrder order =
        matches == null
            ? new ScanOrder(null, 1, batch.slots, this::scanBlock)
            : new ScanOrder(slotsOf(matches), selectivity(), batch.slots, this::scanBlock);
    order.run(vectors.layout().cellStarts(), centers);
  }

  private FixedBitSet slotsOf(FixedBitSet docs) {
    FixedBitSet slots = workspace.emptySlots(vectors.layout().size());
    for (int first = 0; first < docs.length(); first += Workspace.BATCH) {
      int end = Math.min(docs.length(), first + Workspace.BATCH);
      int count = WalkLoops.appendMembers(docs, first, end, batch.slots, 0);
      if (count > 0) {
        context.checkTimeout();
        vectors.addSlots(batch.slots, count, slots);
      }
    }
    return slots;
  }

  private void scanBlock(int size, boolean far) {
    int count = size;
    if (frontier != null || !copies.isEmpty()) {
      for (int i = 0; i < count; i++) {
        batch.slots[i] = copies.leader(batch.slots[i]);
      }
      count = workspace.visited.addAll(segment.docBase(), batch.slots, count);
    }
    countVisits(count);
    if (far && candidates.isFull()) {
      count = screen(count);
    }
    if (count > 0) {
      estimate(count, segment.liveDocs() == null && segment.hidden() < 0);
    }
  }

  /** Drops the batch's codes that the screen rules out, and returns how many are left. */
  private int screen(int count) {
    if (screenCredit <= 0) {
      screenCredit += count / 32; // it is tried again later, since the threshold may have risen
      return count;
    }
    if (!probe.screen(batch, count)) {
      return count;
    }
    int[] kept = workspace.kept;
    int left = candidates.select(batch, count, rule.screenDoubt(), kept);
    for (int j = 0; j < left; j++) {
      batch.slots[j] = batch.slots[kept[j]];
    }
    screenCredit += count / 2 - left;
    return left;
  }

  boolean willScan() {
    return frontier == null || isScanCheaper();
  }

  boolean isWalked() {
    return frontier != null;
  }

  /** The walk's visits, as many as it would have made if every node could be found. */
  double walkedUnfiltered() {
    return walkVisits * selectivity();
  }

  long visits() {
    return visits;
  }

  SearchedSegment segment() {
    return segment;
  }

  /** Overlaps the cache misses that finding and reading some nodes' docs would meet one by one. */
  void touchDocs(int[] ids, int from, int to) {
    int[] slots = new int[to - from];
    Arrays.setAll(slots, i -> ids[from + i] - segment.docBase());
    touched = vectors.touchForReading(slots);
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
