package dev.winnow.rerank.internal.simd;

import static org.assertj.core.api.Assertions.assertThat;

import java.lang.foreign.MemorySegment;
import java.util.Random;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class FloatSumsTest {
  @ParameterizedTest
  @CsvSource({"1, false", "53, false", "53, true", "64, false", "64, true"})
  void everyByteThatIsSummedGoesIntoTheParity(int dimensions, boolean distances) {
    int bytes = dimensions * Float.BYTES;
    int place = FloatSums.LEVEL + bytes + 20;
    Random random = new Random(1);
    byte[] memory = new byte[5 * bytes];
    random.nextBytes(memory);
    byte[] parity = new byte[place + FloatSums.GROUP * FloatSums.STAGGER + bytes];
    random.nextBytes(parity);
    long[] starts = {4L * bytes, 0, 2L * bytes, 2L * bytes};
    byte[] expected = parity.clone();
    for (int member = 0; member < FloatSums.GROUP; member++) {
      for (int i = 0; i < bytes; i++) {
        expected[FloatSums.LEVEL + i] ^= memory[(int) starts[member] + i];
        expected[place + member * FloatSums.STAGGER + i] ^= memory[(int) starts[member] + i];
      }
    }

    new FloatSums(new float[dimensions], distances)
        .compute(MemorySegment.ofArray(memory), starts, parity, place);

    assertThat(parity).isEqualTo(expected);
  }
}
