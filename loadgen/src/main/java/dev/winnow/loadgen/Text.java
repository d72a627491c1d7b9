package dev.winnow.loadgen;

import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** Formats the text of reports, the same in every locale. */
public final class Text {
  private Text() {}

  /** About three significant digits, or a dash for NaN. */
  public static String number(double value) {
    String pattern = value >= 100 ? "%,.0f" : value >= 10 ? "%.1f" : value >= 1 ? "%.2f" : "%.3f";
    return Double.isFinite(value) ? format(pattern, value) : "-";
  }

  @SuppressWarnings("AnnotateFormatMethod") // The annotation is not a dependency.
  public static String format(String pattern, @Nullable Object... values) {
    return String.format(Locale.ROOT, pattern, values);
  }

  /** An HTML or SVG element that holds plain text. The opening tag may have attributes. */
  public static String element(String opening, String text) {
    String escaped = text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;");
    return "<" + opening + ">" + escaped + "</" + opening.split(" ", 2)[0] + ">\n";
  }
}
