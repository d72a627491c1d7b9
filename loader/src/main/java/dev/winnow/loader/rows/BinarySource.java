package dev.winnow.loader.rows;

import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** A binary file, whose rows are named by their number. */
abstract class BinarySource implements Source {
  final Input input;
  private final long rows;
  private long row = -1;

  /** A file that declares so many rows, or -1 if only its end tells. */
  BinarySource(Input input, long rows) {
    this.input = input;
    this.rows = rows;
  }

  /** Reads a row, or null at the end of a file without a count. Rows are read in order, from 0. */
  abstract @Nullable Object read(long row) throws IOException;

  @Override
  public @Nullable Object next() throws IOException {
    return ++row < rows || rows < 0 ? read(row) : null;
  }

  @Override
  public Place place() {
    return Place.row(input.name(), Math.max(row, 0));
  }

  @Override
  public double progress() {
    return rows < 0 ? input.progress() : Math.min(1, (row + 1.0) / Math.max(1, rows));
  }

  @Override
  public long declaredRows() {
    return rows;
  }

  @Override
  public void close() throws IOException {
    input.close();
  }
}
