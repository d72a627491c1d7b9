package dev.winnow.cli;

import dev.winnow.loader.LoadProgress;
import java.io.Console;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Locale;

/** Progress on one line: redrawn on a terminal, else printed now and then. Thread-safe. */
final class StatusLine implements AutoCloseable {
  private static final String ERASE = "\r\u001b[K";
  private static final int BAR_CHARS = 16;
  private static final Duration LOG_INTERVAL = Duration.ofSeconds(10);

  private final PrintWriter err;
  private final boolean isTerminal;
  private final long startNanos = System.nanoTime();
  private Duration lastLogged = Duration.ZERO;
  private String shown = "";

  StatusLine(PrintWriter err) {
    this(err, isStderrATerminal());
  }

  StatusLine(PrintWriter err, boolean isTerminal) {
    this.err = err;
    this.isTerminal = isTerminal;
  }

  /** The JDK's console describes stdin and stdout, so it is used only where /proc is missing. */
  @SuppressWarnings("SystemConsoleNull") // It can be null again since JDK 25.
  private static boolean isStderrATerminal() {
    if ("dumb".equals(System.getenv("TERM"))) {
      return false;
    }
    try {
      String device = Files.readSymbolicLink(Path.of("/proc/self/fd/2")).toString();
      return device.matches("/dev/(pts/|tty|console).*");
    } catch (IOException _) {
      Console console = System.console();
      return console != null && console.isTerminal();
    }
  }

  void show(String text) {
    show(text, Duration.ofNanos(System.nanoTime() - startNanos));
  }

  void show(LoadProgress progress) {
    int filled = (int) (progress.share() * BAR_CHARS);
    String bar = "[" + "#".repeat(filled) + "-".repeat(BAR_CHARS - filled) + "] ";
    boolean hasBar = isTerminal && !Double.isNaN(progress.share());
    show((hasBar ? bar : "") + describe(progress), progress.elapsed());
  }

  private synchronized void show(String text, Duration elapsed) {
    if (isTerminal) {
      // A line that wraps cannot be erased.
      shown = text.substring(0, Math.min(text.length(), 79));
      err.print(ERASE + shown);
    } else if (elapsed.minus(lastLogged).compareTo(LOG_INTERVAL) >= 0) {
      lastLogged = elapsed;
      err.println(text);
    }
    err.flush();
  }

  /** Prints a line above the progress. */
  synchronized void note(String text) {
    err.println((isTerminal ? ERASE : "") + Failures.printable(text));
    err.print(shown);
    err.flush();
  }

  private static String describe(LoadProgress progress) {
    Duration left = progress.left();
    return (Double.isNaN(progress.share()) ? "" : (int) (100 * progress.share()) + "%  ")
        + String.format(
            Locale.ROOT, "%,d rows  %,.0f/s", progress.loaded(), progress.rowsPerSecond())
        + (left == null ? "" : "  " + clock(left) + " left")
        + (progress.refused() == 0 ? "" : "  " + progress.refused() + " refused");
  }

  private static String clock(Duration time) {
    return String.format(
        Locale.ROOT, "%d:%02d:%02d", time.toHours(), time.toMinutesPart(), time.toSecondsPart());
  }

  @Override
  public synchronized void close() {
    if (!shown.isEmpty()) {
      shown = "";
      err.print(ERASE);
      err.flush();
    }
  }
}
