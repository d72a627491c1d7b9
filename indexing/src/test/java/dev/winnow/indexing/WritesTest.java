package dev.winnow.indexing;

import static dev.winnow.indexing.Samples.FOUR;
import static dev.winnow.indexing.Samples.QUIET;
import static dev.winnow.indexing.Samples.contents;
import static dev.winnow.indexing.Samples.filter;
import static dev.winnow.indexing.Samples.json;
import static dev.winnow.indexing.Samples.nearest;
import static dev.winnow.indexing.Samples.patch;
import static dev.winnow.indexing.Samples.record;
import static dev.winnow.indexing.Samples.upsert;
import static dev.winnow.indexing.Samples.write;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.winnow.indexing.model.Change;
import dev.winnow.indexing.model.CollectionSpec;
import dev.winnow.indexing.model.CollectionStats;
import dev.winnow.indexing.model.WriteResult;
import dev.winnow.indexing.record.VectorEncoding;
import dev.winnow.indexing.search.Caller;
import dev.winnow.indexing.write.RecordCheck;
import dev.winnow.rerank.Metric;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Path;
import java.util.Base64;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import tools.jackson.databind.node.NullNode;
import tools.jackson.databind.node.ObjectNode;
import tools.jackson.databind.node.StringNode;

class WritesTest {
  private static final float[] UNIT = {1, 0, 0, 0};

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

  /** The records, once it is clear that a replay after a power cut gives the same. */
  private Map<String, String> durableContents() throws IOException {
    Map<String, String> live = contents(collection);
    try (Catalog rebooted =
        Catalog.open(disk.onlySynced().boot(temp.resolve("cut")).root(), QUIET)) {
      assertThat(contents(rebooted.get("c"))).isEqualTo(live);
    }
    return live;
  }

  private static Change.Upsert withMetadata(ObjectNode metadata) {
    return new Change.Upsert("bad", UNIT, null, metadata);
  }

  static Stream<Change> badWrites() {
    float[] swapped = new float[4];
    byte[] bigEndian = Base64.getDecoder().decode("P4AAAEAAAAA/AAAAv4AAAA==");
    ByteBuffer.wrap(bigEndian).order(ByteOrder.LITTLE_ENDIAN).asFloatBuffer().get(swapped);
    return Stream.of(
        upsert("bad", 0, 0, 0, 0),
        upsert("bad", Float.NaN, 1, 0, 0),
        upsert("bad", Float.POSITIVE_INFINITY, 1, 0, 0),
        upsert("bad", 3e25f, 4e25f, 0, 0),
        upsert("bad", 1e-30f, 0, 0, 0),
        upsert("bad", swapped),
        upsert("bad", 1, 2, 3),
        upsert("", UNIT),
        upsert("é".repeat(257), UNIT),
        upsert("half \ud83d", UNIT),
        new Change.Delete(""),
        new Change.Upsert("bad", UNIT, "half \ud83d", null),
        new Change.Upsert("bad", UNIT, "\u0001".repeat(200_000), null),
        withMetadata(json("{}").put("half \ud83d", 1)),
        withMetadata(json("{}").put("a", "half \ude00")),
        withMetadata(json("{}").put("a", Double.NaN)),
        withMetadata(json("{'a':".repeat(100) + "1" + "}".repeat(100))),
        patch("missing", "{'a': 1}"),
        new Change.Update("before", null, null, json("{}").put("a", Double.NaN)),
        new Change.Update("before", new float[4], null, null),
        new Change.Update("before", null, json("{}"), null),
        new Change.Update("before", null, null, StringNode.valueOf("a")));
  }

  @ParameterizedTest(name = "{index}")
  @MethodSource("badWrites")
  void aBadWriteIsRefusedAloneAndNeverReachesTheLog(Change bad) throws IOException {
    WriteResult result = write(collection, record("before", 1), bad, record("after", 2));

    assertThat(result.upserted()).isEqualTo(2);
    assertThat(result.failures())
        .singleElement()
        .satisfies(
            failure -> {
              assertThat(failure.index()).isOne();
              assertThat(failure.id()).isEqualTo(bad.id());
              assertThat(failure.detail()).containsPattern("id|vector|text|metadata");
            });
    Model model = new Model();
    model.apply(List.of(record("before", 1), record("after", 2)));
    assertThat(durableContents()).isEqualTo(model.contents());
  }

