package dev.winnow.loader.rows;

import static dev.winnow.loader.rows.SampleFiles.ROOT;
import static dev.winnow.loader.rows.SampleFiles.flags;
import static dev.winnow.loader.rows.SampleFiles.read;
import static dev.winnow.loader.rows.SampleFiles.rows;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.Map.entry;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.winnow.loader.rows.SampleFiles.Outcome;
import dev.winnow.loader.rows.SampleFiles.Seen;
import java.io.IOException;
import java.io.InputStream;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** One small data set, written by NumPy, pandas, pyarrow and h5py, is read the same from all. */
class EveryFormatTest {
  private static final Path RECORDS = ROOT.resolve("records/records.jsonl.gz");
  private static final Path NPY = ROOT.resolve("vectors/f4.npy");
  private static final int[][] TRUTH = {{3, 1, 16777217}, {0, 11, 2}};

  static List<Path> tables() throws IOException {
    return SampleFiles.in("tables");
  }

  static List<Path> vectors() throws IOException {
    return SampleFiles.in("vectors");
  }

  static List<Path> records() throws IOException {
    return SampleFiles.in("records");
  }

  static List<Path> pixels() throws IOException {
    return SampleFiles.in("pixels");
  }

  static List<Path> truth() throws IOException {
    return SampleFiles.in("truth");
  }

  @ParameterizedTest
  @MethodSource
  void tables(Path file) {
    assertThat(rows(read(file))).as("%s", file).isEqualTo(SampleFiles.records());
  }

  @ParameterizedTest
  @MethodSource
  void vectors(Path file) {
    assertThat(rows(read(List.of(file), List.of(RECORDS), new ReadOptions())))
        .as("%s", file)
        .isEqualTo(SampleFiles.records());
  }

  @ParameterizedTest
  @MethodSource
  void records(Path file) throws IOException {
    assertThat(rows(read(List.of(NPY), List.of(file), new ReadOptions())))
        .isEqualTo(SampleFiles.records());
    assertThat(VectorFiles.readIds(file, null)).hasSize(12).startsWith("000", "001");
  }

  @ParameterizedTest
  @MethodSource
  void pixels(Path file) throws IOException {
    float[][] pixels = VectorFiles.readVectors(file, Role.BASE);
    assertThat(pixels).hasDimensions(12, 4);
    assertThat(pixels[11]).containsExactly(220, 225, 230, 235);
  }

