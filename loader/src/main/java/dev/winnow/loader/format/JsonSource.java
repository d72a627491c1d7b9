package dev.winnow.loader.format;

import dev.winnow.loader.input.BadFileException;
import dev.winnow.loader.input.BadRowException;
import dev.winnow.loader.input.Place;
import dev.winnow.loader.input.TextInput;
import dev.winnow.loader.value.LenientJson;
import java.io.BufferedReader;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.core.exc.JacksonIOException;
import tools.jackson.core.exc.UnexpectedEndOfInputException;

/** Rows in JSON: one on each line, or one after another in a document. */
abstract sealed class JsonSource implements Source {
  /** An object whose second line goes on with it, where JSON Lines would start another. */
  private static final Pattern CONTINUED =
      Pattern.compile("\\s*+\\{[^\\r\\n]*+(?<=[,{\\[] ?)\\s++[-\"\\d]");

  final TextInput text;
  long line;

  private JsonSource(TextInput text) {
    this.text = text;
  }

  static boolean looksLikeJson(TextInput text) {
    String first = firstLine(text);
    return first.startsWith("{") || first.startsWith("[");
  }

  static Source open(TextInput text) {
    String first = firstLine(text);
    boolean isVector = first.matches("(?s)\\[\\s*[-\\dNI].*");
    if (first.startsWith("[") && !isVector) {
      return new Document(text, true);
    }
    boolean continues = CONTINUED.matcher(text.head()).lookingAt() || first.equals("{");
    return continues ? new Document(text, false) : new Lines(text);
  }

  private static String firstLine(TextInput text) {
    return text.head().lines().filter(line -> !isPadding(line)).findFirst().orElse("").strip();
  }

  private static boolean isPadding(String line) {
    return line.isBlank() || line.startsWith("//") || TextInput.isCodeFence(line);
  }

  private static String describe(JacksonException e) {
    if (e instanceof UnexpectedEndOfInputException
        || e.getOriginalMessage().contains("end-of-input")) {
      return "the JSON is cut short";
    }
    String column = e.getLocation() == null ? "" : " at column " + e.getLocation().getColumnNr();
    // The rest of Jackson's message is about its own settings.
    return "broken JSON%s: %s"
        .formatted(
            column, e.getOriginalMessage().replaceFirst("(?s)(: enable| \\(for |: was).*", ""));
  }

  Object checked(@Nullable Object value) throws BadRowException {
    if (value instanceof Map || value instanceof List) {
      return value;
    }
    throw new BadRowException(
        place(),
        "a row must be an object, such as {\"id\": ..., \"vector\": [...]}, or an array of numbers",
        String.valueOf(value));
  }

  @Override
  public Place place() {
    return Place.line(text.name(), Math.max(line, 1));
  }

  @Override
  public double progress() {
    return text.progress();
  }

  @Override
  public void close() throws IOException {
    text.close();
  }

  /** JSON Lines. A broken line costs only itself. */
  private static final class Lines extends JsonSource {
    private final BufferedReader lines;
    private final Queue<Object> restOfLine = new ArrayDeque<>();

    Lines(TextInput text) {
      super(text);
      this.lines = new BufferedReader(text, 1 << 16);
    }

    @Override
    public @Nullable Object next() throws IOException {
      while (restOfLine.isEmpty()) {
        text.startRow();
        line++;
        String content = lines.readLine();
        if (content == null) {
          return null;
        }
        content = TextInput.withoutMark(content).strip();
        if (!isPadding(content)) {
          text.checkDecoded(content, place());
          restOfLine.addAll(parse(content));
        }
      }
      return restOfLine.remove();
    }

    /** A line has two rows where files without a last line end were joined. */
    private List<Object> parse(String content) throws BadRowException {
      List<Object> rows = new ArrayList<>(1);
      int end = content.length() - (content.endsWith("},") ? 1 : 0);
      try (JsonParser parser = LenientJson.READER.createParser(content.substring(0, end))) {
        while (parser.nextToken() != null) {
          rows.add(checked(LenientJson.READER.readValue(parser)));
        }
        return rows;
      } catch (JacksonException e) {
        throw new BadRowException(place(), describe(e), content);
      }
    }
  }

  /** An array of rows, or rows printed over several lines each. Nothing follows broken syntax. */
  private static final class Document extends JsonSource {
    private final JsonParser parser;
    private final boolean isArray;

    Document(TextInput text, boolean isArray) {
      super(text);
      this.parser = LenientJson.READER.createParser(text);
      this.isArray = isArray;
    }

    @Override
    public @Nullable Object next() throws IOException {
      text.startRow();
      try {
        JsonToken token = parser.nextToken();
        while (isArray && isOuterBracket(token)) {
          token = parser.nextToken();
        }
        if (token == null) {
          return null;
        }
        line = parser.currentTokenLocation().getLineNr();
        Object row = checked(LenientJson.READER.readValue(parser));
        checkDecoded(row);
        return row;
      } catch (JacksonIOException e) {
        throw e.getCause();
      } catch (JacksonException e) {
        line = parser.currentLocation().getLineNr();
        throw new BadFileException(place().toString(), describe(e));
      }
    }

    private boolean isOuterBracket(@Nullable JsonToken token) {
      int depth = parser.streamReadContext().getNestingDepth();
      return (token == JsonToken.START_ARRAY && depth == 1)
          || (token == JsonToken.END_ARRAY && depth == 0);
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
}
