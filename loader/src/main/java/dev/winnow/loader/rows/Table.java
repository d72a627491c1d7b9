package dev.winnow.loader.rows;

import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import org.jspecify.annotations.Nullable;

/** The rows of several files, one file after another, each with its own choice of columns. */
final class Table implements Closeable {
  /** JSON rows differ in their keys, so columns are chosen from more than the first. */
  private static final int SAMPLE_ROWS = 32;

  private record Read(Place place, @Nullable Object row, @Nullable BadFileException failure) {
    boolean isEnd() {
      return row == null && failure == null;
    }
  }

  private final List<Shard> shards;
  private final Columns.Content content;
  private final ReadOptions options;
  private final long totalBytes;
  private final Queue<Read> ahead = new ArrayDeque<>();
  private int index = -1;
  private long bytesDone;
  private @Nullable Source source;
  private @Nullable Columns columns;
  private String lastChoice = "";
  String declaredDistance = "";
  private final List<FieldPath> skippedFields;

  Table(List<Shard> shards, Columns.Content content, ReadOptions options) {
    this.shards = shards;
    this.content = content;
    this.options = options;
    this.skippedFields =
        options.skippedColumns.stream().map(FieldPath::parse).filter(FieldPath::isNested).toList();
    boolean hasPipe = shards.stream().anyMatch(Shard::isPipe);
    this.totalBytes = hasPipe ? -1 : shards.stream().mapToLong(Shard::bytes).sum();
  }

  /** Returns the next row, or null after the last file's last. */
  @Nullable Parts next() throws IOException {
    while (true) {
      if (source == null) {
        if (index + 1 == shards.size()) {
          return null;
        }
        source = Format.open(shards.get(++index), options);
        declaredDistance = source instanceof Hdf5Source hdf5 ? hdf5.distance : declaredDistance;
        lookAhead(source);
      }
      Read read = ahead.isEmpty() ? read(source) : ahead.remove();
      if (read.failure != null) {
        throw read.failure;
      }
      if (read.row != null) {
        return split(read.row, read.place);
      }
      close();
      bytesDone += shards.get(index).bytes();
    }
  }

  /** Passes over a row, good or bad. Returns where it was, or null if there is none. */
  @Nullable Place skip() throws IOException {
    try {
      Parts row = next();
      return row == null ? null : row.place();
    } catch (BadRowException e) {
      return e.place();
    }
  }

  private Read read(Source source) {
    try {
      Object row = source.next();

      if (row instanceof Map<?, ?> map) {
        skippedFields.forEach(path -> path.remove(asColumns(map)));
      }
      return new Read(source.place(), row, null);
    } catch (IOException | RuntimeException e) {
      return new Read(source.place(), null, BadFileException.at(source.place().toString(), e));
    }
  }

  /** Only JSON may hold lines of Winnow's own bulk format. */
  private boolean isJson() {
    return source instanceof JsonSource;
  }

  private boolean isOperation(Map<?, ?> row) {
    return isJson() && content == Columns.Content.VECTORS && Parts.isOperation(asColumns(row));
  }

  private void lookAhead(Source source) throws BadFileException {
    List<Map<String, Object>> sample = new ArrayList<>();
    while (ahead.size() < SAMPLE_ROWS) {
      Read read = read(source);
      ahead.add(read);
      if (read.row instanceof Map<?, ?> row && !row.isEmpty() && !isOperation(row)) {
        sample.add(asColumns(row));
      } else if (read.row == null && !(read.failure instanceof BadRowException)) {
        break;
      }
    }
    columns = null;
    if (!sample.isEmpty()) {
      choose(sample, source.place().file());
    } else if (ahead.element().row instanceof List<?> cells
        && cells.stream().anyMatch(cell -> cell instanceof List)
        && cells.stream().anyMatch(cell -> !(cell instanceof List))) {
      throw new BadFileException(
          source.place().file(),
          "each row is a list, with no names; name its %d items with --columns, as in --columns id,vector"
              .formatted(cells.size()));
    } else if (content == Columns.Content.VECTORS
        && ahead.element().row != null
        && !(ahead.element().row instanceof Map)) {
      for (String given :
          new String[] {options.idColumn, options.textColumn, options.tokenColumn}) {
        if (given != null && !given.isEmpty()) {
          throw new BadFileException(
              source.place().file(),
              "the file has only numbers and no column %s; give ids and texts with --records"
                  .formatted(Values.show(given)));
        }
      }
    }
  }

  private Columns choose(List<Map<String, Object>> rows, String file) throws BadFileException {
    Columns chosen;
    try {
      chosen = new Columns(new RowSample(rows, options), content, isJson(), options);
    } catch (BadInputException e) {
      throw BadFileException.at(file, e);
    }
    if (!chosen.toString().equals(lastChoice)) {
      lastChoice = chosen.toString();
      options.notes.accept(file + ": " + lastChoice);
    }
    columns = chosen;
    return chosen;
  }

  private Parts split(Object row, Place place) throws BadFileException {
    if (row instanceof Map<?, ?> map && isOperation(map)) {
      return Parts.ofOperation(asColumns(map), place);
    }
    Parts parts;
    if (row instanceof Map<?, ?> map) {
      Columns chosen = columns != null ? columns : choose(List.of(asColumns(map)), place.file());
      parts = chosen.split(asColumns(map), place);
    } else if (content == Columns.Content.RECORDS) {
      throw new BadFileException(
          place.toString(), "a records file needs named columns, such as id and text");
    } else {
      parts =
          new Parts(
              place, Parts.Shape.FOREIGN, false, null, row, null, null, new LinkedHashMap<>());
    }
    shards.get(index).partition().forEach(parts.others()::putIfAbsent);
    return parts;
  }

  @SuppressWarnings("unchecked") // Source's contract.
  private static Map<String, Object> asColumns(Map<?, ?> row) {
    return (Map<String, Object>) row;
  }

  /** The share of all files read so far, or NaN if one of them is a pipe. */
  double progress() {
    if (totalBytes <= 0) {
      return Double.NaN;
    }
    double current = source == null ? 0 : source.progress() * shards.get(index).bytes();
    return Math.min(1, (bytesDone + current) / totalBytes);
  }

  /** Counts the rows, good and bad, in a pass of its own. No file may be a pipe. */
  long countRows() throws IOException {
    long rows = 0;
    for (Shard shard : shards) {
      try (Source counted = Format.open(shard, options.with(o -> o.notes = _ -> {}))) {
        if (counted.declaredRows >= 0) {
          rows += counted.declaredRows;
          continue;
        }
        for (Read read = read(counted); !read.isEnd(); read = read(counted)) {
          if (read.failure != null && !(read.failure instanceof BadRowException)) {
            throw read.failure;
          }
          rows++;
        }
      }
    }
    return rows;
  }

  @Override
  public void close() throws IOException {
    Source open = source;
    source = null;
    if (open != null) {
      open.close();
    }
  }
}
