package dev.winnow.loader.rows;

import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** A binary file whose header or footer says how many rows it has. */
abstract class CountedSource implements Source {
  final Input input;
  private final long rows;
  private long row = -1;

  CountedSource(Input input, long rows) {
    this.input = input;
    this.rows = rows;
  }

  /** Reads a row. They are asked for in order, from 0. */
  abstract Object read(long row) throws IOException;

  @Override
  public @Nullable Object next() throws IOException {
    return ++row < rows ? read(row) : null;
  }

  @Override
  public Place place() {
    return Place.row(input.name(), Math.max(row, 0));
  }

  @Override
  public double progress() {
    return Math.min(1, (row + 1.0) / Math.max(1, rows));
  }

  @Override
  public long declaredRows() {
    return rows;
  }
}
