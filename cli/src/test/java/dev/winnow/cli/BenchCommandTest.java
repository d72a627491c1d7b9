package dev.winnow.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

class BenchCommandTest {
  private static final int DIMENSIONS = 32;

  @TempDir Path directory;
  private final StringWriter out = new StringWriter();
  private final StringWriter err = new StringWriter();

  @BeforeEach
  void writeVectors() throws IOException {
    Random random = new Random(1);
    write("base.fvecs", 400, random);
    write("queries.fvecs", 10, random);
  }

  private void write(String name, int count, Random random) throws IOException {
    ByteBuffer bytes =
        ByteBuffer.allocate(count * 4 * (1 + DIMENSIONS)).order(ByteOrder.LITTLE_ENDIAN);
    for (int row = 0; row < count; row++) {
      bytes.putInt(DIMENSIONS);
      random.doubles(DIMENSIONS, -1, 1).forEach(value -> bytes.putFloat((float) value));
    }
    Files.write(directory.resolve(name), bytes.array());
  }

  /** In {@code options}, a leading {@code ./} stands for the test's directory. */
  private int bench(String options) {
    List<String> args = new ArrayList<>();
    for (String arg :
        ("bench --base ./base.fvecs --queries ./queries.fvecs " + options).split(" ", -1)) {
      args.add(arg.startsWith("./") ? directory.resolve(arg).toString() : arg);
    }
    return Winnow.commandLine()
        .setOut(new PrintWriter(out))
        .setErr(new PrintWriter(err))
        .execute(args.toArray(String[]::new));
  }

  @Test
  void reportsEveryEngineFromTheIndexesOfAnEarlierRun() throws IOException {
    String shape = "--widen 64 --limit 300 --work ./work";
    assertThat(bench(shape + " --build-only")).as("%s", err).isZero();
    err.getBuffer().setLength(0);

    assertThat(bench(shape + " --k 10 --cold 0 --samples 10 --json ./o.json --chart ./o.svg"))
        .as("%s", err)
        .isZero();

    assertThat(err.toString()).contains("Reusing").doesNotContain("Building");
    assertThat(out.toString()).contains("300 vectors of 64 dimensions (widened from 32)");
    assertThat(directory.resolve("o.svg")).content().startsWith("<svg").contains("lucene-prefetch");
    JsonNode report = new JsonMapper().readTree(directory.resolve("o.json"));
    assertThat(report.get("settings").findValues("recall"))
        .isNotEmpty()
        .allSatisfy(recall -> assertThat(recall.asDouble()).isBetween(0.97, 1.0));
    JsonNode rows = report.get("rows");
    assertThat(rows.findValuesAsString("engine"))
        .containsExactly("winnow", "winnow-fixed", "lucene", "lucene-prefetch");
    for (JsonNode row : rows) {
      assertThat(row.get("k").asInt()).isEqualTo(10);
      assertThat(row.get("cold_percent").asInt()).isZero();
      assertThat(row.get("recall").asDouble()).isBetween(0.8, 1.0);
      assertThat(row.get("p50_ms").asDouble()).isPositive();
      assertThat(row.get("p99_ms").asDouble()).isGreaterThanOrEqualTo(row.get("p50_ms").asDouble());
      assertThat(row.get("pages_per_query").isNumber()).isTrue();
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          --engines faiss                    | 2 | --engines has no faiss
          --engines jvector                  | 2 | not in the distribution
          --cold 0,101                       | 2 | --cold must be percentages
          --bits 3                           | 2 | --bits must be 1, 2 or 4
          --metric manhattan                 | 2 | Invalid value for option '--metric'
          --oversample NaN                   | 2 | --oversample must be at least 1
          --k 10 --ef 5                      | 2 | --ef must be at least --k
          --measure speed                    | 2 | --measure takes
          --rebuild lucene --engines winnow  | 2 | --rebuild names lucene
          --build-only                       | 2 | --build-only needs --work
          --json ./missing/o.json            | 2 | cannot be written
          --k 401                            | 1 | more than the 400 base vectors
          --widen 16                         | 1 | less than the vectors' 32 dimensions
          """)
  void badOptionsAreRefusedBeforeAnythingIsBuilt(String options, int status, String message) {
    assertThat(bench(options)).isEqualTo(status);
    assertThat(err.toString()).contains(message).hasLineCount(1);
  }
}
