package dev.winnow.rerank.token;

import dev.winnow.rerank.Metric;
import dev.winnow.rerank.internal.code.Floats;
import dev.winnow.rerank.internal.code.Rotation;
import dev.winnow.rerank.internal.simd.MaxSimLoops;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.stream.Stream;
import org.apache.lucene.util.BytesRef;
import org.jspecify.annotations.Nullable;

/**
 * Scores documents for one query: the sum, over the query's rows, of each one's best score among
 * the document's rows. For one thread.
 */
public final class MaxSim {
  /** What float16 factors and a query rounded to integers may add to an estimate's error. */
  private static final float ROUNDING_ERROR = 1e-3f;

  /** 64 bytes in the table of signed sums, and a few copies of the float. */
  private static final int HEAP_PER_QUERY_VALUE = 80;

  private static final float[] ONE = {1};

  /**
   * A score by the codes.
   *
   * @param error its standard deviation, if the errors of the query's rows are independent
   * @param rows the document's
   */
  record Estimate(double score, double error, int rows) {}

  private final boolean cosine;
  private final int dimensions;
  private final float[][] query;
  private final double[] squaredLengths;
  private final float[] columns;

  private final TokenRows document = new TokenRows();
  private final float[] axis;
  private final float[] along;
  private final float[] best;
  private float[] ones = {};

  /** Large, and not needed for exact scores. */
  private MaxSimLoops.@Nullable SignTable signs;

  /** Takes at least one row, and the cosine or dot metric. */
  public MaxSim(TokenVectors tokens, Metric metric) {
    if (metric == Metric.EUCLIDEAN || tokens.rows() == 0) {
      throw new IllegalArgumentException("MaxSim needs a row, and the cosine or dot metric");
    }
    cosine = metric == Metric.COSINE;
    dimensions = tokens.dimensions();
    query = new float[tokens.rows()][];
    Arrays.setAll(query, row -> cosine ? Floats.unit(tokens.row(row)) : tokens.row(row));
    squaredLengths = Stream.of(query).mapToDouble(row -> Math.pow(Floats.length(row), 2)).toArray();
    columns = MaxSimLoops.transpose(query);

    axis = new float[dimensions];
    along = new float[MaxSimLoops.padded(query.length)];
    best = new float[along.length];
  }

  /** About the heap that scoring with this query takes, apart from the documents. */
  public static long heapBytes(TokenVectors query) {
    long padded = Rotation.standard(query.dimensions()).length();
    return HEAP_PER_QUERY_VALUE * padded * MaxSimLoops.padded(query.rows());
  }

  /** The exact score of a document's {@link TokenRows}. */
  public float score(BytesRef rows) {
    document.load(rows);
    if (document.dimensions != dimensions) {
      throw new IllegalArgumentException(
          "cannot compare " + dimensions + " dimensions with " + document.dimensions);
    }
    if (!cosine && ones.length < document.count) {
      ones = new float[document.count];
      Arrays.fill(ones, 1);
    }
    float[] factors = cosine ? document.inverseLengths : ones;
    MaxSimLoops.bestProducts(columns, dimensions, document.values, factors, document.count, best);
    double sum = 0;
    for (int row = 0; row < query.length; row++) {
      sum += best[row];
    }
    return (float) sum;
  }

  /** Scores a document's {@link TokenCodes}. */
  Estimate estimate(BytesRef codes) {
    if (signs == null) {
      Rotation rotation = Rotation.standard(dimensions);
      signs = MaxSimLoops.signTable(Stream.of(query).map(rotation::apply).toArray(float[][]::new));
    }
    ByteBuffer in =
        ByteBuffer.wrap(codes.bytes, codes.offset, codes.length).order(ByteOrder.LITTLE_ENDIAN);
    int rows = in.getInt();
    float unit = in.getFloat();
    float error = in.getFloat();
    for (int i = 0; i < dimensions; i++) {
      axis[i] = Float.float16ToFloat(in.getShort());
    }
    MaxSimLoops.bestProducts(columns, dimensions, axis, ONE, 1, along);
    MaxSimLoops.bestEstimates(signs, along, codes.bytes, in.position(), rows, best);
    double sum = 0;
    double variance = 0;
    for (int row = 0; row < query.length; row++) {
      sum += best[row];
      double across = Math.max(0, squaredLengths[row] - (double) along[row] * along[row]);
      variance += across * error * error + squaredLengths[row] * ROUNDING_ERROR * ROUNDING_ERROR;
    }
    return new Estimate(unit * sum, unit * Math.sqrt(variance), rows);
  }
}
