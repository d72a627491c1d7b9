package dev.winnow.rerank.internal.code;

import static dev.winnow.rerank.internal.simd.Tiles.COLUMNS;
import static dev.winnow.rerank.internal.simd.Tiles.ROWS;

import dev.winnow.rerank.internal.simd.Tiles;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.apache.lucene.util.IOFunction;

/**
 * Chooses a code's bits so that its rounding error points where queries seldom do. Immutable.
 *
 * <p>An estimate errs by the inner product of the query and the code's rounding error. Embeddings
 * vary far more in some directions than in others, so an error along a rare direction costs little.
 * The dimensions are rounded one after another, and each is first nudged to cancel what the errors
 * so far add up to along the common directions. The weights for that come from a Cholesky
 * factorization of the data's covariance, as in GPTQ. A code is read like any other, so a search
 * needs none of this.
 */
public final class NoiseShaper {
  /** Leaves each value to be rounded by itself. */
  public static final NoiseShaper NONE = new NoiseShaper(0, new float[0][], 1);

  /** The work for a vector grows with the square of this. Wider vectors are shaped in blocks. */
  private static final int MAX_BLOCK = 1024;

  /**
   * Queries are taken to be this much like the data, and otherwise to point anywhere. More would
   * gain little, and would cost the queries that are unlike it, such as text against images.
   */
  private static final double LIKENESS = 0.5;

  /** A smaller gain than this could be chance, and does not repay the work. */
  private static final float MAX_ERROR_SHARE = 0.9f;

  /** Under this, other errors take over: those of the rounded query and of the centers. */
  private static final float MIN_ERROR_SHARE = 0.25f;

  /** Fewer differences than this cannot show what is gained. */
  private static final int MIN_HELD_OUT = 64;

  private final int bits;

  /**
   * For each {@link Tiles#ROWS} dimensions, a matrix with a column for each of them. Its rows are
   * the weights of the errors of the block's dimensions so far.
   */
  private final float[][] weights;

  private final float errorShare;

  private NoiseShaper(int bits, float[][] weights, float errorShare) {
    this.bits = bits;
    this.weights = weights;
    this.errorShare = errorShare;
  }

  /**
   * Learns from differences between prepared vectors that share a cell.
   *
   * @param differences for each number below {@code batches}, some hundreds of them. The first
   *     batch only measures the gain
   */
  public static NoiseShaper train(
      int bits, int batches, IOFunction<Integer, List<float[]>> differences) throws IOException {
    List<float[]> heldOut = directions(differences.apply(0));
    if (heldOut.size() < MIN_HELD_OUT) {
      return NONE;
    }
    int words = heldOut.getFirst().length / Long.SIZE;
    int count = Math.ceilDiv(words * Long.SIZE, MAX_BLOCK);
    List<Covariance> blocks = new ArrayList<>();
    for (int i = 0; i < count; i++) {
      blocks.add(
          new Covariance(words * i / count * Long.SIZE, words * (i + 1) / count * Long.SIZE));
    }
    for (int batch = 1; batch < batches; batch++) {
      List<float[]> sample = directions(differences.apply(batch));
      blocks.forEach(block -> block.add(sample));
    }
    float[][] weights =
        blocks.stream()
            .flatMap(block -> factorize(block.mixedWithIdentity(LIKENESS)).stream())
            .toArray(float[][]::new);
    float share = new NoiseShaper(bits, weights, 1).measure(heldOut);
    return share < MAX_ERROR_SHARE
        ? new NoiseShaper(bits, weights, Math.max(share, MIN_ERROR_SHARE))
        : NONE;
  }

  /** At length one, so that a few huge vectors do not decide for all. */
  private static List<float[]> directions(List<float[]> vectors) {
    return vectors.stream().filter(v -> Floats.largest(v) > 0).map(Floats::unit).toList();
  }

  /** Eliminates the dimensions from the last to the first, and returns the weights. */
  private static List<float[]> factorize(float[][] covariance) {
    List<float[]> weights = new ArrayList<>();
    for (int end = ROWS; end <= covariance.length; end += ROWS) {
      weights.add(new float[end * ROWS]);
    }
    for (int i = covariance.length - 1; i > 0; i--) {
      float[] last = covariance[i];
      for (int j = 0; j < i; j++) {
        float weight = last[j] / last[i];
        weights.get(i / ROWS)[j * ROWS + i % ROWS] = weight;
        Floats.add(covariance[j], -weight, last, j + 1);
      }
    }
    return weights;
  }

