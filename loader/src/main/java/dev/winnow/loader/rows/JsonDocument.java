package dev.winnow.loader.rows;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.core.exc.JacksonIOException;

/**
 * Top-level values one after another, or in an array. Each is a row, or holds rows where a {@link
 * JsonLayout} says. Broken syntax ends the file, since the next row cannot be found.
 */
final class JsonDocument extends JsonSource {
  /** A value that is read whole takes about a byte of heap for each character. */
  private static final long MAX_WHOLE_CHARS = Runtime.getRuntime().maxMemory() / 3;

  private final JsonParser parser;
  private final boolean isArray;
  private final @Nullable JsonLayout layout;
  private final boolean readsWhole;

  private Iterator<?> rowsInMemory = Collections.emptyIterator();
  private boolean isAmongRows;
  private boolean hasNotedLayout;

  /**
   * @param readsWhole whether each top-level value is read into memory, because it is stored by
   *     column or its start does not show its layout
   */
  JsonDocument(
      TextInput text,
      boolean isArray,
      @Nullable JsonLayout layout,
      boolean readsWhole,
      ReadOptions options) {
    super(text, options);
    this.parser = JsonTree.READER.createParser(text);
    this.isArray = isArray;
    this.layout = layout;
    this.readsWhole = readsWhole;
  }

  /** Moves to the next top-level value, and returns whether there is one. */
  static boolean advance(JsonParser parser, boolean isArray) {
    for (JsonToken token; (token = parser.nextToken()) != null; ) {
      int depth = parser.streamReadContext().getNestingDepth();
      boolean isOuterBracket =
          (token == JsonToken.START_ARRAY && depth == 1)
              || (token == JsonToken.END_ARRAY && depth == 0);
      if (!isArray || !isOuterBracket) {
        return true;
      }
    }
    return false;
  }

  @Override
  @Nullable Object nextValue() throws IOException {
    try {
      Object row = nextRow();
      checkDecoded(row);
      return row;
    } catch (JacksonIOException e) {
      throw e.getCause();
    } catch (JacksonException e) {
      position = parser.currentLocation().getLineNr();
      throw new BadInputException(describe(e));
    }
  }

  private @Nullable Object nextRow() throws IOException {
    while (true) {
      text.startRow();
      if (rowsInMemory.hasNext()) {
        return checked(rowsInMemory.next());
      }
      if (isAmongRows && !parser.nextToken().isStructEnd()) {
        position = parser.currentTokenLocation().getLineNr();
        if (parser.currentToken() != JsonToken.PROPERTY_NAME) {
          return checked(JsonTree.read(parser));
        }
        String key = parser.currentName();
        parser.nextToken();
        return keyed(key, JsonTree.read(parser));
      }
      isAmongRows = false;
      skipTo(isArray ? 1 : 0);
      if (!advance(parser, isArray)) {
        return null;
      }
      position = parser.currentTokenLocation().getLineNr();
      if (readsWhole) {
        rowsInMemory = rowsOf(readWhole());
      } else if (layout == null) {
        return checked(JsonTree.read(parser));
      } else {
        enter(layout);
      }
    }
  }

  private void enter(JsonLayout rows) throws BadRowException {
    boolean isThere = true;
    for (String key : rows.path().keys()) {
      isThere = isThere && moveToField(key);
    }
    if (!isThere || !parser.currentToken().isStructStart()) {
      throw noRows(rows);
    }
    isAmongRows = true;
  }

  private BadRowException noRows(JsonLayout rows) {
    return new BadRowException(
        place(), "there are no rows under " + Values.show(rows.path().toString()), null);
  }

  private boolean moveToField(String key) {
    if (parser.currentToken() != JsonToken.START_OBJECT) {
      return false;
    }
    int depth = parser.streamReadContext().getNestingDepth();
    for (String name; (name = parser.nextName()) != null; skipTo(depth)) {
      parser.nextToken();
      if (name.equals(key)) {
        return true;
      }
    }
    return false;
  }

  private void skipTo(int depth) {
    while (parser.streamReadContext().getNestingDepth() > depth) {
      text.startRow();
      parser.nextToken();
    }
  }

  private @Nullable Object readWhole() {
    long start = text.position;
    return JsonTree.readLarge(
        parser,
        () -> {
          text.startRow();
          if (text.position - start > MAX_WHOLE_CHARS) {
            throw new BadInputException(
                "JSON that is stored by column is read into memory, and this is too large;"
                    + " write a row on each line, or raise -Xmx in WINNOW_JAVA_OPTS");
          }
        });
  }

  private Iterator<?> rowsOf(@Nullable Object value) throws BadRowException {
    List<?> values = Collections.singletonList(value);
    JsonLayout found = layout != null ? layout : JsonLayout.find(values, false, options);
    if (found == null) {
      return values.iterator();
    }
    List<String> leftOut = new ArrayList<>(found.passedOver(value));
    Iterator<?> rows =
        switch (found.in(value)) {
          case Map<?, ?> columns when found.isByColumn() -> JsonColumns.rows(columns, leftOut);
          case Map<?, ?> map ->
              map.entrySet().stream().map(e -> keyed("" + e.getKey(), e.getValue())).iterator();
          case List<?> list -> list.iterator();
          case null, default -> throw noRows(found);
        };
    noteLayout(found, leftOut);
    return rows;
  }

  /** Says, once, where the rows are taken from. */
  void noteLayout(JsonLayout found, List<String> leftOut) {
    if (!hasNotedLayout) {
      hasNotedLayout = true;
      boolean isRoot = found.path().keys().isEmpty();
      options.notes.accept(
          "%s: rows from the %s of %s%s"
              .formatted(
                  text.name(),
                  found.isByColumn() ? "columns" : "items",
                  isRoot ? "the outer object" : Values.show(found.path().toString()),
                  leftOut.isEmpty() ? "" : ", leaving out " + Values.list(leftOut)));
    }
  }

  /** A row that is kept under a key, which is its id unless it has its own. */
  private static Map<String, @Nullable Object> keyed(String key, @Nullable Object value) {
    Map<String, @Nullable Object> row = new LinkedHashMap<>();
    if (value instanceof Map<?, ?> fields) {
      fields.forEach((name, field) -> row.put(String.valueOf(name), field));
    } else {
      row.put("vector", value);
    }
    if (ColumnNames.find(row.keySet(), null, ColumnNames.ID).isEmpty()) {
      row.put("id", key);
    }
    return row;
  }

  private void checkDecoded(@Nullable Object value) throws BadRowException {
    if (value instanceof String string) {
      text.checkDecoded(string, place());
    } else if (value instanceof Map<?, ?> map) {
      checkDecoded(map.keySet());
      checkDecoded(map.values());
    } else if (value instanceof Iterable<?> items) {
      for (Object item : items) {
        checkDecoded(item);
      }
    }
  }
}
