package dev.winnow.server;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.winnow.indexing.filter.Excerpt;
import dev.winnow.indexing.filter.RecordFilter;
import dev.winnow.indexing.model.InvalidInputException;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.function.Consumer;
import java.util.function.LongConsumer;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonToken;
import tools.jackson.core.TokenStreamLocation;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.DecimalNode;
import tools.jackson.databind.node.DoubleNode;
import tools.jackson.databind.node.JsonNodeFactory;
import tools.jackson.databind.node.ObjectNode;

/**
 * Strict, streaming reads of a request's JSON. Each read takes the value that the parser stands on
 * and throws a {@link Problem} naming the field, the value and what would do. Broken syntax is a
 * {@link JacksonException}, which {@link RequestParser#describe} puts into words. Not thread-safe.
 */
final class JsonInput implements AutoCloseable {
  /** Bounds the heap that one body's trees can take; four full {@code $in} lists fit. */
  private static final int MAX_BODY_NODES = 300_000;

  /** What a string or a vector takes besides its content, with its place in a list. */
  private static final int OBJECT_BYTES = 64;

  /** As much of a filter's spelling as a log line has use for. */
  private static final int MAX_EXCERPT_BYTES = 2_048;

  /** A value, with its string and its place in its parent, where references take eight bytes. */
  private static final int NODE_BYTES = 96;

  /** A key's string and map entry, and its entry in the parser's check for repeats. */
  private static final int KEY_BYTES = 160;

  private final byte[] utf8;
  private final int start;
  private final RequestParser parser;
  private final int maxNodes;
  private final LongConsumer account;
  private String field = "the body";
  private String filterExcerpt = "";
  private long retainedBytes;
  private int nodes;

  /** Takes an account as {@link #readBody} does. */
  JsonInput(byte[] utf8, int length, int maxNodes, LongConsumer account) {
    this.utf8 = utf8;
    this.start = byteOrderMarkLength(utf8, 0, length);
    this.parser = RequestParser.open(utf8, start, length - start);
    this.maxNodes = maxNodes;
    this.account = account;
  }

  /** Reads an object's fields, from just inside its opening brace. */
  @FunctionalInterface
  interface Shape<T> {
    T read(JsonInput in);
  }

  /**
   * Reads a body that holds one object. An empty body is an empty object.
   *
   * @param account is given the heap of every string, vector, tree and filter as it is read, and a
   *     negative number for what is no longer needed; it may throw to end the reading
   */
  static <T> T readBody(byte[] utf8, int length, LongConsumer account, Shape<T> shape) {
    requireUtf8(utf8, 0, length);
    try (JsonInput in = new JsonInput(utf8, length, MAX_BODY_NODES, account)) {
      if (in.parser.nextToken() == null) {
        return readBody(new byte[] {'{', '}'}, 2, account, shape);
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
              + RequestParser.describe(e));
    }
  }

  RequestParser parser() {
    return parser;
  }

  /** The name of the field being read. */
  String field() {
    return field;
  }

  void requireObject() {
    if (!parser.hasToken(JsonToken.START_OBJECT)) {
      throw mismatch("a JSON object");
    }
  }

  /** Moves to the next field's value and returns its name, or null at the object's end. */
  @Nullable String nextField() {
    String name = parser.nextName();
    if (name != null) {
      field = name;
      parser.nextToken();
    }
    return name;
  }

  /** Like {@link #nextField()}, but refuses an unknown field and takes a null as left out. */
  @Nullable String nextField(List<String> known) {
    return nextField(known, _ -> {});
  }

  /** The same, and tells {@code nulls} of each field that is null. */
  @Nullable String nextField(List<String> known, Consumer<String> nulls) {
    for (String name; (name = nextField()) != null; ) {
      if (!known.contains(name)) {
        throw unknownField(known);
      }
      if (!isNull()) {
        return name;
      }
      nulls.accept(name);
    }
    return null;
  }

  Problem unknownField(List<String> known) {
    return Problem.invalid(
        "unknown field "
            + Excerpt.of(field)
            + (known.isEmpty() ? "; this route takes none" : "; use " + String.join(", ", known)));
  }

  boolean isNull() {
    return parser.hasToken(JsonToken.VALUE_NULL);
  }

  String string() {
    if (!parser.hasToken(JsonToken.VALUE_STRING)) {
      throw mismatch("a string");
    }
    return currentText();
  }

  /** An id: a string, or an integer of any size, which means its decimal spelling. */
  String id() {
    if (!parser.hasToken(JsonToken.VALUE_STRING) && !parser.hasToken(JsonToken.VALUE_NUMBER_INT)) {
      throw mismatch("a string or an integer");
    }
    return currentText();
  }

