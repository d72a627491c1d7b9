package dev.winnow.rerank.internal.graph;

import java.lang.foreign.Arena;
import java.util.function.IntConsumer;

/**
 * Short stand-ins for vectors, numbered from zero, from which a build estimates the distance
 * between any two. Unlike a segment's codes they all share one center, which is what lets them be
 * compared. Scores are minus half the squared distance. Thread-safe, but what it makes is not.
 */
sealed interface Sketches permits BitSketches, FloatSketches {
  /** Scores many sketches from one place. */
  interface Ruler {
    /** Measures from a sketch. */
    Ruler from(int id);

    /** Readies some {@link Sketches#mean}s. Given the index of one, the result measures from it. */
    IntConsumer among(float[][] points);

    void score(int[] ids, int count, float[] scores);
  }

  /** A few hundred sketches, copied side by side for the quickest and roughest comparison. */
  interface Block {
    void fill(int[] ids);

    /** The squared distances from sketch {@code id} to the block's first {@code count}. */
    void distances(int id, int count, float[] distances);
  }

  int size();

  /** A ruler that is about as exact as a search's estimates. */
  Ruler newRuler();

  /** A ruler that is several times more exact, and slower. */
  Ruler newFineRuler();

  Block newBlock();

  /** The mean of some sketches, of which there is at least one. */
  float[] mean(int[] ids);

  /** Whether the sketches that score this well from {@code id} are too alike to be ranked well. */
  boolean blurs(int id, float score);

  /** A number that copies of a vector share, also if they differ by rounding. */
  long fingerprint(int id);

  /** A copy of some sketches, numbered as they are in {@code ids}. */
  Sketches subset(int[] ids, Arena arena);
}
