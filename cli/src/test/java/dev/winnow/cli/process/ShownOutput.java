package dev.winnow.cli.process;

import java.util.regex.Pattern;

/** Lets a test compare what a command prints with what a page shows. */
public final class ShownOutput {
  private ShownOutput() {}

  /** Without white space, timings, or digits that depend on the processor's rounding. */
  public static String comparable(String output) {
    return Pattern.compile("\\d+\\.\\d+")
        .matcher(output.replaceAll("\\s", "").replaceAll("\"took_ms\":[-+.eE\\d]+", ""))
        .replaceAll(number -> Long.toString(Math.round(1e4 * Double.parseDouble(number.group()))));
  }
}
