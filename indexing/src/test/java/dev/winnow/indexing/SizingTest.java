package dev.winnow.indexing;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import dev.winnow.indexing.model.CollectionSpec;
import dev.winnow.indexing.model.CollectionStats;
import dev.winnow.rerank.Metric;
import java.io.IOException;
import java.nio.file.Path;
import java.util.stream.IntStream;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Holds the formulas of docs/storage.md to what collections report. */
class SizingTest {
  private static final int ID_BYTES = 12;

  @TempDir Path temp;

  @ParameterizedTest
  @CsvSource({
    "8500, 100, 1, true",
    "2000, 1024, 1, false",
    "2000, 384, 2, false",
    "2000, 384, 4, false",
    "2000, 32, 1, false"
  })
  void theFormulasGiveWhatIsReported(int count, int dimensions, int bits, boolean hasGraph)
      throws IOException {
    try (Catalog catalog = Catalog.open(new SimulatedDisk(temp).root(), Samples.QUIET)) {
      VectorCollection collection =
          catalog.getOrCreate("c", new CollectionSpec(dimensions, Metric.COSINE, bits));
      collection.write(
          IntStream.range(0, count)
              .mapToObj(
                  i -> Samples.upsert("doc-" + (10_000_000 + i), Samples.vector(i, dimensions)))
              .toList());
      collection.refresh();
      assertThat(collection.stats().awaitingGraph()).isEqualTo(hasGraph ? count : 0);
      collection.compact();
      assertThat(collection.stats().awaitingGraph()).isZero();

      int code = dimensions <= 32 ? 4 * dimensions : 8 * bits * Math.ceilDiv(dimensions, 64) + 12;
      int padding = dimensions > 32 && (-code & 63) <= 12 ? -code & 63 : 0;
      long center = dimensions <= 32 ? 0 : dimensions / 128;
      long ram = count * (code + padding + center + 12 + ID_BYTES);
      CollectionStats stats = collection.stats();
      if (hasGraph) {
        assertThat((stats.ramBytes() - ram) / count).isBetween(25L, 100L);
      } else {
        assertThat(stats.ramBytes()).isCloseTo(ram, withinPercentage(5));
      }
      long disk = stats.ramBytes() + count * (4L * dimensions + 4 + ID_BYTES);
      assertThat(stats.residentBytes()).isEqualTo(stats.ramBytes());
      assertThat(stats.diskBytes()).isCloseTo(disk, withinPercentage(5));
      long onDisk =
          Samples.files(temp.resolve("collections/c")).values().stream()
              .mapToLong(hex -> hex.length() / 2)
              .sum();
      assertThat(stats.diskBytes()).isEqualTo(onDisk);
    }
  }
}