  @ParameterizedTest
  @MethodSource
  void truth(Path file) throws IOException {
    assertThat(VectorFiles.readTruth(file)).isDeepEqualTo(TRUTH);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"lists.csv", "lists.tsv.gz", "lines.jsonl", "array.json", "snappy.parquet"})
  void standardInputNeedsNoFormat(String name) throws IOException {
    InputStream original = System.in;
    try (InputStream in = Files.newInputStream(ROOT.resolve("tables").resolve(name))) {
      System.setIn(in);
      assertThat(rows(read(Path.of("-")))).isEqualTo(SampleFiles.records());
    } finally {
      System.setIn(original);
    }
  }

  @Test
  void rowNumbersRunOnAcrossFiles() {
    List<Path> files = List.of(NPY, ROOT.resolve("vectors/base.fvecs"));
    List<Seen> rows = rows(read(files, List.of(), flags("--id-prefix", "a-")));
    assertThat(rows).hasSize(24);
    assertThat(rows.get(13)).isEqualTo(new Seen("a-13", SampleFiles.vector(1), null, Map.of()));
  }

  @Test
  void theRolePicksTheHdf5Dataset() throws IOException {
    Path file = ROOT.resolve("vectors/ann-benchmarks.hdf5");
    assertThat(VectorFiles.readVectors(file, Role.BASE, 5)).hasDimensions(5, 4);
    assertThat(VectorFiles.readVectors(file, Role.QUERIES)[1])
        .containsExactly(-4, -3.75f, -3.5f, -3.25f);
    assertThat(VectorFiles.readTruth(file)).isDeepEqualTo(TRUTH);
    assertThat(read(file).notes()).singleElement().asString().contains("'euclidean'");
    Outcome named = read(ROOT.resolve("others/two.h5"), flags("--dataset", "captions"));
    assertThat(rows(named).getFirst().vector()).startsWith(-5f);
  }

  @Test
  void vectorsAreNotTakenForTruth() {
    assertThatThrownBy(() -> VectorFiles.readTruth(NPY))
        .hasMessageContaining("f4.npy, row 0: -2.5 is not a row number");
  }

  @Test
  void signedBytesAndASingleVector() throws IOException {
    assertThat(VectorFiles.readVectors(ROOT.resolve("others/i1.npy"), Role.BASE)[0])
        .containsExactly(-128, 127);
    assertThat(rows(read(ROOT.resolve("others/one.npy"))))
        .extracting(Seen::vector)
        .containsExactly(SampleFiles.vector(0));
  }

  @Test
  void rowsStayInStepAcrossBandsBatchesAndRowGroups() throws IOException {
    float[][] tall = VectorFiles.readVectors(ROOT.resolve("others/tall.h5"), Role.BASE);
    assertThat(tall.length).isEqualTo(5000);
    for (int i = 0; i < tall.length; i++) {
      assertThat(tall[i][999]).isEqualTo((float) i);
    }
    List<Seen> rows = rows(read(ROOT.resolve("others/tall.parquet")));
    assertThat(rows).hasSize(700);
    for (int i = 0; i < rows.size(); i++) {
      assertThat(rows.get(i))
          .isEqualTo(new Seen("" + i, List.of(0.5f, (float) i), "" + i, Map.of("n", (long) i)));
    }
  }

  @Test
  void fortranOrderSpansBands(@TempDir Path folder) throws IOException {
    int rows = 4200;
    int width = 1024;
    String header = "{'descr': '<f4', 'fortran_order': True, 'shape': (4200, 1024), }\n";
    ByteBuffer file = ByteBuffer.allocate(10 + header.length() + 4 * rows * width);
    file.order(ByteOrder.LITTLE_ENDIAN)
        .put(MatrixSource.NPY_MAGIC.getBytes(ISO_8859_1))
        .putShort((short) 1);
    file.putShort((short) header.length()).put(header.getBytes(StandardCharsets.US_ASCII));
    for (int cell = 0; cell < rows * width; cell++) {
      file.putFloat((float) cell);
    }
    float[][] read =
        VectorFiles.readVectors(Files.write(folder.resolve("f.npy"), file.array()), Role.BASE);
    for (int row = 0; row < rows; row++) {
      assertThat(read[row][width - 1]).isEqualTo((float) ((width - 1) * rows + row));
    }
  }

  @Test
  void parquetTypesBecomeJson() {
    Outcome outcome = read(ROOT.resolve("others/types.parquet"));
    assertThat(outcome.failure()).isNull();
    assertThat(outcome.ids()).containsExactly("18446744073709551615", "3");
    assertThat(outcome.rows().getFirst().metadata())
        .containsOnly(
            entry("day", "2024-01-31"),
            entry("local", "2024-01-31T12:30:00"),
            entry("instant", "2024-01-31T12:30:00Z"),
            entry("cost", new BigDecimal("12.50")),
            entry("ratio", 0.1),
            entry("count", 4294967295L),
            entry("small", 200L),
            entry("pages", List.of(1L, 2L)),
            entry("author", Map.of("name", "N", "born", 1900L, "books", List.of(Map.of("n", 1L)))),
            entry("labels", Map.of("a", 1L)),
            entry("kind", "x"),
            entry("source", Map.of("url", "u")),
            entry("stats", Map.of("views", 7L)));
    assertThat(outcome.rows().getLast())
        .isEqualTo(new Seen("3", List.of(3f, 4f), null, Map.of("pages", List.of())));
    assertThat(outcome.refusals().get(0)).endsWith("row 1: the row has no vector");
    assertThat(outcome.refusals().get(1)).contains("row 2: the vector has 'null' at position 1");
  }

  @Test
  void partitionFoldersAreColumns() {
    assertThat(rows(read(ROOT.resolve("others/partitioned"))))
        .extracting(Seen::metadata)
        .containsExactly(
            Map.of("lang", "en", "year", 2024L), Map.of("lang", "pt br", "year", 2025L));
  }
}
