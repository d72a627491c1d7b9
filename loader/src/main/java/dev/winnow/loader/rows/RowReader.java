package dev.winnow.loader.rows;

import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Streams records from files of any {@code Format}, in constant memory. For one thread. */
public final class RowReader implements Closeable {
  private final List<Path> files;
  private final Table vectors;
  private final @Nullable Table records;
  private final String name;
  private final String idPrefix;
  private final FilterWarnings warnings;
  private long rows;

  private RowReader(
      List<Shard> files, Table vectors, @Nullable Table records, ReadOptions options) {
    this.name = files.getFirst().name();
    this.idPrefix = options.idPrefix;
    this.warnings = new FilterWarnings(options);
    this.files = files.stream().map(Shard::path).toList();
    this.vectors = vectors;
    this.records = records;
  }

  /**
   * Opens files, to be read in order. A folder stands for the data files below it, and {@code -}
   * for standard input.
   *
   * @param files the vectors, at least one file
   * @param records none, or files with the id, text and metadata of each vector, row by row. Unless
   *     there is a pipe, both lists' rows are counted first, since one row too few would attach
   *     every later record to the wrong vector.
   */
  public static RowReader open(List<Path> files, List<Path> records, ReadOptions options)
      throws IOException {
    List<Shard> vectorShards = Shard.expand(files, options.format);
    List<Shard> recordShards = Shard.expand(records, null);
    List<Shard> all = Stream.concat(vectorShards.stream(), recordShards.stream()).toList();
    if (all.stream().map(Shard::path).filter(Shard.STANDARD_INPUT::equals).count() > 1) {
      throw new BadFileException("standard input", "it can be read only once");
    }
    if (records.isEmpty()) {
      return new RowReader(
          all, new Table(vectorShards, Columns.Content.VECTORS, options), null, options);
    }
    Table vectors =
        new Table(
            vectorShards, Columns.Content.VECTORS_FIRST, options.with(o -> o.columns = List.of()));
    // The format, the dataset and the token column that were given are those of the vectors.
    ReadOptions ofRecords =
        options
            .with(o -> o.format = null)
            .with(o -> o.dataset = null)
            .with(o -> o.tokenColumn = null);
    Table described = new Table(recordShards, Columns.Content.RECORDS, ofRecords);
    if (all.stream().anyMatch(Shard::isPipe)) {
      // Counting would need a copy, and a pipe may be far larger than the temporary folder.
      return new RowReader(all, vectors, described, options);
    }
    long recordCount = described.countRows();
    long vectorCount = vectors.countRows();
    if (vectorCount == recordCount + 1 && recordShards.size() == 1) {
      // The missing record may be the first line, as in the Embedding Projector's file of labels.
      try (Source source =
          Format.open(recordShards.getFirst(), ofRecords.with(o -> o.notes = _ -> {}))) {
        String name = source instanceof CsvSource csv ? csv.nameIfHeaderless() : null;
        if (name != null) {
          options.notes.accept(
              source.place().file() + ": it has a line for each vector, so it has no header");
          ReadOptions named = ofRecords.with(o -> o.columns = List.of(name));
          return new RowReader(
              all, vectors, new Table(recordShards, Columns.Content.RECORDS, named), options);
        }
      }
    }
    if (vectorCount != recordCount) {
      throw new BadFileException(
          recordShards.getFirst().name(),
          "there are %d records for %d vectors, and each vector needs one%s"
              .formatted(
                  recordCount,
                  vectorCount,
                  recordCount == vectorCount - 1
                      ? " (a CSV file's first line is its header, unless --columns is given)"
                      : ""));
    }
    return new RowReader(all, vectors, described, options);
  }

  /**
   * Returns the next row, or null at the end.
   *
   * @throws BadRowException if this row is unusable; reading can go on
   * @throws BadFileException of another kind if nothing more can be read
   */
  public @Nullable Row next() throws IOException {
    Parts vector;
    try {
      vector = vectors.next();
    } catch (BadRowException e) {
      rows++;
      if (records != null) {
        records.skip();
      }
      throw e;
    }
    if (vector == null) {
      Place extra = records == null ? null : records.skip();
      if (extra != null) {
        throw new BadFileException(
            extra.toString(),
            "this record has no vector; they ended after %d rows".formatted(rows));
      }
      return null;
    }
    String defaultId = idPrefix + rows++;
    Parts record = records == null ? vector : records.next();
    if (record == null) {
      throw new BadFileException(
          vector.place().toString(), "the records end here, after %d rows".formatted(rows - 1));
    }
    Row row = (records == null ? vector : vector.with(record)).toRow(defaultId, record.place());
    warnings.check("", row.metadata(), record.place().file());
    return row;
  }

  /** The distance that the files read so far say their vectors are for, as they spell it, or "". */
  public String declaredDistance() {
    return vectors.declaredDistance;
  }

  /** What messages call the first file. */
  public String name() {
    return name;
  }

  /** Every file that is read, records included, with folders expanded. */
  public List<Path> files() {
    return files;
  }

  /** How many rows have been read, bad ones included. */
  public long rowsRead() {
    return rows;
  }

  /** The share of the input read so far, from 0 to 1, or NaN if its size is unknown. */
  public double progress() {
    return vectors.progress();
  }

  @Override
  public void close() throws IOException {
    try (records) {
      vectors.close();
    }
  }
}
