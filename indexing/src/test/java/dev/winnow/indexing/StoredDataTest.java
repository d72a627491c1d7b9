package dev.winnow.indexing;

import static dev.winnow.indexing.Samples.QUIET;
import static dev.winnow.indexing.Samples.contents;
import static dev.winnow.indexing.Samples.filter;
import static dev.winnow.indexing.Samples.json;
import static dev.winnow.indexing.Samples.nearest;
import static org.assertj.core.api.Assertions.assertThat;

import dev.winnow.indexing.backup.Backups;
import dev.winnow.indexing.backup.ObjectStore;
import dev.winnow.indexing.filter.RecordFilter;
import dev.winnow.indexing.model.Change;
import dev.winnow.indexing.model.CollectionSpec;
import dev.winnow.indexing.record.FetchedRecord;
import dev.winnow.indexing.record.RecordPart;
import dev.winnow.indexing.search.Boost;
import dev.winnow.indexing.search.Calibration;
import dev.winnow.indexing.search.CollectionSearcher;
import dev.winnow.indexing.search.SearchOutcome.ScoredRecord;
import dev.winnow.indexing.search.SearchSpec;
import dev.winnow.indexing.store.DurableFiles;
import dev.winnow.indexing.store.IndexCommits;
import dev.winnow.indexing.text.TextAnalyzer;
import dev.winnow.indexing.tune.TuneSpec;
import dev.winnow.indexing.tune.Tuner;
import dev.winnow.rerank.Metric;
import dev.winnow.rerank.format.Precision;
import dev.winnow.rerank.format.Winnow1VectorsFormat;
import dev.winnow.rerank.token.TokenVectors;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.zip.GZIPInputStream;
import java.util.zip.GZIPOutputStream;
import org.apache.lucene.index.SegmentInfos;
import org.apache.lucene.store.Directory;
import org.apache.lucene.util.VectorUtil;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Opens the data that each released format wrote. {@code -Dwinnow.store.as=NAME} first adds this
 * build's. The records below are what those files hold, so they must not change.
 */
class StoredDataTest {
  private static final Path STORED = Path.of("src/test/resources/dev/winnow/indexing/stored");
  private static final int DIMENSIONS = 40;
  private static final CollectionSpec LARGE = new CollectionSpec(DIMENSIONS, Metric.COSINE, 1);
  private static final CollectionSpec SMALL = new CollectionSpec(DIMENSIONS, Metric.EUCLIDEAN, 2);

  private static final CollectionSpec HALVES =
      new CollectionSpec(DIMENSIONS, Metric.DOT, 4, TextAnalyzer.GERMAN, Precision.FLOAT16, 0.9);

  private static final CollectionSpec TOKENS = LARGE.withTokenDimensions(DIMENSIONS);

  /** Dimensions whose codes are stored in two parts, at two bits and at one. */
  private static final List<Integer> WIDE = List.of(384, 768);

  /** Just enough for a graph. */
  private static final List<Change.Upsert> MERGED =
      IntStream.range(0, 8200)
          .mapToObj(i -> Samples.upsert(Integer.toString(i), vector(i)))
          .toList();

  private static final List<Change> FLUSHED =
      List.of(
          described("文書", 1),
          described("a", 1),
          described("b", 2),
          described("c", 3),
          new Change.Delete("a"));

  private static final List<Change> LOGGED =
      List.of(described("d", 4), Samples.patch("b", "{'n': 2.5}"), new Change.Delete("c"));

  @TempDir Path temp;
  private TextAnalyzer analyzer;
  private int analyzerVersion = TextAnalyzer.VERSION;

  private static float[] vector(int seed) {
    return vector(seed, DIMENSIONS);
  }

  /** Whole numbers, so that the files compress. */
  private static float[] vector(int seed, int dimensions) {
    float[] vector = Samples.vector(seed, dimensions);
    for (int i = 0; i < vector.length; i++) {
      vector[i] = Math.round(vector[i]);
    }
    return vector;
  }

  private static Change described(String id, int n) {
    String metadata =
        "{'n': %d, 'at': '2025-03-0%dT00:00:00Z', 'tags': ['all', 't%d']}".formatted(n, n, n);
    return new Change.Upsert(id, vector(-n), "Chaff number" + n, json(metadata));
  }

