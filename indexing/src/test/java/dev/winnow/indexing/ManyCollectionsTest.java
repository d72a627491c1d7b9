package dev.winnow.indexing;

import static dev.winnow.indexing.Samples.FOUR;
import static dev.winnow.indexing.Samples.QUIET;
import static dev.winnow.indexing.Samples.contents;
import static dev.winnow.indexing.Samples.nearest;
import static dev.winnow.indexing.Samples.record;
import static dev.winnow.indexing.Samples.vector;
import static dev.winnow.indexing.Samples.write;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.winnow.indexing.model.CatalogOptions;
import dev.winnow.indexing.model.CollectionLimits;
import dev.winnow.indexing.model.StoreException;
import dev.winnow.indexing.write.OpenIndexes;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

/** One collection for each tenant, with limits small enough that a few dozen exceed them. */
class ManyCollectionsTest {
  private static final int TENANTS = 40;
  private static final int NO_LIMIT = 1_000_000;

  @TempDir Path root;

  private static CatalogOptions limits(int maxOpen, long furtherMappings) {
    return QUIET.with(
        o ->
            o.limits =
                new CollectionLimits(
                    NO_LIMIT, maxOpen, OpenIndexes.mappedFiles() + furtherMappings));
  }

  private static void fill(VectorCollection tenant, int segments) {
    for (int i = 0; i < segments; i++) {
      write(tenant, record("r" + i, i));
      tenant.refresh();
    }
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void aDirectoryThatNeedsMoreMappingsThanAllowedOpensAndServesWithinThem() throws IOException {
    try (Catalog unbounded = Catalog.open(root, limits(NO_LIMIT, NO_LIMIT))) {
      for (int n = 0; n < TENANTS; n++) {
        fill(unbounded.getOrCreate("t" + n, FOUR), 2);
      }
      assertThat(mappings()).isGreaterThan(400);
    }
    try (Catalog catalog = Catalog.open(root, limits(NO_LIMIT, 100))) {
      for (VectorCollection tenant : catalog.collections()) {
        assertThat(nearest(tenant, vector(1, 4))).containsExactly("r1", "r0");
        assertThat(mappings()).isLessThan(150);
      }
      assertThat(catalog.collections()).hasSize(TENANTS);
    }
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void descriptorsAndThreadsDoNotGrowWithTheCollections() throws InterruptedException {
    long threadsBefore = threads();
    try (Catalog catalog = Catalog.open(root, limits(4, NO_LIMIT))) {
      for (int n = 0; n < TENANTS; n++) {
        fill(catalog.getOrCreate("t" + n, FOUR), 1);
      }
      // A flush in the background holds more for a moment.
      Samples.await("only the lock and four logs to be open", () -> descriptors() <= 5);
      // Timers and the scrub, and a merging and an indexing thread for each processor.
      assertThat(threads() - threadsBefore)
          .isLessThan(8 + 2L * Runtime.getRuntime().availableProcessors());
    }
  }

  @Test
  void commitsThatFallDueEverywhereAtOnceShareABoundedNumberOfThreads() throws Exception {
    SimulatedDisk disk = new SimulatedDisk(root.resolve("live"));
    Set<Thread> committers = ConcurrentHashMap.newKeySet();
    CompletableFuture<Void> gate = new CompletableFuture<>();
    try (Catalog catalog =
        Catalog.open(disk.root(), limits(NO_LIMIT, NO_LIMIT).with(o -> o.maxLogBytes = 1))) {
      disk.beforeEach(
          operation -> {
            if (operation.kind().equals("sync") && operation.path().toString().endsWith(".si")) {
              committers.add(Thread.currentThread());
              gate.join();
            }
          });
      try {
        for (int n = 0; n < CollectionRegistry.WORKERS + 4; n++) {
          write(catalog.getOrCreate("t" + n, FOUR), record("a", n));
        }
        Samples.await(
            "every worker to commit", () -> committers.size() >= CollectionRegistry.WORKERS);
      } finally {
        gate.complete(null);
      }
      Samples.await(
          "empty logs",
          () -> catalog.collections().stream().allMatch(t -> t.stats().logBytes() == 0));
      assertThat(committers).hasSize(CollectionRegistry.WORKERS);
    }
  }

  @Test
  void aClosedCollectionIsCountedWithoutOpeningAndKeepsItsTotals() {
    try (Catalog catalog = Catalog.open(root, limits(2, NO_LIMIT))) {
      VectorCollection first = catalog.getOrCreate("first", FOUR);
      write(first, record("a", 1), record("b", 2));
      for (int n = 0; n < 3; n++) {
        fill(catalog.getOrCreate("t" + n, FOUR), 1);
      }

      assertThat(first.stats().count()).isEqualTo(2);
      assertThat(first.stats().logBytes()).isZero();
      assertThat(first.isOpen()).isFalse();

      write(first, record("c", 3));
      assertThat(first.stats().logSyncs()).isEqualTo(2);
      assertThat(contents(first)).containsOnlyKeys("a", "b", "c");
    }
  }

  @Test
  void aCrashLeavesLogsThatAreAllReplayedWithinTheLimit() throws Exception {
    Path crashed = root.resolve("crashed");
    try (Catalog catalog = Catalog.open(root.resolve("live"), limits(NO_LIMIT, NO_LIMIT))) {
      for (int n = 0; n < TENANTS; n++) {
        write(catalog.getOrCreate("t" + n, FOUR), record("a", n));
      }
      Samples.copy(root.resolve("live"), crashed);
    }
    try (Catalog catalog = Catalog.open(crashed, limits(4, NO_LIMIT))) {
      assertThat(catalog.collections()).hasSize(TENANTS).allMatch(t -> t.stats().count() == 1);
      Samples.await(
          "the surplus to close",
          () -> catalog.collections().stream().filter(VectorCollection::isOpen).count() <= 4);
    }
  }

  @Test
  void writesAndSearchesThatRaceWithClosingAllSucceed() {
    int tenants = 6;
    int writers = 3;
    int rounds = 3;
    try (Catalog catalog = Catalog.open(root, limits(2, NO_LIMIT));
        ExecutorService pool = Executors.newFixedThreadPool(writers)) {
      IntStream.range(0, writers)
          .mapToObj(
              writer ->
                  CompletableFuture.runAsync(
                      () -> {
                        for (int i = 0; i < tenants * rounds; i++) {
                          var tenant = catalog.getOrCreate("t" + (i + writer) % tenants, FOUR);
                          int version = 100 * writer + i;
                          write(tenant, record("r" + version, version));
                          tenant.refresh();
                          assertThat(tenant.stats().count()).isPositive();
                          assertThat(nearest(tenant, vector(version, 4))).startsWith("r" + version);
                        }
                      },
                      pool))
          .toList()
          .forEach(CompletableFuture::join);
      catalog.collections().forEach(t -> assertThat(contents(t)).hasSize(writers * rounds));
    }
  }

  @Test
  void pastTheLimitCreatingIsRefusedAndWhatExistsStillOpens() {
    CollectionLimits limits = CollectionLimits.defaults();
    try (Catalog catalog =
        Catalog.open(root, QUIET.with(o -> o.limits = limits.withMaxCollections(2)))) {
      catalog.create("a", FOUR);
      catalog.create("b", FOUR);
      assertThatThrownBy(() -> catalog.getOrCreate("c", FOUR))
          .isInstanceOf(StoreException.Conflict.class)
          .hasMessageContaining("limit of 2 collections");
      assertThatThrownBy(() -> catalog.restore("c", InputStream.nullInputStream()))
          .hasMessageContaining("limit of 2 collections");
      catalog.drop("a");
      assertThat(catalog.create("c", FOUR)).isTrue();
    }
    try (Catalog catalog =
        Catalog.open(root, QUIET.with(o -> o.limits = limits.withMaxCollections(1)))) {
      assertThat(catalog.collections()).hasSize(2);
    }
  }

  private long mappings() throws IOException {
    String directory = root.toRealPath().toString();
    return Files.readAllLines(Path.of("/proc/self/maps")).stream()
        .filter(line -> line.contains(directory))
        .count();
  }

  private long descriptors() {
    try (Stream<Path> links = Files.list(Path.of("/proc/self/fd"))) {
      return links.filter(this::leadsIntoTheDirectory).count();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private boolean leadsIntoTheDirectory(Path link) {
    try {
      return Files.readSymbolicLink(link).startsWith(root.toRealPath());
    } catch (IOException e) {
      return false; // It has been closed since it was listed.
    }
  }

  /** All but the workers, whose bound has a test of its own. */
  private static long threads() {
    return Thread.getAllStackTraces().keySet().stream()
        .filter(thread -> thread.getName().matches("winnow-(?!upkeep).*"))
        .count();
  }
}