  @Test
  void onlyAValidRecordGivesANewCollectionItsDimensions() {
    assertThat(RecordCheck.inferSettings(upsert("a", UNIT)))
        .isEqualTo(new CollectionSpec(4, Metric.COSINE, 4));
    for (Change.Upsert bad : List.of(upsert("a"), upsert("a", 0, 0), upsert("", 1))) {
      assertThatIllegalArgumentException().isThrownBy(() -> RecordCheck.inferSettings(bad));
    }
  }

  @Test
  void zeroAndUnnormalisedVectorsSuitTheOtherMetrics() {
    for (Metric metric : List.of(Metric.DOT, Metric.EUCLIDEAN)) {
      VectorCollection other =
          catalog.getOrCreate("m" + metric.name().length(), new CollectionSpec(4, metric, 1));
      write(other, upsert("zero", 0, 0, 0, 0), upsert("long", 30, 40, 0, 0));
      other.refresh();
      assertThat(nearest(other, 30, 40, 0, 0)).containsExactly("long", "zero");
    }
  }

  @Test
  void anyIdIsStoredFoundAndDeleted() throws IOException {
    List<String> ids =
        List.of("a/b", "50%", "..", "文書", "007", "7", "18446744073709551615", "x".repeat(512));
    collection.write(ids.stream().map(id -> upsert(id, UNIT)).toList());
    assertThat(durableContents()).containsOnlyKeys(ids);
    assertThat(nearest(collection, UNIT)).containsExactlyInAnyOrderElementsOf(ids);
    assertThat(collection.write(ids.stream().map(Change.Delete::new).toList()).deleted())
        .isEqualTo(ids.size());
    assertThat(contents(collection)).isEmpty();
  }

  @Test
  void awkwardValuesComeBackAsTheyWereSent() throws IOException {
    String big = "x".repeat(40_000);
    ObjectNode metadata =
        json("{'n': 9007199254740993, 'p': 3.0, 'd': 0.1, 'e': [], 'nul': 'a\\u0000b'}")
            .put("big", big);
    float[] vector = {3, 4, -0f, Float.MIN_NORMAL};
    assertThat(write(collection, new Change.Upsert("a", vector, big + "\0", metadata)).failures())
        .isEmpty();

    assertThat(durableContents().get("a").replace(big, "BIG"))
        .isEqualTo(
            "{\"id\":\"a\",\"vector\":[3.0,4.0,-0.0,1.1754944E-38],\"text\":\"%s\\u0000\",\"metadata\":%s}"
                .formatted("BIG", metadata.put("big", "BIG")));
  }

  @Test
  void aRecordMayExportToExactlyTheLineLimit() throws IOException {
    int room = (1 << 20) - "{'id':'a','vector':[1.0,0.0,0.0,0.0],'text':''}".length();
    assertThat(write(collection, new Change.Upsert("a", UNIT, "x".repeat(room), null)).upserted())
        .isOne();
    assertThat(write(collection, patch("a", "{'one': 'more'}")).failures())
        .singleElement()
        .satisfies(failure -> assertThat(failure.detail()).contains("1 MiB"));
    assertThat(durableContents().get("a")).hasSize(1 << 20);
  }

  @Test
  void theLastWriteOfAListWins() throws IOException {
    write(collection, record("y", 0));
    WriteResult result =
        write(collection, record("x", 1), record("x", 2), new Change.Delete("y"), record("y", 3));
    assertThat(result).isEqualTo(new WriteResult(3, 0, 1, List.of()));
    Map<String, String> records = durableContents();
    assertThat(records.get("x")).contains("text 2");
    assertThat(records.get("y")).contains("text 3");
  }

