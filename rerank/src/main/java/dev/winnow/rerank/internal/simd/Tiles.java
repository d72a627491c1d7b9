package dev.winnow.rerank.internal.simd;

import java.util.Arrays;

/** Multiplies matrices one small tile of the product at a time, which stays in registers. */
public final class Tiles {
  public static final int ROWS = 4;

  /** A power of two, up to 64. */
  public static final int COLUMNS = Simd.FLOATS ? 2 * SimdFloats.LANES : 16;

  private Tiles() {}

  /**
   * Sets {@code tile[row][column]} to the sum of {@code left[i][row] * right[skipped + i][column]}
   * for each i below {@code depth}. All three are stored row by row. A row of {@code left} has
   * {@link #ROWS} values, and one of the others has {@link #COLUMNS}.
   */
  public static void multiply(float[] left, float[] right, int skipped, int depth, float[] tile) {
    if (Simd.FLOATS) {
      SimdTiles.multiply(left, right, skipped, depth, tile);
    } else {
      plainMultiply(left, right, skipped, depth, tile);
    }
  }

  static void plainMultiply(float[] left, float[] right, int skipped, int depth, float[] tile) {
    Arrays.fill(tile, 0);
    for (int i = 0; i < depth; i++) {
      for (int row = 0; row < ROWS; row++) {
        float factor = left[i * ROWS + row];
        for (int column = 0; column < COLUMNS; column++) {
          tile[row * COLUMNS + column] += factor * right[(skipped + i) * COLUMNS + column];
        }
      }
    }
  }
}
