package dev.winnow.cli;

import java.io.Closeable;
import java.io.IOException;
import java.util.concurrent.CountDownLatch;
import picocli.CommandLine;
import picocli.CommandLine.ExitCode;

/**
 * Closes a resource exactly once: when its command ends, or on SIGTERM or Ctrl-C if that is sooner.
 * Only the command's thread may call it.
 */
final class ShutdownHook implements Closeable {
  private final Closeable resource;
  private final CommandLine command;
  private final Thread hook = new Thread(this::onSignal, "shutdown");
  private volatile boolean signalExpected;
  private boolean closed;

  private ShutdownHook(Closeable resource, CommandLine command) {
    this.resource = resource;
    this.command = command;
  }

  /** Takes ownership of {@code resource}. */
  static ShutdownHook closing(Closeable resource, CommandLine command) {
    ShutdownHook shutdown = new ShutdownHook(resource, command);
    Runtime.getRuntime().addShutdownHook(shutdown.hook);
    return shutdown;
  }

  /**
   * Prints a line and waits for a signal. From here on that is how the command is meant to end, so
   * the process exits with 0 rather than the 143 that service managers report as a failure.
   */
  void announceAndWait(String line) throws InterruptedException {
    signalExpected = true;
    command.getOut().println(line);
    command.getOut().flush();
    new CountDownLatch(1).await();
  }

  @Override
  public void close() throws IOException {
    closeOnce();
    try {
      Runtime.getRuntime().removeShutdownHook(hook);
    } catch (IllegalStateException signalled) {
      // The JVM is shutting down, so exit blocks, and no failure caused by the signal is reported.
      Runtime.getRuntime().exit(ExitCode.SOFTWARE);
    }
  }

  private synchronized void closeOnce() throws IOException {
    if (!closed) {
      closed = true;
      resource.close();
    }
  }

  private void onSignal() {
    int status = ExitCode.OK;
    try {
      closeOnce();
    } catch (IOException | RuntimeException e) {
      status = Failures.report(e, command);
    }
    if (signalExpected) {
      Runtime.getRuntime().halt(status);
    }
  }
}