  @BeforeAll
  static void addThisBuildsIfAsked(@TempDir Path work) throws IOException {
    String name = System.getProperty("winnow.store.as");
    if (name == null) {
      return;
    }
    Path target = Files.createDirectory(Files.createDirectories(STORED).resolve(name));
    try (Catalog catalog = Catalog.open(work, QUIET);
        OutputStream snapshot =
            new GZIPOutputStream(Files.newOutputStream(target.resolve("snapshot.tar.gz")));
        FileSystem zip =
            FileSystems.newFileSystem(target.resolve("data.zip"), Map.of("create", true))) {
      VectorCollection large = catalog.getOrCreate("large", LARGE);
      large.write(MERGED);
      large.compact();
      Tuner.tune(large.searcher(), new TuneSpec(5, 0.99, List.of(), RecordFilter.ALL, true));
      VectorCollection small = catalog.getOrCreate("small", SMALL);
      small.write(FLUSHED);
      small.snapshot(snapshot);
      small.write(LOGGED);
      addWhatFormat2Brought(catalog);
      addWhatFormat3Brought(catalog);
      Samples.copy(work, zip.getPath("/"));
    }
    addBackup(Files.createDirectory(work.resolve("backed-up")), target.resolve("backup.zip"));
  }

  /** A backup with one commit, and a log after it. */
  private static void addBackup(Path work, Path target) throws IOException {
    Path backup = work.resolve("backup");
    try (Catalog catalog =
            BackupFixture.primary(work.resolve("data"), ObjectStore.at(backup.toUri()));
        FileSystem zip = FileSystems.newFileSystem(target, Map.of("create", true))) {
      VectorCollection small = catalog.getOrCreate("small", SMALL);
      small.write(FLUSHED);
      BackupFixture.commit(small);
      catalog.aliases().put("current", "small");
      small.write(LOGGED);
      Samples.copy(backup, zip.getPath("/"));
    }
  }

  @Test
  void theBackupOfFormat3IsRestored() throws IOException {
    analyzer = TextAnalyzer.UNICODE;
    analyzerVersion = 2;
    Path backup = Files.createDirectory(temp.resolve("backup"));
    unzip(STORED.resolve("v3/backup.zip"), backup);
    Backups.restore(ObjectStore.at(backup.toUri()), temp.resolve("data"), null, null);
    try (Catalog catalog = Catalog.open(temp.resolve("data"), QUIET)) {
      assertSmall(catalog.get("current"), List.of(FLUSHED, LOGGED));
    }
  }

  private static void addWhatFormat2Brought(Catalog catalog) {
    VectorCollection halves = catalog.getOrCreate("halves", HALVES);
    halves.write(FLUSHED);
    halves.compact();
    catalog.calibrateNow();
    halves.replace(filter("{'n': 3}"), List.of((Change.Upsert) described("d", 4)));
    catalog.aliases().put("current", "halves");
  }

  private static TokenVectors tokens(int n) {
    return TokenVectors.of(vector(3 * n), vector(3 * n + 1), vector(3 * n + 2));
  }

  /** Enough tokens for their codes to be used, with more only in the log; and split codes. */
  private static void addWhatFormat3Brought(Catalog catalog) throws IOException {
    VectorCollection tokens = catalog.getOrCreate("tokens", TOKENS);
    tokens.write(
        IntStream.range(0, 30)
            .mapToObj(n -> new Change.Upsert("t" + n, null, null, null, tokens(n)))
            .toList());
    tokens.snapshot(OutputStream.nullOutputStream());
    tokens.write(List.of(new Change.Upsert("t30", null, null, null, tokens(30))));
    for (int dimensions : WIDE) {
      VectorCollection wide =
          catalog.getOrCreate(
              "wide" + dimensions,
              new CollectionSpec(dimensions, Metric.COSINE, dimensions < 700 ? 2 : 1));
      wide.write(
          IntStream.range(0, 30)
              .mapToObj(n -> Samples.upsert("w" + n, vector(n, dimensions)))
              .toList());
      wide.compact();
    }
  }

