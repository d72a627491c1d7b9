package dev.winnow.cli.output;

import dev.winnow.loader.LoadProgress;
import java.io.Console;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Locale;

/** A load's progress: a bar redrawn on a terminal, else a plain line now and then. Thread-safe. */
public final class ProgressBar implements AutoCloseable {
  private static final String ERASE = "\r\u001b[K";
  private static final int BAR_CHARS = 16;
  private static final Duration LOG_INTERVAL = Duration.ofSeconds(10);

  private final PrintWriter err;
  private final boolean isTerminal;
  private Duration lastLogged = Duration.ZERO;
  private String bar = "";

  public ProgressBar(PrintWriter err, boolean isTerminal) {
    this.err = err;
    this.isTerminal = isTerminal;
  }

  /** The JDK's console speaks for stdin and stdout, so it is asked only where Linux cannot be. */
  @SuppressWarnings("SystemConsoleNull") // It can be null again since JDK 25.
  public static boolean isStderrATerminal() {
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

  public synchronized void show(LoadProgress progress) {
    if (isTerminal) {
      int filled = (int) (progress.share() * BAR_CHARS);
      String drawn = "[" + "#".repeat(filled) + "-".repeat(BAR_CHARS - filled) + "] ";
      bar = (Double.isNaN(progress.share()) ? "" : drawn) + describe(progress);
      // A line that wraps cannot be erased.
      bar = bar.substring(0, Math.min(bar.length(), 79));
      err.print(ERASE + bar);
    } else if (progress.elapsed().minus(lastLogged).compareTo(LOG_INTERVAL) >= 0) {
      lastLogged = progress.elapsed();
      err.println(describe(progress));
    }
    err.flush();
  }

  /** Prints a line above the bar. */
  public synchronized void note(String text) {
    err.println((isTerminal ? ERASE : "") + Failures.printable(text));
    err.print(bar);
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
    if (!bar.isEmpty()) {
      bar = "";
      err.print(ERASE);
      err.flush();
    }
  }
}
