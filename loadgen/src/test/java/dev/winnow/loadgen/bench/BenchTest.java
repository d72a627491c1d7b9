package dev.winnow.loadgen.bench;

import static dev.winnow.loadgen.bench.Fixtures.gaussian;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;
import static org.assertj.core.api.Assertions.within;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.winnow.loadgen.bench.BenchReport.Row;
import dev.winnow.rerank.Metric;
import dev.winnow.rerank.os.PageCache;
import java.io.IOException;
import java.io.StringReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import javax.xml.parsers.DocumentBuilderFactory;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.xml.sax.InputSource;

/** Whole runs on small generated data. They count work; no time is compared. */
@EnabledOnOs(OS.LINUX)
@Tag("slow")
class BenchTest {
  private static final List<String> ENGINES =
      List.of("winnow", "winnow-fixed", "lucene", "lucene-prefetch");
  private static final int QUERIES = 20;

  @TempDir(factory = Fixtures.OnDisk.class)
  Path work;

  private final List<String> steps = new ArrayList<>();
  private final BenchOptions options = new BenchOptions();
  private int vectors = 600;
  private int dimensions = 128;

  @BeforeEach
  void chooseASmallRun() {
    options.work = work;
    options.k = 10;
    options.cold = List.of(0);
    options.samples = QUERIES;
    options.rounds = 2;
  }

  private BenchReport run(String... measures) throws IOException {
    steps.clear();
    options.measures = List.of(measures);
    options.buildOnly = measures.length == 0;
    return new Bench(options, steps::add).run(data());
  }

  private Dataset data() {
    return new Dataset(
        gaussian(1, vectors, 32), gaussian(2, 2 * QUERIES, 32), options.metric, dimensions);
  }

  private static Row row(BenchReport report, String engine, int coldPercent) {
    return report.rows.stream()
        .filter(row -> row.engine().equals(engine) && row.coldPercent() == coldPercent)
        .findFirst()
        .orElseThrow();
  }

  @Test
  void everyEngineReachesTheRecallAndReadsWhatItsRegimeImplies() throws Exception {
    assumeTrue(PageCache.pageSize() == 4096);
    vectors = 1500;
    dimensions = 1024;
    options.cold = List.of(100, 0, 25);
    options.oversample = 5.0;
    BenchReport report = run("latency", "floor");

    assertThat(report.rows).hasSize(12);
    for (Row row : report.rows) {
      // A vector fills one page if aligned, and straddles two in a stock file.
      double pages = (row.engine().startsWith("winnow") ? 50 : 98) * row.coldPercent() / 100.0;
      assertThat(row.pagesPerQuery()).as("%s", row).isCloseTo(pages, within(3 + pages / 5));
      assertThat(row.verifiedColdPercent()).isCloseTo(row.coldPercent(), within(1.0));
      assertThat(row.recall()).isGreaterThanOrEqualTo(0.97);
      assertThat(row.samples()).isEqualTo(QUERIES);
      assertThat(row.p50Ratio())
          .isEqualTo(row.p50Ms() / row(report, "winnow", row.coldPercent()).p50Ms());
      assertThat(row.floorMs()).isEqualTo(row.pagesPerQuery() * report.floor.pageMicros() / 1000);
    }
    assertThat(report.table()).containsPattern("\\| 25% cold +\\| lucene-prefetch");
    assertThat(
            DocumentBuilderFactory.newInstance()
                .newDocumentBuilder()
                .parse(new InputSource(new StringReader(report.chart())))
                .getElementsByTagName("circle")
                .getLength())
        .isEqualTo(2 * 12);
  }

  @ParameterizedTest
  @CsvSource({"COSINE,1,3", "DOT,2,1", "EUCLIDEAN,4,2"})
  void eachEngineFindsItsOwnSettingsForTheSameRecall(Metric metric, int bits, int segments)
      throws IOException {
    options.metric = metric;
    options.bits = bits;
    options.segments = segments;
    options.threads = 2;
    BenchReport report = run("latency");

    assertThat(report.rows).extracting(Row::engine).isEqualTo(ENGINES);
    assertThat(report.settings)
        .isNotEmpty()
        .allSatisfy(setting -> assertThat(setting.recall()).isBetween(0.97, 0.99));
    for (Row row : report.rows) {
      // So few queries, and others than the settings were found on, give a rough recall.
      assertThat(row.recall()).as("%s", row).isGreaterThan(0.9);
    }
    assertThat(report.rows.subList(1, 4))
        .allSatisfy(row -> assertThat(row.candidates()).isBetween(10, 150));
    for (String kind : List.of("winnow", "lucene")) {
      assertThat(files(kind, ".si")).hasSize(segments);
      assertThat(files(kind, ".cfs")).isEmpty();
    }
  }