  /** The {@link #errorShare} when half of some directions are coded, and the rest are queries. */
  private float measure(List<float[]> directions) {
    List<float[]> coded = directions.subList(0, directions.size() / 2);
    List<float[]> nudged = nudge(coded);
    Grid grid = new Grid(directions.getFirst().length);
    double real = 0;
    double stated = 0;
    for (int i = 0; i < coded.size(); i++) {
      grid.round(coded.get(i), nudged.get(i), bits);
      float[] error = coded.get(i).clone();
      grid.subtractFrom(error);
      for (float[] query : directions.subList(coded.size(), directions.size())) {
        real += Math.pow(Floats.dot(query, error), 2);
        stated += Math.pow(grid.scale() * Grid.typicalLevel(bits), 2) * Grid.distortion(bits);
      }
    }
    return (float) (real / stated);
  }

  /**
   * For queries that are like the data, the variance of an estimate's error, as a share of what it
   * would be if the error pointed anywhere.
   */
  public float errorShare() {
    return errorShare;
  }

  /** For each vector, the values that the {@link Grid} should round in place of its own. */
  List<float[]> nudge(List<float[]> vectors) {
    if (weights.length == 0) {
      return vectors;
    }
    int length = weights.length * ROWS;
    // Several vectors go together, a column each, so that they share the loads of the weights.
    float[] values = new float[length * COLUMNS];
    float[] levels = new float[length * COLUMNS];
    float[] steps = new float[COLUMNS];
    List<float[]> nudged = new ArrayList<>();
    for (int first = 0; first < vectors.size(); first += COLUMNS) {
      int count = Math.min(COLUMNS, vectors.size() - first);
      Arrays.fill(values, 0);
      for (int v = 0; v < count; v++) {
        float[] vector = vectors.get(first + v);
        steps[v] = (float) Grid.step(Floats.dot(vector, vector), length, bits);
        float perStep = steps[v] > 0 ? 1 / steps[v] : 0;
        for (int i = 0; i < length; i++) {
          values[i * COLUMNS + v] = vector[i] * perStep;
        }
      }
      round(values, levels);
      for (int v = 0; v < count; v++) {
        float[] vector = new float[length];
        for (int i = 0; i < length; i++) {
          vector[i] = levels[i * COLUMNS + v] * steps[v];
        }
        nudged.add(vector);
      }
    }
    return nudged;
  }

  /**
   * Rounds one row after another into {@code levels}, and leaves each value's error in its place.
   * All are counted in steps of the grid.
   */
  private void round(float[] values, float[] levels) {
    float[] nudges = new float[ROWS * COLUMNS];
    for (int first = 0; first < weights.length * ROWS; first += ROWS) {
      float[] own = weights[first / ROWS];
      int before = own.length / ROWS - ROWS;
      Tiles.multiply(own, values, first - before, before, nudges);
      for (int row = 0; row < ROWS; row++) {
        int start = (first + row) * COLUMNS;
        roundRow(values, levels, start, nudges, row * COLUMNS);
        for (int later = row + 1; later < ROWS; later++) {
          float weight = own[(before + row) * ROWS + later];
          for (int v = 0; v < COLUMNS; v++) {
            nudges[later * COLUMNS + v] += weight * values[start + v];
          }
        }
      }
    }
  }

  private void roundRow(float[] values, float[] levels, int start, float[] nudges, int from) {
    int half = 1 << (bits - 1);
    // A code is scaled up by about this much to be unbiased, and its error is what is left then.
    float growth = 1 / (1 - Grid.distortion(bits));
    for (int v = 0; v < COLUMNS; v++) {
      int level = (int) (values[start + v] + nudges[from + v] + half);
      levels[start + v] = Math.min(Math.max(level, 0), 2 * half - 1) - (half - 0.5f);
      values[start + v] -= growth * levels[start + v];
    }
  }
}
