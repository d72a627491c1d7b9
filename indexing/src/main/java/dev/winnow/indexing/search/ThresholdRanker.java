package dev.winnow.indexing.search;

import dev.winnow.rerank.DocFilter;
import java.io.IOException;
import java.util.List;
import org.apache.lucene.util.SparseFixedBitSet;
import org.jspecify.annotations.Nullable;

/**
 * Finds the best records of a whole collection by a {@link Scoring}, with Fagin's threshold
 * algorithm. It errs only where a search of the graph does, so the named recall holds for the fused
 * and boosted order.
 *
 * <pre>
 *   lift ▲ highest lifts: scored      │
 *        ├──────────────┬─────────────┤ nearest
 *        │              ╲ contenders  │ vectors:
 *        │  cannot win    ╲           │ scored
 *        └──────────────────╲─────────┴────────► nearness
 *                            the nth best score so far
 * </pre>
 *
 * A record in neither list is no nearer than the last of one, and lifted no more than the last of
 * the other. Mostly those two add up to less than the nth best score, and the search is over. If
 * not, the graph is searched again among the records that are lifted enough to contend.
 */
final class ThresholdRanker implements Ranker {

  /** Each round takes this many times the candidates of the last. */
  private static final int GROWTH = 3;

  private final Scoring whole;
  private final Retriever nearest;

  private long reservedBytes;

  /** {@code nearest} searches the graph. */
  ThresholdRanker(Scoring whole, Retriever nearest) {
    this.whole = whole;
    this.nearest = nearest;
  }

  /** How many of each list the first round takes, so that it is mostly the only one. */
  static int firstList(int n) {
    return Math.max(n, Math.min(2 * n + 20, SearchLimits.MAX_K));
  }

  @Override
  public Ranking best(Part part, int n, @Nullable DocFilter eligible) throws IOException {
    Scoring scoring = whole.only(part);
    Pool pool = new Pool(scoring, n);
    int length = firstList(n);
    if (!scoring.byVector()) {
      LiftScan lifts = new LiftScan(scoring, Float.NEGATIVE_INFINITY, n, false, pool::knows);
      lifts.run(eligible);
      pool.add(Ranking.EMPTY, lifts.best());
      return pool.best;
    }
    // Skipping makes a pass over the words fast, so the first one marks no contenders.
    boolean marksAll = scoring.text() == null;
    DocFilter among = eligible;
    Ranking near = nearest.best(length, among);
    pool.add(near, new int[0]);
    for (boolean more = near.size() == length; more; marksAll = true) {
      double floor = scoring.near(near.entries().getLast().score());
      reserve(length, marksAll || scoring.boosts() != null);
      LiftScan lifts = new LiftScan(scoring, pool.liftToWin(floor), length, marksAll, pool::knows);
      lifts.run(among);
      int[] lifted = lifts.best();
      pool.add(Ranking.EMPTY, lifted);
      if (lifted.length < length || lifts.lowest() < pool.liftToWin(floor)) {
        break;
      }
      length = Math.max(length, Math.min(GROWTH * length, SearchLimits.MAX_K));
      DocFilter rest = lifts.rest();
      if (rest != null) {
        among = rest;
        near = nearest.best(length, among);
        pool.add(near, new int[0]);
        more = near.size() == length;
      }
    }
    return pool.best;
  }

  /** Each round frees what the last one took, so only the largest is charged. */
  private void reserve(int length, boolean withSets) {
    ReadContext read = whole.read();
    long bytes =
        2L * length * Scoring.ENTRY_BYTES
            + (withSets ? 3L * read.reader().maxDoc() / Byte.SIZE : 0);
    if (bytes > reservedBytes) {
      read.reserve(bytes - reservedBytes);
      reservedBytes = bytes;
    }
  }

  /** The best n of the documents that have been scored. */
  private static final class Pool {
    private final Scoring scoring;
    private final int n;
    private final SparseFixedBitSet scored;
    private Ranking best = Ranking.EMPTY;

    Pool(Scoring scoring, int n) {
      this.scoring = scoring;
      this.n = n;
      scored = new SparseFixedBitSet(Math.max(1, scoring.read().reader().maxDoc()));
    }

    boolean knows(int doc) {
      return doc == scoring.origin() || scored.get(doc);
    }

    void add(Ranking near, int[] others) throws IOException {
      List<Ranking.Entry> entries = scoring.score(near, others);
      entries.forEach(entry -> scored.set(entry.doc()));
      entries.addAll(best.entries());
      best = Ranking.of(entries, scoring.read().ids()).page(0, n);
    }

    /** The least lift that takes a record of this nearness past the nth best. */
    float liftToWin(double nearness) {
      float nth = best.entries().getLast().score();
      // A sum must round to more than the nth. Were a tie enough, all copies would be read.
      return Math.nextUp((float) (nth + Math.ulp(nth) / 2.0 - nearness));
    }
  }
}
