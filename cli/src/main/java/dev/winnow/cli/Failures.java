package dev.winnow.cli;

import java.io.UncheckedIOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.NoSuchFileException;
import java.nio.file.NotDirectoryException;
import java.security.cert.CertPathBuilderException;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import java.util.stream.Stream;
import picocli.CommandLine;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.UnmatchedArgumentException;

/** Turns what a command throws into one line on stderr and an exit status. */
final class Failures {
  private Failures() {}

  static int reportUsage(ParameterException e, String[] args) {
    CommandLine command = e.getCommandLine();
    if (args.length == 0) {
      command.usage(command.getErr());
      return ExitCode.USAGE;
    }
    String hint = "see '" + command.getCommandSpec().qualifiedName() + " --help'";
    if (e instanceof UnmatchedArgumentException unmatched) {
      List<String> similar = unmatched.getSuggestions();
      if (!similar.isEmpty()) {
        hint = "did you mean " + similar.getFirst() + "?";
      }
    }
    if (e.getArgSpec() instanceof OptionSpec option
        && command.getDefaultValueProvider() instanceof Environment variables
        && e.getValue() != null
        && e.getValue().equals(variables.defaultValue(option))) {
      hint = "the value is from " + Environment.variable(option);
    }
    print(command, describe(e) + " (" + hint + ")");
    return ExitCode.USAGE;
  }

  static int report(Exception e, CommandLine command) {
    boolean isUntrusted =
        Stream.<Throwable>iterate(e, Objects::nonNull, Throwable::getCause)
            .anyMatch(CertPathBuilderException.class::isInstance);
    print(command, describe(e) + (isUntrusted ? " (name a private authority with --ca-cert)" : ""));
    if (System.getenv("WINNOW_DEBUG") != null) {
      e.printStackTrace(command.getErr());
      command.getErr().flush();
    }
    return ExitCode.SOFTWARE;
  }

  /** The cause in words. The JDK's file exceptions give only a path, so this adds what happened. */
  static String describe(Throwable failure) {
    Throwable cause = failure.getCause();
    String message = failure.getMessage();
    boolean onlyWraps =
        failure instanceof ExecutionException
            || failure instanceof CompletionException
            || (failure instanceof UncheckedIOException && String.valueOf(cause).equals(message))
            || message == null;
    if (onlyWraps && cause != null) {
      return describe(cause);
    }
    return switch (failure) {
      case NoSuchFileException e -> e.getFile() + ": no such file or directory";
      case AccessDeniedException e -> e.getFile() + ": permission denied";
      case FileAlreadyExistsException e -> e.getFile() + ": already exists";
      case NotDirectoryException e -> e.getFile() + ": not a directory";
      default -> message == null ? failure + " (set WINNOW_DEBUG=1 for a stack trace)" : message;
    };
  }

  /** Keeps text from files and servers from breaking the line or steering the terminal. */
  static String printable(String text) {
    return text.replaceAll("\\s*\\R\\s*", " ").replaceAll("\\p{Cc}", "?");
  }

  private static void print(CommandLine command, String message) {
    command.getErr().println(command.getCommandSpec().qualifiedName() + ": " + printable(message));
    command.getErr().flush();
  }
}
