package dev.winnow.rerank.internal.code;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.winnow.rerank.Metric;
import dev.winnow.rerank.Vectors;
import dev.winnow.rerank.internal.simd.CodeKernel;
import dev.winnow.rerank.internal.simd.WalkLoops;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.List;
import org.apache.lucene.store.ByteArrayDataInput;
import org.apache.lucene.store.ByteBuffersDataOutput;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class QuantizerTest {
  private static final float DOUBT = 3;

  @ParameterizedTest
  @ValueSource(ints = {33, 64, 65, 384, 784, 4096})
  void rotationKeepsInnerProductsAndSpreadsASpike(int dimensions) {
    Rotation rotation = Rotation.standard(dimensions);
    float[][] pair = Vectors.gaussian(2, dimensions, 1);
    assertThat(rotation.length() - dimensions).isBetween(0, 63);
    assertThat(Vectors.dot(rotation.apply(pair[0]), rotation.apply(pair[1])))
        .isCloseTo(Vectors.dot(pair[0], pair[1]), within(1e-3));
    float[] spike = new float[dimensions];
    spike[5] = 1;
    for (float value : rotation.apply(spike)) {
      assertThat(Math.abs(value) * Math.sqrt(rotation.length())).isLessThan(5.5);
    }
  }

  /** Stored codes are only as good as this stays the same. */
  @Test
  void theRotationIsPinned() {
    float[] ramp = new float[384];
    for (int i = 0; i < ramp.length; i++) {
      ramp[i] = i;
    }
    assertThat(Arrays.copyOf(Rotation.standard(384).apply(ramp), 3))
        .containsExactly(137.4375f, -423.28516f, 125.93359f);
  }

  @Test
  void aStoredRotationIsUsedEvenIfItIsNotTheStandardOne() throws IOException {
    ByteBuffersDataOutput out = new ByteBuffersDataOutput();
    for (int i = 0; i < 3 * 64; i++) {
      out.writeShort((short) (2 * (i % 64))); // no shuffle, no flips
    }
    float[] spike = new float[64];
    spike[0] = 8;
    // The transform is its own inverse, so three rounds are one.
    assertThat(Rotation.read(out.toDataInput(), 64).apply(spike)).containsOnly(1f);
  }

  /** The bounds are the theory's for a normal variable, with the query's own rounding. */
  @ParameterizedTest
  @CsvSource({"1, 0.80", "2, 0.39", "4, 0.12"})
  void estimatesAreUnbiasedAndAsTightAsTheirBitsAllow(int bits, double bound) {
    int count = 2000;
    int dimensions = 640;
    float[][] vectors = Vectors.gaussian(count + 1, dimensions, 2);
    float[] query = vectors[count];
    for (int row = 0; row < count; row++) {
      for (int i = 0; row % 10 == 0 && i < dimensions; i++) {
        vectors[row][i] = 0.8f * vectors[row][i] + 0.6f * query[i];
      }
    }
    float[] estimates =
        estimate(Metric.DOT, bits, List.of(vectors).subList(0, count), query).scores;

    double squares = 0;
    double nearBias = 0;
    for (int slot = 0; slot < count; slot++) {
      double error = (estimates[slot] - Vectors.dot(query, vectors[slot])) / Math.sqrt(dimensions);
      squares += error * error;
      nearBias += slot % 10 == 0 ? error / (count / 10.0) : 0;
    }
    assertThat(Math.sqrt(squares / count)).isLessThan(bound);
    assertThat(nearBias).isCloseTo(0, within(0.2));
  }

  /** The cell is far from the segment's anchor, and the query lies in it. */
  @ParameterizedTest
  @CsvSource({
    "EUCLIDEAN, 1, 1", "EUCLIDEAN, 1, 0.05", "EUCLIDEAN, 1, 0.002", "EUCLIDEAN, 2, 1",
    "EUCLIDEAN, 4, 0.05", "DOT, 1, 1", "DOT, 1, 0.02", "COSINE, 1, 0.05"
  })
  void theStatedErrorIsTheRealOneAndShrinksWithTheCell(Metric metric, int bits, float radius) {
    int dimensions = 256;
    float[] center = Vectors.gaussian(1, dimensions, 3)[0];
    float[][] vectors = Vectors.gaussian(501, dimensions, 4);
    for (float[] vector : vectors) {
      for (int i = 0; i < dimensions; i++) {
        vector[i] = center[i] + radius * vector[i];
      }
    }
    Estimates estimates = estimate(metric, bits, List.of(vectors).subList(0, 500), vectors[500]);

    double errors = 0;
    double stated = 0;
    for (int i = 0; i < 500; i++) {
      double score = Vectors.score(metric, vectors[500], vectors[i]);
      errors += Math.pow(estimates.scores[i] - Quantizer.asEstimate(metric, (float) score), 2);
      stated += Math.pow(estimates.errors[i], 2);
    }
    assertThat(Math.sqrt(errors / stated)).isBetween(0.75, 1.2);
    double unit = radius * radius * Math.sqrt(dimensions) / (metric == Metric.COSINE ? 256 : 1);
    assertThat(Math.sqrt(errors / 500) / unit).isLessThan(1);
  }

  /** Their errors are so small that a center's code would swamp them. */
  @ParameterizedTest
  @ValueSource(strings = {"EUCLIDEAN", "DOT"})
  void theStatedErrorIsTheRealOneForAFewVectorsRightAtTheCenter(Metric metric) {
    float[] center = Vectors.gaussian(1, 128, 3)[0];
    float[][] vectors = Vectors.gaussian(400, 128, 4);
    for (int row = 0; row < 400; row += 2) {
      for (int i = 0; i < center.length; i++) {
        float step = (row < 100 ? 0.01f : 1) * vectors[row][i];
        vectors[row][i] = center[i] + step;
        vectors[row + 1][i] = center[i] - step;
      }
    }
    double errors = 0;
    double stated = 0;
    for (float[] query : Vectors.gaussian(10, 128, 5)) {
      Estimates estimates = estimate(metric, 1, List.of(vectors), query);
      for (int i = 0; i < 100; i++) {
        double score = Vectors.score(metric, query, vectors[i]);
        errors += Math.pow(estimates.scores[i] - Quantizer.asEstimate(metric, (float) score), 2);
        stated += Math.pow(estimates.errors[i], 2);
      }
    }
    assertThat(Math.sqrt(errors / stated)).isBetween(0.75, 1.25);
  }

  /** The cell is tight and far from the anchor, so its entry code errs far more than its codes. */
  @ParameterizedTest
  @CsvSource({
    "EUCLIDEAN, 1, 256",
    "COSINE, 1, 256",
    "COSINE, 4, 256",
    "COSINE, 1, 1024",
    "EUCLIDEAN, 2, 384"
  })
  void aCenterIsGuessedOnlyWhileItsCodesAreFarUnderTheThreshold(
      Metric metric, int bits, int dimensions) {
    float[] center = Vectors.gaussian(1, dimensions, 3)[0];
    float[][] vectors = Vectors.gaussian(101, dimensions, 4);
    for (float[] vector : vectors) {
      for (int i = 0; i < vector.length; i++) {
        vector[i] = center[i] + 0.05f * vector[i];
      }
    }
    List<float[]> cell = List.of(vectors).subList(0, 100);
    Estimates measured = estimate(metric, bits, cell, vectors[100]);
    Probe probe = probe(metric, bits, cell, vectors[100]);
    Estimates batch = batchOf(100);

    probe.estimate(batch, 100, 1000);
    assertThat(batch.guessErrors[0]).isGreaterThan(batch.errors[0]);
    assertThat(batch.scores[0]).isCloseTo(measured.scores[0], within(4 * batch.guessErrors[0]));

    probe.estimate(batch, 100, measured.scores[0]);
    assertThat(batch.guessErrors).containsOnly(0);
    assertAlike(batch, measured);
  }

  @ParameterizedTest
  @CsvSource({"EUCLIDEAN, 2, false", "COSINE, 4, true", "COSINE, 1, true", "DOT, 2, false"})
  void scoringAllCentersLeavesTheEstimatesAsTheyAre(Metric metric, int bits, boolean guessFirst) {
    float[][] vectors = Vectors.gaussian(100, 256, 4);
    for (float[] vector : vectors) {
      vector[0] += 50; // far from the other cells
    }
    List<float[]> cell = List.of(vectors);
    Estimates oneByOne = estimate(metric, bits, cell, vectors[0]);
    Probe probe = probe(metric, bits, cell, vectors[0]);
    Estimates batch = batchOf(100);
    if (guessFirst) {
      probe.estimate(batch, 100, 1000);
      assertThat(batch.guessErrors[0]).isPositive();
    }

    float[] centers = probe.scoreCenters(batchOf(300));
    if (metric == Metric.DOT) {
      probe.screen(batchOf(300)); // only this measures all centers there
    }
    probe.estimate(batch, 100, 1e9f);

    if (metric == Metric.DOT) {
      assertThat(centers).isNull();
    } else {
      assertThat(centers).hasSize(1100);
      assertThat(centers[0]).isGreaterThan(centers[1099]);
    }
    assertThat(batch.guessErrors).containsOnly(0);
    assertAlike(batch, oneByOne);
  }

  @ParameterizedTest
  @CsvSource({"DOT, 1, 704", "EUCLIDEAN, 1, 1024", "DOT, 1, 3072", "DOT, 2, 384", "COSINE, 2, 704"})
  void aScreenDoesNotUnderrateNearCodesAndKnowsItsError(Metric metric, int bits, int dimensions) {
    int count = 2000;
    float[][] vectors = someNearTheLast(count, dimensions);
    float[] query = vectors[count];
    List<float[]> cell = List.of(vectors).subList(0, count);
    float[] whole = estimate(metric, bits, cell, query).scores;
    Probe probe = probe(metric, bits, cell, query);
    Estimates batch = batchOf(count);

    probe.screen(batchOf(300)).estimate(batch.slots, count, batch.scores, batch.errors);

    double squares = 0;
    double nearBias = 0;
    double nearLead = 0;
    for (int i = 0; i < count; i++) {
      double difference = batch.scores[i] - whole[i];
      squares += i % 4 == 0 ? 0 : Math.pow(difference / batch.errors[i], 2) / (0.75 * count);
      nearBias += i % 8 == 0 ? difference : 0;
      nearLead += i % 8 == 0 ? whole[i] - whole[i + 1] : 0;
    }
    // Signs say less of large values, so a very near vector may be overrated, which is safe.
    assertThat(nearBias / nearLead).isBetween(-0.05, 0.1);
    // The stated error also counts that of the whole code, which this difference lacks.
    assertThat(Math.sqrt(squares)).isBetween(0.8, 1.0);
  }

  /** The tight cell needs further layers of the query, and 832 dimensions pad a whole code. */
  @ParameterizedTest
  @CsvSource({
    "COSINE, 1, 1024, 1",
    "EUCLIDEAN, 1, 832, 0.01",
    "DOT, 1, 704, 1",
    "COSINE, 2, 384, 1",
    "EUCLIDEAN, 2, 640, 0.01"
  })
  void splitCodesThatAreReadWholeGiveTheEstimatesOfFormat2(
      Metric metric, int bits, int dimensions, float radius) throws IOException {
    Quantizer split = Quantizer.train(metric, bits, sample(dimensions));
    ByteBuffersDataOutput out = new ByteBuffersDataOutput();
    split.write(out);
    byte[] stored = out.toArrayCopy();
    assertThat(Quantizer.read(new ByteArrayDataInput(stored), metric, dimensions).tailBytes())
        .isPositive();
    stored[0] = (byte) bits;
    Quantizer whole = Quantizer.read(new ByteArrayDataInput(stored), metric, dimensions);
    assertThat(whole.tailBytes()).isZero();
    float[] center = Vectors.gaussian(1, dimensions, 3)[0];
    float[][] vectors = Vectors.gaussian(101, dimensions, 4);
    for (float[] vector : vectors) {
      for (int i = 0; i < dimensions; i++) {
        vector[i] = center[i] + radius * vector[i];
      }
    }
    List<float[]> cell = List.of(vectors).subList(0, 100);
    Estimates expected = batchOf(100);
    Estimates actual = batchOf(100);

    probe(whole, cell, vectors[100]).estimate(expected, 100, Float.NEGATIVE_INFINITY);
    probe(split, cell, vectors[100]).estimate(actual, 100, Float.NEGATIVE_INFINITY);

    assertAlike(actual, expected);
  }

  /** A head's error there is many times the differences between the scores. */
  @Test
  void aTightCellPassesTheScreenAndEveryTailOfItIsRead() {
    float[] center = Vectors.gaussian(1, 768, 3)[0];
    float[][] vectors = Vectors.gaussian(2001, 768, 4);
    for (float[] vector : vectors) {
      for (int i = 0; i < vector.length; i++) {
        vector[i] = center[i] + 0.01f * vector[i];
      }
    }
    Probe probe = probe(Metric.EUCLIDEAN, 1, List.of(vectors).subList(0, 2000), vectors[2000]);
    Estimates whole = batchOf(2000);
    Estimates batch = batchOf(2000);

    probe.estimate(whole, 2000, Float.NEGATIVE_INFINITY);
    probe.estimate(batch, 2000, 0);

    assertAlike(batch, whole);
    probe.screen(batchOf(300)).estimate(batch.slots, 2000, batch.scores, batch.errors);
    assertThat(Arrays.copyOf(batch.scores, 2000)).containsOnly(Float.POSITIVE_INFINITY);
  }

  @ParameterizedTest
  @CsvSource({"1, 704", "1, 1024", "1, 3072", "2, 384", "2, 704"})
  void aHeadIsUnbiasedAndItsTailIsReadIfItIsWithinTheDoubt(int bits, int dimensions) {
    int count = 2000;
    float[][] vectors = someNearTheLast(count, dimensions);
    float[] query = vectors[count];
    List<float[]> cell = List.of(vectors).subList(0, count);
    float[] whole = estimate(Metric.DOT, bits, cell, query).scores;
    Probe probe = probe(Metric.DOT, bits, cell, query);
    Estimates rough = batchOf(count);
    probe.estimate(rough, count, Float.MAX_VALUE);
    double squares = 0;
    double nearBias = 0;
    for (int i = 0; i < count; i++) {
      squares += Math.pow(rough.scores[i] - Vectors.dot(query, vectors[i]), 2) / count;
      nearBias += i % 8 == 0 ? (rough.scores[i] - whole[i]) / (count / 8.0) : 0;
    }
    double error = Math.sqrt(squares);
    assertThat(nearBias / (0.6 * dimensions)).isCloseTo(0, within(0.05));

    // Half of the far codes are then within the doubt, if the probe knows its error.
    float threshold = (float) (DOUBT * error);
    Estimates batch = batchOf(count);
    probe.estimate(batch, count, threshold);
    int farAndWhole = 0;
    for (int i = 0; i < count; i++) {
      boolean isWhole = Math.abs(batch.scores[i] - whole[i]) < error / 1000;
      assertThat(isWhole || (batch.scores[i] == rough.scores[i] && i % 8 != 0)).isTrue();
      farAndWhole += isWhole && i % 4 != 0 ? 1 : 0;
    }
    assertThat(farAndWhole / (0.75 * count)).isBetween(0.4, 0.6);
  }

  /** One in eight is near the query, and as many lie opposite so that the center does not. */
  private static float[][] someNearTheLast(int count, int dimensions) {
    float[][] vectors = Vectors.gaussian(count + 1, dimensions, 2);
    float[] query = vectors[count];
    for (int row = 0; row < count; row += 4) {
      for (int i = 0; i < dimensions; i++) {
        vectors[row][i] = 0.8f * vectors[row][i] + (row % 8 == 0 ? 0.6f : -0.6f) * query[i];
      }
    }
    return vectors;
  }

  /** Not equal, since the order of a sum changes when its method is compiled. */
  private static void assertAlike(Estimates actual, Estimates expected) {
    assertThat(actual.errors).containsExactly(expected.errors, within(expected.errors[0] / 100));
    assertThat(actual.scores).containsExactly(expected.scores, within(expected.errors[0] / 20));
  }

  private static Estimates estimate(Metric metric, int bits, List<float[]> cell, float[] query) {
    Estimates estimates = batchOf(cell.size());
    probe(metric, bits, cell, query).estimate(estimates, cell.size(), Float.NEGATIVE_INFINITY);
    return estimates;
  }

  private static Estimates batchOf(int count) {
    Estimates batch = new Estimates(count + WalkLoops.SLACK);
    Arrays.setAll(batch.slots, slot -> slot);
    return batch;
  }

  private static List<float[]> sample(int dimensions) {
    return List.of(Vectors.gaussian(200, dimensions, 9));
  }

  private static Probe probe(Metric metric, int bits, List<float[]> cell, float[] query) {
    return probe(Quantizer.train(metric, bits, sample(query.length)), cell, query);
  }

  /** Codes {@code cell} as one cell of a large segment whose other vectors lie around zero. */
  private static Probe probe(Quantizer quantizer, List<float[]> cell, float[] query) {
    List<float[]> prepared = cell.stream().map(quantizer::prepare).toList();
    int bytes = quantizer.codeBytes();
    MemorySegment whole = Arena.ofAuto().allocate((cell.size() + 1L) * bytes);
    int cells = 1100;
    MemorySegment centers = Arena.ofAuto().allocate((cells + 1L) * quantizer.centerBytes());
    quantizer.placeCenter(prepared, centers, 0);
    quantizer.encode(prepared, NoiseShaper.NONE, centers, 0, whole);
    quantizer.placeCenter(
        sample(query.length).stream().map(quantizer::prepare).toList(), centers, cells);
    MemorySegment entry = whole.asSlice((long) cell.size() * bytes);
    quantizer.encode(List.of(Center.of(prepared)), NoiseShaper.NONE, centers, cells, entry);
    MemorySegment heads = parts(whole, bytes, bytes - quantizer.headBytes(), quantizer.headBytes());
    MemorySegment tails = parts(whole, bytes, 0, quantizer.tailBytes());
    int[] cellStarts = new int[cells + 1];
    Arrays.fill(cellStarts, 1, cells + 1, cell.size());
    CenterCodes centerCodes =
        quantizer.centerCodeBytes() == 0
            ? null
            : quantizer.encodeCenters(centers, heads, cellStarts);
    Codes codes = new Codes(heads, tails, cell.size(), centers, centerCodes);
    return quantizer.newProbe(quantizer.prepare(query), codes, 1, DOUBT);
  }

  private static MemorySegment parts(MemorySegment codes, int codeBytes, int from, int bytes) {
    long count = codes.byteSize() / codeBytes;
    MemorySegment parts = Arena.ofAuto().allocate(count * bytes + CodeKernel.OVERREAD_BYTES);
    for (long i = 0; i < count; i++) {
      MemorySegment.copy(codes, i * codeBytes + from, parts, i * bytes, bytes);
    }
    return parts;
  }
}
