package dev.winnow.rerank.internal.code;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import dev.winnow.rerank.Vectors;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class NoiseShaperTest {
  private static final int BATCH = 256;
  private static final int BATCHES = 8;
  private static final int TRAINING = BATCH * BATCHES;

  private static List<float[]> uneven(int count, int dimensions) {
    float[][] vectors = Vectors.uneven(count, dimensions, 1);
    return Arrays.stream(vectors).map(Rotation.standard(dimensions)::apply).toList();
  }

  private static NoiseShaper train(int bits, List<float[]> vectors) throws IOException {
    return NoiseShaper.train(bits, BATCHES, n -> vectors.subList(n * BATCH, (n + 1) * BATCH));
  }

  /** The summed squares of the errors that the codes of some vectors make for some queries. */
  private static double errors(
      NoiseShaper shaper, int bits, List<float[]> vectors, List<float[]> queries) {
    List<float[]> nudged = shaper.nudge(vectors);
    Grid grid = new Grid(vectors.getFirst().length);
    double squares = 0;
    for (int i = 0; i < vectors.size(); i++) {
      grid.round(vectors.get(i), nudged.get(i), bits);
      for (float[] query : queries) {
        squares += Math.pow(grid.dot(query) - Vectors.dot(query, vectors.get(i)), 2);
      }
    }
    return squares;
  }

  /** The last width is split into blocks of two sizes. */
  @ParameterizedTest
  @CsvSource({"1, 256", "2, 256", "4, 64", "1, 1088"})
  void queriesLikeTheDataErrFarLessAndOthersLittleMore(int bits, int dimensions)
      throws IOException {
    List<float[]> data = uneven(TRAINING + 200, dimensions);
    List<float[]> coded = data.subList(TRAINING, TRAINING + 100);
    List<float[]> alike = data.subList(TRAINING + 100, TRAINING + 200);
    List<float[]> unlike = List.of(Vectors.gaussian(100, dimensions, 2));
    NoiseShaper shaper = train(bits, data);

    double share =
        errors(shaper, bits, coded, alike) / errors(NoiseShaper.NONE, bits, coded, alike);
    assertThat(share).isLessThan(0.75);
    assertThat((double) shaper.errorShare()).isCloseTo(share, withinPercentage(20));
    assertThat(errors(shaper, bits, coded, unlike) / errors(NoiseShaper.NONE, bits, coded, unlike))
        .isLessThan(1.3);
  }

  @Test
  void dataWithoutStructureIsLeftAlone() throws IOException {
    assertThat(train(1, List.of(Vectors.gaussian(TRAINING, 512, 3)))).isSameAs(NoiseShaper.NONE);
  }

  /** Copies of one vector differ by zero. */
  @ParameterizedTest
  @ValueSource(ints = {0, 2, 5, 20})
  void soAreDifferencesThatAreNearlyAllZero(int others) throws IOException {
    float[][] differences = new float[TRAINING][64];
    System.arraycopy(Vectors.gaussian(others, 64, 4), 0, differences, 0, others);
    assertThat(train(1, List.of(differences))).isSameAs(NoiseShaper.NONE);
  }

  @Test
  void aCodeDependsNeitherOnItsVectorsLengthNorOnTheVectorsBesideIt() throws IOException {
    List<float[]> data = uneven(TRAINING, 128);
    NoiseShaper shaper = train(2, data);
    Random random = new Random(5);
    float[][] mixed = data.subList(0, 70).toArray(float[][]::new);
    mixed[3] = new float[128];
    int[] exponents = random.ints(mixed.length, -50, 50).toArray();
    Arrays.setAll(mixed, i -> scaled(mixed[i], exponents[i]));

    List<float[]> together = shaper.nudge(List.of(mixed));

    for (int i = 0; i < mixed.length; i++) {
      float[] alone = shaper.nudge(List.of(scaled(mixed[i], -exponents[i]))).getFirst();
      assertThat(together.get(i)).isEqualTo(scaled(alone, exponents[i]));
    }
  }

  private static float[] scaled(float[] vector, int exponent) {
    float[] scaled = new float[vector.length];
    for (int i = 0; i < scaled.length; i++) {
      scaled[i] = Math.scalb(vector[i], exponent);
    }
    return scaled;
  }
}
