package dev.winnow.rerank.internal.simd;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.winnow.rerank.Vectors;
import dev.winnow.rerank.token.TokenVectors;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.Random;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Holds the loops in use, and the plain ones, to sums in doubles. */
class MaxSimLoopsTest {
  @ParameterizedTest
  @CsvSource({"1, 1, 1", "5, 7, 3", "33, 128, 9", "70, 200, 18"})
  void findsEachQueryRowsBestProduct(int queryRows, int dimensions, int count) {
    float[][] query = Vectors.gaussian(queryRows, dimensions, 1);
    float[][] rows = Vectors.gaussian(count, dimensions, 2);
    float[] factors = Vectors.gaussian(1, count, 3)[0];
    float[] columns = MaxSimLoops.transpose(query);
    float[] values = TokenVectors.of(rows).values();
    float[] best = new float[MaxSimLoops.padded(queryRows)];
    float[] plain = best.clone();
    MaxSimLoops.bestProducts(columns, dimensions, values, factors, count, best);
    MaxSimLoops.plainBestProducts(columns, dimensions, values, factors, count, plain);
    for (int q = 0; q < queryRows; q++) {
      double expected = Double.NEGATIVE_INFINITY;
      for (int row = 0; row < count; row++) {
        expected = Math.max(expected, Vectors.dot(query[q], rows[row]) * factors[row]);
      }
      assertThat(best[q]).isCloseTo((float) expected, within(1e-4f));
      assertThat(plain[q]).isCloseTo((float) expected, within(1e-4f));
    }
  }

  @ParameterizedTest
  @CsvSource({"1, 64, 1", "33, 128, 9", "70, 192, 18"})
  void findsEachQueryRowsBestEstimate(int queryRows, int length, int count) {
    float[][] query = Vectors.gaussian(queryRows, length, 1);
    float[][] rows = Vectors.gaussian(count, length, 2);
    rows[0] = query[0]; // The largest sum that there can be.
    float[] along = Vectors.gaussian(1, MaxSimLoops.padded(queryRows), 3)[0];
    double[] expected = new double[queryRows];
    Arrays.fill(expected, Double.NEGATIVE_INFINITY);
    ByteBuffer codes =
        ByteBuffer.allocate(1 + count * (4 + length / 8)).order(ByteOrder.LITTLE_ENDIAN);
    codes.position(1);
    Random random = new Random(4);
    for (float[] row : rows) {
      float weight = random.nextInt(-8, 8) / 4f;
      float scale = random.nextInt(4, 9) / 8f;
      codes.putShort(Float.floatToFloat16(weight)).putShort(Float.floatToFloat16(scale));
      float[] signs = new float[length];
      byte[] bits = new byte[length / 8];
      for (int i = 0; i < length; i++) {
        signs[i] = Math.signum(row[i]);
        bits[i / 8] |= (byte) (row[i] < 0 ? 1 << (i % 8) : 0);
      }
      codes.put(bits);
      for (int q = 0; q < queryRows; q++) {
        expected[q] =
            Math.max(expected[q], weight * along[q] + scale * Vectors.dot(query[q], signs));
      }
    }
    MaxSimLoops.SignTable table = MaxSimLoops.signTable(query);
    float[] best = new float[along.length];
    float[] plain = best.clone();
    MaxSimLoops.bestEstimates(table, along, codes.array(), 1, count, best);
    MaxSimLoops.plainBestEstimates(table, along, codes.array(), 1, count, plain);
    assertThat(best).containsExactly(plain, within(1e-4f));
    for (int q = 0; q < queryRows; q++) {
      assertThat(best[q]).isCloseTo((float) expected[q], within(0.1f));
    }
  }
}
