package dev.winnow.rerank.recall;

import dev.winnow.rerank.Profile;
import java.util.Arrays;

/**
 * How many codes a search scores in the time that it takes to read one full vector. That is under
 * ten while the vectors are cached, and a hundred or more when they come from disk. The dearer
 * reads are, the further it pays to walk so that fewer will do. Thread-safe.
 */
public final class ReadCost {
  /**
   * The cost when nothing is known, and the least there is. Going lower would gain cached searches
   * next to nothing, and their pages may yet be evicted.
   */
  public static final double LEAST = 20;

  /** Past this, a walk grows much longer for each read that it saves. */
  private static final double MOST = 200;

  /** The p99 is made of the searches whose reads were slow, so those set the cost. */
  private static final double QUANTILE = 0.9;

  /** The costs in the latest searches. Unused slots are zero, so the first few cannot raise it. */
  private final float[] latest = new float[256];

  private int next;

  /**
   * Takes note of one graph search and its reads. A scanned code is quicker than a visited one, so
   * a search that mostly scans overstates the cost. That can make walks longer, but not lose
   * recall.
   */
  public synchronized void add(Profile search) {
    if (search.candidates() > 0 && search.visited() > 0 && search.searchNanos() > 0) {
      float nanosPerRead = (float) search.rescoreNanos() / search.candidates();
      latest[next] = nanosPerRead * search.visited() / search.searchNanos();
      next = (next + 1) % latest.length;
    }
  }

  /** In codes. A few slow searches, such as those in a pause, do not move it. */
  public synchronized double value() {
    float[] sorted = latest.clone();
    Arrays.sort(sorted);
    return Math.clamp(sorted[(int) (QUANTILE * sorted.length)], LEAST, MOST);
  }
}
