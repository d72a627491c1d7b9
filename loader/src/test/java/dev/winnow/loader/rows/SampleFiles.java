package dev.winnow.loader.rows;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import picocli.CommandLine;

/** The files that {@code make_vector_files.py} wrote, and what they must be read as. */
final class SampleFiles {
  static final Path ROOT = Path.of("src/test/resources/vector-files");
  static final int ROWS = 12;

  /** A row that compares by value. */
  record Seen(String id, List<Float> vector, String text, Map<String, Object> metadata) {
    static Seen of(Row row) {
      return new Seen(row.id(), boxed(row.vector()), row.text(), row.metadata());
    }
  }

  /** All that reading gave, up to the end or to the first failure that is not a row's. */
  record Outcome(List<Seen> rows, List<String> refusals, List<String> notes, String failure) {
    List<String> ids() {
      return rows.stream().map(Seen::id).toList();
    }

    List<Object> column(String name) {
      return rows.stream().map(row -> row.metadata.get(name)).toList();
    }
  }

  private SampleFiles() {}

  static List<Path> in(String folder) throws IOException {
    try (Stream<Path> files = Files.list(ROOT.resolve(folder))) {
      return files.sorted().toList();
    }
  }

  static List<Float> boxed(float[] vector) {
    return IntStream.range(0, vector.length).mapToObj(i -> vector[i]).toList();
  }

  static List<Float> vector(int row) {
    return IntStream.range(4 * row, 4 * row + 4).mapToObj(cell -> (cell - 20) / 8f).toList();
  }

  static List<Seen> records() {
    return IntStream.range(0, ROWS).mapToObj(SampleFiles::record).toList();
  }

  private static Seen record(int i) {
    Map<String, Object> metadata = new HashMap<>();
    metadata.put("year", 2000L + i);
    metadata.put("price", i + 0.25);
    metadata.put("draft", i % 2 == 0);
    metadata.put("tags", List.of("it's", "t" + i));
    if (i % 3 != 0) {
      metadata.put("note", "n" + i);
    }
    String text = "café \"" + i + "\", 文書;\nline two";
    return new Seen("%03d".formatted(i), vector(i), text, metadata);
  }

  static Outcome read(Path file) {
    return read(file, new ReadOptions());
  }

  static Outcome read(Path file, ReadOptions options) {
    return read(List.of(file), List.of(), options);
  }

  static Outcome read(List<Path> files, List<Path> records, ReadOptions options) {
    List<Seen> rows = new ArrayList<>();
    List<String> refusals = new ArrayList<>();
    List<String> notes = new ArrayList<>();
    try (RowReader reader =
        RowReader.open(files, records, options.with(o -> o.notes = notes::add))) {
      while (true) {
        try {
          Row row = reader.next();
          if (row == null) {
            return new Outcome(rows, refusals, notes, null);
          }
          rows.add(Seen.of(row));
        } catch (BadRowException e) {
          refusals.add(e.getMessage());
        }
      }
    } catch (IOException e) {
      return new Outcome(rows, refusals, notes, e.getMessage());
    }
  }

  /** The rows of a file that must have no fault. */
  static List<Seen> rows(Outcome outcome) {
    if (outcome.failure != null || !outcome.refusals.isEmpty()) {
      throw new AssertionError(outcome.failure + " " + outcome.refusals);
    }
    return outcome.rows;
  }

  static ReadOptions flags(String... arguments) {
    ReadOptions options = new ReadOptions();
    new CommandLine(options).setCaseInsensitiveEnumValuesAllowed(true).parseArgs(arguments);
    return options;
  }
}
