package dev.winnow.indexing.record;

import tools.jackson.core.json.JsonFactory;
import tools.jackson.databind.DeserializationFeature;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.cfg.JsonNodeFeature;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.ObjectNode;

/** JSON as Winnow stores it: a number keeps every digit. */
public final class StoredJson {
  public static final JsonMapper MAPPER =
      JsonMapper.builder(
              JsonFactory.builder()
                  // Keys are the user's, so they stay out of the parser's symbol table.
                  .disable(JsonFactory.Feature.CANONICALIZE_PROPERTY_NAMES)
                  .build())
          .enable(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS)
          .disable(JsonNodeFeature.STRIP_TRAILING_BIGDECIMAL_ZEROES)
          .build();

  private StoredJson() {}

  public static ObjectNode readObject(byte[] utf8) {
    return MAPPER.readValue(utf8, ObjectNode.class);
  }

  public static ObjectNode readObject(String json) {
    return MAPPER.readValue(json, ObjectNode.class);
  }

  /** The result of an RFC 7396 merge patch on an object. The target is changed in place. */
  public static ObjectNode mergePatch(ObjectNode target, JsonNode patch) {
    for (var property : patch.properties()) {
      String key = property.getKey();
      JsonNode value = property.getValue();
      if (value.isNull()) {
        target.remove(key);
      } else if (value.isObject()) {
        ObjectNode old =
            target.get(key) instanceof ObjectNode object ? object : target.objectNode();
        target.set(key, mergePatch(old, value));
      } else {
        target.set(key, value);
      }
    }
    return target;
  }
}
