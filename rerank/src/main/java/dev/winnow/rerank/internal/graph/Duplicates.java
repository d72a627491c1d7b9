package dev.winnow.rerank.internal.graph;

import java.util.Arrays;
import org.apache.lucene.util.ArrayUtil;

/** Which vectors are copies of an earlier one, their <em>leader</em>. Only leaders become nodes. */
final class Duplicates {
  /** A rotation spreads any difference over all values, so a few of them show it. */
  private static final int FINGERPRINT_VALUES = 16;

  /** Values are compared to this many bits, which is well clear of a float's rounding. */
  private static final int FINGERPRINT_BITS = 15;

  private final int[] leaders;

  /** For each vector, the next copy of its leader, or -1. */
  private final int[] nextCopy;

  Duplicates(Sketches sketches) {
    int size = sketches.size();
    int[] table = new int[(int) Math.min(size + size / 2L + 1, ArrayUtil.MAX_ARRAY_LENGTH)];
    Arrays.fill(table, -1);
    nextCopy = new int[size];
    // Backwards, so that the table ends up with each fingerprint's first vector.
    for (int id = size - 1; id >= 0; id--) {
      long fingerprint = sketches.fingerprint(id);
      int place = Math.floorMod(fingerprint, table.length);
      while (table[place] >= 0 && sketches.fingerprint(table[place]) != fingerprint) {
        place = (place + 1) % table.length;
      }
      nextCopy[id] = table[place];
      table[place] = id;
    }
    leaders = Arrays.stream(table).filter(id -> id >= 0).sorted().toArray();
  }

  static long mix(long hash, long value) {
    long mixed = (hash + value + 1) * 0x9e3779b97f4a7c15L;
    return mixed ^ (mixed >>> 29);
  }

  /** A hash of a rotated vector that rounding seldom changes. */
  static long fingerprint(float[] rotated, float squares) {
    int exponent = Math.getExponent(Math.sqrt((double) squares / rotated.length));
    long hash = exponent;
    for (int i = 0; i < FINGERPRINT_VALUES; i++) {
      hash = mix(hash, Math.round(Math.scalb((double) rotated[i], FINGERPRINT_BITS - exponent)));
    }
    return hash;
  }

  /** In ascending order. */
  int[] leaders() {
    return leaders;
  }

  /** The next copy after {@code id}, or -1. */
  int nextCopy(int id) {
    return nextCopy[id];
  }
}
