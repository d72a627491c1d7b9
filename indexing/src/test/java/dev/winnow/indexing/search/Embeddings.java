package dev.winnow.indexing.search;

import java.util.List;
import java.util.Random;
import java.util.stream.Stream;

/** Seeded vectors that, like real embeddings, vary in far fewer directions than they have. */
public final class Embeddings {
  private static final int DIRECTIONS = 12;

  private final Random random;
  private final float[][] directions;

  public Embeddings(long seed, int dimensions) {
    random = new Random(seed);
    directions = new float[DIRECTIONS][dimensions];
    for (float[] direction : directions) {
      for (int i = 0; i < dimensions; i++) {
        direction[i] = (float) random.nextGaussian();
      }
    }
  }

  public float[] next() {
    return next(0);
  }

  /** A vector moved this far along the first direction, to make clusters that lie apart. */
  float[] next(float shift) {
    float[] vector = new float[directions[0].length];
    for (int d = 0; d < DIRECTIONS; d++) {
      float weight = (float) random.nextGaussian() + (d == 0 ? shift : 0);
      for (int i = 0; i < vector.length; i++) {
        vector[i] += weight * directions[d][i];
      }
    }
    return vector;
  }

  public List<float[]> list(int count) {
    return Stream.generate(this::next).limit(count).toList();
  }
}
