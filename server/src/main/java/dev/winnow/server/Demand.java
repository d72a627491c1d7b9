package dev.winnow.server;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.util.Arrays;

/**
 * What scheduling needs of a search's body, skimmed from its bytes so that a refusal costs no
 * parsing. Nothing is checked, and an unusual spelling is overlooked: the parser and the engine
 * still see it once the search runs.
 *
 * @param timeoutMillis the shortest {@code timeout_ms}, or 0 for none
 * @param exact whether any search is exact
 * @param searches how many there are
 */
record Demand(long timeoutMillis, boolean exact, int searches) {
  /** The nesting of a search's fields in a body of its own, and in a batch. */
  static final int SINGLE = 1;

  static final int BATCHED = 3;

  private static final byte[] TIMEOUT = "timeout_ms".getBytes(US_ASCII);
  private static final byte[] EXACT = "exact".getBytes(US_ASCII);
  private static final int MAX_DIGITS = 9;

  static Demand skim(byte[] json, int length, int fieldDepth) {
    long timeout = 0;
    boolean exact = false;
    int searches = 0;
    int depth = 0;
    for (int i = 0; i < length; i++) {
      switch (json[i]) {
        case '{', '[' -> searches += ++depth == fieldDepth ? 1 : 0;
        case ',' -> i = RequestParser.skipNumbers(json, i + 1, length) - 1;
        case '}', ']' -> depth--;
        case '"' -> {
          int start = i + 1;
          i = RequestParser.endOfString(json, start, length);
          int colon = skipSpace(json, i + 1, length);
          if (depth == fieldDepth && colon < length && json[colon] == ':') {
            int value = skipSpace(json, colon + 1, length);
            if (Arrays.equals(json, start, i, EXACT, 0, EXACT.length)) {
              exact |= value < length && json[value] == 't';
            } else if (Arrays.equals(json, start, i, TIMEOUT, 0, TIMEOUT.length)) {
              long millis = integer(json, value, length);
              timeout = millis > 0 && (timeout == 0 || millis < timeout) ? millis : timeout;
            }
          }
        }
        default -> {}
      }
    }
    return new Demand(timeout, exact, searches);
  }

  private static int skipSpace(byte[] json, int from, int length) {
    int i = from;
    while (i < length && Character.isWhitespace(json[i])) {
      i++;
    }
    return i;
  }

  /** A number in plain digits, or else 0. */
  private static long integer(byte[] json, int from, int length) {
    long value = 0;
    for (int i = from; i < length && i <= from + MAX_DIGITS; i++) {
      if (json[i] < '0' || json[i] > '9') {
        return json[i] == ',' || json[i] == '}' || Character.isWhitespace(json[i]) ? value : 0;
      }
      value = 10 * value + (json[i] - '0');
    }
    return 0;
  }
}
