package dev.winnow.rerank.internal.simd;

import java.lang.foreign.ValueLayout;
import java.nio.ByteOrder;
import org.apache.lucene.util.Constants;
import org.jspecify.annotations.Nullable;

/**
 * Decides once whether the Vector API is used. Classes that name it are loaded only if so. {@code
 * -Dwinnow.simd=false} forces the plain path, and {@code true} fails if SIMD is not to be had.
 */
public final class Simd {
  public static final ValueLayout.OfShort SHORT =
      ValueLayout.JAVA_SHORT_UNALIGNED.withOrder(ByteOrder.LITTLE_ENDIAN);
  public static final ValueLayout.OfInt INT =
      ValueLayout.JAVA_INT_UNALIGNED.withOrder(ByteOrder.LITTLE_ENDIAN);
  public static final ValueLayout.OfLong LONG =
      ValueLayout.JAVA_LONG_UNALIGNED.withOrder(ByteOrder.LITTLE_ENDIAN);
  public static final ValueLayout.OfFloat FLOAT =
      ValueLayout.JAVA_FLOAT_UNALIGNED.withOrder(ByteOrder.LITTLE_ENDIAN);

  private static final @Nullable String OBSTACLE = obstacle();

  /** Whether floats are scored with the Vector API. */
  static final boolean FLOATS = OBSTACLE == null;

  /** The width of the processor's vectors, or zero if they are not used. */
  static final int VECTOR_BITS = FLOATS ? SimdFloats.vectorBits() : 0;

  /**
   * Whether it has a fused multiply-add too, as every ARM and all but old x86 processors do. The
   * JVM's stand-in for one is slower than a plain loop.
   */
  static final boolean FMA =
      FLOATS && (Constants.HAS_FAST_VECTOR_FMA || Constants.OS_ARCH.equals("aarch64"));

  private Simd() {}

  private static @Nullable String obstacle() {
    String wanted = System.getProperty("winnow.simd");
    if ("false".equals(wanted)) {
      return "-Dwinnow.simd=false";
    }
    String obstacle = null;
    if (ModuleLayer.boot().findModule("jdk.incubator.vector").isEmpty()) {
      obstacle = "add --add-modules jdk.incubator.vector";
    } else if (!Constants.IS_HOTSPOT_VM || Constants.IS_CLIENT_VM || isC1Only()) {
      obstacle = "the optimizing compiler is off";
    } else if (SimdFloats.vectorBits() < 128) {
      obstacle = "the processor has no vector unit";
    }
    if (obstacle != null && "true".equals(wanted)) {
      throw new IllegalStateException("-Dwinnow.simd=true, but SIMD is off: " + obstacle);
    }
    return obstacle;
  }

  /** Without C2 the Vector API is many times slower than plain loops. */
  private static boolean isC1Only() {
    String mode = System.getProperty("java.vm.info", "");
    return mode.contains("emulated-client") || mode.contains("interpreted");
  }

  public static String describe() {
    return FLOATS
        ? "SIMD on, " + SimdFloats.vectorBits() + " bits"
        : "SIMD off (" + OBSTACLE + "), so scoring uses plain loops";
  }
}
