package dev.winnow.cli.output;

import java.io.PrintWriter;

/** Progress on one line: rewritten in place on a terminal, and printed now and then to a log. */
public final class StatusLine implements AutoCloseable {
  private static final String ERASE = "\r\u001b[K";
  private static final long LOG_INTERVAL_NANOS = 5_000_000_000L;

  private final PrintWriter err;
  private final boolean terminal;
  private long lastLogged = System.nanoTime();

  public StatusLine(PrintWriter err) {
    this.err = err;
    terminal = ProgressBar.isStderrATerminal();
  }

  public void show(String text) {
    if (terminal) {
      err.print(ERASE + text);
    } else if (System.nanoTime() - lastLogged >= LOG_INTERVAL_NANOS) {
      lastLogged = System.nanoTime();
      err.println(text);
    }
    err.flush();
  }

  @Override
  public void close() {
    if (terminal) {
      err.print(ERASE);
      err.flush();
    }
  }
}
