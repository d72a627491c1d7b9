package dev.winnow.indexing;

import static dev.winnow.indexing.Damage.flip;
import static dev.winnow.indexing.Samples.QUIET;
import static dev.winnow.indexing.Samples.contents;
import static dev.winnow.indexing.Samples.filter;
import static dev.winnow.indexing.Samples.json;
import static dev.winnow.indexing.Samples.nearest;
import static dev.winnow.indexing.Samples.patch;
import static dev.winnow.indexing.Samples.vector;
import static dev.winnow.indexing.Samples.write;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.winnow.indexing.check.CheckOutcome;
import dev.winnow.indexing.check.CollectionCheck;
import dev.winnow.indexing.check.Finding;
import dev.winnow.indexing.check.KnownDamage;
import dev.winnow.indexing.merge.BackgroundLoop;
import dev.winnow.indexing.model.Change;
import dev.winnow.indexing.model.CollectionSpec;
import dev.winnow.indexing.model.StoreException;
import dev.winnow.indexing.record.RecordPart;
import dev.winnow.indexing.record.VectorEncoding;
import dev.winnow.indexing.search.Caller;
import dev.winnow.indexing.search.GetOutcome;
import dev.winnow.indexing.search.SearchCancelledException;
import dev.winnow.indexing.store.CollectionFiles;
import dev.winnow.rerank.Metric;
import dev.winnow.rerank.os.FilePages;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.lucene.store.Directory;
import org.apache.lucene.store.MMapDirectory;
import org.apache.lucene.store.NoLockFactory;
import org.apache.lucene.util.IOFunction;
import org.apache.lucene.util.IOUtils;
import org.junit.jupiter.api.Assumptions;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Damage to each kind of file: what reads do about it, and what a check and a repair do. */
class RepairTest {
  private static final int DIMENSIONS = 64;
  private static final int RECORDS = 200;

  /** A killed server's directory: a segment with deletions, a sound one, and a log to replay. */
  @TempDir static Path killed;

  private static Map<String, String> right;

  @TempDir Path root;
  private Path directory;

  private static Change.Upsert record(int n) {
    return new Change.Upsert(
        "r" + n,
        vector(n, DIMENSIONS),
        "note <" + n + ">",
        json("{'n': " + n + ", 'kind': 'k" + n % 2 + "'}"));
  }

  @BeforeAll
  static void store(@TempDir Path live) throws IOException {
    try (Catalog catalog = Catalog.open(live, QUIET)) {
      catalog.create("c", new CollectionSpec(DIMENSIONS, Metric.COSINE, 1));
      VectorCollection collection = catalog.get("c");
      collection.write(IntStream.range(0, RECORDS).mapToObj(RepairTest::record).toList());
      collection.compact();
      write(collection, new Change.Delete("r1"), record(RECORDS));
      collection.snapshot(OutputStream.nullOutputStream());
      write(collection, record(RECORDS + 1), new Change.Delete("r2"), record(RECORDS + 2));
      Samples.copy(live, killed);
      right = contents(collection);
    }
  }

  @BeforeEach
  void copy() throws IOException {
    directory = Samples.copy(killed, root).resolve("collections/c");
  }

  static Stream<String> kindsOfFile() throws IOException {
    return Damage.kindsOfFile(killed.resolve("collections/c"));
  }

