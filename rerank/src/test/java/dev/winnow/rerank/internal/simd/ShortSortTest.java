package dev.winnow.rerank.internal.simd;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Arrays;
import java.util.Random;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ShortSortTest {
  /** The masks leave all keys, the extreme ones, a few that repeat, only ties, and only zeros. */
  @ParameterizedTest
  @ValueSource(longs = {-1, 0xc000_0000_0000_0001L, 0xf_0000_00ffL, 0xffff_ffffL, 0})
  void sortsAsTheJdkDoesAndLeavesTheRestAlone(long mask) {
    Random random = new Random(mask);
    for (int count = 0; count <= ShortSort.MAX_VALUES + 1; count++) {
      long flip = count % 2 == 0 ? 0 : -1;
      long[] values = random.longs(count + 3).map(value -> (value & mask) ^ flip).toArray();
      long[] expected = values.clone();
      Arrays.sort(expected, 0, count);

      ShortSort.sort(values, count);

      assertThat(values).isEqualTo(expected);
    }
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 40, Integer.MAX_VALUE})
  void distinctValuesAscendWithoutRepeatsOrMinusOne(int bound) {
    Random random = new Random(bound);
    for (int count = 0; count <= ShortSort.MAX_VALUES + 1; count++) {
      int[] values = random.ints(count, -1, bound).toArray();
      int[] before = values.clone();

      assertThat(ShortSort.distinct(values))
          .isEqualTo(Arrays.stream(before).filter(v -> v >= 0).sorted().distinct().toArray());
      assertThat(values).isEqualTo(before);
    }
  }
}
