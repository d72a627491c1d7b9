package dev.winnow.loader;

import dev.winnow.loader.rows.Place;
import org.jspecify.annotations.Nullable;

/**
 * A row that the reader or the server refused.
 *
 * @param number the row's number across all files
 * @param content a map shaped like a bulk line, or else the text that could not be parsed
 */
record Refusal(long number, Place place, String reason, @Nullable Object content) {
  static Refusal of(RowBatch.Line line, String reason) {
    return new Refusal(
        line.number(), line.place(), reason, line.row().toBulkLine(vector -> vector));
  }

  @Override
  public String toString() {
    return place + ": " + reason;
  }
}