  @Test
  void indexesAndSettingsAreReusedAndEachIsRebuiltAlone() throws IOException {
    List<IndexCache.Build> built = run().builds;
    assertThat(built).hasSize(2).allSatisfy(b -> assertThat(b.vectorsPerSecond()).isPositive());

    BenchReport first = run("settings");
    assertThat(steps).noneMatch(s -> s.startsWith("Building"));
    assertThat(steps).filteredOn(s -> s.startsWith("Searching")).hasSize(2);
    assertThat(first.builds).isEqualTo(built);

    assertThat(run("settings").settings).isEqualTo(first.settings);
    assertThat(steps).hasSize(2).allMatch(s -> s.startsWith("Reusing"));

    options.rebuild = Set.of("winnow");
    run("settings");
    assertThat(steps).filteredOn(s -> !s.startsWith("Reusing")).hasSize(2);
    assertThat(steps.getLast()).endsWith("settings of winnow");

    options.rebuild = Set.of();
    Files.writeString(files("lucene", "build.json").getFirst(), "{\"vers");
    run();
    assertThat(steps.getLast()).startsWith("Building").contains("lucene-4bit");
  }

  @Test
  void keptSettingsAreDroppedWhenTheyNoLongerGiveTheSameRecall() throws IOException {
    options.engines = List.of("winnow");
    run("settings");
    Path kept = files("winnow", "settings-").getFirst();
    Files.writeString(kept, Files.readString(kept).replaceAll("(\"spot_recall\" : ).*", "$10.5"));

    run("settings");
    assertThat(steps.getLast()).startsWith("Searching");
  }

  @Test
  void policiesRunAtOneSettingWithAnyNumberOfClients() throws IOException {
    options.engines = List.of("policies");
    options.cold = List.of(100);
    options.clients = List.of(1, 4);
    List<Row> rows = run("latency").rows;

    assertThat(rows).hasSize(24).allSatisfy(row -> assertThat(row.pagesPerQuery()).isPositive());
    for (List<Row> regime : List.of(rows.subList(0, 12), rows.subList(12, 24))) {
      assertThat(regime).extracting(Row::engine).doesNotHaveDuplicates();
      assertThat(
              regime.stream()
                  .map(r -> Arrays.asList(r.candidates(), r.ef(), r.recall()))
                  .distinct())
          .hasSize(1);
    }
  }

  @Test
  void indexingBuildsAfreshAndKeepsNothing() throws IOException {
    BenchReport report = run("indexing");

    assertThat(report.indexing)
        .allSatisfy(result -> assertThat(result.recall()).isGreaterThan(0.97))
        .extracting(result -> result.build().index())
        .containsExactly("winnow", "lucene");
    assertThat(files("", "build.json")).isEmpty();
  }

  @Test
  void winnowReadsAsMuchAsTheNamedRecallNeeds() throws IOException {
    options.engines = List.of("winnow");
    options.cold = List.of(100);
    dimensions = 1024;
    options.recall = 0.5;
    Row loose = run("latency").rows.getFirst();
    options.recall = 0.999;
    Row strict = run("latency").rows.getFirst();

    assertThat(strict.candidates()).isNull();
    assertThat(strict.pagesPerQuery()).isGreaterThan(loose.pagesPerQuery());
    assertThat(strict.recall()).isGreaterThan(0.97);
  }

  @Test
  void aSecondRunOnTheSameIndexesIsRefused() throws IOException {
    try (IndexCache _ = new IndexCache(work, data(), options, steps::add)) {
      assertThatIOException().isThrownBy(this::run).withMessageContaining("in use by another run");
    }
  }

  private List<Path> files(String kind, String namePart) throws IOException {
    try (Stream<Path> all = Files.walk(work)) {
      return all.filter(file -> work.relativize(file).toString().contains("/" + kind))
          .filter(file -> file.getFileName().toString().contains(namePart))
          .toList();
    }
  }
}
