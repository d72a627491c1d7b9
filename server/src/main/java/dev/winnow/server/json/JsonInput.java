package dev.winnow.server.json;

import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.core.ObjectReadContext;
import tools.jackson.core.StreamReadConstraints;
import tools.jackson.core.StreamReadFeature;
import tools.jackson.core.TokenStreamFactory;
import tools.jackson.core.TokenStreamLocation;
import tools.jackson.core.exc.UnexpectedEndOfInputException;
import tools.jackson.core.json.JsonFactory;
import tools.jackson.core.json.JsonReadFeature;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.DecimalNode;
import tools.jackson.databind.node.DoubleNode;
import tools.jackson.databind.node.JsonNodeFactory;
import tools.jackson.databind.node.ObjectNode;

/**
 * Strict, streaming reads of a request's JSON. Each read takes the value that the parser stands on
 * and throws a {@link Problem} naming the field, the value and what would do. Broken syntax is a
 * {@link JacksonException}, which {@link #describe} puts into words. Not thread-safe.
 */
public final class JsonInput implements AutoCloseable {
  private static final JsonFactory READERS =
      JsonFactory.builder()
          .enable(StreamReadFeature.STRICT_DUPLICATE_DETECTION)
          .enable(StreamReadFeature.USE_FAST_DOUBLE_PARSER)
          // Python writes NaN bare. Parsing it lets the refusal name the record and the position.
          .enable(JsonReadFeature.ALLOW_NON_NUMERIC_NUMBERS)
          .disable(TokenStreamFactory.Feature.CHARSET_DETECTION)
          .streamReadConstraints(StreamReadConstraints.builder().maxNestingDepth(200).build())
          .build();

  /** Where Jackson's messages turn from the input to Jackson's own settings. */
  private static final Pattern JARGON =
      Pattern.compile(
          "(?s)( \\((for |start marker|not recognized|consider)|: enable `|, from `).*");

  /** Bounds the heap that one body's trees can take; four full {@code $in} lists fit. */
  private static final int MAX_BODY_NODES = 300_000;

  private static final int NODE_BYTES = 96;

  private final JsonParser parser;
  private final int maxNodes;
  private String field = "the body";
  private int nodes;
  private long retainedBytes;

  public JsonInput(byte[] utf8, int offset, int length, int maxNodes) {
    int bom = byteOrderMarkLength(utf8, offset, length);
    this.parser = READERS.createParser(ObjectReadContext.empty(), utf8, offset + bom, length - bom);
    this.maxNodes = maxNodes;
  }

  /** Reads an object's fields, from just inside its opening brace. */
  @FunctionalInterface
  public interface Shape<T> {
    T read(JsonInput in);
  }

  /** Reads a body that holds one object. An empty body is an empty object. */
  public static <T> T readBody(byte[] utf8, int length, Shape<T> shape) {
    requireUtf8(utf8, 0, length);
    try (JsonInput in = new JsonInput(utf8, 0, length, MAX_BODY_NODES)) {
      if (in.parser.nextToken() == null) {
        return readBody(new byte[] {'{', '}'}, 2, shape);
      }
      in.requireObject();
      T value = shape.read(in);
      if (in.parser.nextToken() != null) {
        throw Problem.invalid("the body goes on after its JSON object; send exactly one");
      }
      return value;
    } catch (JacksonException e) {
      TokenStreamLocation at = e.getLocation();
      throw Problem.invalid(
          "the body is not valid JSON"
              + (at == null ? "" : " at line " + at.getLineNr() + ", column " + at.getColumnNr())
              + ": "
              + describe(e));
    }
  }

  /** Refuses what Windows tools write by default, which would otherwise fail obscurely. */
  public static void requireUtf8(byte[] start, int offset, int length) {
    if (startsWith(start, offset, length, 0xFF, 0xFE)
        || startsWith(start, offset, length, 0xFE, 0xFF)
        || startsWith(start, offset, length, '{', 0)
        || startsWith(start, offset, length, 0, '{')) {
      throw Problem.invalid("the body is UTF-16 or UTF-32; save it as UTF-8");
    }
    if (startsWith(start, offset, length, 0x1F, 0x8B)) {
      throw Problem.invalid("the body is gzipped; add the header Content-Encoding: gzip");
    }
  }

  public static int byteOrderMarkLength(byte[] utf8, int offset, int length) {
    return startsWith(utf8, offset, length, 0xEF, 0xBB, 0xBF) ? 3 : 0;
  }

  private static boolean startsWith(byte[] bytes, int offset, int length, int... prefix) {
    for (int i = 0; i < prefix.length; i++) {
      if (i >= length || bytes[offset + i] != (byte) prefix[i]) {
        return false;
      }
    }
    return true;
  }

  public static String describe(JacksonException broken) {
    return broken instanceof UnexpectedEndOfInputException
        ? "it ends in the middle of a value"
        : JARGON.matcher(String.valueOf(broken.getOriginalMessage())).replaceFirst("");
  }

  public JsonParser parser() {
    return parser;
  }

  /** The name of the field being read. */
  String field() {
    return field;
  }

  /** An estimate of the heap taken by the strings and trees read so far. */
  public long retainedBytes() {
    return retainedBytes;
  }

  public void requireObject() {
    if (!parser.hasToken(JsonToken.START_OBJECT)) {
      throw mismatch("a JSON object");
    }
  }

  /** Moves to the next field's value and returns its name, or null at the object's end. */
  public @Nullable String nextField() {
    String name = parser.nextName();
    if (name != null) {
      field = name;
      parser.nextToken();
    }
    return name;
  }

