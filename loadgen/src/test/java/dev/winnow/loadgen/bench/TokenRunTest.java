package dev.winnow.loadgen.bench;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.winnow.rerank.os.PageCache;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.json.JsonMapper;

/** A whole run on small generated data. It counts bytes; no time is compared. */
@EnabledOnOs(OS.LINUX)
class TokenRunTest {
  @TempDir(factory = Fixtures.OnDisk.class)
  Path work;

  private final BenchOptions options = new BenchOptions();

  @BeforeEach
  void chooseASmallRun() throws IOException {
    options.measures = List.of("tokens");
    options.work = work;
    options.base = records("base.jsonl", 150, 24);
    options.queries = records("queries.jsonl", 4, 6);
    options.k = 5;
    options.cold = List.of(0, 100);
    options.samples = 4;
  }

  private Path records(String name, int count, int tokens) throws IOException {
    return Files.write(
        work.resolve(name),
        IntStream.range(0, count)
            .mapToObj(
                i -> Map.of("token_vectors", Fixtures.gaussian(1_000L * tokens + i, tokens, 64)))
            .map(JsonMapper.shared()::writeValueAsString)
            .toList());
  }

  @Test
  void bothEnginesFindTheBestAndReadFromDiskOnlyWhenCold() throws IOException {
    BenchReport report = new Bench(options, _ -> {}).run();
    assertThat(report.rows)
        .extracting(BenchReport.Row::engine)
        .containsExactly("winnow", "lucene", "winnow", "lucene");
    for (BenchReport.Row row : report.rows) {
      assertThat(row.candidates()).isEqualTo(100);
      assertThat(row.recall()).isGreaterThanOrEqualTo(row.engine().equals("lucene") ? 1 : 0.9);
    }
    double rowPages = 100.0 * 24 * 64 * Float.BYTES / PageCache.pageSize();
    assertThat(report.rows.get(1).pagesPerQuery()).isLessThan(rowPages);
    assertThat(report.rows.get(2).pagesPerQuery()).isPositive();
    assertThat(report.rows.get(3).pagesPerQuery()).isGreaterThanOrEqualTo(rowPages);
    assertThat(report.table()).contains("MaxSim");
    assertThat(work.toFile().list()).containsExactlyInAnyOrder("base.jsonl", "queries.jsonl");
  }

  @Test
  void plainVectorsAndOtherMeasuresAreRefused() throws IOException {
    options.base = Files.writeString(options.base, "[1, 2]\n");
    assertThatIOException()
        .isThrownBy(new Bench(options, _ -> {})::run)
        .withMessageContaining("under token_vectors");
    options.measures = List.of("tokens", "latency");
    assertThatIllegalArgumentException().isThrownBy(() -> new Bench(options, _ -> {}));
  }
}
