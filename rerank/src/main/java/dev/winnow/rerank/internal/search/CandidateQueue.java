package dev.winnow.rerank.internal.search;

import dev.winnow.rerank.Effort;
import dev.winnow.rerank.internal.code.Estimates;
import dev.winnow.rerank.internal.graph.Scored;
import java.util.Arrays;

/**
 * What one query has found in all segments, and the rule for what is still worth looking at.
 *
 * <p>The beam's floor is the bar. A node is followed if its <em>promise</em> reaches the bar: its
 * estimate, plus a few of its standard errors because the estimate may be low, plus a share of the
 * spread of scores around it because its neighbours may be nearer than it is. With both shares at
 * zero this is a beam search of fixed width.
 */
final class CandidateQueue {
  /**
   * The best estimates are partly the luckiest, so the exact kth score is lower than theirs. Nodes
   * are kept down to this many more standard errors, for when that has come out.
   */
  private static final float RESERVE_ERRORS = 1.5f;

  /** A node with a low estimate has many ways in, so a walk allows for this share of the margin. */
  private static final float WALK_SHARE = 0.5f;

  private final Beam beam;
  private final float margin;
  private final float gap;
  private float reserve;
  private float ceiling = Float.POSITIVE_INFINITY;
  private float bestPassedOver = Float.NEGATIVE_INFINITY;
  private int[] ids = new int[0];
  private float[] scores = new float[0];
  private float[] errors = new float[0];
  private int size;

  private CandidateQueue(int width, float margin, float gap, float reserve) {
    this.beam = new Beam(width);
    this.margin = margin;
    this.gap = gap;
    this.reserve = reserve;
  }

  /** Keeps the best {@code width} and nothing else. */
  static CandidateQueue ofWidth(int width) {
    return new CandidateQueue(width, 0, 0, 0);
  }

  /** Also lists every node that may be as good as those. */
  static CandidateQueue withDoubtful(int width, Effort effort) {
    float margin = (float) effort.margin();
    return new CandidateQueue(
        width, margin * WALK_SHARE, (float) effort.gap(), margin + RESERVE_ERRORS);
  }

  Beam beam() {
    return beam;
  }

  float bar() {
    return Math.min(beam.floor(), ceiling);
  }

  /** Keeps the bar from now on at or below {@code score}. */
  void lowerBar(float score) {
    ceiling = Math.min(ceiling, score);
  }

  /**
   * Keeps nodes down to twice the reserve from now on. A filter that is far from the query cuts off
   * the scores at their thickest, so there the best estimates are the luckiest of very many.
   */
  void expectMuchLuck() {
    if (reserve > 0) {
      reserve = margin / WALK_SHARE + 2 * RESERVE_ERRORS;
    }
  }

  float promise(Estimates estimates, int i) {
    return estimates.scores()[i] + margin * estimates.errors()[i] + gap * estimates.spreads()[i];
  }

  /** Whether an estimate is worth offering at this bar. One that is not is taken as passed over. */
  boolean isHopeful(Estimates estimates, int i, float bar) {
    return isHopeful(estimates.scores()[i], estimates.errors()[i], bar);
  }

  private boolean isHopeful(float score, float error, float bar) {
    if (score + reserve * error >= bar) {
      return true;
    }
    if (score + error > bestPassedOver) {
      bestPassedOver = score + error;
    }
    return false;
  }

  /** Whether a node that is no longer listed was within one standard error of {@code bar}. */
  boolean passedOverAny(float bar) {
    return bestPassedOver > bar;
  }

  void offer(Estimates estimates, int i, int id) {
    beam.offer(estimates.scores()[i], id);
    if (reserve > 0) {
      if (size == ids.length) {
        makeRoom();
      }
      ids[size] = id;
      scores[size] = estimates.scores()[i];
      errors[size++] = estimates.errors()[i];
    }
  }

  /** Drops what the bar has risen past since it was listed, and grows if that is not enough. */
  private void makeRoom() {
    int kept = 0;
    float bar = bar();
    for (int i = 0; i < size; i++) {
      ids[kept] = ids[i];
      scores[kept] = scores[i];
      errors[kept] = errors[i];
      kept += isHopeful(scores[i], errors[i], bar) ? 1 : 0;
    }
    size = kept;
    if (2 * size >= ids.length) {
      int capacity = Math.max(2 * ids.length, 256 + 8 * beam.width());
      ids = Arrays.copyOf(ids, capacity);
      scores = Arrays.copyOf(scores, capacity);
      errors = Arrays.copyOf(errors, capacity);
    }
  }

  /** How many listed nodes are within {@code margin} of their standard errors of {@code bar}. */
  int count(float bar, float margin) {
    int count = 0;
    for (int i = 0; i < size; i++) {
      count += scores[i] + margin * errors[i] > bar ? 1 : 0;
    }
    return count;
  }

  /**
   * Takes those nodes off the list.
   *
   * @return each {@link Scored} by how many standard errors it is above the bar
   */
  long[] take(float bar, float margin) {
    long[] taken = new long[count(bar, margin)];
    int kept = 0;
    for (int i = 0, next = 0; i < size; i++) {
      if (scores[i] + margin * errors[i] > bar) {
        taken[next++] = Scored.pack((scores[i] - bar) / errors[i], ids[i]);
      } else {
        ids[kept] = ids[i];
        scores[kept] = scores[i];
        errors[kept++] = errors[i];
      }
    }
    size = kept;
    return taken;
  }
}