  boolean bool() {
    if (!parser.currentToken().isBoolean()) {
      throw mismatch("true or false");
    }
    return parser.getBooleanValue();
  }

  int integer(int min, int max) {
    double value = numberOrNaN();
    if (!(value >= min && value <= max && value == Math.rint(value))) {
      throw mismatch("an integer from " + min + " to " + max);
    }
    return (int) value;
  }

  double number() {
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
  <E extends Enum<E>> E choice(E[] constants) {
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

  static String spelling(Enum<?> constant) {
    return constant.name().toLowerCase(Locale.ROOT);
  }

  /** An array, refused as soon as it passes its limit. An element's problem names its position. */
  <T> List<T> list(int maxSize, Supplier<T> element) {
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
      } catch (Problem | InvalidInputException e) {
        if (e instanceof Problem problem && problem.kind != Problem.Kind.INVALID_REQUEST) {
          throw problem;
        }
        throw Problem.invalid(name + "[" + values.size() + "]: " + e.getMessage());
      }
    }
    return values;
  }

  /** An object with any content. */
  ObjectNode object() {
    requireObject();
    return (ObjectNode) tree();
  }

  /** Reads the value that the parser stands on, and charges its heap as it grows. */
  private JsonNode tree() {
    if (++nodes > maxNodes) {
      throw Problem.invalid(
          "the request's filters hold more than " + maxNodes + " values in all; split it");
    }
    retain(NODE_BYTES);
    JsonNodeFactory make = JsonNodeFactory.instance;
    return switch (parser.currentToken()) {
      case START_OBJECT -> {
        ObjectNode object = make.objectNode();
        for (String key; (key = parser.nextName()) != null; ) {
          parser.nextToken();
          retain(KEY_BYTES);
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
            default -> {
              retain(parser.getStringLength());
              yield make.numberNode(parser.getBigIntegerValue());
            }
          };
      case VALUE_NUMBER_FLOAT -> decimal();
      case VALUE_TRUE, VALUE_FALSE -> make.booleanNode(parser.getBooleanValue());
      default -> make.nullNode();
    };
  }

  /** Keeps every digit, of any number that a double can come near. */
  private JsonNode decimal() {
    String digits = retained(parser.getString());
    double nearest = parser.getDoubleValue();
    if (!Double.isFinite(nearest)) {
      throw Problem.invalid(
          "%s holds %s at %s; use a finite number, or null"
              .formatted(field, value(), parser.streamReadContext().pathAsPointer()));
    }
    // A BigDecimal has no negative zero, and no room for the exponent of 1e-9999999999.
    return nearest == 0 ? DoubleNode.valueOf(nearest) : DecimalNode.valueOf(new BigDecimal(digits));
  }

  /** A filter. Its tree, which is far larger, is charged only until it has been parsed. */
  RecordFilter filter() {
    long before = retainedBytes;
    int from = (int) parser.currentTokenLocation().getByteOffset();
    ObjectNode tree = object();
    int length = (int) parser.currentLocation().getByteOffset() - from;
    filterExcerpt = new String(utf8, start + from, Math.min(length, MAX_EXCERPT_BYTES), UTF_8);
    long treeBytes = retainedBytes - before;
    // Parsing makes a copy of the values, which is smaller than the tree.
    retain(treeBytes);
    RecordFilter filter = RecordFilter.parse(tree);
    retain(RecordFilter.heapBytes(filter) - 2 * treeBytes);
    return filter;
  }

  /** How the last filter read begins, as its sender spelled it. */
  String filterExcerpt() {
    return filterExcerpt;
  }

  void chargeVector(float[] vector) {
    retain(OBJECT_BYTES + (long) Float.BYTES * vector.length);
  }

  private void retain(long bytes) {
    retainedBytes += bytes;
    account.accept(bytes);
  }

  private String retained(String text) {
    retain(2L * text.length());
    return text;
  }

  private String currentText() {
    retain(OBJECT_BYTES);
    return retained(parser.getString());
  }

  Problem mismatch(String expected) {
    return Problem.invalid(field + " must be " + expected + ", not " + value());
  }

  /** The current value as a message cites it. */
  String value() {
    return switch (parser.currentToken()) {
      case START_OBJECT -> "an object";
      case START_ARRAY -> "an array";
      case VALUE_STRING -> Excerpt.of(parser.getString());
      default -> Excerpt.clipped(parser.getString(), 64);
    };
  }

  @Override
  public void close() {
    parser.close();
  }

  /**
   * Refuses UTF-16, which Windows tools write by default, with a clear message. Jackson could
   * detect and decode it, but a bulk body is cut into lines by bytes, which works only in UTF-8.
   */
  static void requireUtf8(byte[] start, int offset, int length) {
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

  static int byteOrderMarkLength(byte[] utf8, int offset, int length) {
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
}
