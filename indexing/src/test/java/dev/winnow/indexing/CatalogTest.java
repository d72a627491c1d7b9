package dev.winnow.indexing;

import static dev.winnow.indexing.Samples.FOUR;
import static dev.winnow.indexing.Samples.QUIET;
import static dev.winnow.indexing.Samples.contents;
import static dev.winnow.indexing.Samples.files;
import static dev.winnow.indexing.Samples.nearest;
import static dev.winnow.indexing.Samples.record;
import static dev.winnow.indexing.Samples.write;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.winnow.indexing.model.CollectionSpec;
import dev.winnow.indexing.model.StoreException;
import dev.winnow.indexing.store.CollectionFiles;
import dev.winnow.indexing.store.DurableFiles;
import dev.winnow.indexing.store.IndexCommits;
import dev.winnow.indexing.store.LogFile;
import dev.winnow.indexing.store.Manifest;
import dev.winnow.indexing.store.VersionedFile;
import dev.winnow.indexing.text.TextAnalyzer;
import dev.winnow.rerank.Metric;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import java.util.zip.CRC32C;
import org.apache.lucene.index.SegmentInfos;
import org.apache.lucene.store.Directory;
import org.apache.lucene.util.IOConsumer;
import org.apache.lucene.util.IOUtils;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class CatalogTest {
  @TempDir Path temp;

  @Test
  void creatingAgainIsHarmlessAndOtherSettingsConflict() {
    CollectionSpec other = new CollectionSpec(7, Metric.EUCLIDEAN, 2);
    try (Catalog catalog = Catalog.open(temp, QUIET)) {
      assertThat(catalog.create("c", other)).isTrue();
      assertThat(catalog.create("c", other)).isFalse();
      assertThatThrownBy(() -> catalog.create("c", FOUR))
          .isInstanceOf(StoreException.Conflict.class)
          .hasMessageContaining("dimensions 7, metric euclidean and bits 2");
    }
    try (Catalog catalog = Catalog.open(temp, QUIET)) {
      assertThat(catalog.getOrCreate("c", FOUR).settings()).isEqualTo(other);
      assertThat(catalog.get("c").settings().analyzer()).isEqualTo(TextAnalyzer.UNICODE);
    }
  }

  @Test
  void aNameCannotLeaveItsDirectory() {
    try (Catalog catalog = Catalog.open(temp, QUIET)) {
      for (String name :
          List.of("", "..", "../a", "a/b", ".staging", "A", "-a", "a\n", "a".repeat(65))) {
        assertThatIllegalArgumentException().isThrownBy(() -> catalog.create(name, FOUR));
        assertThatIllegalArgumentException().isThrownBy(() -> catalog.drop(name));
      }
      assertThat(catalog.create("a".repeat(64), FOUR)).isTrue();
    }
  }

  @Test
  void aDroppedCollectionIsGoneAndItsNameIsFree() throws IOException {
    try (Catalog catalog = Catalog.open(temp, QUIET)) {
      VectorCollection old = catalog.getOrCreate("c", FOUR);
      write(old, record("a", 1));
      catalog.drop("c");

      assertThat(files(temp.resolve("collections"))).isEmpty();
      assertThat(catalog.find("c")).isEmpty();
      assertThatThrownBy(() -> catalog.drop("c")).isInstanceOf(StoreException.NotFound.class);
      assertThat(contents(catalog.getOrCreate("c", FOUR))).isEmpty();
      assertThatThrownBy(() -> write(old, record("b", 2)))
          .isInstanceOf(StoreException.NotFound.class);
      assertThatThrownBy(() -> nearest(old, 1, 0, 0, 0))
          .isInstanceOf(StoreException.NotFound.class);
    }
  }

  @Test
  void aSecondCatalogIsRefusedUntilTheFirstCloses() {
    Catalog first = Catalog.open(temp, QUIET);
    VectorCollection collection = first.getOrCreate("c", FOUR);
    assertThatThrownBy(() -> Catalog.open(temp, QUIET))
        .isInstanceOf(StoreException.Conflict.class)
        .hasMessageContaining("another Winnow");
    write(collection, record("a", 1));
    first.close();

    assertThatThrownBy(() -> write(collection, record("b", 2)))
        .isInstanceOf(StoreException.Closed.class);
    assertThatThrownBy(() -> first.get("c")).isInstanceOf(StoreException.Closed.class);
    try (Catalog second = Catalog.open(temp, QUIET)) {
      assertThat(second.get("c").stats().logBytes()).as("left to replay").isZero();
      assertThat(contents(second.get("c"))).containsOnlyKeys("a");
    }
  }

  @Test
  void aNewerDataDirectoryIsRefusedUntouched() throws IOException {
    Files.writeString(temp.resolve("winnow.json"), "{\"format\": 4}");
    Map<String, String> before = files(temp);
    assertThatThrownBy(() -> Catalog.open(temp, QUIET))
        .isInstanceOf(StoreException.NewerFormat.class);
    assertThat(files(temp)).isEqualTo(before);
  }

  record Harm(
      String name, Class<? extends StoreException> reported, IOConsumer<CollectionFiles> action) {
    @Override
    public String toString() {
      return name;
    }
  }

  static Stream<Harm> harms() {
    Class<StoreException.Damaged> damaged = StoreException.Damaged.class;
    Class<StoreException.NewerFormat> newer = StoreException.NewerFormat.class;
    return Stream.of(
        new Harm("last log entry", damaged, c -> flipLastByte(fileIn(c.log(), ".log"))),
        new Harm("no log", damaged, c -> IOUtils.rm(c.log())),
        new Harm("commit", damaged, c -> flipLastByte(fileIn(c.index(), "segments_"))),
        new Harm("no commit", damaged, c -> Files.delete(fileIn(c.index(), "segments_"))),
        new Harm("no segment file", damaged, c -> Files.delete(fileIn(c.index(), ".tim"))),
        new Harm(
            "empty segment file",
            damaged,
            c -> Files.write(fileIn(c.index(), ".tim"), new byte[0])),
        new Harm("no index", damaged, c -> IOUtils.rm(c.index())),
        new Harm("settings", damaged, c -> edit(c.manifest(), "\"bits\" : 1", "\"bits\" : 2")),
        new Harm("no settings", damaged, c -> Files.delete(c.manifest())),
        new Harm(
            "newer settings", newer, c -> edit(c.manifest(), "\"format\" : 3", "\"format\" : 4")),
        new Harm(
            "newer analyzer",
            newer,
            c ->
                VersionedFile.write(
                    c.manifest(), Manifest.of(FOUR).toJson().put("analyzer", "next"))),
        new Harm("newer log", newer, c -> raiseVersion(fileIn(c.log(), ".log"))),
        new Harm("newer commit", newer, c -> raiseCommitFormat(c.index())));
  }

  @ParameterizedTest
  @MethodSource("harms")
  void aCollectionThatCannotBeOpenedIsReportedLeftAsFoundAndAlone(Harm harm) throws IOException {
    SimulatedDisk disk = new SimulatedDisk(temp.resolve("live"));
    Path root = temp.resolve("rebooted");
    try (Catalog catalog = Catalog.open(disk.root(), QUIET)) {
      write(catalog.getOrCreate("good", FOUR), record("a", 1));
      write(catalog.getOrCreate("bad", FOUR), record("a", 1));
      catalog.get("bad").compact();
      write(catalog.get("bad"), record("b", 2));
      Samples.copy(disk.root(), root);
    }
    CollectionFiles bad = new CollectionFiles(root.resolve("collections/bad"));
    harm.action.accept(bad);
    Map<String, String> before = files(bad.root());

    try (Catalog catalog = Catalog.open(new SimulatedDisk(root).root(), QUIET)) {
      assertThat(contents(catalog.get("good"))).containsOnlyKeys("a");
      assertThat(catalog.damaged()).containsOnlyKeys("bad");
      assertThatThrownBy(() -> catalog.getOrCreate("bad", FOUR)).isInstanceOf(harm.reported);
      assertThat(files(bad.root())).isEqualTo(before);
      catalog.drop("bad");
      assertThat(catalog.create("bad", FOUR)).isTrue();
    }
  }

  private static Path fileIn(Path directory, String part) throws IOException {
    return DurableFiles.list(directory).stream()
        .filter(path -> path.getFileName().toString().contains(part))
        .findFirst()
        .orElseThrow();
  }

  private static void flipLastByte(Path file) throws IOException {
    byte[] bytes = Files.readAllBytes(file);
    bytes[bytes.length - 1] ^= 1;
    Files.write(file, bytes);
  }

  private static void edit(Path file, String from, String to) throws IOException {
    Files.writeString(file, Files.readString(file).replace(from, to));
  }

  private static void raiseVersion(Path log) throws IOException {
    byte[] bytes = Files.readAllBytes(log);
    ByteBuffer header = LogFile.wrap(bytes).putInt(4, 4);
    CRC32C crc = new CRC32C();
    crc.update(bytes, 0, 28);
    header.putInt(28, (int) crc.getValue());
    Files.write(log, bytes);
  }

  private static void raiseCommitFormat(Path index) throws IOException {
    try (Directory directory = IndexCommits.mapped(index)) {
      SegmentInfos commit = SegmentInfos.readLatestCommit(directory);
      Map<String, String> data = new HashMap<>(commit.getUserData());
      data.put("winnow.format", "2");
      commit.setUserData(data, true);
      commit.commit(directory);
    }
  }
}
