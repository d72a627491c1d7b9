package dev.winnow.rerank.token;

import dev.winnow.rerank.format.Precision;
import dev.winnow.rerank.internal.code.Floats;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import org.apache.lucene.util.BytesRef;

/**
 * One document's token vectors in full. This is a stored format, little-endian:
 *
 * <pre>
 * dimensions:4 | rows:4 | bytes of a value:4 | float32 1 / length, for each row | the values
 * </pre>
 *
 * An instance holds one decoded document at a time, for one thread.
 */
public final class TokenRows {
  private static final int HEADER_BYTES = 3 * Integer.BYTES;

  int dimensions;
  int count;
  float[] inverseLengths = {};
  float[] values = {};
  private short[] halves = {};

  TokenRows() {}

  /** Encodes at least one row, whose values {@code precision} has rounded. */
  public static BytesRef encode(TokenVectors tokens, Precision precision) {
    int valueBytes = precision == Precision.FLOAT16 ? Short.BYTES : Float.BYTES;
    int bytes = HEADER_BYTES + Float.BYTES * tokens.rows() + valueBytes * tokens.values().length;
    ByteBuffer out = ByteBuffer.allocate(bytes).order(ByteOrder.LITTLE_ENDIAN);
    out.putInt(tokens.dimensions()).putInt(tokens.rows()).putInt(valueBytes);
    for (int row = 0; row < tokens.rows(); row++) {
      double length = Floats.length(tokens.row(row));
      out.putFloat(length == 0 ? 0 : (float) (1 / length));
    }
    if (precision == Precision.FLOAT16) {
      for (float value : tokens.values()) {
        out.putShort(Float.floatToFloat16(value));
      }
    } else {
      out.asFloatBuffer().put(tokens.values());
    }
    return new BytesRef(out.array());
  }

  /** The rows that were encoded, in a new array. */
  public static TokenVectors decode(BytesRef stored) {
    TokenRows rows = new TokenRows();
    rows.load(stored);
    return new TokenVectors(rows.values, rows.dimensions);
  }

  void load(BytesRef stored) {
    ByteBuffer in =
        ByteBuffer.wrap(stored.bytes, stored.offset, stored.length).order(ByteOrder.LITTLE_ENDIAN);
    dimensions = in.getInt();
    count = in.getInt();
    int valueBytes = in.getInt();
    int length = count * dimensions;
    if (values.length < length) {
      inverseLengths = new float[count];
      values = new float[length];
      halves = new short[valueBytes == Short.BYTES ? length : 0];
    }
    in.asFloatBuffer().get(inverseLengths, 0, count);
    in.position(in.position() + Float.BYTES * count);
    if (valueBytes == Float.BYTES) {
      in.asFloatBuffer().get(values, 0, length);
      return;
    }
    in.asShortBuffer().get(halves, 0, length);
    for (int i = 0; i < length; i++) {
      values[i] = Float.float16ToFloat(halves[i]);
    }
  }
}
