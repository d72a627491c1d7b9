package dev.winnow.rerank.internal.code;

import dev.winnow.rerank.internal.simd.BitPlanes;
import dev.winnow.rerank.internal.simd.CodeKernel;
import dev.winnow.rerank.internal.simd.Levels;
import dev.winnow.rerank.internal.simd.Nibbles;

/** How a code's levels lie in memory. */
public enum Packing {
  /** The lowest bit of every level, then the next bit of every level, and so on. */
  PLANES(BitPlanes.MAX_VALUE),

  /** Four-bit levels, one after another. */
  NIBBLES(Nibbles.MAX_VALUE);

  /** The largest magnitude in a query that is rounded for such codes. */
  final int maxQueryValue;

  Packing(int maxQueryValue) {
    this.maxQueryValue = maxQueryValue;
  }

  /** The kernel that multiplies a query of whole numbers by codes of so many bits. */
  CodeKernel kernel(float[] query, int bits) {
    return switch (this) {
      case PLANES -> new BitPlanes(query.length / Long.SIZE, bits).set(query);
      case NIBBLES -> new Nibbles(query);
    };
  }

  /** Packs a code's odd integers. */
  void pack(float[] odd, int bits, long[] words) {
    switch (this) {
      case PLANES -> Levels.pack(odd, bits, words);
      case NIBBLES -> Nibbles.pack(odd, words);
    }
  }
}