  /** Like {@link #nextField()}, but refuses an unknown field and takes a null as left out. */
  public @Nullable String nextField(List<String> known) {
    for (String name; (name = nextField()) != null; ) {
      if (!known.contains(name)) {
        throw unknownField(known);
      }
      if (!isNull()) {
        return name;
      }
    }
    return null;
  }

  public Problem unknownField(List<String> known) {
    return Problem.invalid(
        "unknown field "
            + Excerpts.quoted(field)
            + (known.isEmpty() ? "; this route takes none" : "; use " + String.join(", ", known)));
  }

  public boolean isNull() {
    return parser.hasToken(JsonToken.VALUE_NULL);
  }

  public String string() {
    if (!parser.hasToken(JsonToken.VALUE_STRING)) {
      throw mismatch("a string");
    }
    return retained(parser.getString());
  }

  /** An id: a string, or an integer of any size, which means its decimal spelling. */
  public String id() {
    if (!parser.hasToken(JsonToken.VALUE_STRING) && !parser.hasToken(JsonToken.VALUE_NUMBER_INT)) {
      throw mismatch("a string or an integer");
    }
    return retained(parser.getString());
  }

  public boolean bool() {
    if (!parser.currentToken().isBoolean()) {
      throw mismatch("true or false");
    }
    return parser.getBooleanValue();
  }

  public int integer(int min, int max) {
    double value = numberOrNaN();
    if (!(value >= min && value <= max && value == Math.rint(value))) {
      throw mismatch("an integer from " + min + " to " + max);
    }
    return (int) value;
  }

  public double number() {
    double value = numberOrNaN();
    if (!Double.isFinite(value)) {
      throw mismatch("a finite number");
    }
    return value;
  }

  private double numberOrNaN() {
    return parser.currentToken().isNumeric() ? parser.getDoubleValue() : Double.NaN;
  }

  /** One of an enum's constants, spelled in lower case. */
  public <E extends Enum<E>> E choice(E[] constants) {
    if (parser.hasToken(JsonToken.VALUE_STRING)) {
      for (E constant : constants) {
        if (spelling(constant).equals(parser.getString())) {
          return constant;
        }
      }
    }
    throw mismatch(
        Stream.of(constants)
            .map(JsonInput::spelling)
            .collect(Collectors.joining(", ", "one of ", "")));
  }

  public static String spelling(Enum<?> constant) {
    return constant.name().toLowerCase(Locale.ROOT);
  }

  /** An array, refused as soon as it passes its limit. An element's problem names its position. */
  public <T> List<T> list(int maxSize, Supplier<T> element) {
    String name = field;
    if (!parser.hasToken(JsonToken.START_ARRAY)) {
      throw mismatch("an array");
    }
    List<T> values = new ArrayList<>();
    while (parser.nextToken() != JsonToken.END_ARRAY) {
      if (values.size() == maxSize) {
        throw Problem.invalid(
            name + " has more than the limit of " + maxSize + " entries; split the request");
      }
      field = "the entry";
      try {
        values.add(element.get());
      } catch (Problem | IllegalArgumentException e) {
        throw Problem.invalid(name + "[" + values.size() + "]: " + e.getMessage());
      }
    }
    return values;
  }

  /** An object with any content. */
  public ObjectNode object() {
    requireObject();
    return (ObjectNode) tree();
  }

  private JsonNode tree() {
    if (++nodes > maxNodes) {
      throw Problem.invalid(
          "the request's filters hold more than " + maxNodes + " values in all; split it");
    }
    retainedBytes += NODE_BYTES;
    JsonNodeFactory make = JsonNodeFactory.instance;
    return switch (parser.currentToken()) {
      case START_OBJECT -> {
        ObjectNode object = make.objectNode();
        for (String key; (key = parser.nextName()) != null; ) {
          parser.nextToken();
          object.set(retained(key), tree());
        }
        yield object;
      }
      case START_ARRAY -> {
        ArrayNode array = make.arrayNode();
        while (parser.nextToken() != JsonToken.END_ARRAY) {
          array.add(tree());
        }
        yield array;
      }
      case VALUE_STRING -> make.stringNode(retained(parser.getString()));
      case VALUE_NUMBER_INT ->
          switch (parser.getNumberType()) {
            case INT -> make.numberNode(parser.getIntValue());
            case LONG -> make.numberNode(parser.getLongValue());
            default -> make.numberNode(parser.getBigIntegerValue());
          };
      case VALUE_NUMBER_FLOAT -> decimal();
      case VALUE_TRUE, VALUE_FALSE -> make.booleanNode(parser.getBooleanValue());
      default -> make.nullNode();
    };
  }

  /** Keeps every digit, of any number that a double can come near. */
  private JsonNode decimal() {
    String digits = parser.getString();
    double nearest = parser.getDoubleValue();
    if (!Double.isFinite(nearest)) {
      throw Problem.invalid(
          "%s holds %s at %s; use a finite number, or null"
              .formatted(field, value(), parser.streamReadContext().pathAsPointer()));
    }
    // A BigDecimal has no negative zero, and no room for the exponent of 1e-9999999999.
    return nearest == 0 ? DoubleNode.valueOf(nearest) : DecimalNode.valueOf(new BigDecimal(digits));
  }

  private String retained(String text) {
    retainedBytes += 2L * text.length();
    return text;
  }

  public Problem mismatch(String expected) {
    return Problem.invalid(field + " must be " + expected + ", not " + value());
  }

  /** The current value as a message cites it. */
  public String value() {
    return switch (parser.currentToken()) {
      case START_OBJECT -> "an object";
      case START_ARRAY -> "an array";
      case VALUE_STRING -> Excerpts.quoted(parser.getString());
      default -> Excerpts.clipped(parser.getString(), 64);
    };
  }

  @Override
  public void close() {
    parser.close();
  }
}
