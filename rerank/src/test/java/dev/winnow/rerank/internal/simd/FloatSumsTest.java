package dev.winnow.rerank.internal.simd;

import static org.assertj.core.api.Assertions.assertThat;

import java.lang.foreign.MemorySegment;
import java.util.HashSet;
import java.util.Random;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class FloatSumsTest {
  private static final int DIMENSIONS = 53;
  private static final long[] ALL_THE_FIRST = new long[FloatSums.GROUP];

  @Test
  void theSameBitFlippedInAnyTwoValuesDoesNotCancel() {
    int[] vector = new Random(2).ints(DIMENSIONS).toArray();
    FloatSums sums = new FloatSums(new float[DIMENSIONS], false);
    sums.compute(MemorySegment.ofArray(vector), ALL_THE_FIRST);
    int sound = sums.fingerprint(0);

    for (int bit : new int[] {1, 1 << 14, 1 << 30, 1 << 31}) {
      for (int first = 0; first < DIMENSIONS; first++) {
        for (int second = 0; second < first; second++) {
          int[] damaged = vector.clone();
          damaged[first] ^= bit;
          damaged[second] ^= bit;
          sums.compute(MemorySegment.ofArray(damaged), ALL_THE_FIRST);
          assertThat(sums.fingerprint(0)).isNotEqualTo(sound);
        }
      }
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aFingerprintChangesWithEveryBitAndNotWithThePlaceInTheGroup(boolean distances) {
    int[] vector = new Random(1).ints(DIMENSIONS).toArray();
    FloatSums sums = new FloatSums(new float[DIMENSIONS], distances);
    sums.compute(MemorySegment.ofArray(vector), ALL_THE_FIRST);
    int sound = sums.fingerprint(0);

    for (int bit = 0; bit < DIMENSIONS * Integer.SIZE; bit++) {
      vector[bit / Integer.SIZE] ^= 1 << bit;
      sums.compute(MemorySegment.ofArray(vector), ALL_THE_FIRST);
      vector[bit / Integer.SIZE] ^= 1 << bit;
      Set<Integer> fingerprints = new HashSet<>();
      for (int member = 0; member < FloatSums.GROUP; member++) {
        fingerprints.add(sums.fingerprint(member));
      }
      assertThat(fingerprints).hasSize(1).doesNotContain(sound);
    }
  }
}
