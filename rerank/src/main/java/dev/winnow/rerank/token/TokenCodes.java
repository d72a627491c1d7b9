package dev.winnow.rerank.token;

import dev.winnow.rerank.Metric;
import dev.winnow.rerank.internal.code.Floats;
import dev.winnow.rerank.internal.code.Rotation;
import dev.winnow.rerank.internal.simd.MaxSimLoops;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.stream.IntStream;
import org.apache.lucene.util.BytesRef;
import org.apache.lucene.util.VectorUtil;

/**
 * One document's token vectors at one bit for each dimension. This is a stored format,
 * little-endian:
 *
 * <pre>
 * rows:4 | float32 unit | float32 error | axis: float16 for each dimension | row...
 * row = float16 weight | float16 scale | a sign for each rotated dimension, in words of 8 bytes
 *
 * query . row  is about  unit x (weight x query . axis + scale x rotated query . signs)
 * </pre>
 *
 * The axis is the direction of the rows' mean. What lies along it is kept exactly, so the bits are
 * spent on what tells the rows apart, even under a model whose vectors all point much the same way.
 * The scale makes the estimate unbiased, as in RaBitQ. The codes depend on no other document, so a
 * merge copies them. They do depend on {@link Rotation#standard}, which a test pins.
 */
public final class TokenCodes {
  private static final int HEADER_BYTES = Integer.BYTES + 2 * Float.BYTES;

  private TokenCodes() {}

  /** Encodes at least one row. */
  public static BytesRef encode(TokenVectors tokens, Metric metric) {
    Rotation rotation = Rotation.standard(tokens.dimensions());
    int rowBytes = MaxSimLoops.ROW_FACTOR_BYTES + rotation.length() / Byte.SIZE;
    int bytes = HEADER_BYTES + Short.BYTES * tokens.dimensions() + rowBytes * tokens.rows();
    ByteBuffer out = ByteBuffer.allocate(bytes).order(ByteOrder.LITTLE_ENDIAN);

    out.position(HEADER_BYTES);
    float[] axis = Floats.unit(tokens.mean());
    for (int i = 0; i < axis.length; i++) {
      short half = Float.floatToFloat16(axis[i]);
      out.putShort(half);
      axis[i] = Float.float16ToFloat(half);
    }
    float[] rotatedAxis = rotation.apply(axis);

    double unit = metric == Metric.COSINE ? 1 : longest(tokens);
    double variances = 0;
    double squaredVariances = 0;
    for (int i = 0; i < tokens.rows(); i++) {
      float[] row = tokens.row(i);
      float[] scaled = metric == Metric.COSINE ? Floats.unit(row) : Floats.withLength(row, unit, 1);
      double variance = encodeRow(rotation.apply(scaled), rotatedAxis, out);
      variances += variance;
      squaredVariances += variance * variance;
    }
    // Long rows err most and are most often a query row's best, so they count for more.
    double error = variances == 0 ? 0 : Math.sqrt(squaredVariances / variances);
    out.rewind().putInt(tokens.rows()).putFloat((float) unit).putFloat((float) error);
    return new BytesRef(out.array());
  }

  private static double longest(TokenVectors tokens) {
    return IntStream.range(0, tokens.rows())
        .mapToDouble(row -> Floats.length(tokens.row(row)))
        .max()
        .orElseThrow();
  }

  /** Returns the variance of the row's estimate, for a query of length one across the axis. */
  private static double encodeRow(float[] row, float[] axis, ByteBuffer out) {
    float along = VectorUtil.dotProduct(row, axis);
    Floats.add(row, -along, axis);
    int start = out.position();
    out.position(start + MaxSimLoops.ROW_FACTOR_BYTES);
    float[] signs = new float[row.length];
    for (int word = 0; word < row.length; word += Long.SIZE) {
      long negative = 0;
      for (int bit = 0; bit < Long.SIZE; bit++) {
        negative |= (long) (Float.floatToRawIntBits(row[word + bit]) >>> 31) << bit;
        signs[word + bit] = Math.copySign(1, row[word + bit]);
      }
      out.putLong(negative);
    }
    float squares = VectorUtil.dotProduct(row, row);
    float scale = squares == 0 ? 0 : squares / VectorUtil.dotProduct(row, signs);
    // The signs have a part along the axis too, which the weight takes back.
    float weight = along - scale * VectorUtil.dotProduct(signs, axis);
    out.putShort(start, Float.floatToFloat16(weight));
    out.putShort(start + Short.BYTES, Float.floatToFloat16(scale));
    return Math.max(0, scale * scale - squares / row.length);
  }
}
