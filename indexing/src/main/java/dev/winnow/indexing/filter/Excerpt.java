package dev.winnow.indexing.filter;

import java.nio.charset.StandardCharsets;
import tools.jackson.databind.JsonNode;

/** Quotes a user's value in an error message: short, on one line, and valid Unicode. */
public final class Excerpt {
  private static final int LONGEST = 80;

  private Excerpt() {}

  /** The start of the string, in quotes, with control characters and lone surrogates escaped. */
  public static String of(String string) {
    StringBuilder quoted = new StringBuilder("\"");
    int at = 0;
    while (at < string.length() && at < LONGEST) {
      int codePoint = string.codePointAt(at);
      if (Character.isISOControl(codePoint)
          || Character.getType(codePoint) == Character.SURROGATE) {
        quoted.append("\\u%04x".formatted(codePoint));
      } else {
        quoted.appendCodePoint(codePoint);
      }
      at += Character.charCount(codePoint);
    }
    return quoted.append(at < string.length() ? "...\"" : "\"").toString();
  }

  /** The start of a text, without quotes. */
  public static String clipped(String text, int maxChars) {
    String kept = text.length() <= maxChars ? text : text.substring(0, maxChars) + "...";
    // Strict JSON parsers reject half a surrogate pair; the round trip makes it a question mark.
    return new String(kept.getBytes(StandardCharsets.UTF_8), StandardCharsets.UTF_8);
  }

  static String of(JsonNode json) {
    return switch (json.getNodeType()) {
      case STRING -> of(json.stringValue());
      case ARRAY -> json.isEmpty() ? "[]" : "an array";
      case OBJECT -> json.isEmpty() ? "{}" : "an object";
      case NULL, MISSING -> "null";
      case BINARY, POJO -> "a Java object";
      case NUMBER, BOOLEAN -> clipped(json.toString(), LONGEST);
    };
  }
}
