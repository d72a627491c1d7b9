package dev.winnow.loader.rows;

import java.io.Closeable;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** The rows of one file in one format, before their values are given a meaning. One thread. */
interface Source extends Closeable {
  /**
   * Returns the next row, or null at the end: a new {@code Map<String, Object>} where the format
   * has columns, otherwise a list or a primitive array of numbers.
   *
   * @throws BadRowException if this row alone is unreadable
   */
  @Nullable Object next() throws IOException;

  /** The place of the row last returned, or of the one being read if that failed. */
  Place place();

  /** The share of the file read so far, or NaN if its size is unknown. */
  double progress();

  /** The number of rows, if the file declares it, or -1. */
  default long declaredRows() {
    return -1;
  }
}
