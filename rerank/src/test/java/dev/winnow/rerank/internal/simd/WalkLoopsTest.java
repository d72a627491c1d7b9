package dev.winnow.rerank.internal.simd;

import static org.assertj.core.api.Assertions.assertThat;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The walk's loops and their plain twins, against what they should compute. */
class WalkLoopsTest {
  private final Random random = new Random(1);

  @ParameterizedTest
  @ValueSource(ints = {1, 7, 17, 24, 31})
  void rowsOfPackedNumbersAreUnpackedOneAfterAnother(int bits) {
    int[] numbers = random.ints(200).map(number -> number >>> (Integer.SIZE - bits)).toArray();
    MemorySegment memory =
        Arena.ofAuto().allocate(numbers.length * bits / 8 + 4L * WalkLoops.SLACK);
    for (int i = 0; i < numbers.length; i++) {
      long bit = (long) i * bits;
      memory.set(Simd.LONG, bit / 8, memory.get(Simd.LONG, bit / 8) | (long) numbers[i] << bit % 8);
    }
    int[] firsts = {150, 3, 199, 20, 0, 77};
    int[] lengths = {50, 16, 0, 17, 1, 33};
    long[] firstBits = Arrays.stream(firsts).mapToLong(first -> (long) first * bits).toArray();
    int[] expected =
        IntStream.range(0, firsts.length)
            .flatMap(row -> Arrays.stream(numbers, firsts[row], firsts[row] + lengths[row]))
            .toArray();
    int[][] targets = new int[2][expected.length + WalkLoops.SLACK];

    assertThat(WalkLoops.unpack(memory, bits, firstBits, lengths, firsts.length, targets[0]))
        .isEqualTo(
            WalkLoops.plainUnpack(memory, bits, firstBits, lengths, firsts.length, targets[1]))
        .isEqualTo(expected.length);

    assertThat(targets[0]).startsWith(expected);
    assertThat(targets[1]).startsWith(expected);
  }