  @Test
  void anUpdateIsAMergePatchThatKeepsWhatItDoesNotName() {
    ObjectNode metadata = json("{'a': {'b': 1, 'c': 2}, 'd': [1, 2], 'e': 3, 'f': 4}");
    write(collection, new Change.Upsert("x", new float[] {3, 4, 0, 0}, "old", metadata));
    write(
        collection,
        patch("x", "{'a': {'b': null, 'z': 9}, 'd': [3], 'e': {'n': null}, 'f': null}"));
    assertThat(exported("x"))
        .isEqualTo(
            "{'id':'x','vector':[3.0,4.0,0.0,0.0],'text':'old','metadata':{'a':{'c':2,'z':9},'d':[3],'e':{}}}");

    write(
        collection,
        new Change.Update("x", null, StringNode.valueOf("new"), NullNode.getInstance()));
    assertThat(exported("x")).isEqualTo("{'id':'x','vector':[3.0,4.0,0.0,0.0],'text':'new'}");

    write(collection, new Change.Update("x", UNIT, NullNode.getInstance(), null));
    assertThat(exported("x")).isEqualTo("{'id':'x','vector':[1.0,0.0,0.0,0.0]}");
  }

  private String exported(String id) {
    return contents(collection).get(id).replace('"', '\'');
  }

  @Test
  void writesSeeEarlierWritesThatSearchesDoNotYet() {
    write(collection, record("a", 1), record("b", 2), record("c", 3));
    assertThat(collection.stats().count()).isZero();
    assertThat(write(collection, patch("a", "{'version': 2}")).updated()).isOne();
    assertThat(collection.delete(filter("{'version': 2}"))).isEqualTo(2);
    assertThat(write(collection, new Change.Delete("b")).deleted()).isZero();
    write(collection, record("d", 4));
    assertThat(collection.deleteAll()).isEqualTo(2);
    assertThat(write(collection, patch("d", "{}")).failures()).hasSize(1);
  }

  @Test
  void eachSearchSeesTheWriteBeforeIt() {
    for (int round = 0; round < 20; round++) {
      write(collection, upsert("a", UNIT));
      collection.refresh();
      assertThat(nearest(collection, UNIT)).containsExactly("a");
      write(collection, new Change.Delete("a"));
      collection.refresh();
      assertThat(nearest(collection, UNIT)).isEmpty();
    }
  }

  @Test
  void neitherNoIdsNorAnEmptyFilterDeletesAnything() {
    write(collection, record("a", 1));
    assertThat(write(collection).deleted()).isZero();
    assertThatIllegalArgumentException().isThrownBy(() -> collection.delete(filter("{}")));
    assertThat(contents(collection)).containsOnlyKeys("a");
  }

  @Test
  void anExportCanBeFiltered() throws IOException {
    write(collection, record("a", 1), record("b", 2));
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    assertThat(
            collection.export(
                Caller.unrestricted(), filter("{'version': 2}"), VectorEncoding.ARRAY, out))
        .isOne();
    assertThat(out.toString(UTF_8)).isEqualTo(contents(collection).get("b") + "\n");
  }

  @Test
  void compactRemovesEveryTraceOfADeletedRecord() throws IOException {
    Change.Upsert committed = record("committed-secret", 1001);
    Change.Upsert logged = record("logged-secret", 1002);
    collection.write(Samples.range(0, 200, 4));
    write(collection, committed);
    collection.compact();
    write(collection, logged);
    assertThat(String.join("", Samples.files(disk.root()).values()))
        .contains(hex(committed), hex(logged));

    write(collection, new Change.Delete(committed.id()), new Change.Delete(logged.id()));
    collection.compact();

    assertThat(String.join("", Samples.files(disk.root()).values()))
        .doesNotContain(
            hex(committed), hex(logged), HexFormat.of().formatHex("secret".getBytes(UTF_8)));
    CollectionStats stats = collection.stats();
    assertThat(List.of(stats.count(), stats.deleted(), (long) stats.segments(), stats.logBytes()))
        .containsExactly(200L, 0L, 1L, 0L);
  }

  private static String hex(Change.Upsert record) {
    ByteBuffer bytes = ByteBuffer.allocate(16).order(ByteOrder.LITTLE_ENDIAN);
    bytes.asFloatBuffer().put(record.vector());
    return HexFormat.of().formatHex(bytes.array());
  }
}
