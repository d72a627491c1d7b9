package dev.winnow.cli.soak;

import java.util.SplittableRandom;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.stream.IntStream;
import org.apache.lucene.util.VectorUtil;

/**
 * An endless table of unit vectors that are hard to search. A row depends only on its number.
 * Thread-safe; it holds up to 400 MB.
 *
 * <p>A row blends three of 100,000 concepts with falling weights, as a passage covers several
 * things. A concept belongs to two topics, so topics overlap, and varies along every one of 256
 * latent dimensions, so the intrinsic dimension is high. A map that is not linear lifts it to 1,024
 * dimensions, so that none is empty and codes gain nothing from the width. Queries are the negative
 * rows, and blend concepts that no other row has.
 */
final class BlendedVectors {
  static final int DIMENSIONS = 1024;

  private static final int LATENT = 256;
  private static final int TOPICS = 1_000;
  private static final int CONCEPTS = 100_000;
  private static final int QUERY_CONCEPTS = 1_000;
  private static final float[] BLEND_WEIGHTS = {1, 0.5f, 0.3f};

  /** A concept's topics, beside a part of its own that has a weight of 1. */
  private static final float[] TOPIC_WEIGHTS = {0.8f, 0.5f};

  /** Latent dimension i has a variance of 1 / (1 + i / this), as real spectra fall slowly. */
  private static final double SPECTRUM_KNEE = 24;

  private final SplittableRandom setup = new SplittableRandom(Long.MIN_VALUE);
  private final float[][] topics = gaussians(setup, TOPICS, LATENT);
  private final float[][] linear = gaussians(setup, DIMENSIONS, LATENT);
  private final float[][] rectified = gaussians(setup, DIMENSIONS, LATENT);
  private final AtomicReferenceArray<float[]> concepts =
      new AtomicReferenceArray<>(CONCEPTS + QUERY_CONCEPTS);

  float[] row(long number) {
    SplittableRandom random = new SplittableRandom(number);
    float[] vector = new float[DIMENSIONS];
    for (float weight : BLEND_WEIGHTS) {
      int pick = number < 0 ? CONCEPTS + random.nextInt(QUERY_CONCEPTS) : random.nextInt(CONCEPTS);
      if (concepts.get(pick) == null) {
        concepts.set(pick, concept(pick));
      }
      add(vector, weight, concepts.get(pick));
    }
    return VectorUtil.l2normalize(vector);
  }

  /** Rows -1, -2 and so on. */
  float[][] queries(int count) {
    return IntStream.range(0, count).mapToObj(q -> row(-1L - q)).toArray(float[][]::new);
  }

  private float[] concept(int number) {
    SplittableRandom random = new SplittableRandom(Long.MAX_VALUE - number);
    float[] latent = gaussians(random, 1, LATENT)[0];
    for (float weight : TOPIC_WEIGHTS) {
      add(latent, weight, topics[random.nextInt(TOPICS)]);
    }
    for (int i = 0; i < LATENT; i++) {
      latent[i] /= (float) Math.sqrt(1 + i / SPECTRUM_KNEE);
    }
    VectorUtil.l2normalize(latent);
    float meanOfAbsoluteGaussian = (float) Math.sqrt(2 / Math.PI);
    float[] lifted = new float[DIMENSIONS];
    for (int d = 0; d < DIMENSIONS; d++) {
      float bend = Math.abs(VectorUtil.dotProduct(latent, rectified[d])) - meanOfAbsoluteGaussian;
      lifted[d] = VectorUtil.dotProduct(latent, linear[d]) + bend;
    }
    return VectorUtil.l2normalize(lifted);
  }

  private static float[][] gaussians(SplittableRandom random, int rows, int columns) {
    float[][] matrix = new float[rows][columns];
    for (float[] row : matrix) {
      for (int i = 0; i < columns; i++) {
        row[i] = (float) random.nextGaussian();
      }
    }
    return matrix;
  }

  private static void add(float[] sum, float weight, float[] part) {
    for (int i = 0; i < sum.length; i++) {
      sum[i] += weight * part[i];
    }
  }
}