  @Test
  void linesAreGatheredFlippedAndMasked() {
    long[] words = random.longs(10 * CacheLines.LINE_WORDS).toArray();
    MemorySegment memory = Arena.ofAuto().allocateFrom(Simd.LONG, words);
    long[] flips = random.longs(CacheLines.LINE_WORDS).toArray();
    long[] mask = random.longs(CacheLines.LINE_WORDS).toArray();
    int[] lines = {4, 9, 0, 9, 2};
    long[] expected = new long[3 * CacheLines.LINE_WORDS];
    Arrays.setAll(
        expected, i -> (words[8 * lines[1 + i / 8] + i % 8] ^ flips[i % 8]) & mask[i % 8]);
    long[][] targets = new long[2][expected.length];

    WalkLoops.gather(memory, lines, 1, 4, flips, mask, targets[0]);
    WalkLoops.plainGather(memory, lines, 1, 4, flips, mask, targets[1]);

    assertThat(targets[0]).isEqualTo(expected);
    assertThat(targets[1]).isEqualTo(expected);
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 9, 16, 37})
  void valuesWithEvenFlagsAreKeptInOrder(int count) {
    int[] values = random.ints(count + WalkLoops.SLACK).toArray();
    int[] flags = random.ints(values.length).toArray();
    flags[count] = 0; // past the count
    int[] expected =
        IntStream.range(0, count).filter(i -> flags[i] % 2 == 0).map(i -> values[i]).toArray();
    int[] plain = values.clone();

    assertThat(Arrays.copyOf(values, WalkLoops.keepEven(values, flags, count))).isEqualTo(expected);
    assertThat(Arrays.copyOf(plain, WalkLoops.plainKeepEven(plain, flags, count)))
        .isEqualTo(expected);
  }

  @ParameterizedTest
  @ValueSource(ints = {9, 16, 37, 128})
  void selectionKeepsWhatReachesTheThresholdAndNotesTheBestOfTheRest(int count) {
    float[] scores = batch(count, 1);
    float[] errors = batch(count, 0.1f);
    float[] further = batch(count, 0.1f);
    // Past the count lie a score that would be kept, and one that would be the best dropped.
    scores[count] = 9;
    further[count + 1] = 9;
    int[] expected =
        IntStream.range(0, count).filter(i -> scores[i] + 2 * errors[i] >= 0.6f).toArray();
    double best =
        IntStream.range(0, count)
            .filter(i -> Arrays.binarySearch(expected, i) < 0)
            .mapToDouble(i -> scores[i] + errors[i] + further[i])
            .max()
            .orElseThrow();
    int[][] kept = new int[2][scores.length];
    float[][] dropped = new float[2][WalkLoops.SLACK];

    assertThat(WalkLoops.select(scores, errors, further, count, 2, 0.6f, kept[0], dropped[0]))
        .isEqualTo(
            WalkLoops.plainSelect(scores, errors, further, count, 2, 0.6f, kept[1], dropped[1]))
        .isEqualTo(expected.length);

    for (int path = 0; path < 2; path++) {
      assertThat(kept[path]).startsWith(expected);
      Arrays.sort(dropped[path]);
      assertThat(dropped[path]).endsWith((float) best);
    }
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 8, 101})
  void scoresReachTheThresholdWithBothErrorsAdded(int count) {
    float[] scores = batch(count, 1);
    float[] errors = batch(count, 0.1f);
    float[] others = batch(count, 0.1f);
    scores[0] = 9;
    scores[count] = 9;
    int[] expected =
        IntStream.range(0, count)
            .filter(i -> scores[i] + 2 * errors[i] + 3 * others[i] >= 0.8f)
            .toArray();
    int[][] kept = new int[2][scores.length];

    assertThat(WalkLoops.reaching(scores, errors, 2, others, 3, count, 0.8f, kept[0]))
        .isEqualTo(WalkLoops.plainReaching(scores, errors, 2, others, 3, count, 0.8f, kept[1]))
        .isEqualTo(expected.length);

    assertThat(kept[0]).startsWith(expected);
    assertThat(kept[1]).startsWith(expected);
  }

  @Test
  void aPriorityFallsIntoTheBucketWhoseEdgesAreAroundIt() {
    int count = 101;
    float[] scores = batch(count, 1);
    float[] errors = batch(count, 0.1f);
    float[] spreads = batch(count, 1);
    scores[count] = 1e6f;
    Buckets scale = new Buckets(0.5f, 0.25f, 0.6f, 0.01f);
    int[][] buckets = new int[2][scores.length];

    assertThat(scale.assign(scores, errors, spreads, count, buckets[0]))
        .isEqualTo(scale.plainAssign(scores, errors, spreads, count, buckets[1]))
        .isEqualTo(Arrays.stream(buckets[1]).max().orElseThrow());

    for (int i = 0; i < count; i++) {
      int bucket = buckets[0][i];
      assertThat(bucket).isEqualTo(buckets[1][i]);
      assertThat(scores[i] + 0.5f * errors[i] + 0.25f * spreads[i])
          .isBetween(scale.upperEdge(bucket - 1), scale.upperEdge(bucket));
    }
  }

  @Test
  void prioritiesPastTheOutermostEdgesFallIntoTheOutermostBuckets() {
    float[] scores = Arrays.copyOf(new float[] {-3e38f, 3e38f}, 2 + WalkLoops.SLACK);
    float[] zeros = new float[scores.length];
    int[] buckets = new int[scores.length];

    new Buckets(1, 1, 0, Float.MIN_NORMAL).assign(scores, zeros, zeros, 2, buckets);

    assertThat(buckets).startsWith(0, Buckets.COUNT - 1);
  }

  private float[] batch(int count, float limit) {
    float[] values = new float[count + WalkLoops.SLACK];
    for (int i = 0; i < count; i++) {
      values[i] = random.nextFloat(limit);
    }
    return values;
  }
}
