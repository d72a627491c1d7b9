package dev.winnow.rerank.internal.simd;

import static org.assertj.core.api.Assertions.assertThat;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.Random;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class BitPlanesTest {
  @ParameterizedTest
  @ValueSource(ints = {1, 6, 8, 13, 16, 20, 64})
  void bothPathsCountTheDifferingBitsAndIgnoreWhatFollows(int words) {
    Random random = new Random(words);
    long[] stored = random.longs(words + 9).toArray();
    MemorySegment codes = Arena.ofAuto().allocateFrom(ValueLayout.JAVA_LONG, stored);
    long[] query = new long[BitPlanes.queryLength(words)];
    int first = 0;
    int second = 0;
    for (int plane = 0; plane < 4; plane++) {
      for (int word = 0; word < words; word++) {
        long bits = random.nextLong();
        query[BitPlanes.queryIndex(plane, word)] = bits;
        first += Long.bitCount(bits ^ stored[word]) << plane;
        second += Long.bitCount(bits ^ stored[word + 1]) << plane;
      }
    }
    long[] offsets = {8, 0, 0, 8, 0, 8};
    int[] plain = {-1, -1, -1, -1, -1, -1, -1};
    int[] simd = plain.clone();
    BitPlanes.plainDistances(query, codes, offsets, 6, words, plain);
    SimdBitPlanes.distances(query, codes, offsets, 6, words, simd);
    assertThat(plain).containsExactly(second, first, first, second, first, second, -1);
    assertThat(simd).isEqualTo(plain);
  }
}
