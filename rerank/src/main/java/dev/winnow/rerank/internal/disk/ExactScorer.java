package dev.winnow.rerank.internal.disk;

import dev.winnow.rerank.Metric;
import dev.winnow.rerank.internal.code.Floats;
import dev.winnow.rerank.internal.simd.FloatSums;
import dev.winnow.rerank.internal.simd.Simd;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import org.apache.lucene.index.CorruptIndexException;
import org.apache.lucene.index.VectorSimilarityFunction;
import org.apache.lucene.search.DocIdSetIterator;
import org.apache.lucene.search.VectorScorer;

/**
 * Scores full vectors against one query. It verifies the very bytes that it has summed, so a
 * damaged vector fails the search. For one thread.
 */
public final class ExactScorer {
  /**
   * The first values of this many vectors are loaded before any is summed. Each vector is on a page
   * whose address the processor must look up, and the look-ups then overlap.
   */
  private static final int BLOCK = 4 * FloatSums.GROUP;

  /** Float sums smaller than this may have lost terms to underflow. */
  private static final double TINY = 1e-30;

  /**
   * Room for a group's vectors that cannot be scored in place. It is off the heap, because once the
   * Vector API has met heap memory too, every read through it takes twice as long.
   */
  private static final ThreadLocal<MemorySegment> COPIES =
      ThreadLocal.withInitial(() -> MemorySegment.NULL);

  private final VectorSimilarityFunction similarity;
  private final Metric metric;
  private final float[] query;
  private final double queryLength;
  private final FloatSums sums;

  // The slots that are being summed, and where each lies in the memory that holds them.
  private final int[] group = new int[FloatSums.GROUP];
  private final long[] starts = new long[FloatSums.GROUP];

  private final Parity parity;

  private float[] decoded = new float[0];

  /** Keeps loads that only bring memory into the cache from being optimized away. */
  @SuppressWarnings("UnusedVariable")
  private float touched;

  public ExactScorer(VectorSimilarityFunction similarity, float[] query) {
    this.similarity = similarity;
    this.metric = Metric.of(similarity);
    this.query = query;
    this.sums = new FloatSums(query, metric == Metric.EUCLIDEAN);
    this.parity = new Parity(query.length * Float.BYTES);
    this.queryLength = Floats.length(query);
  }

  /** Scores {@code slots[from..to)}, which ascend and all differ, into {@code scores[from..to)}. */
  public void score(Originals originals, int[] slots, int from, int to, float[] scores)
      throws IOException {
    scoreUnverified(originals, slots, from, to, scores);
    verify();
  }

  /**
   * The same, but the scores must not be used until {@link #verify} has returned. That costs less
   * for a caller who scores a few at a time.
   */
  public void scoreUnverified(Originals originals, int[] slots, int from, int to, float[] scores)
      throws IOException {
    try {
      for (int first = from; first < to; first += BLOCK) {
        scoreBlock(originals, slots, first, Math.min(to, first + BLOCK), scores);
      }
    } catch (Throwable t) {
      parity.clear();
      throw t;
    }
  }

  /** Throws {@link CorruptIndexException} if any vector that has been scored was damaged. */
  public void verify() throws IOException {
    parity.verify();
  }

  private void scoreBlock(Originals originals, int[] slots, int from, int to, float[] scores)
      throws IOException {
    MemorySegment inPlace = originals.inPlace(slots[from], slots[to - 1] + 1);
    if (inPlace != null) {
      float sum = 0;
      for (int i = from; i < to; i++) {
        sum += inPlace.get(Simd.FLOAT, originals.offset(slots[i] - slots[from]));
      }
      touched = sum;
    }
    for (int first = from; first < to; first += FloatSums.GROUP) {
      int members = Math.min(FloatSums.GROUP, to - first);
      if (inPlace == null) {
        parity.sumOnly(sums, copy(originals, slots, first, members), starts);
      } else {
        for (int i = 0; i < FloatSums.GROUP; i++) {
          // A place without a member repeats the last.
          group[i] = slots[Math.min(first + i, to - 1)];
          starts[i] = originals.offset(group[i] - slots[from]);
        }
        if (originals.hasChecksums()) {
          parity.sum(sums, inPlace, starts, originals, group);
        } else {
          parity.sumOnly(sums, inPlace, starts);
        }
      }
      for (int i = 0; i < members; i++) {
        scores[first + i] = score(originals, slots[first + i], i);
      }
    }
  }

  /** Reads and verifies a group's vectors. */
  private MemorySegment copy(Originals originals, int[] slots, int first, int members)
      throws IOException {
    if (decoded.length == 0) {
      decoded = new float[query.length];
    }
    long bytes = (long) query.length * Float.BYTES;
    if (COPIES.get().byteSize() < FloatSums.GROUP * bytes) {
      COPIES.set(Arena.ofAuto().allocate(FloatSums.GROUP * bytes));
    }
    MemorySegment copies = COPIES.get();
    Arrays.fill(starts, 0);
    for (int i = 0; i < members; i++) {
      starts[i] = i * bytes;
      originals.read(slots[first + i], decoded);
      MemorySegment.copy(decoded, 0, copies, Simd.FLOAT, starts[i], query.length);
    }
    return copies;
  }

  /** This scorer as Lucene's queries take one, on the docs that {@code docs} moves to. */
  public VectorScorer over(Originals originals, DocIdSetIterator docs) {
    int[] slot = new int[1];
    float[] score = new float[1];
    return new VectorScorer() {
      @Override
      public float score() throws IOException {
        slot[0] = originals.slot(docs.docID());
        originals.expectFault();
        ExactScorer.this.score(originals, slot, 0, 1, score);
        return Metric.toLuceneScore(similarity, score[0]);
      }

      @Override
      public DocIdSetIterator iterator() {
        return docs;
      }
    };
  }

  private float score(Originals originals, int slot, int member) throws IOException {
    double sum = sums.sum(member);
    if (!isSound(Math.abs(sum)) || (metric == Metric.COSINE && !isSound(sums.squares(member)))) {
      return metric.score(query, originals.read(slot, new float[query.length]));
    }
    return (float)
        switch (metric) {
          case COSINE -> Math.clamp(sum / (queryLength * Math.sqrt(sums.squares(member))), -1, 1);
          case DOT -> sum;
          case EUCLIDEAN -> -Math.sqrt(sum);
        };
  }

  private static boolean isSound(double sum) {
    return sum > TINY && sum < Double.POSITIVE_INFINITY;
  }
}
