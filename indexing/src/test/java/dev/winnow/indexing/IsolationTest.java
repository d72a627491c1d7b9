package dev.winnow.indexing;

import static dev.winnow.indexing.Samples.FOUR;
import static dev.winnow.indexing.Samples.QUIET;
import static dev.winnow.indexing.Samples.await;
import static dev.winnow.indexing.Samples.patch;
import static dev.winnow.indexing.Samples.record;
import static dev.winnow.indexing.Samples.write;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import dev.winnow.indexing.model.WriteResult;
import dev.winnow.indexing.store.DurableFiles;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** One slow, large or damaged thing does not take the others with it. */
@Timeout(value = 25, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class IsolationTest {
  @TempDir Path temp;
  private final ExecutorService threads = Executors.newCachedThreadPool();
  private final CompletableFuture<Void> gate = new CompletableFuture<>();

  @AfterEach
  void openGate() {
    gate.complete(null);
    threads.close();
  }

  @Test
  void aSlowDeletionKeepsNoOtherNameWaiting() throws Exception {
    SimulatedDisk disk = new SimulatedDisk(temp);
    try (Catalog catalog = Catalog.open(disk.root(), QUIET)) {
      catalog.create("slow", FOUR);
      createBeside(catalog, disk, "/collections", Executors.callable(() -> catalog.drop("slow")));
      assertThat(catalog.find("slow")).isEmpty();
    }
  }

  @Test
  void aRestoreThatIsSlowToOpenKeepsNoOtherNameWaiting() throws Exception {
    SimulatedDisk disk = new SimulatedDisk(temp);
    try (Catalog catalog = Catalog.open(disk.root(), QUIET)) {
      ByteArrayOutputStream archive = new ByteArrayOutputStream();
      catalog.getOrCreate("source", FOUR).snapshot(archive);
      var in = new ByteArrayInputStream(archive.toByteArray());
      createBeside(catalog, disk, "/slow/index", () -> catalog.restore("slow", in));
      assertThat(catalog.find("slow")).isPresent();
    }
  }

  /** Creates a collection while the slow call is stuck in its first sync of a directory. */
  private void createBeside(Catalog catalog, SimulatedDisk disk, String directory, Callable<?> call)
      throws Exception {
    CompletableFuture<Void> reached = new CompletableFuture<>();
    disk.beforeEach(
        operation -> {
          if (operation.kind().equals("sync-directory")
              && operation.path().toString().endsWith(directory)
              && reached.complete(null)) {
            gate.join();
          }
        });
    Future<?> slow = threads.submit(call);
    reached.join();
    try {
      assertThat(threads.submit(() -> catalog.create("other", FOUR)))
          .succeedsWithin(Duration.ofSeconds(10));
    } finally {
      gate.complete(null);
    }
    slow.get();
  }

  @Test
  void onlyAsManyLogsAreReplayedAtOnceAsTheIndexingBudgetHolds() throws Exception {
    int collections = 6;
    try (Catalog catalog = Catalog.open(temp.resolve("live"), QUIET)) {
      for (int n = 0; n < collections; n++) {
        write(catalog.getOrCreate("c" + n, FOUR), record("a", n));
      }
      Samples.copy(temp.resolve("live"), temp.resolve("crashed"));
    }
    SimulatedDisk disk = new SimulatedDisk(temp.resolve("crashed"));
    Set<Thread> opening = ConcurrentHashMap.newKeySet();
    Set<Thread> indexing = ConcurrentHashMap.newKeySet();
    disk.beforeEach(
        operation -> {
          String path = operation.path().toString();
          if (path.endsWith(".log")) {
            opening.add(Thread.currentThread());
          } else if (operation.kind().equals("write") && path.contains("/index/")) {
            indexing.add(Thread.currentThread());
            gate.join();
          }
        });
    Future<Catalog> start =
        threads.submit(
            () -> Catalog.open(disk.root(), QUIET.with(o -> o.indexingMemoryBytes = 4 << 20)));
    await(
        "every replay to wait",
        () -> opening.stream().filter(Samples::isWaiting).count() == collections);
    int atOnce = indexing.size();
    gate.complete(null);
    try (Catalog catalog = start.get()) {
      assertThat(atOnce).isOne();
      assertThat(catalog.collections()).hasSize(collections).allMatch(c -> c.stats().count() == 1);
    }
  }

  @Test
  void aPatchOfADamagedRecordFailsAlone() throws IOException {
    try (Catalog catalog = Catalog.open(temp, QUIET)) {
      write(catalog.getOrCreate("c", FOUR), record("bad", 777), record("good", 2));
    }
    for (Path file : DurableFiles.list(temp.resolve("collections/c/index"))) {
      if (file.toString().endsWith(".wcd")) {
        String bytes = Files.readString(file, ISO_8859_1);
        Files.writeString(file, bytes.replace("text 777", "text 776"), ISO_8859_1);
      }
    }
    try (Catalog catalog = Catalog.open(temp, QUIET)) {
      WriteResult result =
          write(
              catalog.get("c"),
              record("new", 3),
              patch("bad", "{'a': 1}"),
              patch("good", "{'a': 1}"));

      assertThat(result.upserted()).isOne();
      assertThat(result.updated()).isOne();
      assertThat(result.failures()).singleElement().asString().contains("bad", "damaged");
      assertThat(catalog.damaged()).containsOnlyKeys("c");
      assertThat(write(catalog.get("c"), record("bad", 4)).upserted()).isOne();
    }
  }
}
