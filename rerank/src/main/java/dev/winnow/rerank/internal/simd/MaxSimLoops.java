package dev.winnow.rerank.internal.simd;

import java.util.Arrays;
import org.apache.lucene.util.BitUtil;

/**
 * Finds each query row's best product among a document's rows. Every query row has a lane to
 * itself, so no sum crosses lanes, and a score is the same before and after a method is compiled.
 */
public final class MaxSimLoops {
  /** A coded row starts with a float16 weight and a float16 scale. */
  public static final int ROW_FACTOR_BYTES = 2 * Short.BYTES;

  static final int BYTE_VALUES = 1 << Byte.SIZE;

  private static final int LANES = Simd.FLOATS ? SimdFloats.LANES : 4;

  /** Query rows are scored this many at a time. */
  private static final int BLOCK = 2 * LANES;

  /**
   * For each block of query rows, each eight dimensions and each pattern of their signs, the rows'
   * signed sums as 16-bit integers. An int holds those of rows that are half a block apart, so one
   * addition serves both.
   *
   * @param steps what an integer's one is worth, for each row
   * @param words the 64-bit words in a row of signs
   */
  @SuppressWarnings("ArrayRecordComponent") // Never compared.
  public record SignTable(int[] sums, float[] steps, int words) {}

  private MaxSimLoops() {}

  /** The length of the arrays that hold one value for each of this many query rows. */
  public static int padded(int rows) {
    return Math.ceilDiv(rows, BLOCK) * BLOCK;
  }

  /** The rows block by block, with a block's values of one dimension side by side. */
  public static float[] transpose(float[][] rows) {
    int dimensions = rows[0].length;
    float[] columns = new float[padded(rows.length) * dimensions];
    for (int row = 0; row < rows.length; row++) {
      int start = row / BLOCK * BLOCK * dimensions + row % BLOCK;
      for (int i = 0; i < dimensions; i++) {
        columns[start + i * BLOCK] = rows[row][i];
      }
    }
    return columns;
  }

  /** The table for rows of a multiple of 64 values. A set bit stands for a minus. */
  public static SignTable signTable(float[][] rows) {
    int length = rows[0].length;
    float[] steps = new float[padded(rows.length)];
    int[] pairs = new int[steps.length / 2 * length];
    for (int row = 0; row < rows.length; row++) {
      double magnitudes = 0;
      for (float value : rows[row]) {
        magnitudes += Math.abs(value);
      }
      // No sum can overflow, even if every value is rounded up.
      steps[row] = (float) (magnitudes / (Short.MAX_VALUE - length));
      float perStep = magnitudes == 0 ? 0 : 1 / steps[row];
      int start = row / BLOCK * LANES * length + row % LANES;
      int shift = row % BLOCK < LANES ? 0 : Short.SIZE;
      for (int i = 0; i < length; i++) {
        pairs[start + i * LANES] += Math.round(rows[row][i] * perStep) << shift;
      }
    }
    return new SignTable(signedSums(pairs), steps, length / Long.SIZE);
  }

  /** Each pattern's sums follow from those of the pattern with one minus fewer. */
  private static int[] signedSums(int[] pairs) {
    int[] sums = new int[pairs.length / Byte.SIZE * BYTE_VALUES];
    for (int from = 0, to = 0;
        from < pairs.length;
        from += Byte.SIZE * LANES, to += BYTE_VALUES * LANES) {
      for (int i = 0; i < Byte.SIZE * LANES; i++) {
        sums[to + i % LANES] += pairs[from + i];
      }
      for (int signs = 1; signs < BYTE_VALUES; signs++) {
        int without = to + (signs & (signs - 1)) * LANES;
        int flipped = from + Integer.numberOfTrailingZeros(signs) * LANES;
        for (int lane = 0; lane < LANES; lane++) {
          sums[to + signs * LANES + lane] = sums[without + lane] - 2 * pairs[flipped + lane];
        }
      }
    }
    return sums;
  }

  /**
   * Leaves in {@code best} each query row's largest product with a row, times that row's factor.
   */
  public static void bestProducts(
      float[] columns, int dimensions, float[] rows, float[] factors, int count, float[] best) {
    if (!Simd.FLOATS) {
      plainBestProducts(columns, dimensions, rows, factors, count, best);
      return;
    }
    Arrays.fill(best, Float.NEGATIVE_INFINITY);
    for (int block = 0; block < best.length; block += BLOCK) {
      for (int row = 0; row < count; row += SimdMaxSim.ROWS) {
        SimdMaxSim.products(columns, block, dimensions, rows, factors, row, count - 1, best);
      }
    }
  }

  static void plainBestProducts(
      float[] columns, int dimensions, float[] rows, float[] factors, int count, float[] best) {
    for (int lane = 0; lane < best.length; lane++) {
      int start = lane / BLOCK * BLOCK * dimensions + lane % BLOCK;
      best[lane] = Float.NEGATIVE_INFINITY;
      for (int row = 0; row < count; row++) {
        float sum = 0;
        for (int i = 0; i < dimensions; i++) {
          sum += columns[start + i * BLOCK] * rows[row * dimensions + i];
        }
        best[lane] = Math.max(best[lane], sum * factors[row]);
      }
    }
  }

  /**
   * Leaves in {@code best} each query row's largest value of weight x {@code along} + scale x its
   * signed sum, among the coded rows from {@code offset} on.
   */
  public static void bestEstimates(
      SignTable table, float[] along, byte[] codes, int offset, int count, float[] best) {
    if (!Simd.FLOATS) {
      plainBestEstimates(table, along, codes, offset, count, best);
      return;
    }
    Arrays.fill(best, Float.NEGATIVE_INFINITY);
    int rowBytes = ROW_FACTOR_BYTES + table.words * Long.BYTES;
    for (int block = 0; block < best.length; block += BLOCK) {
      for (int row = 0; row < count; row++) {
        SimdMaxSim.estimates(table, block, along, codes, offset + row * rowBytes, best);
      }
    }
  }

  static void plainBestEstimates(
      SignTable table, float[] along, byte[] codes, int offset, int count, float[] best) {
    Arrays.fill(best, Float.NEGATIVE_INFINITY);
    int bytes = table.words * Long.BYTES;
    for (int row = 0, at = offset; row < count; row++, at += ROW_FACTOR_BYTES + bytes) {
      float weight = half(codes, at);
      float scale = half(codes, at + Short.BYTES);
      for (int pair = 0; pair < best.length / 2; pair++) {
        int start = pair / LANES * bytes * BYTE_VALUES * LANES + pair % LANES;
        int sum = 0;
        for (int i = 0; i < bytes; i++) {
          int signs = Byte.toUnsignedInt(codes[at + ROW_FACTOR_BYTES + i]);
          sum += table.sums[start + (i * BYTE_VALUES + signs) * LANES];
        }
        int low = pair / LANES * BLOCK + pair % LANES;
        int high = low + LANES;
        float lowSum = (short) sum * table.steps[low];
        float highSum = ((sum - (short) sum) >> Short.SIZE) * table.steps[high];
        best[low] = Math.max(best[low], lowSum * scale + along[low] * weight);
        best[high] = Math.max(best[high], highSum * scale + along[high] * weight);
      }
    }
  }

  static float half(byte[] bytes, int at) {
    return Float.float16ToFloat((short) BitUtil.VH_LE_SHORT.get(bytes, at));
  }
}
