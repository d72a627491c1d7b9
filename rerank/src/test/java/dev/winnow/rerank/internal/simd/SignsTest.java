package dev.winnow.rerank.internal.simd;

import static org.assertj.core.api.Assertions.assertThat;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.Random;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SignsTest {
  @ParameterizedTest
  @ValueSource(ints = {1, 6, 8, 13, 16, 64})
  void bothPathsCountTheDifferingSignsAndIgnoreWhatFollows(int words) {
    Random random = new Random(words);
    long[] stored = random.longs(words + 9).toArray();
    MemorySegment codes = Arena.ofAuto().allocateFrom(ValueLayout.JAVA_LONG, stored);
    long[] planes = random.longs(2L * words).toArray();
    int first = 0;
    int second = 0;
    for (int word = 0; word < words; word++) {
      first += Long.bitCount(planes[words + word] ^ stored[word]);
      second += Long.bitCount(planes[words + word] ^ stored[word + 1]);
    }
    Signs signs = new Signs(planes, words, words);
    long[] offsets = {8, 0, 8};
    int[] plain = {-1, -1, -1, -1};
    int[] best = plain.clone();
    signs.plainDifferences(codes, offsets, 3, plain);
    signs.differences(codes, offsets, 3, best);
    assertThat(plain).containsExactly(second, first, second, -1);
    assertThat(best).isEqualTo(plain);
  }
}
