package dev.winnow.loader.rows;

import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * One record read from a file. The caller owns the vector and the map.
 *
 * @param id the file's id for the row, else the row's number, counted from 0 across all files
 * @param vector finite values, at least one
 * @param metadata JSON's values as strings, numbers, booleans, lists and maps; no value is null
 */
@SuppressWarnings("ArrayRecordComponent") // Copying every vector would be the reader's main cost.
public record Row(String id, float[] vector, @Nullable String text, Map<String, Object> metadata) {
  /** The key under which a file of refused rows says why. Readers ignore it. */
  public static final String REFUSAL_KEY = "_refused";
}
