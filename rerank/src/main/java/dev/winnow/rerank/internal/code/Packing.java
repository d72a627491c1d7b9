package dev.winnow.rerank.internal.code;

import dev.winnow.rerank.internal.simd.BitPlanes;
import dev.winnow.rerank.internal.simd.Levels;
import dev.winnow.rerank.internal.simd.Nibbles;
import org.jspecify.annotations.Nullable;

/** How a code's levels lie in memory. */
public enum Packing {
  /** The lowest bit of every level, then the next bit of every level, and so on. */
  PLANES(0, BitPlanes.MAX_VALUE),
  /** The same, but stored in two parts; see {@link SplitScorer}. */
  SPLIT_PLANES(16, BitPlanes.MAX_VALUE),
  /** Four-bit levels, one after another. */
  NIBBLES(64, Nibbles.MAX_VALUE);

  /** What a file adds to the number of bits, to mark this packing. */
  final int flag;

  /** The largest magnitude in a query that is rounded for such codes. */
  final int maxQueryValue;

  Packing(int flag, int maxQueryValue) {
    this.flag = flag;
    this.maxQueryValue = maxQueryValue;
  }

  /** The packing that new codes get, for so many rotated dimensions. */
  static Packing of(int bits, int dimensions) {
    if (bits == Grid.MAX_BITS) {
      return NIBBLES;
    }
    return SplitScorer.repays(bits, dimensions) ? SPLIT_PLANES : PLANES;
  }

  /** The packing that a file marks, or null if there is none such for those bits. */
  static @Nullable Packing marked(int flag, int bits) {
    boolean few = bits == 1 || bits == 2;
    if (flag == PLANES.flag && (few || bits == Grid.MAX_BITS)) {
      return PLANES;
    }
    if (flag == SPLIT_PLANES.flag && few) {
      return SPLIT_PLANES;
    }
    return flag == NIBBLES.flag && bits == Grid.MAX_BITS ? NIBBLES : null;
  }

  /** Packs a code's odd integers. */
  void pack(float[] odd, int bits, long[] words) {
    if (this == NIBBLES) {
      Nibbles.pack(odd, words);
    } else {
      Levels.pack(odd, bits, words);
    }
  }
}
