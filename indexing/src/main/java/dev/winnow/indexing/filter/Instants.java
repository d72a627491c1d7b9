package dev.winnow.indexing.filter;

import java.time.DateTimeException;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.lucene.util.BytesRef;
import org.jspecify.annotations.Nullable;

/**
 * Decides which strings are ISO 8601 instants. Indexing depends on the answer, so the grammar is
 * part of the stored format and is spelled out here instead of left to a JDK formatter.
 */
final class Instants {
  private static final String ZONE =
      "(?: ?(?:[Zz]|UTC|GMT|(?:UTC|GMT)?([+-]\\d\\d(?::?\\d\\d)?)(?: [A-Z]{3,5})?))?"
          + "(?:\\[([\\w/+:-]{1,64})\\])?";
  private static final String SECONDS = "(\\d\\d)(?:[.,](\\d{1,18}))?";
  private static final Pattern EXTENDED =
      Pattern.compile(
          "(\\d{4})-(\\d\\d)-(\\d\\d)(?:[Tt ](\\d\\d):(\\d\\d)(?::" + SECONDS + ")?" + ZONE + ")?");
  private static final Pattern BASIC =
      Pattern.compile(
          "(\\d{4})(\\d\\d)(\\d\\d)(?:[Tt](\\d\\d)(\\d\\d)(?:" + SECONDS + ")?" + ZONE + ")?");

  private static final int BASIC_DATE_LENGTH = 8;
  private static final int EXTENDED_DATE_LENGTH = 10;

  private Instants() {}

  /** The instant, in UTC if the text has no zone, or null if the text is not a date or a time. */
  static @Nullable Instant parse(String text) {
    if (text.length() < BASIC_DATE_LENGTH || !Character.isDigit(text.charAt(0))) {
      return null;
    }
    Matcher parts = (text.charAt(4) == '-' ? EXTENDED : BASIC).matcher(text);
    if (!parts.matches()) {
      return null;
    }
    String fraction = parts.group(7);
    String offset = parts.group(8);
    String zone = offset == null ? parts.group(9) : offset;
    try {
      return LocalDateTime.of(
              number(parts, 1),
              number(parts, 2),
              number(parts, 3),
              number(parts, 4),
              number(parts, 5),
              number(parts, 6),
              fraction == null ? 0 : Integer.parseInt(fraction + "00000000", 0, 9, 10))
          .atZone(zone == null ? ZoneOffset.UTC : ZoneId.of(zone))
          .toInstant();
    } catch (DateTimeException notADate) {
      return null;
    }
  }

  /** Whether an instant is spelled as eight digits alone, which could as well be an id. */
  static boolean isOnlyDigits(String instant) {
    return instant.length() == BASIC_DATE_LENGTH;
  }

  /**
   * Whether a text could be an instant that formats 1 and 2 indexed only as a string. They knew the
   * extended form alone, with nothing but an offset or Z after the time.
   */
  static boolean mayLackPoint(BytesRef text) {
    if (text.length < BASIC_DATE_LENGTH) {
      return false;
    }
    for (int at = EXTENDED_DATE_LENGTH + 1; at < text.length; at++) {
      byte c = text.bytes[text.offset + at];
      if (c == ' ' || c == 'U' || c == 'G' || c == '[') {
        return true;
      }
    }
    return text.bytes[text.offset + 4] != '-';
  }

  private static int number(Matcher parts, int group) {
    String digits = parts.group(group);
    return digits == null ? 0 : Integer.parseInt(digits);
  }
}
