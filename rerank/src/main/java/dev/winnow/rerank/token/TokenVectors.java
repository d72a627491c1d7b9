package dev.winnow.rerank.token;

import dev.winnow.rerank.internal.code.Floats;
import java.util.Arrays;

/**
 * The vectors of one document's or one query's tokens, row after row. The array is borrowed.
 *
 * @param dimensions the length of a row, or zero while that is unknown
 */
@SuppressWarnings("ArrayRecordComponent") // Too large to box or copy.
public record TokenVectors(float[] values, int dimensions) {
  /** No rows at all. */
  public static final TokenVectors NONE = new TokenVectors(new float[0], 0);

  public TokenVectors {
    if (dimensions < 0 || (dimensions > 0 && values.length % dimensions != 0)) {
      throw new IllegalArgumentException(
          values.length + " values are no whole number of rows of " + dimensions);
    }
  }

  /** Copies rows of one length. */
  public static TokenVectors of(float[]... rows) {
    int dimensions = rows.length == 0 ? 0 : rows[0].length;
    float[] values = new float[rows.length * dimensions];
    for (int i = 0; i < rows.length; i++) {
      if (rows[i].length != dimensions) {
        throw new IllegalArgumentException(
            "row %d has %d dimensions, but row 0 has %d".formatted(i, rows[i].length, dimensions));
      }
      System.arraycopy(rows[i], 0, values, i * dimensions, dimensions);
    }
    return new TokenVectors(values, dimensions);
  }

  public boolean isEmpty() {
    return values.length == 0;
  }

  /** The number of rows, or zero while their length is unknown. */
  public int rows() {
    return dimensions == 0 ? 0 : values.length / dimensions;
  }

  /** A copy of one row. */
  public float[] row(int row) {
    return Arrays.copyOfRange(values, row * dimensions, (row + 1) * dimensions);
  }

  /** The heap that the values take. */
  public long bytes() {
    return (long) Float.BYTES * values.length;
  }

  /** The mean of the rows, each at length one. */
  public float[] mean() {
    float[] mean = new float[dimensions];
    for (int row = 0; row < rows(); row++) {
      Floats.add(mean, 1f / rows(), Floats.unit(row(row)));
    }
    return mean;
  }
}
