package dev.winnow.loader.rows;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Base64;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * One record read from a file, or an update or a delete in Winnow's bulk format. The caller owns
 * the vector and the maps.
 *
 * @param place where its vector was read
 * @param isNumbered whether the file has no ids
 * @param id the file's id for the row, else the row's number, counted from 0 across all files
 * @param vector finite values: at least one, unless the row has token vectors, or is an update or a
 *     delete
 * @param metadata JSON's values as strings, numbers, booleans, lists and maps. Only a line in
 *     Winnow's own shape has nulls.
 * @param otherFields what else such a line says: empty metadata, or all but the id and vector of an
 *     update or a delete, which is for the server to judge
 */
@SuppressWarnings("ArrayRecordComponent") // Copying every vector would be the reader's main cost.
public record Row(
    Place place,
    boolean isNumbered,
    String id,
    float[] vector,
    TokenRows tokens,
    @Nullable String text,
    Map<String, Object> metadata,
    Map<String, @Nullable Object> otherFields) {
  /** The key under which a file of refused rows says why. Readers ignore it. */
  public static final String REFUSAL_KEY = "_refused";

  public boolean isUpsert() {
    return !otherFields.containsKey("op");
  }

  /** A vector in the spelling that is cheapest to send. */
  public static String base64(float[] vector) {
    ByteBuffer bytes = ByteBuffer.allocate(Float.BYTES * vector.length);
    bytes.order(ByteOrder.LITTLE_ENDIAN).asFloatBuffer().put(vector);
    return Base64.getEncoder().encodeToString(bytes.array());
  }

  /**
   * The fields of this row's line in a bulk request, with vectors as {@code spelling} gives them.
   */
  public Map<String, @Nullable Object> toBulkLine(Function<float[], Object> spelling) {
    Map<String, @Nullable Object> line = new LinkedHashMap<>();
    line.put("id", id);
    if (vector.length > 0) {
      line.put("vector", spelling.apply(vector));
    }
    if (!tokens.isEmpty()) {
      line.put(TokenRows.FIELD, tokens.spelled(spelling));
    }
    if (text != null) {
      line.put("text", text);
    }
    if (!metadata.isEmpty()) {
      line.put("metadata", metadata);
    }
    line.putAll(otherFields);
    return line;
  }
}
