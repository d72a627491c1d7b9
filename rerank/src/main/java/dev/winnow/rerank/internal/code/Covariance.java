package dev.winnow.rerank.internal.code;

import static dev.winnow.rerank.internal.simd.Tiles.COLUMNS;
import static dev.winnow.rerank.internal.simd.Tiles.ROWS;

import dev.winnow.rerank.internal.simd.Tiles;
import java.util.Arrays;
import java.util.List;

/** How one block of the dimensions of some vectors vary together, about zero. For one thread. */
final class Covariance {
  private final int first;

  /** Sums of products. Only those up to the diagonal are kept up. */
  private final float[][] sums;

  /** The sum of each vector's products, squared, which says how much of the sums is chance. */
  private double squaredProducts;

  /** For the dimensions {@code from} to {@code to}, exclusive. Both are multiples of 64. */
  Covariance(int from, int to) {
    first = from;
    sums = new float[to - from][];
    for (int i = 0; i < sums.length; i++) {
      sums[i] = new float[(i / COLUMNS + 1) * COLUMNS];
    }
  }

  /** Adds some hundreds of vectors of length one. */
  void add(List<float[]> vectors) {
    for (float[] vector : vectors) {
      float[] block = Arrays.copyOfRange(vector, first, first + sums.length);
      squaredProducts += Math.pow(Floats.dot(block, block), 2);
    }
    float[][] narrow = strips(vectors, ROWS);
    float[][] wide = strips(vectors, COLUMNS);
    float[] tile = new float[ROWS * COLUMNS];
    for (int j = 0; j < sums.length; j += COLUMNS) {
      for (int i = j; i < sums.length; i += ROWS) {
        Tiles.multiply(narrow[i / ROWS], wide[j / COLUMNS], 0, vectors.size(), tile);
        for (int at = 0; at < tile.length; at++) {
          sums[i + at / COLUMNS][j + at % COLUMNS] += tile[at];
        }
      }
    }
  }

  /** For each {@code width} dimensions of the block, their values in one vector after another. */
  private float[][] strips(List<float[]> vectors, int width) {
    float[][] strips = new float[sums.length / width][vectors.size() * width];
    for (int row = 0; row < vectors.size(); row++) {
      for (int i = 0; i < strips.length; i++) {
        System.arraycopy(vectors.get(row), first + i * width, strips[i], row * width, width);
      }
    }
    return strips;
  }

  /**
   * The covariance, scaled to a mean variance of one and mixed with the identity. Only its values
   * up to the diagonal are valid. It uses this object up.
   *
   * @param weight the covariance's part in the mix. It gets less the more of it may be chance, by
   *     Ledoit and Wolf's rule, so that data without structure gives about the identity
   */
  float[][] mixedWithIdentity(double weight) {
    double trace = 0;
    double squares = 0;
    for (int i = 0; i < sums.length; i++) {
      trace += sums[i][i];
      for (int j = 0; j <= i; j++) {
        squares += (j < i ? 2.0 : 1.0) * sums[i][j] * sums[i][j];
      }
    }
    double fromIdentity = squares - trace * trace / sums.length;
    double share =
        fromIdentity > squaredProducts ? weight * (1 - squaredProducts / fromIdentity) : 0;
    float factor = share == 0 ? 0 : (float) (share * sums.length / trace);
    for (int i = 0; i < sums.length; i++) {
      for (int j = 0; j <= i; j++) {
        sums[i][j] *= factor;
      }
      sums[i][i] += (float) (1 - share);
    }
    return sums;
  }
}
