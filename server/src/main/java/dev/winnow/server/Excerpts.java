package dev.winnow.server;

import static java.nio.charset.StandardCharsets.UTF_8;

/** Makes a user's text safe to repeat: bounded in length, and well-formed Unicode. */
final class Excerpts {
  private Excerpts() {}

  /** A value, in quotes, as a message cites it. */
  static String quoted(String value) {
    return '"' + clipped(value, 64) + '"';
  }

  static String ofMessage(String message) {
    return clipped(message, 1_000);
  }

  static String clipped(String text, int maxChars) {
    String kept = text.length() <= maxChars ? text : text.substring(0, maxChars) + "...";
    // Strict JSON parsers reject half a surrogate pair; the round trip makes it a question mark.
    return new String(kept.getBytes(UTF_8), UTF_8);
  }
}
