package dev.winnow.rerank.internal.search;

import dev.winnow.rerank.internal.code.Screen;
import dev.winnow.rerank.internal.simd.WalkLoops;
import java.util.Deque;
import java.util.concurrent.LinkedBlockingDeque;
import org.apache.lucene.util.ArrayUtil;
import org.apache.lucene.util.FixedBitSet;

/**
 * A scan of one segment's codes, in chunks. For one use.
 *
 * <p>A {@link Screen} scores a whole chunk roughly. The codes that look best are estimated first,
 * which raises the threshold nearly to where it will end. Most others then lie too far under it to
 * need an estimate.
 */
final class CodeScan {
  /** The most codes in a chunk. The more it has, the higher its best ones raise the threshold. */
  static final int MAX_CHUNK = 65_536;

  /** Even a narrow filter gets this much room, so that its docs are read in long stretches. */
  private static final int MIN_CHUNK = 16_384;

  /** Kept apart from the workspaces, since those are many and few of them scan at any time. */
  private static final Deque<Chunk> SPARE =
      new LinkedBlockingDeque<>(Runtime.getRuntime().availableProcessors());

  /** Codes are estimated this many at a time, since the threshold rises only between batches. */
  private static final int BATCH = 256;

  /** A scan of this many codes for each cell meets most cells, so it measures all centers first. */
  private static final int CODES_PER_CENTER = 8;

  /** About this many codes for each place in the beam are estimated first. */
  private static final int FIRST_PER_PLACE = 5;

  /** One rough score in this many is sampled, to see how high those must be. */
  private static final int STRIDE = 32;

  /** A chunk's slots, their rough scores and errors, and the places of those to estimate. */
  @SuppressWarnings("ArrayRecordComponent")
  record Chunk(int[] slots, float[] scores, float[] errors, int[] places) {
    Chunk(int capacity) {
      this(new int[capacity], new float[capacity], new float[capacity], new int[capacity]);
    }

    static Chunk acquire(int capacity) {
      Chunk spare = SPARE.pollFirst();
      return spare != null && spare.slots.length >= capacity
          ? spare
          : new Chunk(ArrayUtil.oversize(capacity, Integer.BYTES));
    }
  }

  private final SegmentSearch search;
  private final SearchedSegment segment;
  private final float screenDoubt;
  private final Workspace workspace;
  private final int capacity;
  private final Chunk chunk;

  /** The chunks go through the docs under a filter, and else through the slots, up to this one. */
  private final int end;

  private int next;

  CodeScan(SegmentSearch search, WalkRule rule, Workspace workspace) {
    this.search = search;
    this.segment = search.segment;
    this.screenDoubt = rule.screenDoubt();
    this.workspace = workspace;
    FixedBitSet matches = segment.matches();
    this.end = matches == null ? search.vectors.layout().size() : matches.length();
    this.capacity = Math.min(end, Math.clamp(2L * segment.eligible(), MIN_CHUNK, MAX_CHUNK));
    this.chunk = Chunk.acquire(capacity + WalkLoops.SLACK);
  }

  void run() {
    search.beginScan();
    boolean meetsMost = search.vectors.layout().cells() <= segment.eligible() / CODES_PER_CENTER;
    Screen screen = meetsMost ? search.probe.screen(workspace.batch) : null;
    while (next < end) {
      FixedBitSet matches = segment.matches();
      int count = keepUnvisited(matches == null ? nextSlots() : nextMatches(matches));
      search.countVisits(count);
      if (screen == null) {
        for (int i = 0; i < count; i++) {
          chunk.places()[i] = i;
        }
        estimate(count);
      } else {
        screen.estimate(chunk.slots(), count, chunk.scores(), chunk.errors());
        estimate(takeBest(count));
        estimate(workspace.candidates.select(chunk, count, screenDoubt));
      }
    }
    SPARE.offerFirst(chunk);
  }

  private int nextSlots() {
    int[] slots = chunk.slots();
    int count = Math.min(capacity, end - next);
    for (int i = 0; i < count; i++) {
      slots[i] = next + i;
    }
    next += count;
    return count;
  }

  /** Any doc may match, so each stretch is as long as the room that is left. */
  private int nextMatches(FixedBitSet matches) {
    int count = 0;
    while (next < end && count <= capacity / 2) {
      search.context.checkTimeout();
      int to = next + Math.min(capacity - count, end - next);
      count = WalkLoops.appendMembers(matches, next, to, chunk.slots(), count);
      next = to;
    }
    return search.vectors.docsToSlots(chunk.slots(), count);
  }

  /** Leaves one slot for each node that neither a walk nor an earlier chunk has visited. */
  private int keepUnvisited(int count) {
    if (search.walkVisits() == 0 && search.copies.isEmpty()) {
      return count;
    }
    int[] slots = chunk.slots();
    for (int i = 0; i < count; i++) {
      slots[i] = search.copies.leader(slots[i]);
    }
    return workspace.visited.addAll(segment.docBase(), slots, count);
  }

  /**
   * Lists the places of the best rough scores, and returns their number. Those scores become NaN,
   * which reaches no threshold, so that their codes are not estimated twice.
   */
  private int takeBest(int count) {
    float[] scores = chunk.scores();
    long wanted = Math.min(count, (long) FIRST_PER_PLACE * workspace.candidates.width());
    Threshold sampled = new Threshold((int) wanted / STRIDE + 1);
    for (int i = 0; i < count; i += STRIDE) {
      sampled.offer(scores[i]);
    }
    // After other segments or chunks, even the best of this one may be out of reach.
    float least = Math.max(sampled.value(), workspace.candidates.threshold());
    int[] places = chunk.places();
    int best =
        WalkLoops.reaching(scores, chunk.errors(), 0, chunk.errors(), 0, count, least, places);
    for (int j = 0; j < best; j++) {
      scores[places[j]] = Float.NaN;
    }
    return best;
  }

  /** Estimates the codes at the chunk's first {@code count} places. */
  private void estimate(int count) {
    for (int first = 0; first < count; first += BATCH) {
      // The chunk's visits were counted at once, and its estimates may take far longer.
      if (first > 0 && first % SegmentSearch.VISITS_BETWEEN_CHECKS == 0) {
        search.context.checkTimeout();
      }
      int size = Math.min(BATCH, count - first);
      for (int j = 0; j < size; j++) {
        workspace.batch.slots[j] = chunk.slots()[chunk.places()[first + j]];
      }
      search.estimate(size, segment.liveDocs() == null && segment.hidden() < 0);
    }
  }
}
