package dev.winnow.loader;

import dev.winnow.loader.input.Place;
import dev.winnow.loader.rows.Row;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A row that the reader or the server refused.
 *
 * @param number the row's number across all files
 * @param content a map shaped like a bulk line, or else the text that could not be parsed
 */
record Refusal(long number, Place place, String reason, @Nullable Object content) {
  static Refusal of(RowBatch.Line line, String reason) {
    Row row = line.row();
    Map<String, Object> content = new LinkedHashMap<>();
    content.put("id", row.id());
    content.put("vector", row.vector());
    if (row.text() != null) {
      content.put("text", row.text());
    }
    if (!row.metadata().isEmpty()) {
      content.put("metadata", row.metadata());
    }
    return new Refusal(line.number(), line.place(), reason, content);
  }

  @Override
  public String toString() {
    return place + ": " + reason;
  }
}
