package dev.winnow.indexing.search;

import dev.winnow.rerank.Profile;
import dev.winnow.rerank.recall.ReadCost;
import java.lang.ref.SoftReference;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.SequencedMap;

/**
 * The vectors of a collection's latest searches, and what their reads cost, for calibration. The
 * vectors are never stored, and give way when the heap runs short. A query that is repeated is kept
 * once. Thread-safe.
 */
public final class RecentQueries {
  private static final int MAX_QUERIES = 1000;
  private static final int MAX_FLOATS = 1 << 20;

  private final ReadCost readCost = new ReadCost();
  private SoftReference<SequencedMap<Integer, float[]>> byHash = new SoftReference<>(null);
  private long added;
  private volatile boolean paused;

  /** Adds one search of the graph. The array is kept, so it must not change afterwards. */
  public void add(float[] vector, Profile work) {
    if (paused) {
      return;
    }
    readCost.add(work);
    int hash = Arrays.hashCode(vector);
    synchronized (this) {
      SequencedMap<Integer, float[]> queries = byHash.get();
      if (queries == null) {
        queries = new LinkedHashMap<>();
        byHash = new SoftReference<>(queries);
      }
      if (queries.putIfAbsent(hash, vector) == null) {
        added++;
        if (queries.size() > Math.min(MAX_QUERIES, MAX_FLOATS / vector.length)) {
          queries.pollFirstEntry();
        }
      }
    }
  }

  /** How many queries have been new when they came, whether or not they are still here. */
  public synchronized long added() {
    return added;
  }

  public synchronized int size() {
    SequencedMap<Integer, float[]> queries = byHash.get();
    return queries == null ? 0 : queries.size();
  }

  public synchronized List<float[]> toList() {
    SequencedMap<Integer, float[]> queries = byHash.get();
    return queries == null ? List.of() : List.copyOf(queries.values());
  }

  /** See {@link ReadCost}. */
  public double codesPerRead() {
    return readCost.value();
  }

  /** While paused it takes no queries, since they are made up. */
  public void setPaused(boolean paused) {
    this.paused = paused;
  }
}