  /** Each query lies between two records, so near the middle that their heads cannot tell. */
  @ParameterizedTest(allowZeroInvocations = true)
  @MethodSource("formatsFrom3")
  void splitCodesAloneFindTheNearest(Path stored) throws IOException {
    unzip(stored.resolve("data.zip"), temp);
    try (Catalog catalog = Catalog.open(temp, QUIET)) {
      for (int dimensions : WIDE) {
        CollectionSearcher searcher = catalog.get("wide" + dimensions).searcher();
        int wrong = 0;
        for (int pair = 0; pair < 30 * 30; pair++) {
          float[] query = VectorUtil.l2normalize(vector(pair / 30, dimensions));
          float[] other = VectorUtil.l2normalize(vector(pair % 30, dimensions));
          for (int i = 0; i < dimensions; i++) {
            query[i] += 0.9f * other[i];
          }
          SearchSpec oneRead = SearchSpec.builder().vector(query).k(1).oversample(1.0).build();
          wrong += searcher.search(oneRead).hits().getFirst().id().equals("w" + pair / 30) ? 0 : 1;
        }
        assertThat(wrong).isLessThan(10);
      }
    }
  }

  @ParameterizedTest(allowZeroInvocations = true)
  @MethodSource("formatsFrom3")
  void tokenVectorsAreKeptAndTheirCodesStillFindThem(Path stored) throws IOException {
    unzip(stored.resolve("data.zip"), temp);
    try (Catalog catalog = Catalog.open(temp, QUIET)) {
      CollectionSearcher searcher = catalog.get("tokens").searcher();
      assertThat(catalog.get("tokens").settings().byName()).isEqualTo(TOKENS.byName());
      List<String> all = IntStream.rangeClosed(0, 30).mapToObj(n -> "t" + n).toList();
      for (int n = 0; n <= 30; n++) {
        TokenVectors tokens = tokens(n);
        String id = "t" + n;
        assertThat(searcher.get(List.of(id), RecordPart.ALL).records().getFirst().tokens().values())
            .isEqualTo(tokens.values());
        // With one hit wanted, the stored codes decide whose rows are read.
        ScoredRecord best =
            searcher
                .search(SearchSpec.builder().tokens(tokens).ids(all).k(1).recall(0.5).build())
                .hits()
                .getFirst();
        assertThat(best.id()).isEqualTo(id);
        assertThat(best.score()).isBetween(2.9999f, 3.0001f);
      }
    }
  }

  static List<Path> formatsFrom3() throws IOException {
    return formatsFrom2().stream().filter(stored -> !stored.endsWith("v2")).toList();
  }

  @ParameterizedTest
  @MethodSource("formatsFrom2")
  void laterSettingsAliasesAndALoggedReplacementAreKept(Path stored) throws IOException {
    unzip(stored.resolve("data.zip"), temp);
    try (Catalog catalog = Catalog.open(temp, QUIET)) {
      VectorCollection halves = catalog.get("current");
      assertThat(halves.settings().byName()).isEqualTo(HALVES.byName());
      assertThat(halves.settings().analyzerVersion()).isEqualTo(analyzerVersionOf(stored));

      Model model = new Model();
      model.apply(FLUSHED);
      model.apply(List.of(new Change.Delete("c"), described("d", 4)));
      assertThat(contents(halves)).isEqualTo(model.contents());
      assertThat(Samples.nearest(halves, vector(-2))).startsWith("b");
      // Format 2 measured another kind of search, so its calibrations are made again.
      assertThat(
              catalog
                  .get("large")
                  .measuredRecall()
                  .filter(m -> m.source() == Calibration.Source.TUNE)
                  .isPresent())
          .isEqualTo(!stored.endsWith("v2"));
    }
  }

  /** Format 2 lays such codes out in another way. */
  @ParameterizedTest
  @MethodSource("formatsFrom2")
  void fourBitCodesAloneFindTheNearest(Path stored) throws IOException {
    unzip(stored.resolve("data.zip"), temp);
    try (Catalog catalog = Catalog.open(temp, QUIET)) {
      VectorCollection halves = catalog.get("halves");
      int right = 0;
      for (int seed = 0; seed < 100; seed++) {
        SearchSpec oneRead = SearchSpec.builder().vector(vector(seed)).k(1).oversample(1.0).build();
        String found = halves.searcher().search(oneRead).hits().getFirst().id();
        right += found.equals(Samples.nearest(halves, vector(seed)).getFirst()) ? 1 : 0;
      }
      assertThat(right).isGreaterThan(92);
    }
  }

