package dev.winnow.cli;

import java.math.BigDecimal;
import java.time.Duration;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.TypeConversionException;

/** Reads and writes sizes and times as people spell them. */
final class Units {
  private static final String NUMBER = "(\\d{1,15}(?:\\.\\d{1,9})?) ?";
  private static final String PREFIXES = "KMGT";

  private Units() {}

  static String bytes(long bytes) {
    int power = Math.min(PREFIXES.length(), (63 - Long.numberOfLeadingZeros(bytes | 1)) / 10);
    if (power == 0) {
      return bytes + " B";
    }
    double scaled = (double) bytes / (1L << (10 * power));
    return String.format(Locale.ROOT, "%.1f %ciB", scaled, PREFIXES.charAt(power - 1));
  }

  private static long scale(Matcher amount, long unit) {
    try {
      return new BigDecimal(amount.group(1))
          .multiply(BigDecimal.valueOf(unit))
          .toBigInteger()
          .longValueExact();
    } catch (ArithmeticException e) {
      throw new TypeConversionException("'" + amount.group() + "' is too large");
    }
  }

  /** Bytes, or a number of K, M, G or T. They are powers of 1,024, as in {@code -Xmx}. */
  static final class Size implements ITypeConverter<Long> {
    private static final Pattern SIZE = Pattern.compile(NUMBER + "(?:([KMGT])I?)?B?");

    @Override
    public Long convert(String text) {
      Matcher size = SIZE.matcher(text.strip().toUpperCase(Locale.ROOT));
      if (!size.matches()) {
        throw new TypeConversionException("'" + text + "' is not a size such as 512m or 4g");
      }
      int power = size.group(2) == null ? 0 : PREFIXES.indexOf(size.group(2)) + 1;
      return scale(size, 1L << (10 * power));
    }
  }

  /** A {@link Time} in which a bare number is seconds. */
  static final class Seconds implements ITypeConverter<Duration> {
    @Override
    public Duration convert(String text) {
      return new Time().convert(text.matches("[\\d.]+") ? text + "s" : text);
    }
  }

  /**
   * A number of ms, s, m, h or d. The unit is required, since either guess would surprise someone.
   */
  static final class Time implements ITypeConverter<Duration> {
    private static final Pattern TIME = Pattern.compile(NUMBER + "(ms|s|m|h|d)");

    @Override
    public Duration convert(String text) {
      Matcher time = TIME.matcher(text.strip());
      if (text.strip().equals("0")) {
        return Duration.ZERO;
      } else if (!time.matches()) {
        throw new TypeConversionException("'" + text + "' is not a time such as 250ms, 5s or 2m");
      }
      Duration unit =
          switch (time.group(2)) {
            case "ms" -> Duration.ofMillis(1);
            case "s" -> Duration.ofSeconds(1);
            case "m" -> Duration.ofMinutes(1);
            case "h" -> Duration.ofHours(1);
            default -> Duration.ofDays(1);
          };
      return Duration.ofNanos(scale(time, unit.toNanos()));
    }
  }
}
