package dev.winnow.client;

import com.fasterxml.jackson.annotation.JsonSetter;
import com.fasterxml.jackson.annotation.Nulls;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.time.Duration;
import java.util.Arrays;
import java.util.Base64;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.core.StreamReadFeature;
import tools.jackson.core.type.TypeReference;
import tools.jackson.databind.DeserializationFeature;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.PropertyNamingStrategies;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.ObjectNode;

/** Converts between Java values and their spelling on the wire. */
final class WireJson {
  private static final JsonMapper MAPPER = JsonMapper.builder().build();
  private static final JsonMapper SNAKE_CASE =
      JsonMapper.builder()
          .propertyNamingStrategy(PropertyNamingStrategies.SNAKE_CASE)
          .disable(DeserializationFeature.FAIL_ON_NULL_FOR_PRIMITIVES)
          .changeDefaultNullHandling(_ -> JsonSetter.Value.forValueNulls(Nulls.AS_EMPTY))
          .build();
  private static final TypeReference<LinkedHashMap<String, Object>> MAP = new TypeReference<>() {};

  private WireJson() {}

  static ObjectNode object() {
    return MAPPER.createObjectNode();
  }

  /** A copy of a request that asks for these parts, and for vectors in the cheaper spelling. */
  static ObjectNode including(ObjectNode request, Include... parts) {
    ObjectNode copy = object().setAll(request).put("vector_format", "base64");
    return copy.set("include", tree(Arrays.stream(parts).map(WireJson::name).toList()));
  }

  static String name(Enum<?> constant) {
    return constant.name().toLowerCase(Locale.ROOT);
  }

  static JsonNode array(List<? extends Request> requests) {
    return MAPPER.createArrayNode().addAll(requests.stream().<JsonNode>map(r -> r.body).toList());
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

  /**
   * Reads a reply as a record. What the reply leaves out is zero or empty, and the component {@code
   * fields} gets all that it has, known or not.
   */
  static <T extends Record> T read(JsonNode reply, Class<T> type) {
    return SNAKE_CASE.treeToValue(object().setAll(reply.asObject()).set("fields", reply), type);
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

  /** Row by row, since one string for them all would not let the server check their length. */
  static List<String> rows(float[][] vectors) {
    return Arrays.stream(vectors).map(WireJson::base64).toList();
  }

  static float[] vector(String base64) {
    byte[] bytes = Base64.getDecoder().decode(base64);
    float[] vector = new float[bytes.length / Float.BYTES];
    ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN).asFloatBuffer().get(vector);
    return vector;
  }
}
