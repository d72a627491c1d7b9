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
  void theDistancesToPointsOfShorts() {
    int bytes = ShortPoints.bytes(values.length);
    MemorySegment points = Arena.ofAuto().allocate(7L * bytes);
    double[] expected = new double[7];
    for (int point = 0; point < expected.length; point++) {
      float scale = 1e-4f * point;
      points.set(Simd.FLOAT, (long) point * bytes, scale);
      for (int i = 0; i < values.length; i++) {
        short level = (short) (i * 997 + point);
        points.set(Simd.SHORT, (long) point * bytes + Float.BYTES + 2L * i, level);
        expected[point] += Math.pow(values[i] - scale * level, 2);
      }
    }
    int[] numbers = {6, 0, 3, 3, 1, 5};
    float[] squares = new float[numbers.length + WalkLoops.SLACK];

    new ShortPoints(points, values).squaredDistances(numbers, numbers.length, squares);

    for (int i = 0; i < numbers.length; i++) {
      assertThat((double) squares[i]).isCloseTo(expected[numbers[i]], withinPercentage(0.001));
    }
  }
}
