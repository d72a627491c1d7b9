package dev.winnow.rerank.internal.search;

import dev.winnow.rerank.internal.code.Estimates;
import dev.winnow.rerank.internal.graph.Scored;
import dev.winnow.rerank.internal.simd.ShortSort;
import dev.winnow.rerank.internal.simd.WalkLoops;
import java.util.Arrays;

/**
 * The nodes of all segments that may be among a query's best, with their estimates and errors.
 *
 * <p>The <em>threshold</em> is the nth best estimate so far. A node is competitive, and is listed,
 * if its estimate comes within a reserve of its standard errors of the threshold.
 */
final class CandidateQueue {
  private Threshold best = new Threshold(1);
  private float reserve;
  private float ceiling;

  /** Their largest is the best score, plus one error, of any node that is no longer listed. */
  private final float[] dropped = new float[WalkLoops.SLACK];

  private int[] ids = new int[2048];
  private float[] scores = new float[ids.length];
  private float[] errors = new float[ids.length];
  private int size;

  /** The entries that {@link #count} last counted, in ascending order. */
  private int[] places = new int[ids.length];

  /** Empties the queue, whose threshold will be the best estimate number {@code width}. */
  void reset(int width, float reserve) {
    this.best = new Threshold(width);
    this.reserve = reserve;
    ceiling = Float.POSITIVE_INFINITY;
    Arrays.fill(dropped, Float.NEGATIVE_INFINITY);
    size = 0;
  }

  int width() {
    return best.width();
  }

  /** How many nodes were among the best when they were listed. */
  long finds() {
    return best.taken();
  }

  int capacity() {
    return ids.length;
  }

  boolean isFull() {
    return best.isFull();
  }

  float threshold() {
    return best.value() < ceiling ? best.value() : ceiling;
  }

  /** Keeps the threshold from now on at or below {@code score}. */
  void lowerThreshold(float score) {
    ceiling = Math.min(ceiling, score);
  }

  /** Puts the places of a batch's competitive codes in {@code kept}, and returns their number. */
  int select(Estimates batch, int count, int[] kept) {
    return WalkLoops.select(
        batch.scores, batch.errors, batch.guessErrors, count, reserve, threshold(), kept, dropped);
  }

  /**
   * The same for a scan's rough scores, which have a reserve of their own. Their errors are counted
   * twice in {@link #droppedAnyNear}, which is safe.
   */
  int select(CodeScan.Chunk rough, int count, float reserve) {
    return WalkLoops.select(
        rough.scores(),
        rough.errors(),
        rough.errors(),
        count,
        reserve,
        threshold(),
        rough.places(),
        dropped);
  }

  /** Lists the codes at those places. A node's id is its slot plus {@code base}. */
  void addAll(Estimates batch, int[] kept, int count, int base) {
    if (size + count + WalkLoops.SLACK > ids.length) {
      makeRoom(count);
    }
    float floor = best.value();
    int better = 0;
    for (int j = 0; j < count; j++) {
      int i = kept[j];
      ids[size + j] = base + batch.slots[i];
      scores[size + j] = batch.scores[i];
      errors[size + j] = batch.errors[i];
      kept[better] = i;
      better += Float.floatToRawIntBits(floor - batch.scores[i]) >>> 31;
    }
    size += count;
    for (int j = 0; j < better; j++) {
      best.offer(batch.scores[kept[j]]);
    }
  }

  /**
   * Drops what the threshold has risen past since it was listed, and grows if that is too little.
   */
  private void makeRoom(int count) {
    float threshold = threshold();
    int kept = 0;
    for (int i = 0; i < size; i++) {
      if (scores[i] + reserve * errors[i] >= threshold) {
        move(i, kept++);
      } else {
        dropped[0] = Math.max(dropped[0], scores[i] + errors[i]);
      }
    }
    size = kept;
    if (2 * (size + count) > ids.length) {
      int capacity = 2 * (ids.length + count);
      ids = Arrays.copyOf(ids, capacity);
      scores = Arrays.copyOf(scores, capacity);
      errors = Arrays.copyOf(errors, capacity);
      places = new int[capacity];
    }
  }

  private void move(int from, int to) {
    ids[to] = ids[from];
    scores[to] = scores[from];
    errors[to] = errors[from];
  }

  /** Whether a node that is no longer listed was within one standard error of {@code score}. */
  boolean droppedAnyNear(float score) {
    for (float best : dropped) {
      if (best > score) {
        return true;
      }
    }
    return false;
  }

  /** The nodes at or above the nth best estimate, each {@link Scored} by its own, worst first. */
  long[] ranked() {
    long[] nodes = new long[count(best.value(), 0)];
    Arrays.setAll(nodes, j -> Scored.pack(scores[places[j]], ids[places[j]]));
    ShortSort.sort(nodes, nodes.length);
    return nodes;
  }

  /** The estimate number {@code n} from the best, where n is at most the width. */
  float nthBest(int n) {
    return best.nthBest(n);
  }

  /**
   * Whether the best of so many estimates are hardly more than the luckiest, so that more would not
   * help. If estimates differ by normal errors alone, about 1.5 times as many as this limit lie
   * within one error of the threshold. Of one-bit codes of random vectors, about half as many do.
   */
  boolean nearlyTie(double estimates) {
    return count(threshold(), 1) > width() * Math.cbrt(estimates / width());
  }

  /** How many listed nodes are within {@code margin} standard errors of {@code score}. */
  int count(float score, float margin) {
    return WalkLoops.reaching(scores, errors, margin, errors, 0, size, score, places);
  }

  /**
   * Takes the nodes within {@code margin + bias} standard errors of {@code score} off the list.
   *
   * @return each {@link Scored} by the margin that it needs, negated
   */
  long[] take(float score, float margin, float bias) {
    long[] taken = new long[count(score, margin + bias)];
    // Backwards, so that the last entry, which fills each hole, is never one still to be taken.
    for (int j = taken.length - 1; j >= 0; j--) {
      int i = places[j];
      taken[j] = Scored.pack((scores[i] - score) / (errors[i] + Float.MIN_NORMAL) + bias, ids[i]);
      move(--size, i);
    }
    return taken;
  }
}
