package dev.winnow.indexing.record;

import tools.jackson.core.json.JsonFactory;
import tools.jackson.databind.DeserializationFeature;
import tools.jackson.databind.cfg.JsonNodeFeature;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.ObjectNode;

/** Metadata as the JSON text in which it is stored. */
public final class MetadataJson {
  // Numbers keep every digit. Keys are the user's, so they stay out of the parser's symbol table.
  private static final JsonMapper MAPPER =
      JsonMapper.builder(
              JsonFactory.builder()
                  .disable(JsonFactory.Feature.CANONICALIZE_PROPERTY_NAMES)
                  .build())
          .enable(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS)
          .disable(JsonNodeFeature.STRIP_TRAILING_BIGDECIMAL_ZEROES)
          .build();

  private MetadataJson() {}

  static byte[] write(ObjectNode metadata) {
    return MAPPER.writeValueAsBytes(metadata);
  }

  public static ObjectNode parse(String json) {
    return (ObjectNode) MAPPER.readTree(json);
  }
}
