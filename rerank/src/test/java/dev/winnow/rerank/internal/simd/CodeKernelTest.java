package dev.winnow.rerank.internal.simd;

import static org.assertj.core.api.Assertions.assertThat;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.IntSupplier;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Every path of every kernel, against the products worked out value by value. */
class CodeKernelTest {
  /** More than a kernel takes at once. */
  private static final int CODES = 70;

  private final Random random = new Random(1);

  private interface Path {
    void distances(MemorySegment codes, long[] offsets, int count, int[] distances);
  }

  @ParameterizedTest
  @CsvSource({
    "1, 1", "6, 1", "6, 2", "5, 4", "8, 1", "9, 1", "16, 1", "17, 1", "24, 1", "14, 2", "64, 1",
    "64, 4"
  })
  void bitPlanes(int words, int bits) {
    for (float[] query : queries(words, BitPlanes.MAX_VALUE)) {
      BitPlanes kernel = new BitPlanes(words, bits).set(query);
      assertProducts(
          query,
          bits,
          (odd, packed) -> Levels.pack(odd, bits, packed),
          kernel,
          List.of(kernel::plainDistances, kernel::avx2Distances, kernel::avx512Distances));
    }
  }

  @ParameterizedTest
  @CsvSource({"16, 1, 76", "12, 1, 44", "48, 1, 332", "6, 2, 48", "7, 2, 60", "11, 2, 124"})
  void aCutQueryIgnoresTheRestOfACode(int words, int bits, int bytes) {
    for (float[] query : queries(words, BitPlanes.MAX_VALUE)) {
      BitPlanes kernel = new BitPlanes(words, bits).set(query).cutTo(bytes);
      // To the kernel a code is a row of signs, and each plane counts twice as much as the last.
      float[] weights = new float[bits * query.length];
      for (int i = 0; i < bytes * Byte.SIZE; i++) {
        weights[i] = query[i % query.length] * (1 << (i / query.length));
      }
      assertProducts(
          weights,
          1,
          (odd, packed) -> Levels.pack(odd, 1, packed),
          kernel,
          List.of(kernel::plainDistances, kernel::avx2Distances, kernel::avx512Distances));
    }
  }

  @Test
  void aFourBitCodeCanBeTheQuery() {
    float[] query = values(6, () -> 2 * random.nextInt(16) - 15);
    long[] planes = new long[4 * 6];
    Levels.pack(query, 4, planes);
    BitPlanes kernel = new BitPlanes(6, 1);
    kernel.setCode(planes);
    assertProducts(
        query,
        1,
        (odd, packed) -> Levels.pack(odd, 1, packed),
        kernel,
        List.of(kernel::distancesForBuilding));
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 2, 3, 5, 8, 9, 16, 17, 64})
  void nibbles(int words) {
    for (float[] query : queries(words, Nibbles.MAX_VALUE)) {
      Nibbles kernel = new Nibbles(ints(query));
      assertProducts(
          query, 4, Nibbles::pack, kernel, List.of(kernel::plainDistances, kernel::distances));
    }
  }

  /** Small values fit the kernel for long codes, the largest do not, and some only just do. */
  @ParameterizedTest
  @ValueSource(ints = {8, 9, 16, 17, 48, 64})
  void longNibblesAtEverySizeOfQuery(int words) {
    Set<Class<?>> kernels = new HashSet<>();
    for (int max : new int[] {1, 2, 4, 5, 8, 9, 15, 17, 18, 34, 35, Nibbles.MAX_VALUE}) {
      for (float[] query : queries(words, max)) {
        CodeKernel kernel = Nibbles.of(query);
        kernels.add(kernel.getClass());
        assertProducts(query, 4, Nibbles::pack, kernel, List.of(kernel::distances));
      }
    }
    assertThat(kernels.contains(LongNibbles.class)).isEqualTo(Simd.FLOATS);
  }

  private static int[] ints(float[] values) {
    return IntStream.range(0, values.length).map(i -> (int) values[i]).toArray();
  }

  /** A usual query, and those that make the largest sums. */
  private List<float[]> queries(int words, int max) {
    return List.of(
        values(words, () -> random.nextInt(-max, max + 1)),
        values(words, () -> max),
        values(words, () -> -max));
  }

  private static float[] values(int words, IntSupplier next) {
    float[] values = new float[words * Long.SIZE];
    for (int i = 0; i < values.length; i++) {
      values[i] = next.getAsInt();
    }
    return values;
  }

  /** The codes lie in reverse order, unaligned, and among bytes that must be ignored. */
  private void assertProducts(
      float[] query,
      int bits,
      BiConsumer<float[], long[]> pack,
      CodeKernel kernel,
      List<Path> paths) {
    int words = query.length / Long.SIZE;
    int top = (1 << bits) - 1;
    List<float[]> levels =
        new ArrayList<>(List.of(values(words, () -> top), values(words, () -> -top)));
    while (levels.size() < CODES) {
      levels.add(values(words, () -> 2 * random.nextInt(top + 1) - top));
    }
    long[] packed = new long[bits * words];
    long codeBytes = packed.length * 8L + 12;
    MemorySegment codes =
        Arena.ofAuto().allocate(CODES * codeBytes + CodeKernel.OVERREAD_BYTES).fill((byte) 0xa7);
    long[] offsets = new long[CODES];
    int[] expected = new int[CODES + 1];
    for (int code = 0; code < CODES; code++) {
      offsets[code] = (CODES - 1 - code) * codeBytes;
      pack.accept(levels.get(code), packed);
      MemorySegment.copy(packed, 0, codes, Simd.LONG, offsets[code], packed.length);
      int product = 0;
      for (int i = 0; i < query.length; i++) {
        product += (int) (query[i] * levels.get(code)[i]);
      }
      expected[code] = (kernel.bestProduct() - product) / 2;
    }
    expected[CODES] = -1;
    for (Path path : paths) {
      int[] distances = new int[CODES + 1];
      Arrays.fill(distances, -1);
      path.distances(codes, offsets, CODES, distances);
      assertThat(distances).isEqualTo(expected);
    }
  }
}