  @ParameterizedTest
  @MethodSource("kindsOfFile")
  void aFlippedByteIsNeverExportedAndARepairAccountsForEveryRecord(String kind) throws IOException {
    Path file = largest(kind);
    Random random = new Random(kind.hashCode() + Long.getLong("winnow.seed", 0));
    byte[] damaged = flip(file, random.nextInt((int) Files.size(file)), 1 << random.nextInt(8));

    try (Catalog catalog = Catalog.open(root, QUIET)) {
      try {
        assertThat(contents(catalog.get("c"))).isEqualTo(right);
        assertThat(
                catalog
                    .get("c")
                    .export(
                        Caller.unrestricted(),
                        filter("{'n': {'$gte': 0}}"),
                        VectorEncoding.ARRAY,
                        OutputStream.nullOutputStream()))
            .isEqualTo(right.size());
      } catch (StoreException.Damaged | StoreException.NewerFormat e) {
        assertThat(catalog.damaged()).containsOnlyKeys("c");
      }
      assertThat(check(catalog, false).damaged())
          .extracting(Finding::file)
          .containsExactly(name(file));

      CheckOutcome outcome = check(catalog, true);

      assertThat(outcome.repaired()).isTrue();
      assertThat(directory.resolve(outcome.setAside()).resolve(file.getFileName()))
          .hasBinaryContent(damaged);
      assertThat(catalog.damaged()).isEmpty();
      assertThat(check(catalog, false).damaged()).isEmpty();
      Map<String, String> left = new TreeMap<>(contents(catalog.get("c")));
      if (kind.equals(".log")) {
        left.remove("r2"); // The lost write may be its deletion.
      }
      assertThat(right).containsAllEntriesOf(left);
      switch (kind) {
        case ".wvo", ".wcd" -> {
          assertThat(outcome.lostIds()).hasSizeLessThan(2).hasSize((int) outcome.lost());
          assertThat(missingFrom(left)).isEqualTo(outcome.lostIds());
        }
        case ".wvm" ->
            assertThat(missingFrom(left)).containsExactlyInAnyOrderElementsOf(outcome.lostIds());
        case ".log" ->
            assertThat(outcome.lostUnknown() || missingFrom(left).size() <= outcome.lost())
                .isTrue();
        case ".wcm" -> assertThat(missingFrom(left)).hasSizeLessThanOrEqualTo((int) outcome.lost());
        default -> {
          assertThat(outcome.lost()).isZero();
          assertThat(left).isEqualTo(right);
          assertThat(nearest(catalog.get("c"), vector(7, DIMENSIONS))).startsWith("r7");
          assertThat(catalog.get("c").searcher().count(filter("{'kind': 'k0'}")))
              .isEqualTo(RECORDS / 2 + 1);
        }
      }
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {".wvo", ".wcd"})
  void oneDamagedRecordIsRefusedRememberedAndNamedAsLost(String kind) throws IOException {
    Path file = damageRecord(kind, 50);
    try (Catalog catalog = Catalog.open(root, QUIET)) {
      VectorCollection collection = catalog.get("c");
      assertThat(catalog.damaged()).isEmpty();
      assertThat(get(collection, "r51").records()).hasSize(1);
      assertThatThrownBy(() -> get(collection, "r50")).isInstanceOf(StoreException.Damaged.class);
      assertThat(write(collection, patch("r50", "{'a': 1}")).failures())
          .singleElement()
          .satisfies(failure -> assertThat(failure.detail()).contains("damaged"));
      assertThatThrownBy(() -> contents(collection)).isInstanceOf(StoreException.Damaged.class);
    }
    try (Catalog catalog = Catalog.open(root, QUIET)) {
      assertThat(catalog.damaged().get("c")).contains(name(file), "check -c c --repair");
      assertThat(catalog.stats().damagedCollections()).isEqualTo(1);

      CheckOutcome outcome = check(catalog, true);

      assertThat(outcome.lostIds()).containsExactly("r50");
      assertThat(directory.resolve(outcome.setAside()).resolve("lost.ndjson"))
          .hasContent("{\"id\":\"r50\"}");
      assertThat(missingFrom(contents(catalog.get("c")))).containsExactly("r50");
      catalog.get("c").compact();
    }
    try (Catalog catalog = Catalog.open(root, QUIET)) {
      assertThat(catalog.damaged()).isEmpty();
    }
  }

  @Test
  void aDamagedRecordThatTheLogDeletesIsNotLost() throws IOException {
    damageRecord(".wcd", 2);
    Files.delete(largest(".tim")); // So that the collection cannot open and replay its log.
    try (Catalog catalog = Catalog.open(root, QUIET)) {
      assertThat(check(catalog, true).lost()).isZero();
      assertThat(contents(catalog.get("c"))).isEqualTo(right);
    }
  }

  @Test
  void aDamagedLogKeepsTheWritesOnBothSidesOfTheDamage() throws IOException {
    Path log = largest(".log");
    flip(log, Files.readString(log, ISO_8859_1).indexOf("note <" + (RECORDS + 1)), 1);
    try (Catalog catalog = Catalog.open(root, QUIET)) {
      assertThat(check(catalog, true).lost()).isEqualTo(1);
      assertThat(missingFrom(contents(catalog.get("c")))).containsExactly("r" + (RECORDS + 1));
      assertThat(contents(catalog.get("c"))).doesNotContainKey("r2");
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {".fnm", ".liv"})
  void aRestoredFileServesTheRebuildingOfItsSegment(String kind) throws IOException {
    Path described = largest(kind);
    byte[] damaged = flip(described, (int) Files.size(described) - 20, 1);
    flip(largest(".tim"), 100, 1);
    try (Catalog catalog = Catalog.open(root, QUIET)) {
      CheckOutcome outcome = check(catalog, true);
      assertThat(outcome.damaged()).hasSize(2);
      assertThat(outcome.lost()).isZero();
      assertThat(contents(catalog.get("c"))).isEqualTo(right);
      assertThat(directory.resolve(outcome.setAside()).resolve(described.getFileName()))
          .hasBinaryContent(damaged);
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {".doc", ".kdd"})
  void noChangeByFilterRunsOnADamagedIndex(String kind) throws IOException {
    Path file = largest(kind);
    flip(file, (int) Files.size(file) - 20, 1);
    try (Catalog catalog = Catalog.open(root, QUIET)) {
      for (Consumer<VectorCollection> change : changesByFilter()) {
        assertThatThrownBy(() -> change.accept(catalog.get("c")))
            .isInstanceOf(StoreException.Damaged.class);
      }
      assertThat(catalog.damaged().get("c")).contains(file.getFileName().toString());
      check(catalog, true);
      assertThat(contents(catalog.get("c"))).isEqualTo(right);
    }
  }

  @Test
  void knownDamageToAnIndexStopsTheChangesThatLookRecordsUp() throws IOException {
    try (Catalog catalog = Catalog.open(root, QUIET)) {
      VectorCollection collection = catalog.get("c");
      collection.refresh();
      Path file = largest(".doc");
      flip(file, (int) Files.size(file) - 20, 1);
      assertThat(check(catalog, false).damaged()).hasSize(1);

      List<Consumer<VectorCollection>> changes = new ArrayList<>(changesByFilter());
      changes.add(c -> write(c, new Change.Delete("r5")));
      changes.add(c -> write(c, patch("r5", "{'a': 1}")));
      for (Consumer<VectorCollection> change : changes) {
        assertThatThrownBy(() -> change.accept(collection))
            .isInstanceOf(StoreException.Damaged.class)
            .hasMessageContaining(name(file));
      }
      assertThat(contents(collection)).isEqualTo(right);

      check(catalog, true);
      assertThat(catalog.get("c").delete(filter("{'n': 5}"))).isOne();
    }
  }

  @Test
  void aDamagedVectorStopsNoDelete() throws IOException {
    damageRecord(".wvo", 50);
    try (Catalog catalog = Catalog.open(root, QUIET)) {
      assertThat(check(catalog, false).damaged()).hasSize(1);
      assertThat(catalog.get("c").delete(filter("{'n': 50}"))).isOne();
    }
  }

  private static List<Consumer<VectorCollection>> changesByFilter() {
    return List.of(
        c -> c.delete(filter("{'kind': 'k0'}")),
        c -> c.update(filter("{'kind': 'k0'}"), json("{'a': 1}")),
        c -> c.replace(filter("{'kind': 'k0'}"), List.of(record(0))));
  }

  @Test
  void aRepairThatIsShortOfDiskIsRefusedBeforeItChangesAnything() throws IOException {
    damageTheLogAndARecord();
    Map<String, String> log = Samples.files(directory.resolve("log"));
    try (Catalog catalog = Catalog.open(root, QUIET.with(o -> o.minFreeDiskBytes = 1L << 60))) {
      assertThatThrownBy(() -> check(catalog, true))
          .isInstanceOf(StoreException.DiskFull.class)
          .hasMessageContaining("make room");
    }
    assertThat(Samples.files(directory.resolve("log"))).isEqualTo(log);
    assertThat(directory.resolve("damaged")).doesNotExist();
  }

  private void damageTheLogAndARecord() throws IOException {
    Path log = largest(".log");
    flip(log, Files.readString(log, ISO_8859_1).indexOf("note <" + (RECORDS + 1)), 1);
    damageRecord(".wcd", 50);
  }

  @Test
  void aRepairThatFailsHalfwaySaysWhatItDropped() throws IOException {
    damageTheLogAndARecord();
    IOFunction<Path, Directory> fillingDisk =
        path -> {
          if (!path.startsWith(directory)) {
            throw new IOException("No space left on device");
          }
          return new MMapDirectory(path, NoLockFactory.INSTANCE);
        };
    try (Catalog catalog = Catalog.open(root, QUIET, fillingDisk)) {
      assertThatThrownBy(() -> check(catalog, true))
          .isInstanceOf(StoreException.DiskFull.class)
          .hasMessageContainingAll("make room", "(lost: 1)", "are in damaged/");
    }
    try (Catalog catalog = Catalog.open(root, QUIET)) {
      assertThat(check(catalog, true).lost()).isOne();
      assertThat(missingFrom(contents(catalog.get("c"))))
          .containsExactlyInAnyOrder("r50", "r" + (RECORDS + 1));
    }
  }

  @Test
  void aFileCutShortKeepsTheRecordsBeforeTheCut() throws IOException {
    Path file = largest(".wcd");
    Files.write(file, Arrays.copyOf(Files.readAllBytes(file), (int) Files.size(file) / 2));
    try (Catalog catalog = Catalog.open(root, QUIET)) {
      CheckOutcome outcome = check(catalog, true);
      assertThat(outcome.lost()).isBetween(RECORDS * 4L / 10, RECORDS * 6L / 10);
      assertThat(missingFrom(contents(catalog.get("c"))))
          .containsExactlyInAnyOrderElementsOf(outcome.lostIds());
    }
  }

  @Test
  void vectorsThatAreCutOffFromTheirChecksumsAreNamedAsLost() throws IOException {
    Path file = largest(".wvo");
    Files.write(file, Arrays.copyOf(Files.readAllBytes(file), (int) Files.size(file) / 2));
    try (Catalog catalog = Catalog.open(root, QUIET)) {
      CheckOutcome outcome = check(catalog, true);
      assertThat(outcome.repaired()).isTrue();
      assertThat(outcome.lost()).isGreaterThan(RECORDS * 9L / 10);
      assertThat(missingFrom(contents(catalog.get("c"))))
          .containsExactlyInAnyOrderElementsOf(outcome.lostIds());
    }
  }

  @Test
  void aCommitWithNoSpareCopyIsReportedAndLeftAlone() throws IOException {
    IOUtils.rm(directory.resolve("spare"));
    flip(largest("segments_"), 60, 1);
    Map<String, String> before = Samples.files(directory.resolve("index"));
    try (Catalog catalog = Catalog.open(root, QUIET)) {
      CheckOutcome outcome = check(catalog, true);
      assertThat(outcome.damaged()).hasSize(1);
      assertThat(outcome.repaired()).isFalse();
      assertThat(catalog.damaged()).containsOnlyKeys("c");
      assertThat(Samples.files(directory.resolve("index"))).isEqualTo(before);
    }
  }

  @Test
  void aCheckForgetsDamageThatTheOperatorHasUndone() throws IOException {
    Path file = largest(".tim");
    try (Catalog catalog = Catalog.open(root, QUIET)) {
      flip(file, 100, 1);
      assertThat(check(catalog, false).damaged()).hasSize(1);
      assertThat(catalog.damaged()).containsOnlyKeys("c");
      flip(file, 100, 1);
      assertThat(check(catalog, false).damaged()).isEmpty();
      assertThat(catalog.damaged()).isEmpty();
      assertThat(contents(catalog.get("c"))).isEqualTo(right);
    }
  }

  @Test
  void aCheckBesideWritesAndMergesFindsNothing() {
    try (Catalog catalog = Catalog.open(root, QUIET)) {
      VectorCollection collection = catalog.get("c");
      CompletableFuture<Void> writer =
          CompletableFuture.runAsync(
              () -> {
                for (int n = 0; n < 10; n++) {
                  write(collection, record(n));
                  collection.compact();
                }
              });
      while (!writer.isDone()) {
        assertThat(check(catalog, false).damaged()).isEmpty();
      }
      writer.join();
    }
  }

  @Test
  void aCheckEndsWhenItsCallerHasLeft() {
    try (Catalog catalog = Catalog.open(root, QUIET)) {
      assertThatThrownBy(() -> catalog.check("c", false, () -> true))
          .isInstanceOf(SearchCancelledException.class);
    }
  }

  @Test
  void aScrubFindsDamageWithoutFillingThePageCache() throws IOException {
    Assumptions.assumeTrue(FilePages.isSupported());
    Path file = damageRecord(".wvo", 50);
    CollectionFiles files = new CollectionFiles(directory);
    try (FilePages pages = FilePages.open(file)) {
      pages.evictAll();
      BitSet before = pages.resident(); // A file system in memory evicts nothing.
      CollectionCheck.scrub(List.of(new KnownDamage("c", files)), 1 << 30, new BackgroundLoop());
      assertThat(pages.resident()).isEqualTo(before);
    }
    try (Catalog catalog = Catalog.open(root, QUIET)) {
      assertThat(catalog.damaged().get("c")).contains(name(file));
    }
  }

  private static CheckOutcome check(Catalog catalog, boolean repair) {
    return catalog.check("c", repair, () -> false);
  }

  private static GetOutcome get(VectorCollection collection, String id) {
    return collection.searcher().get(List.of(id), EnumSet.allOf(RecordPart.class));
  }

  private static List<String> missingFrom(Map<String, String> left) {
    return right.keySet().stream().filter(id -> !left.containsKey(id)).toList();
  }

  private String name(Path file) {
    return directory.relativize(file).toString();
  }

  private Path largest(String kind) throws IOException {
    return Damage.largest(directory, kind);
  }

  private Path damageRecord(String kind, int n) throws IOException {
    ByteBuffer floats =
        ByteBuffer.allocate(Float.BYTES * DIMENSIONS).order(ByteOrder.LITTLE_ENDIAN);
    floats.asFloatBuffer().put(vector(n, DIMENSIONS));
    byte[] part = kind.equals(".wvo") ? floats.array() : record(n).text().getBytes(UTF_8);
    Path file = largest(kind);
    flip(file, Files.readString(file, ISO_8859_1).indexOf(new String(part, ISO_8859_1)), 1);
    return file;
  }
}
