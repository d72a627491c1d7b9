package dev.winnow.rerank.format;

/** How finely the full vectors are stored. Exact scores are those of the stored values. */
public enum Precision {
  /** As they were given. */
  FLOAT32,
  /** Rounded to about three digits, for half the disk and page cache. */
  FLOAT16;

  private static final float MAX_FLOAT16 = 65_504;

  /** Below this, a float16 has fewer and fewer digits. */
  private static final float MIN_NORMAL_FLOAT16 = 0x1p-14f;

  /**
   * The vector as it would be stored. The argument is left alone.
   *
   * @throws IllegalArgumentException naming the cause, if the vector is out of this type's range
   */
  public float[] round(float[] vector) {
    if (this == FLOAT32) {
      return vector;
    }
    float[] rounded = new float[vector.length];
    float largest = 0;
    for (int i = 0; i < vector.length; i++) {
      rounded[i] = Float.float16ToFloat(Float.floatToFloat16(vector[i]));
      largest = Math.max(largest, Math.abs(vector[i]));
      if (Float.isInfinite(rounded[i])) {
        throw new IllegalArgumentException(
            "vector[%d] is %s, beyond float16's largest value, %d; rescale the vector, or use float32 originals"
                .formatted(i, vector[i], (int) MAX_FLOAT16));
      }
    }
    if (largest != 0 && largest < MIN_NORMAL_FLOAT16) {
      throw new IllegalArgumentException(
          "vector has no value as large as 6.1e-5, below which float16 loses its digits; rescale the"
              + " vector, or use float32 originals");
    }
    return rounded;
  }
}
