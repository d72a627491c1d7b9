package dev.winnow.rerank.internal.simd;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import dev.winnow.rerank.Vectors;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Each SIMD kernel against its plain twin. */
class KernelsTest {
  private final float[] values = Vectors.gaussian(1, 576, 1)[0];

  @ParameterizedTest
  @ValueSource(ints = {1, 2, 4})
  void roundingToLevels(int bits) {
    float[][] odd = new float[2][values.length];
    Levels.round(values, 4, bits, odd[0]);
    Levels.plainRound(values, 4, bits, odd[1]);
    assertThat(odd[0]).isEqualTo(odd[1]).contains(1 - (1 << bits), -1, 1, (1 << bits) - 1);
    assertThat(Levels.word(odd[0], 64, 15, bits)).isEqualTo(Levels.plainWord(odd[0], 64, 15, bits));
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 6, 16})
  void theDifferingBitsOfManyCodes(int words) {
    Random random = new Random(words);
    long[][] codes = new long[21][];
    Arrays.setAll(codes, _ -> random.longs(words).toArray());
    long[] expected = new long[19];
    for (int i = 0; i < expected.length; i++) {
      for (int word = 0; word < words; word++) {
        expected[i] += Long.bitCount(codes[i][word] ^ codes[20][word]);
      }
    }
    for (boolean simd : new boolean[] {false, true}) {
      HammingTable table = new HammingTable(words, simd);
      table.reserve(codes.length);
      for (int i = 0; i < codes.length; i++) {
        table.set(i, codes[i]);
      }
      table.differences(codes[0], codes.length);
      assertThat(table.differences(codes[20], expected.length)).startsWith(expected);
    }
  }

  @Test
  void theDistanceToAPointOfShorts() {
    MemorySegment points = Arena.ofAuto().allocate(6 + 2L * values.length);
    for (int i = 0; i < values.length; i++) {
      points.set(Simd.SHORT, 6 + 2L * i, (short) (i * 997));
    }
    assertThat(ShortPoints.squaredDistance(values, points, 6, 1e-4f))
        .isCloseTo(
            ShortPoints.plainSquaredDistance(values, points, 6, 1e-4f), withinPercentage(0.001));
  }
}
