package dev.winnow.langchain4j;

import dev.langchain4j.data.document.Metadata;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.regex.Pattern;

/**
 * Converts between LangChain4j's metadata and Winnow's.
 *
 * <p>A LangChain4j key is flat text, while in a filter Winnow reads a dot as a step into an object
 * and a leading dollar sign as an operator. So a dot is stored as {@code %2E}, a leading dollar
 * sign as {@code %24}, and a percent sign that would read as an escape as {@code %25}. This is a
 * stored format.
 */
final class MetadataCodec {
  private static final Pattern SPECIAL = Pattern.compile("\\.|^\\$|%(?=2[E45])");
  private static final Pattern ESCAPE = Pattern.compile("%2[E45]");
  private static final Pattern DOTTED = Pattern.compile("[^.$%]+(\\.[^.$%]+)+");

  private MetadataCodec() {}

  static Map<String, Object> encode(Metadata metadata) {
    Map<String, Object> stored = new HashMap<>();
    metadata.toMap().forEach((key, value) -> stored.put(encodeKey(key), encodeValue(value)));
    return stored;
  }

  /** The stored keys that read as this one: ours, and with plain dots, as other clients write. */
  static List<String> spellings(String key) {
    return DOTTED.matcher(key).matches() ? List.of(encodeKey(key), key) : List.of(encodeKey(key));
  }

  private static String encodeKey(String key) {
    return SPECIAL.matcher(key).replaceAll(c -> "%%%02X".formatted((int) c.group().charAt(0)));
  }

  static Object encodeValue(Object value) {
    return value instanceof UUID ? value.toString() : value;
  }

  /** What LangChain4j has no type for, such as a list that another client stored, becomes text. */
  static Metadata decode(Map<String, Object> stored) {
    Map<String, Object> metadata = new HashMap<>();
    stored.forEach(
        (key, value) -> {
          if (value != null && !key.isBlank()) {
            boolean number =
                value instanceof Integer || value instanceof Long || value instanceof Double;
            metadata.put(decodeKey(key), number ? value : value.toString());
          }
        });
    return new Metadata(metadata);
  }

  private static String decodeKey(String key) {
    return ESCAPE
        .matcher(key)
        .replaceAll(escape -> "\\" + (char) Integer.parseInt(escape.group().substring(1), 16));
  }
}
