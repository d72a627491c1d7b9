package dev.winnow.loader.rows;

import java.io.Closeable;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** The rows of one file in one format, before their values are given a meaning. One thread. */
abstract class Source implements Closeable {
  final Input input;

  /** The number of rows, if the file declares it, or -1. */
  final long declaredRows;

  private final boolean isText;

  /** Where the current row is: its first line in a text, and otherwise its index. */
  long position;

  Source(Input input, long declaredRows) {
    this.input = input;
    this.declaredRows = declaredRows;
    this.isText = false;
    this.position = -1;
  }

  Source(TextInput text) {
    this.input = text.input;
    this.declaredRows = -1;
    this.isText = true;
  }

  /**
   * Returns the next row, or null at the end: a new {@code Map<String, Object>} where the format
   * has columns, otherwise a list or a primitive array of numbers.
   *
   * @throws BadRowException if this row alone is unreadable
   */
  abstract @Nullable Object next() throws IOException;

  /** The place of the row last returned, or of the one being read if that failed. */
  final Place place() {
    return new Place(input.name(), isText ? "line" : "row", Math.max(position, isText ? 1 : 0));
  }

  /** The share of the file read so far, or NaN if its size is unknown. */
  final double progress() {
    return declaredRows < 0
        ? input.progress()
        : Math.min(1, (position + 1.0) / Math.max(1, declaredRows));
  }

  @Override
  public final void close() throws IOException {
    input.close();
  }
}
