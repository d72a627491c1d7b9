package dev.winnow.loader.rows;

import java.util.AbstractList;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.core.StreamReadConstraints;
import tools.jackson.core.StreamReadFeature;
import tools.jackson.core.json.JsonFactory;
import tools.jackson.core.json.JsonReadFeature;
import tools.jackson.databind.DeserializationFeature;
import tools.jackson.databind.ObjectReader;
import tools.jackson.databind.json.JsonMapper;

/**
 * Reads a JSON value into maps and lists. Unlike Jackson's binding, it leaves what it has read so
 * far if the text breaks off, and keeps every digit of the numbers in metadata.
 */
final class JsonTree {
  /** Takes NaN, as Python writes it, and the comments and last commas that people leave. */
  static final ObjectReader READER =
      JsonMapper.builder(
              JsonFactory.builder()
                  // The server takes keys of any length, so an export may have them.
                  .streamReadConstraints(
                      StreamReadConstraints.builder().maxNameLength(Integer.MAX_VALUE).build())
                  .build())
          .enable(
              JsonReadFeature.ALLOW_NON_NUMERIC_NUMBERS,
              JsonReadFeature.ALLOW_JAVA_COMMENTS,
              JsonReadFeature.ALLOW_TRAILING_COMMA)
          .enable(StreamReadFeature.STRICT_DUPLICATE_DETECTION)
          .disable(DeserializationFeature.FAIL_ON_TRAILING_TOKENS)
          .build()
          .readerFor(Object.class);

  private static final ObjectReader LITERAL_READER =
      READER
          .with(JsonReadFeature.ALLOW_SINGLE_QUOTES)
          .with(DeserializationFeature.FAIL_ON_TRAILING_TOKENS);

  /** A string, or else a word. NumPy prints no comma between two strings, so that gap is taken. */
  private static final Pattern TOKEN =
      Pattern.compile(
          "('(?:[^'\\\\]++|\\\\.)*+'|\"(?:[^\"\\\\]++|\\\\.)*+\")(\\s+(?=['\"]))?|[A-Za-z]+");

  private static final Pattern ESCAPE = Pattern.compile("\\\\(.)");

  private final JsonParser parser;
  private final @Nullable Runnable afterEachPart;

  private JsonTree(JsonParser parser, @Nullable Runnable afterEachPart) {
    this.parser = parser;
    this.afterEachPart = afterEachPart;
  }

  /** Reads the value that starts at the current token. */
  static @Nullable Object read(JsonParser parser) {
    return new JsonTree(parser, null).whole();
  }

  /** As {@link #read}, for a value with many vectors, which are kept unboxed. */
  static @Nullable Object readLarge(JsonParser parser, Runnable afterEachPart) {
    return new JsonTree(parser, afterEachPart).whole();
  }

  /** Adds the value to {@code values} before reading its content, which may fail. */
  static void readInto(List<@Nullable Object> values, JsonParser parser) {
    JsonTree tree = new JsonTree(parser, null);
    values.add(tree.begin(false));
    tree.fill(values.getLast(), false);
  }

  private @Nullable Object whole() {
    Object value = begin(false);
    fill(value, false);
    return value;
  }

  /** A scalar, or an empty map or list. */
  private @Nullable Object begin(boolean isExact) {
    return switch (parser.currentToken()) {
      case START_OBJECT -> new LinkedHashMap<String, Object>();
      case START_ARRAY -> afterEachPart == null ? new ArrayList<>() : new PackedList();
      case VALUE_STRING -> parser.getString();
      case VALUE_NUMBER_INT -> parser.getNumberValue();
      case VALUE_NUMBER_FLOAT -> isExact && !parser.isNaN() ? exact() : parser.getDoubleValue();
      case VALUE_TRUE, VALUE_FALSE -> parser.getBooleanValue();
      default -> null;
    };
  }

  private Object exact() {
    String spelling = parser.getString();
    Double rounded = Double.valueOf(spelling);
    return rounded.toString().equals(spelling) ? rounded : parser.getDecimalValue();
  }

  @SuppressWarnings("unchecked") // They come from begin.
  private void fill(@Nullable Object value, boolean isExact) {
    if (value instanceof Map<?, ?> map) {
      for (String name; (name = parser.nextName()) != null; ) {
        parser.nextToken();
        boolean isMetadata = isExact || name.equals("metadata");
        Object field = begin(isMetadata);
        ((Map<String, @Nullable Object>) map).put(name, field);
        fill(field, isMetadata);
      }
    } else if (value instanceof List<?> list) {
      while (parser.nextToken() != JsonToken.END_ARRAY) {
        Object item = begin(isExact);
        ((List<@Nullable Object>) list).add(item);
        fill(item, isExact);
      }
      if (list instanceof PackedList packed) {
        packed.pack();
      }
    }
    if (afterEachPart != null) {
      afterEachPart.run();
    }
  }

  /** A list that, once complete, keeps doubles in a third of the space. */
  private static final class PackedList extends AbstractList<@Nullable Object> {
    private List<@Nullable Object> items = new ArrayList<>();
    private double @Nullable [] doubles;

    void pack() {
      if (items.stream().allMatch(item -> item instanceof Double)) {
        doubles = items.stream().mapToDouble(item -> item instanceof Double d ? d : 0).toArray();
        items = List.of();
      }
    }

    @Override
    public boolean add(@Nullable Object item) {
      return items.add(item);
    }

    @Override
    public @Nullable Object get(int index) {
      return doubles == null ? items.get(index) : Double.valueOf(doubles[index]);
    }

    @Override
    public int size() {
      return doubles == null ? items.size() : doubles.length;
    }
  }

  /**
   * Reads a list or a dictionary in a cell, written as JSON or as Python prints it. Null for
   * anything else.
   */
  static @Nullable Object parseLiteral(String cell) {
    if (!cell.startsWith("[") && !cell.startsWith("{")) {
      return null;
    }
    String json =
        TOKEN
            .matcher(cell)
            .replaceAll(
                token ->
                    Matcher.quoteReplacement(
                        token.group(1) == null
                            ? word(token.group())
                            : string(token.group(1)) + (token.group(2) == null ? "" : ",")));
    try {
      return LITERAL_READER.readValue(json);
    } catch (JacksonException _) {
      return null;
    }
  }

  private static String word(String word) {
    return switch (word) {
      case "True" -> "true";
      case "False" -> "false";
      case "None", "nan" -> "null";
      default -> word;
    };
  }

  /** Python prints a no-break space as a backslash and {@code xa0}. */
  private static String string(String quoted) {
    return ESCAPE.matcher(quoted).replaceAll(e -> e.group(1).equals("x") ? "\\\\u00" : "$0");
  }
}
