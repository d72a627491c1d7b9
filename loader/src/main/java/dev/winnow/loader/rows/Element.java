package dev.winnow.loader.rows;

import java.nio.ByteBuffer;

/** The kinds of number that binary matrix files hold. */
enum Element {
  FLOAT16("f2"),
  FLOAT32("f4"),
  FLOAT64("f8"),
  INT8("i1"),
  INT16("i2"),
  INT32("i4"),
  INT64("i8"),
  UINT8("u1"),
  UINT16("u2"),
  UINT32("u4"),
  UINT64("u8");

  /** NumPy's code for the type, which ends in its size. */
  final String code;

  final int bytes;

  Element(String code) {
    this.code = code;
    this.bytes = Integer.parseInt(code.substring(1));
  }

  /**
   * Decodes all of {@code row} into a {@code float[]}, or a {@code double[]} where that is needed.
   */
  Object decode(ByteBuffer row) {
    int count = row.remaining() / bytes;
    if (this == FLOAT32) {
      float[] values = new float[count];
      row.asFloatBuffer().get(values);
      return values;
    }
    // Row numbers past 2^24 would not survive a float.
    double[] values = new double[count];
    for (int i = 0; i < count; i++) {
      values[i] = next(row);
    }
    return values;
  }

  private double next(ByteBuffer row) {
    return switch (this) {
      case FLOAT16 -> Float.float16ToFloat(row.getShort());
      case FLOAT32 -> row.getFloat();
      case FLOAT64 -> row.getDouble();
      case INT8 -> row.get();
      case INT16 -> row.getShort();
      case INT32 -> row.getInt();
      case INT64 -> (double) row.getLong();
      case UINT8 -> Byte.toUnsignedInt(row.get());
      case UINT16 -> Short.toUnsignedInt(row.getShort());
      case UINT32 -> (double) Integer.toUnsignedLong(row.getInt());
      case UINT64 -> {
        long bits = row.getLong();
        yield bits >= 0 ? (double) bits : (double) bits + 0x1p64;
      }
    };
  }
}
