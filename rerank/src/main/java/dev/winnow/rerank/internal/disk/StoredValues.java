package dev.winnow.rerank.internal.disk;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/** Converts between a vector and its bytes on disk, which are little-endian float32 or float16. */
public final class StoredValues {
  private static final VarHandle HALVES =
      MethodHandles.byteArrayViewVarHandle(short[].class, ByteOrder.LITTLE_ENDIAN);

  private StoredValues() {}

  /** Fills {@code stored}, whose length says which of the two types it holds. */
  public static void encode(float[] vector, byte[] stored) {
    if (stored.length == vector.length * Float.BYTES) {
      ByteBuffer.wrap(stored).order(ByteOrder.LITTLE_ENDIAN).asFloatBuffer().put(vector);
      return;
    }
    for (int i = 0; i < vector.length; i++) {
      HALVES.set(stored, i * Short.BYTES, Float.floatToFloat16(vector[i]));
    }
  }

  /** Fills {@code vector}, and returns it. */
  public static float[] decode(byte[] stored, float[] vector) {
    ByteBuffer buffer = ByteBuffer.wrap(stored).order(ByteOrder.LITTLE_ENDIAN);
    if (stored.length == vector.length * Float.BYTES) {
      buffer.asFloatBuffer().get(vector);
      return vector;
    }
    // By way of an array, because the compiler vectorizes the conversion only from one.
    short[] halves = new short[vector.length];
    buffer.asShortBuffer().get(halves);
    for (int i = 0; i < vector.length; i++) {
      vector[i] = Float.float16ToFloat(halves[i]);
    }
    return vector;
  }
}
