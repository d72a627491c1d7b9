package dev.winnow.client;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.time.Duration;
import java.util.Base64;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.core.StreamReadFeature;
import tools.jackson.core.type.TypeReference;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.ObjectNode;

/** Converts between Java values and their spelling on the wire. */
final class WireJson {
  private static final JsonMapper MAPPER = JsonMapper.builder().build();
  private static final TypeReference<LinkedHashMap<String, Object>> MAP = new TypeReference<>() {};

  private WireJson() {}

  static ObjectNode object() {
    return MAPPER.createObjectNode();
  }

  /** A copy of {@code base} with one field set. Nodes are shared, as none changes once built. */
  static ObjectNode with(ObjectNode base, String field, @Nullable Object value) {
    return object().setAll(base).set(field, tree(value));
  }

  static ObjectNode of(String field, @Nullable Object value) {
    return object().set(field, tree(value));
  }

  static JsonNode tree(@Nullable Object value) {
    return value instanceof JsonNode node ? node : MAPPER.valueToTree(value);
  }

  static byte[] bytes(JsonNode node) {
    return MAPPER.writeValueAsBytes(node);
  }

  /** Parses leniently: what is not JSON comes back as a missing node. */
  static JsonNode parse(byte[] bytes) {
    try {
      return MAPPER.readTree(bytes);
    } catch (JacksonException e) {
      return MAPPER.missingNode();
    }
  }

  /** Refuses a repeated key, which in a filter would silently drop a condition. */
  static JsonNode parseStrictly(String text) {
    return MAPPER.reader().with(StreamReadFeature.STRICT_DUPLICATE_DETECTION).readTree(text);
  }

  static Map<String, Object> map(JsonNode node) {
    return node.isObject() ? Collections.unmodifiableMap(MAPPER.treeToValue(node, MAP)) : Map.of();
  }

  static <T> List<T> list(JsonNode array, Function<JsonNode, T> element) {
    return array.values().stream().map(element).toList();
  }

  /** Rounded up, so that a short timeout does not become none. */
  static long millis(Duration duration) {
    return duration.plusNanos(999_999).toMillis();
  }

  static String base64(float[] vector) {
    var bytes = ByteBuffer.allocate(vector.length * Float.BYTES).order(ByteOrder.LITTLE_ENDIAN);
    bytes.asFloatBuffer().put(vector);
    return Base64.getEncoder().encodeToString(bytes.array());
  }

  static float[] vector(JsonNode node) {
    if (node.isString()) {
      byte[] bytes = Base64.getDecoder().decode(node.stringValue());
      float[] vector = new float[bytes.length / Float.BYTES];
      ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN).asFloatBuffer().get(vector);
      return vector;
    }
    float[] vector = new float[node.size()];
    for (int i = 0; i < vector.length; i++) {
      // Through the decimal spelling, since narrowing a double would round twice.
      vector[i] = Float.parseFloat(node.get(i).asString());
    }
    return vector;
  }
}
