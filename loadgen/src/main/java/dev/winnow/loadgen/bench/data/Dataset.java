package dev.winnow.loadgen.bench.data;

import dev.winnow.rerank.Metric;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.HexFormat;
import java.util.Locale;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/** The vectors of a run. Nobody changes the arrays that it hands out. */
public final class Dataset {
  private final float[][] base;
  private final float[][] narrowQueries;
  private final float[][] queries;
  private final Metric metric;
  private final @Nullable Widening widening;
  private final String name;

  public Dataset(float[][] base, float[][] queries, Metric metric, @Nullable Integer widen) {
    check("--base", base, base.length == 0 ? 0 : base[0].length, metric);
    int from = base[0].length;
    check("--queries", queries, from, metric);
    if (widen != null && widen < from) {
      throw new IllegalArgumentException(
          "--widen %d is less than the vectors' %d dimensions".formatted(widen, from));
    }
    this.base = base;
    this.metric = metric;
    narrowQueries = queries;
    widening = widen == null || widen == from ? null : new Widening(from, widen);
    this.queries = widening == null ? queries : widening.apply(queries);
    name =
        String.format(
            Locale.ROOT,
            "%dx%d-%s-%s",
            base.length,
            this.queries[0].length,
            metric.name().toLowerCase(Locale.ROOT),
            checksum(base));
  }

  private static void check(String option, float[][] vectors, int dimensions, Metric metric) {
    if (vectors.length == 0) {
      throw new IllegalArgumentException(option + " holds no vectors");
    }
    for (int row = 0; row < vectors.length; row++) {
      try {
        if (vectors[row].length != dimensions) {
          throw new IllegalArgumentException(
              vectors[row].length + " dimensions, but the base vectors have " + dimensions);
        }
        metric.check(vectors[row]);
      } catch (IllegalArgumentException e) {
        throw new IllegalArgumentException(
            option + ", vector " + (row + 1) + ": " + e.getMessage(), e);
      }
    }
  }

  /** Names the indexed vectors by their content, wherever and in whatever format they are kept. */
  String name() {
    return name;
  }

  public int size() {
    return base.length;
  }

  public int dimensions() {
    return queries[0].length;
  }

  Metric metric() {
    return metric;
  }

  /** The vectors to index. Widening them takes seconds, so only a build asks. */
  float[][] vectors() {
    return widening == null ? base : widening.apply(base);
  }

  public float[][] queries() {
    return queries;
  }

  public String queriesChecksum() {
    return checksum(narrowQueries);
  }

  /** The vectors as read, which have the same neighbours and are cheaper to compare. */
  public float[][] narrowVectors() {
    return base;
  }

  float[][] narrowQueries() {
    return narrowQueries;
  }

  private static String checksum(float[][] vectors) {
    CRC32C crc = new CRC32C();
    ByteBuffer bytes =
        ByteBuffer.allocate(vectors[0].length * Float.BYTES).order(ByteOrder.LITTLE_ENDIAN);
    for (float[] vector : vectors) {
      bytes.asFloatBuffer().put(vector);
      crc.update(bytes.array());
    }
    return HexFormat.of().toHexDigits((int) crc.getValue());
  }
}
