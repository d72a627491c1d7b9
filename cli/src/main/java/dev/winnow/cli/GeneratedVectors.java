package dev.winnow.cli;

import java.util.SplittableRandom;

/**
 * An endless table of unit vectors shaped roughly like text embeddings. Immutable and thread-safe.
 *
 * <p>Independent random vectors have no near neighbours, so they say nothing about an index. These
 * share a common offset and fall into overlapping topics, and within a topic they vary along a few
 * directions, plus a little noise. A row depends only on its number and costs a few microseconds,
 * so nobody has to keep them.
 */
public final class GeneratedVectors {
  private static final int TOPICS = 200;
  private static final int THEMES = 24;
  private static final int DIRECTIONS = 512;
  private static final int DIRECTIONS_PER_TOPIC = 24;

  // The length that each part contributes, before the sum is scaled to 1.
  private static final double OFFSET_LENGTH = 0.3;
  private static final double TOPIC_LENGTH = 0.55;
  private static final double SPREAD_LENGTH = 0.75;
  private static final double NOISE_LENGTH = 0.2;

  private final float[][] centres = new float[TOPICS][];
  private final float[][][] axes = new float[TOPICS][DIRECTIONS_PER_TOPIC][];
  private final float[] axisWeights = new float[DIRECTIONS_PER_TOPIC];
  private final float[] noise;

  /** The table with this many dimensions, which is the same in every run. */
  public GeneratedVectors(int dimensions) {
    SplittableRandom random = new SplittableRandom(Long.MIN_VALUE);
    double unit = 1 / Math.sqrt(dimensions);
    float[][] directions = new float[DIRECTIONS][];
    for (int i = 0; i < DIRECTIONS; i++) {
      directions[i] = gaussians(random, dimensions, unit);
    }
    float[] offset = gaussians(random, dimensions, OFFSET_LENGTH * unit);
    for (int topic = 0; topic < TOPICS; topic++) {
      centres[topic] = offset.clone();
      float[] mix = gaussians(random, THEMES, TOPIC_LENGTH / Math.sqrt(THEMES));
      for (int theme = 0; theme < THEMES; theme++) {
        add(centres[topic], mix[theme], directions[theme]);
      }
      for (int axis = 0; axis < DIRECTIONS_PER_TOPIC; axis++) {
        axes[topic][axis] = directions[random.nextInt(DIRECTIONS)];
      }
    }
    for (int axis = 0; axis < DIRECTIONS_PER_TOPIC; axis++) {
      axisWeights[axis] = (float) (1 / Math.sqrt(axis + 2));
    }
    scaleTo(SPREAD_LENGTH, axisWeights);
    noise = gaussians(random, (1 << 16) + dimensions, NOISE_LENGTH * unit);
  }

  /** A new array holding a row. Any number names one; by convention, queries are negative. */
  public float[] row(long number) {
    SplittableRandom random = new SplittableRandom(number);
    int topic = random.nextInt(TOPICS);
    float[] vector = centres[topic].clone();
    for (int axis = 0; axis < DIRECTIONS_PER_TOPIC; axis++) {
      add(vector, axisWeights[axis] * (float) random.nextGaussian(), axes[topic][axis]);
    }
    int from = random.nextInt(noise.length - vector.length);
    for (int i = 0; i < vector.length; i++) {
      vector[i] += noise[from + i];
    }
    scaleTo(1, vector);
    return vector;
  }

  /** The topic that a row was drawn from. */
  public static int topicOf(long number) {
    return new SplittableRandom(number).nextInt(TOPICS);
  }

  /** Rows -1, -2 and so on: like the others, but none of them. */
  public float[][] queries(int count) {
    float[][] queries = new float[count][];
    for (int i = 0; i < count; i++) {
      queries[i] = row(-1L - i);
    }
    return queries;
  }

  private static float[] gaussians(SplittableRandom random, int count, double deviation) {
    float[] values = new float[count];
    for (int i = 0; i < count; i++) {
      values[i] = (float) random.nextGaussian(0, deviation);
    }
    return values;
  }

  private static void add(float[] sum, float weight, float[] direction) {
    for (int i = 0; i < sum.length; i++) {
      sum[i] += weight * direction[i];
    }
  }

  private static void scaleTo(double length, float[] vector) {
    double squares = 0;
    for (float value : vector) {
      squares += (double) value * value;
    }
    float factor = (float) (length / Math.sqrt(squares));
    for (int i = 0; i < vector.length; i++) {
      vector[i] *= factor;
    }
  }
}