  @ParameterizedTest
  @MethodSource("formats")
  void openingRaisesTheDirectorysFormatToKeepOlderServersOut(Path stored) throws IOException {
    try (FileSystem zip = FileSystems.newFileSystem(stored.resolve("data.zip"))) {
      Files.copy(zip.getPath("/winnow.json"), temp.resolve("winnow.json"));
    }
    Catalog.open(temp, QUIET).close();
    assertThat(Files.readString(temp.resolve("winnow.json"))).contains("\"format\" : 3");
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aLoneSegmentOfFormat1IsRewritten(boolean byCompact) throws Exception {
    unzip(STORED.resolve("v1/data.zip"), temp);
    assertThat(largeIsOutdated()).isTrue();
    var options = byCompact ? QUIET : QUIET.with(o -> o.refreshInterval = Duration.ofMillis(50));
    try (Catalog catalog = Catalog.open(temp, options)) {
      VectorCollection large = catalog.get("large");
      if (byCompact) {
        large.compact();
      } else {
        Samples.await("the rewrite", () -> large.stats().merges() > 0);
      }
      assertThat(contents(large)).hasSize(MERGED.size());
    }
    assertThat(largeIsOutdated()).isFalse();
  }

  private boolean largeIsOutdated() throws IOException {
    try (Directory index = IndexCommits.mapped(temp.resolve("collections/large/index"))) {
      SegmentInfos commit = SegmentInfos.readLatestCommit(index);
      assertThat(commit.size()).isOne();
      return Winnow1VectorsFormat.isOutdated(commit.info(0).info);
    }
  }

  static List<Path> formatsFrom2() throws IOException {
    return formats().stream().filter(stored -> !stored.endsWith("v1")).toList();
  }

  static List<Path> formats() throws IOException {
    return DurableFiles.list(STORED);
  }

  @ParameterizedTest
  @MethodSource("formats")
  void theDataDirectoryOpensIsSearchedAndCanBeMerged(Path stored) throws IOException {
    analyzer = analyzerOf(stored);
    analyzerVersion = analyzerVersionOf(stored);
    unzip(stored.resolve("data.zip"), temp);
    try (Catalog catalog = Catalog.open(temp, QUIET)) {
      VectorCollection small = catalog.get("small");
      assertSmall(small, List.of(FLUSHED, LOGGED));
      assertThat(small.searcher().count(filter("{'n': {'$gt': 2.25}}"))).isEqualTo(2);
      small.compact();
      assertSmall(small, List.of(FLUSHED, LOGGED));

      VectorCollection large = catalog.get("large");
      // Formats 1 and 2 were stored with a tuned setting that names no target.
      boolean named = !stored.endsWith("v1") && !stored.endsWith("v2");
      assertHolds(large, named ? LARGE.withRecall(0.99) : LARGE, List.of(MERGED));
      assertVectorsFindThemselves(large);
      large.write(FLUSHED);
      large.refresh(); // The stored segment and one in this build's format, searched as one.
      assertVectorsFindThemselves(large);
      assertThat(Samples.nearest(large, vector(-2))).startsWith("b");
      large.compact();
      assertVectorsFindThemselves(large);
    }
  }

  @ParameterizedTest
  @MethodSource("formats")
  void theSnapshotIsRestored(Path stored) throws IOException {
    analyzer = analyzerOf(stored);
    analyzerVersion = analyzerVersionOf(stored);
    try (Catalog catalog = Catalog.open(temp, QUIET);
        InputStream in =
            new GZIPInputStream(Files.newInputStream(stored.resolve("snapshot.tar.gz")))) {
      assertSmall(catalog.restore("restored", in), List.of(FLUSHED));
    }
  }

  private static void unzip(Path file, Path target) throws IOException {
    try (FileSystem zip = FileSystems.newFileSystem(file)) {
      Samples.copy(zip.getPath("/"), target);
    }
  }

  private static int analyzerVersionOf(Path stored) {
    return stored.endsWith("v1") || stored.endsWith("v2") ? 1 : 2;
  }

  private static TextAnalyzer analyzerOf(Path stored) {
    return stored.endsWith("v1") ? TextAnalyzer.STANDARD : TextAnalyzer.UNICODE;
  }

  private void assertHolds(
      VectorCollection collection, CollectionSpec settings, List<List<? extends Change>> history) {
    Model model = new Model();
    history.forEach(model::apply);
    assertThat(contents(collection)).isEqualTo(model.contents());
    assertThat(collection.settings())
        .isEqualTo(
            new CollectionSpec(
                settings.dimensions(),
                settings.metric(),
                settings.bits(),
                analyzer,
                analyzerVersion,
                settings.originals(),
                settings.recall(),
                settings.tokenDimensions()));
  }

  private static void assertBrowses(VectorCollection small) {
    CollectionSearcher searcher = small.searcher();
    assertThat(searcher.list(RecordFilter.ALL, 10, "b", Set.of()).records())
        .hasSize(2)
        .last()
        .extracting(FetchedRecord::id)
        .isEqualTo("文書");
    assertThat(searcher.facet("tags", RecordFilter.ALL, 3))
        .extracting(counted -> counted.value().stringValue() + " x" + counted.count())
        .containsExactly("all x3", "t1 x1", "t2 x1");
    SearchSpec.Builder everything =
        SearchSpec.builder().id("b").text("chaff").groupBy("n").groupSize(2).diversity(0.5);
    assertThat(searcher.search(everything.offset(1).build()).hits()).hasSize(1);
  }

  private static void assertVectorsFindThemselves(VectorCollection collection) {
    assertThat(
            IntStream.range(100, 200)
                .filter(i -> nearest(collection, vector(i)).getFirst().equals(Integer.toString(i))))
        .hasSizeGreaterThan(95);
  }

  private void assertSmall(VectorCollection collection, List<List<? extends Change>> history) {
    assertHolds(collection, SMALL, history);
    assertThat(nearest(collection, vector(-2))).startsWith("b");
    assertBrowses(collection);
    double origin = Instant.parse("2025-03-03T00:00:00Z").getEpochSecond();
    List<Boost> boost =
        List.of(new Boost.Decay("at", origin, 86_400, 8), new Boost.Saturation("n", 3, 1));
    SearchSpec boosted = SearchSpec.builder().text("number1").boost(boost).build();
    assertThat(collection.searcher().search(boosted).hits().getFirst().parts().boost())
        .isEqualTo(2.25f);
    assertThat(collection.searcher().search(SearchSpec.builder().text("NUMBER1").build()).hits())
        .extracting(ScoredRecord::id)
        .containsExactly("文書");
    assertThat(collection.searcher().search(SearchSpec.builder().text("cháff").build()).hits())
        .hasSize(analyzer == TextAnalyzer.STANDARD ? 0 : 3);
    Map.of(
            "{'$text': {'$all': 'NUMBER1 chaff'}}", 1,
            "{'$text': {'$phrase': 'chaff number1'}}", 1,
            "{'$text': {'$phrase': 'number1 chaff'}}", 0,
            "{'$text': {'$any': 'cháff'}}", analyzer == TextAnalyzer.STANDARD ? 0 : 3)
        .forEach(
            (json, count) ->
                assertThat(collection.searcher().list(filter(json), 10, null, Set.of()).records())
                    .as(json)
                    .hasSize(count));
    Map.of(
            "{'tags': 'all'}",
            3,
            "{'tags': {'$size': 2}}",
            3,
            "{'tags': {'$size': 1}}",
            0,
            "{'tags': {'$not': {'$size': 2}}}",
            0,
            "{'tags': {'$all': ['all', 't1']}}",
            1,
            "{'tags': {'$elemMatch': {'$prefix': 't'}}}",
            3,
            "{'tags': {'$elemMatch': {'$prefix': 't', '$ne': 't1'}}}",
            2,
            "{'n': {'$elemMatch': {'$gt': 0}}}",
            0,
            "{'at': {'$prefix': '2025-03-01'}}",
            1,
            "{'$id': {'$prefix': '文'}}",
            1)
        .forEach(
            (json, count) ->
                assertThat(collection.searcher().count(filter(json)))
                    .as(json)
                    .isEqualTo((long) count));
    assertThat(collection.searcher().count(filter("{'at': {'$lt': '2025-03-02T00:00:00Z'}}")))
        .isOne();
  }
}
