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
  private final String idPrefix;
  private final FilterWarnings warnings;
  private long rows;
  private boolean isNumbered;
  private Place place;

  private RowReader(
      List<Shard> files, Table vectors, @Nullable Table records, ReadOptions options) {
    this.idPrefix = options.idPrefix;
    this.warnings = new FilterWarnings(options);
    this.files = files.stream().map(Shard::path).toList();
    this.vectors = vectors;
    this.records = records;
    this.place = new Place(files.getFirst().name(), "row", 0);
  }

  /**
   * Opens files, to be read in order. A folder stands for the data files below it, and {@code -}
   * for standard input.
   *
   * @param files the vectors, at least one file
   * @param records none, or files with the id, text and metadata of each vector, row by row. Both
   *     lists' rows are counted first, since one row too few would attach every later record to the
   *     wrong vector. A pipe is copied to a temporary file for that.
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
    for (List<Shard> shards : List.of(vectorShards, recordShards)) {
      for (int i = 0; i < shards.size(); i++) {
        shards.set(i, shards.get(i).repeatable());
      }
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
      place = e.place();
      skipRecord();
      throw e;
    }
    if (vector == null) {
      checkRecordsEnd();
      return null;
    }
    long number = rows++;
    place = vector.place();
    if (records == null) {
      return toRow(vector, number, place);
    }
    Parts record = records.next();
    if (record == null) {
      throw new BadFileException(
          place.toString(), "the records end here, after %d rows".formatted(number));
    }
    return toRow(vector.with(record), number, record.place());
  }

  private Row toRow(Parts parts, long number, Place described) throws BadRowException {
    isNumbered = !parts.needsId();
    Row row = parts.toRow(idPrefix + number, described);
    warnings.check(row.metadata(), described.file());
    return row;
  }

  /** Passes over a record. Returns where it was, or null if there is none. */
  private @Nullable Place skipRecord() throws IOException {
    try {
      Parts record = records == null ? null : records.next();
      return record == null ? null : record.place();
    } catch (BadRowException e) {
      return e.place();
    }
  }

  private void checkRecordsEnd() throws IOException {
    Place extra = skipRecord();
    if (extra != null) {
      throw new BadFileException(
          extra.toString(), "this record has no vector; they ended after %d rows".formatted(rows));
    }
  }

  /** Whether the last row's id is its number, because its file has no ids. */
  public boolean isNumbered() {
    return isNumbered;
  }

  /** The distance that the files read so far say their vectors are for, as they spell it, or "". */
  public String declaredDistance() {
    return vectors.declaredDistance;
  }

  /** Every file that is read, records included, with folders expanded. */
  public List<Path> files() {
    return files;
  }

  /** How many rows have been read, bad ones included. */
  public long rowsRead() {
    return rows;
  }

  /** Where the last row's vector came from. */
  public Place place() {
    return place;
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
