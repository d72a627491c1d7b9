package dev.winnow.rerank.internal.exact;

import dev.winnow.rerank.internal.simd.Simd;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import org.apache.lucene.index.CorruptIndexException;
import org.apache.lucene.store.DataInput;
import org.apache.lucene.store.DataOutput;

/** The little-endian number type in which full vectors lie in their file. */
public enum ValueType {
  FLOAT(Float.BYTES),
  HALF(Short.BYTES);

  private final int bytes;

  ValueType(int bytes) {
    this.bytes = bytes;
  }

  public static ValueType read(DataInput in) throws IOException {
    return switch (in.readByte()) {
      case Float.BYTES -> FLOAT;
      case Short.BYTES -> HALF;
      default -> throw new CorruptIndexException("unknown type of vector values", in);
    };
  }

  public void write(DataOutput out) throws IOException {
    out.writeByte((byte) bytes);
  }

  public int bytes() {
    return bytes;
  }

  /** Fills {@code target}, which has the vector's stored size. */
  public void encode(float[] vector, byte[] target) {
    ByteBuffer buffer = ByteBuffer.wrap(target).order(ByteOrder.LITTLE_ENDIAN);
    if (this == FLOAT) {
      buffer.asFloatBuffer().put(vector);
    } else {
      for (float value : vector) {
        buffer.putShort(Float.floatToFloat16(value));
      }
    }
  }

  /** Fills {@code target} from the start of {@code stored}, and returns it. */
  public float[] decode(MemorySegment stored, float[] target) {
    if (this == FLOAT) {
      MemorySegment.copy(stored, Simd.FLOAT, 0, target, 0, target.length);
      return target;
    }
    // By way of an array, because the compiler vectorizes the conversion only from one.
    short[] halves = new short[target.length];
    MemorySegment.copy(stored, Simd.SHORT, 0, halves, 0, halves.length);
    for (int i = 0; i < target.length; i++) {
      target[i] = Float.float16ToFloat(halves[i]);
    }
    return target;
  }
}
