package dev.winnow.jvector;

import static org.assertj.core.api.Assertions.assertThat;

import dev.winnow.loadgen.bench.IndexKind;
import dev.winnow.loadgen.bench.IndexSpec;
import dev.winnow.loadgen.bench.OpenIndex;
import dev.winnow.loadgen.bench.OpenIndex.Extent;
import dev.winnow.loadgen.bench.OpenIndex.Setting;
import dev.winnow.rerank.Metric;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.Random;
import java.util.ServiceLoader;
import java.util.stream.IntStream;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class JVectorKindTest {
  private static final int COUNT = 300;
  private static final int DIMENSIONS = 128;

  @ParameterizedTest
  @CsvSource({
    "jvector,COSINE", "jvector,DOT", "jvector,EUCLIDEAN",
    "jvector-pq,COSINE", "jvector-pq,DOT", "jvector-pq,EUCLIDEAN"
  })
  void findsTheNeighboursAndKnowsWhereItsVectorsLie(
      String name, Metric metric, @TempDir Path directory) throws IOException {
    Random random = new Random(1);
    float[][] vectors = new float[COUNT][DIMENSIONS];
    for (float[] vector : vectors) {
      for (int d = 0; d < DIMENSIONS; d++) {
        vector[d] = (float) random.nextGaussian() / DIMENSIONS;
      }
    }
    IndexKind kind =
        ServiceLoader.load(IndexKind.class).stream()
            .map(ServiceLoader.Provider::get)
            .filter(found -> found.name().equals(name))
            .findFirst()
            .orElseThrow();
    IndexSpec spec = kind.nearest(new IndexSpec(metric, 2, 10));
    kind.build(directory, vectors, spec, 1);

    try (OpenIndex index = kind.open(directory, spec, Runnable::run)) {
      OpenIndex.Searcher searcher = index.variants(name).getFirst().searcher();
      float[] query = vectors[7];
      int[] nearest =
          IntStream.range(0, COUNT)
              .boxed()
              .sorted(Comparator.comparingDouble(row -> -metric.score(query, vectors[row])))
              .limit(5)
              .mapToInt(row -> row)
              .toArray();
      assertThat(searcher.search(query, 5, new Setting(COUNT, COUNT)).rows())
          .containsExactlyInAnyOrder(nearest);
      assertThat(searcher.search(query, 1, new Setting(1, 100)).rows()).containsExactly(7);

      Extent extent = index.originals().getFirst();
      int last = (int) (extent.offset() + extent.length()) - Float.BYTES;
      assertThat(extent.length()).isEqualTo((long) COUNT * DIMENSIONS * Float.BYTES);
      assertThat(ByteBuffer.wrap(Files.readAllBytes(extent.file())).getFloat(last))
          .isEqualTo(JVectorKind.prepare(vectors[COUNT - 1], metric).get(DIMENSIONS - 1));
    }
  }
}
