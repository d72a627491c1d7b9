package dev.winnow.cli;

import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;

/**
 * A command of {@code winnow}. Results go to {@link #out} and everything else to {@link #err}.
 * {@link Failures} turns an exception into one line, with status 2 for wrong usage and otherwise 1.
 */
abstract class Subcommand implements Callable<Integer> {
  @Spec private CommandSpec spec;

  /** Returns false for status 1 after a failure that is already reported, such as refused rows. */
  abstract boolean run() throws IOException, InterruptedException;

  @Override
  public final Integer call() throws IOException, InterruptedException {
    return run() ? ExitCode.OK : ExitCode.SOFTWARE;
  }

  final CommandLine command() {
    return spec.commandLine();
  }

  final PrintWriter out() {
    return command().getOut();
  }

  final PrintWriter err() {
    return command().getErr();
  }

  /** Prints one line of results, the same in every locale. The values may come from a server. */
  @SuppressWarnings("AnnotateFormatMethod") // The annotation is not a dependency.
  final void print(String format, @Nullable Object... values) {
    out().println(Failures.printable(String.format(Locale.ROOT, format, values)));
  }

  /** Refuses wrong usage. */
  final void require(boolean holds, String message) {
    if (!holds) {
      throw new ParameterException(command(), message);
    }
  }

  /** A measurement takes minutes, so a path that would fail is refused before it starts. */
  final void requireWritable(String option, @Nullable Path file) {
    if (file != null && !Destination.isStandardStream(file)) {
      Path existing = Files.exists(file) ? file : file.toAbsolutePath().getParent();
      require(
          !Files.isDirectory(file) && existing != null && Files.isWritable(existing),
          option + " " + file + " cannot be written; name a file in a writable directory");
    }
  }

  final ParameterException usageError(IllegalArgumentException cause) {
    return new ParameterException(command(), Failures.describe(cause), cause);
  }
}
