package dev.winnow.indexing;

import static dev.winnow.indexing.Samples.FOUR;
import static dev.winnow.indexing.Samples.QUIET;
import static dev.winnow.indexing.Samples.await;
import static dev.winnow.indexing.Samples.contents;
import static dev.winnow.indexing.Samples.json;
import static dev.winnow.indexing.Samples.range;
import static dev.winnow.indexing.Samples.vector;
import static dev.winnow.rerank.format.Winnow1VectorsFormat.DEFAULT_GRAPH_THRESHOLD;
import static org.assertj.core.api.Assertions.assertThat;

import dev.winnow.indexing.model.Change;
import dev.winnow.indexing.model.CollectionSpec;
import dev.winnow.indexing.search.SearchSpec;
import dev.winnow.rerank.Metric;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** What a load does on other threads than its own, and after it has ended. */
@Timeout(value = 120, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class ParallelIngestTest {
  @TempDir Path temp;

  @Test
  void writesThatAreIndexedSideBySideKeepTheirOrderForEachIdAlsoInAReplay() throws IOException {
    SimulatedDisk disk = new SimulatedDisk(temp.resolve("live"));
    Random random = new Random(1);
    List<Change> writes = new ArrayList<>();
    for (int i = 0; i < 1_500; i++) {
      String id = "id" + random.nextInt(40);
      writes.add(
          random.nextInt(4) == 0
              ? new Change.Delete(id)
              : new Change.Upsert(id, vector(i, 4), i + " ".repeat(2_000), json("{}")));
    }
    Model model = new Model();
    try (Catalog catalog = Catalog.open(disk.root(), QUIET)) {
      VectorCollection collection = catalog.getOrCreate("c", FOUR);
      assertThat(collection.write(writes)).isEqualTo(model.apply(writes));
      Path cut = disk.onlySynced().boot(temp.resolve("cut")).root();
      assertThat(contents(collection)).isEqualTo(model.contents());
      try (Catalog rebooted = Catalog.open(cut, QUIET)) {
        assertThat(contents(rebooted.get("c"))).isEqualTo(model.contents());
      }
    }
  }

  @Test
  void writesGoOnWhileAHelperFlushesAndDeletingAllRemovesItsRecordsToo() throws Exception {
    SimulatedDisk disk = new SimulatedDisk(temp.resolve("live"));
    CompletableFuture<Void> reached = new CompletableFuture<>();
    CompletableFuture<Void> gate = new CompletableFuture<>();
    try (Catalog catalog =
        Catalog.open(disk.root(), QUIET.with(o -> o.indexingMemoryBytes = 4 << 20))) {
      VectorCollection collection =
          catalog.getOrCreate("c", new CollectionSpec(512, Metric.DOT, 1));
      disk.beforeEach(
          operation -> {
            if (operation.kind().equals("write")
                && Thread.currentThread().getName().equals("winnow-ingest")) {
              reached.complete(null);
              gate.join();
            }
          });
      try {
        collection.write(range(0, 600, 512));
        reached.join();
        assertThat(collection.write(range(600, 700, 512)).upserted()).isEqualTo(100);
      } finally {
        gate.complete(null);
      }
      assertThat(collection.deleteAll()).isEqualTo(700);
      assertThat(contents(collection)).isEmpty();
    }
  }

  @Test
  void aFlushBuildsNoGraphAndTheQuietCollectionGetsOneFromOneMerge() throws InterruptedException {
    int records = DEFAULT_GRAPH_THRESHOLD + 800;
    SearchSpec search = SearchSpec.builder().vector(vector(7, 4)).k(1).build();
    try (Catalog catalog = Catalog.open(temp, QUIET)) {
      VectorCollection collection = catalog.getOrCreate("c", FOUR);
      collection.write(range(0, records, 4));
      collection.refresh();
      assertThat(collection.searcher().search(search).profile().visited()).isEqualTo(records);
    }
    try (Catalog catalog =
        Catalog.open(temp, QUIET.with(o -> o.refreshInterval = Duration.ofMillis(200)))) {
      VectorCollection collection = catalog.get("c");
      await(
          "a graph", () -> collection.searcher().search(search).profile().visited() < records / 2);
      assertThat(collection.stats().merges()).isOne();
    }
  }
}
