package dev.winnow.indexing;

import static dev.winnow.indexing.Samples.FOUR;
import static dev.winnow.indexing.Samples.QUIET;
import static dev.winnow.indexing.Samples.contents;
import static dev.winnow.indexing.Samples.filter;
import static dev.winnow.indexing.Samples.json;
import static dev.winnow.indexing.Samples.record;
import static dev.winnow.indexing.Samples.vector;
import static dev.winnow.indexing.Samples.write;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.winnow.indexing.filter.RecordFilter;
import dev.winnow.indexing.model.Change;
import dev.winnow.indexing.model.InvalidInputException;
import dev.winnow.indexing.model.StoreException;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.IntStream;
import org.apache.lucene.util.IORunnable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** A replace, an update or a delete by filter happens wholly or not at all. */
@Timeout(value = 300, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class ChangeByFilterTest {
  private static final RecordFilter DOCUMENT = filter("{'doc': 'd'}");
  private static final int CHUNKS = 200;

  @TempDir Path temp;
  private SimulatedDisk disk;
  private Catalog catalog;
  private VectorCollection collection;

  @BeforeEach
  void open() throws IOException {
    disk = new SimulatedDisk(temp.resolve("live"));
    catalog = Catalog.open(disk.root(), QUIET);
    collection = catalog.getOrCreate("c", FOUR);
  }

  @AfterEach
  void close() {
    catalog.close();
  }

  /** One edition of the document, under ids that no other edition has. */
  private static List<Change.Upsert> edition(int number) {
    return IntStream.range(0, CHUNKS)
        .mapToObj(
            i ->
                new Change.Upsert(
                    number + "#" + i,
                    vector(i, 4),
                    "some words",
                    json("{'doc': 'd', 'edition': " + number + "}")))
        .toList();
  }

  /** Repeats a check while another thread stores new editions, and patches each, without pause. */
  private void whileReplacing(int checks, IORunnable check) throws IOException {
    collection.replace(DOCUMENT, edition(0));
    AtomicBoolean done = new AtomicBoolean();
    CompletableFuture<Void> writer =
        CompletableFuture.runAsync(
            () -> {
              for (int number = 1; !done.get(); number++) {
                assertThat(collection.replace(DOCUMENT, edition(number))).isEqualTo(CHUNKS);
                collection.update(DOCUMENT, json("{'edition': " + -number + "}"));
              }
            });
    try {
      for (int i = 0; i < checks; i++) {
        check.run();
      }
    } finally {
      done.set(true);
      writer.join();
    }
  }

  private static void assertOneWholeEdition(VectorCollection collection) {
    Map<String, String> records = contents(collection);
    assertThat(records).hasSize(CHUNKS);
    assertThat(records.values().stream().map(line -> json(line).get("metadata")).distinct())
        .hasSize(1);
  }

  @Test
  void aRefreshAtAnyMomentShowsOneWholeEdition() throws IOException {
    whileReplacing(40, () -> assertOneWholeEdition(collection));
  }

  @Test
  void aViewThatIsOpenedWhileAReplacementIsHalfAppliedWaitsForTheRest() throws Exception {
    // With so little memory, Lucene flushes in the middle of the replacement.
    catalog.close();
    catalog = Catalog.open(disk.root(), QUIET.with(o -> o.indexingMemoryBytes = 1 << 20));
    collection = catalog.get("c");
    collection.replace(DOCUMENT, edition(0));
    collection.refresh();
    List<Change.Upsert> large =
        edition(1).stream()
            .map(r -> new Change.Upsert(r.id(), r.vector(), "-".repeat(20_000), r.metadata()))
            .toList();
    CompletableFuture<Void> reached = new CompletableFuture<>();
    CompletableFuture<Void> gate = new CompletableFuture<>();
    disk.beforeEach(
        operation -> {
          boolean applying =
              Thread.currentThread().getName().equals("replacer")
                  && !operation.path().toString().endsWith(".log");
          if (operation.kind().equals("write") && applying && reached.complete(null)) {
            gate.join();
          }
        });
    Thread writer =
        Thread.ofPlatform().name("replacer").start(() -> collection.replace(DOCUMENT, large));
    reached.join();
    Thread refresher = Thread.ofPlatform().start(collection::compact);
    try {
      Samples.await("the refresh to wait", () -> Samples.waitsFor(refresher, writer));
      assertThat(collection.searcher().count(filter("{'edition': 0}"))).isEqualTo(CHUNKS);
    } finally {
      gate.complete(null);
    }
    writer.join();
    refresher.join();
    assertOneWholeEdition(collection);
  }

  @Test
  @Tag("slow")
  void aSnapshotAtAnyMomentHoldsOneWholeEdition() throws IOException {
    whileReplacing(
        4,
        () -> {
          ByteArrayOutputStream archive = new ByteArrayOutputStream();
          collection.snapshot(archive);
          assertOneWholeEdition(
              catalog.restore("copy", new ByteArrayInputStream(archive.toByteArray())));
          catalog.drop("copy");
        });
  }

  @Test
  void aRecordThatThePatchWouldSpoilStopsTheWholeUpdate() throws IOException {
    collection.write(edition(0));
    String almostTooLong = "-".repeat(1_040_000);
    write(collection, new Change.Upsert("large", vector(1, 4), almostTooLong, json("{'doc':'d'}")));
    Map<String, String> before = contents(collection);

    assertThatThrownBy(() -> collection.update(DOCUMENT, json("{}").put("a", "y".repeat(10_000))))
        .isInstanceOf(InvalidInputException.class)
        .hasMessageContainingAll("nothing was updated", "large", "1 MiB");
    write(collection, record("later", 1));

    try (Catalog rebooted =
        Catalog.open(disk.onlySynced().boot(temp.resolve("cut")).root(), QUIET)) {
      assertThat(contents(rebooted.get("c"))).containsAllEntriesOf(before).containsKey("later");
    }
    assertThat(contents(collection)).containsAllEntriesOf(before);
  }

  @Test
  void aReplacementThatCannotBeLoggedDeletesNothing() {
    collection.write(edition(0));
    Map<String, String> before = contents(collection);
    disk.beforeEach(
        operation -> {
          if (operation.kind().equals("write") && operation.path().toString().endsWith(".log")) {
            throw new IOException("No space left on device");
          }
        });
    assertThatThrownBy(() -> collection.replace(DOCUMENT, edition(1)))
        .isInstanceOf(StoreException.DiskFull.class);
    disk.beforeEach(_ -> {});
    assertThat(contents(collection)).isEqualTo(before);
  }

  @Test
  void anUpdateThatChangesNothingWritesNothing() {
    collection.write(edition(0));
    assertThat(collection.update(DOCUMENT, json("{'seen': 1.50}"))).isEqualTo(CHUNKS);
    long logged = collection.stats().logBytes();
    assertThat(collection.update(DOCUMENT, json("{'seen': 1.50}"))).isEqualTo(CHUNKS);
    assertThat(collection.stats().logBytes()).isEqualTo(logged);
  }
}
