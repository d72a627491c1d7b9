package dev.winnow.rerank.internal.search;

import dev.winnow.rerank.internal.code.Estimates;
import dev.winnow.rerank.internal.simd.WalkLoops;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.LinkedBlockingDeque;

/**
 * The arrays that one search works in. They are passed on from search to search, because fresh ones
 * would come cold from memory and be garbage a moment later.
 */
final class Workspace {
  /** The most codes that are estimated at once. It has room for the longest row of links. */
  static final int BATCH = 2560;

  /** Lists that an unusual search has grown past this are not kept. */
  private static final int MAX_KEPT_ENTRIES = 1 << 16;

  /** Enough for a batch and a few searches on each core. A burst's others are let go. */
  private static final Deque<Workspace> SPARE =
      new LinkedBlockingDeque<>(16 + 4 * Runtime.getRuntime().availableProcessors());

  final Visited visited = new Visited();
  final Estimates batch = new Estimates(BATCH + WalkLoops.SLACK);

  /** The places in the batch that have passed some test. */
  final int[] kept = new int[BATCH + WalkLoops.SLACK];

  CandidateQueue candidates = new CandidateQueue();

  private final List<Frontier> frontiers = new ArrayList<>();
  private int frontiersInUse;

  private Workspace() {}

  static Workspace acquire() {
    return Objects.requireNonNullElseGet(SPARE.pollFirst(), Workspace::new);
  }

  Frontier nextFrontier() {
    if (frontiersInUse == frontiers.size()) {
      frontiers.add(new Frontier());
    }
    return frontiers.get(frontiersInUse++);
  }

  void release() {
    frontiersInUse = 0;
    frontiers.removeIf(frontier -> frontier.capacity() > MAX_KEPT_ENTRIES);
    if (candidates.capacity() > MAX_KEPT_ENTRIES) {
      candidates = new CandidateQueue();
    }
    SPARE.offerFirst(this);
  }
}
