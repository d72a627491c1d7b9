package dev.winnow.loader.rows;

import static dev.winnow.loader.rows.SampleFiles.ROOT;
import static dev.winnow.loader.rows.SampleFiles.flags;
import static dev.winnow.loader.rows.SampleFiles.read;
import static org.assertj.core.api.Assertions.assertThat;

import dev.winnow.loader.rows.SampleFiles.Outcome;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.zip.GZIPOutputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A file that is cut short, damaged or of the wrong kind never passes for a good one. */
class BadFilesTest {
  private static final Path NPY = ROOT.resolve("vectors/f4.npy");

  @TempDir Path folder;

  private Path cut(String sample, int bytes) throws IOException {
    byte[] whole = Files.readAllBytes(ROOT.resolve(sample));
    return Files.write(
        folder.resolve(Path.of(sample).getFileName()), Arrays.copyOf(whole, whole.length - bytes));
  }

  private static String complaint(Outcome outcome) {
    return outcome.failure() != null ? outcome.failure() : String.join("\n", outcome.refusals());
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "vectors/f4.npy | 20 | 10 | f4.npy, row 10: the file is cut short",
        "vectors/f4.npy | 16 | 11 | f4.npy, row 11: the file is cut short",
        "vectors/f4.npy | 250 | 0 | f4.npy: the file is cut short inside its header",
        "vectors/fortran.npy | 8 | 0 | fortran.npy: the file is cut short by 8 bytes",
        "vectors/base.fvecs | 3 | 11 | base.fvecs, row 11: the file is cut short",
        "vectors/base.fbin | 16 | 11 | base.fbin, row 11: the file is cut short",
        "vectors/ann-benchmarks.hdf5 | 9 | 0 | ann-benchmarks.hdf5: the file is cut short",
        "tables/snappy.parquet | 1 | 0 | snappy.parquet: the file is cut short",
        "tables/lines.jsonl | 9 | 11 | lines.jsonl, line 12: the JSON is cut short",
        "tables/array.json | 1 | 12 | array.json, line 1: the JSON is cut short",
        "tables/lists.csv | 9 | 11 | lists.csv, line 24: the file ends inside a quoted cell",
        "tables/arrays-and-index.csv | 9 | 11 | index.csv, line 24: the vector is cut short",
        "tables/wide.csv | 14 | 11 | wide.csv, line 24: the row has 9 cells and the header 11",
        "tables/lines.jsonl.zst | 9 | 0 | lines.jsonl.zst: the file is cut short",
      })
  void cutShort(String sample, int bytes, int goodRows, String message) throws IOException {
    Outcome outcome = read(cut(sample, bytes));
    assertThat(complaint(outcome)).contains(message);
    assertThat(outcome.rows()).hasSize(goodRows);
  }

  @ParameterizedTest
  @ValueSource(strings = {"{\"vector\": [%s, 1]}\n", "%s,1.5\n"})
  void aGzipFileCutShortNamesTheLine(String row) throws IOException {
    Path file = folder.resolve("rows.gz");
    Random random = new Random(1);
    try (OutputStream out = new GZIPOutputStream(Files.newOutputStream(file))) {
      for (int i = 0; i < 8000; i++) {
        out.write(row.formatted(random.nextDouble()).getBytes(StandardCharsets.UTF_8));
      }
    }
    Files.write(file, Arrays.copyOf(Files.readAllBytes(file), (int) Files.size(file) - 100));
    Outcome outcome = read(file);
    assertThat(outcome.rows()).hasSizeBetween(4000, 7999);
    assertThat(outcome.refusals()).isEmpty();
    assertThat(outcome.failure())
        .endsWith("rows.gz, line " + (outcome.rows().size() + 1) + ": the file is cut short");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "others/cube.npy | row 0: the row has no vector",
        "others/objects.npy | numpy.stack",
        "others/structured.npy | structured",
        "others/arrays.npz | zip archive",
        "others/two.h5 | choose with --dataset; the datasets are [captions, images]",
        "others/elided.csv | line 2: the vector was shortened",
        "records/records.parquet | no column holds vectors; name one with --vector-column",
        "vectors | the folder mixes formats",
      })
  void unusable(String sample, String message) {
    Outcome outcome = read(ROOT.resolve(sample));
    assertThat(complaint(outcome)).contains(sample, message);
    assertThat(outcome.rows()).isEmpty();
  }

  @Test
  void joinedNpyFilesAreNotTakenForTheFirst() throws IOException {
    Path file = Files.copy(NPY, folder.resolve("two.npy"));
    Files.write(file, Files.readAllBytes(NPY), StandardOpenOption.APPEND);
    assertThat(read(file).failure()).contains("row 12: the file goes on after the 12 rows");
  }

  @Test
  void aFormatWithoutASignatureNeedsAName() throws IOException {
    Path file = Files.copy(ROOT.resolve("vectors/base.fvecs"), folder.resolve("base.bin"));
    assertThat(read(file).failure()).contains("--format");
    assertThat(read(file, flags("--format", "fvecs")).rows()).hasSize(12);
    assertThat(read(file, flags("--format", "bvecs")).failure()).contains("row 1");
  }

  @ParameterizedTest
  @ValueSource(ints = {11, 13})
  void recordsMustBeAsManyAsTheVectors(int count) throws IOException {
    Path records = Files.writeString(folder.resolve("r.jsonl"), "{\"a\": 1}\n".repeat(count));
    Outcome counted = read(List.of(NPY), List.of(records), new ReadOptions());
    assertThat(counted.failure()).contains("r.jsonl: there are " + count + " records for 12");
    assertThat(counted.rows()).isEmpty();

    InputStream original = System.in;
    try {
      System.setIn(new ByteArrayInputStream(Files.readAllBytes(records)));
      assertThat(read(List.of(NPY), List.of(Path.of("-")), new ReadOptions()).failure())
          .contains(count == 11 ? "row 11: the records end here" : "line 13: this record has no");
    } finally {
      System.setIn(original);
    }
  }

  @Test
  void aBadRowOnEitherSideDoesNotShiftTheOthers() throws IOException {
    Path vectors = Files.writeString(folder.resolve("v.jsonl"), "[1, 0]\n[2, oops\n[3, 0]\n[4, 0]");
    Path records =
        Files.writeString(folder.resolve("r.jsonl"), "{\"id\":1}\n{\"id\":2}\n{\"id\n{\"id\":4}");
    Outcome outcome = read(List.of(vectors), List.of(records), new ReadOptions());
    assertThat(outcome.ids()).containsExactly("1", "4");
    assertThat(outcome.rows().getLast().vector()).containsExactly(4f, 0f);
    assertThat(outcome.refusals().get(0)).contains("v.jsonl, line 2");
    assertThat(outcome.refusals().get(1)).contains("r.jsonl, line 3");
  }

  @Test
  void idsThatDisagreeAreRefused() throws IOException {
    Path vectors = Files.writeString(folder.resolve("v.csv"), "id,vector\n1,[1 0]\n2,[2 0]\n");
    Path records = Files.writeString(folder.resolve("r.jsonl"), "{\"id\":1}\n{\"id\":3}");
    Outcome outcome = read(List.of(vectors), List.of(records), new ReadOptions());
    assertThat(outcome.ids()).containsExactly("1");
    assertThat(complaint(outcome)).contains("v.csv, line 3: the id is '2' here and 3 in");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "vectors/f4.npy", "vectors/fortran.npy", "vectors/base.fvecs", "vectors/base.fbin",
        "tables/german.csv", "tables/array.json", "tables/lines.jsonl", "tables/lists.tsv.gz"
      })
  void changedBytesGiveRowsOrAMessageThatNamesTheFile(String sample) throws IOException {
    Random random = new Random(sample.hashCode());
    for (int round = 0; round < 40; round++) {
      Path file = cut(sample, 0);
      byte[] bytes = Files.readAllBytes(file);
      bytes[random.nextInt(Math.min(bytes.length, 200))] = (byte) random.nextInt();
      Outcome outcome = read(Files.write(file, bytes));
      if (outcome.rows().size() != SampleFiles.ROWS) {
        assertThat(complaint(outcome)).as("round %d", round).startsWith(file.toString());
      }
    }
  }
}
