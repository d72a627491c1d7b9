package dev.winnow.indexing;

import static dev.winnow.indexing.Samples.FOUR;
import static dev.winnow.indexing.Samples.QUIET;
import static dev.winnow.indexing.Samples.patch;
import static dev.winnow.indexing.Samples.vector;
import static dev.winnow.indexing.Samples.write;
import static org.assertj.core.api.Assertions.assertThat;

import dev.winnow.indexing.model.Change;
import java.io.IOException;
import java.nio.file.Path;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PatchMemoryTest {
  @ParameterizedTest
  @CsvSource({"10,500,10000", "900000,1800000,5000000"})
  void aPatchIsChargedForTheRecordThatItReads(
      int textLength, long least, long most, @TempDir Path temp) throws IOException {
    SimulatedDisk disk = new SimulatedDisk(temp.resolve("live"));
    try (Catalog catalog = Catalog.open(disk.root(), QUIET)) {
      VectorCollection collection = catalog.getOrCreate("c", FOUR);
      write(collection, new Change.Upsert("r", vector(1, 4), " ".repeat(textLength), null));
      collection.refresh();
      AtomicLong whileLogging = new AtomicLong();
      disk.beforeEach(
          operation -> {
            if (operation.path().toString().endsWith(".log") && whileLogging.get() == 0) {
              whileLogging.set(catalog.stats().indexingBytes());
            }
          });

      assertThat(write(collection, patch("r", "{'a': 1}")).updated()).isOne();

      assertThat(whileLogging.get()).isBetween(least, most);
    }
  }
}
