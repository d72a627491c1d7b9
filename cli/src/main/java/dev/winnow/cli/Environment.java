package dev.winnow.cli;

import static java.util.Comparator.comparing;

import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.commons.text.similarity.LevenshteinDistance;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.IDefaultValueProvider;
import picocli.CommandLine.Model.ArgSpec;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;

/**
 * The {@code WINNOW_*} variables. As a command's provider of defaults, this gives each option one:
 * {@code --tls-key} falls back on WINNOW_TLS_KEY. Keys have variables and no options, since any
 * user can read a process's arguments.
 */
final class Environment implements IDefaultValueProvider {
  static final String API_KEY = "WINNOW_API_KEY";
  static final String READ_KEY = "WINNOW_READ_KEY";
  static final String TO_API_KEY = "WINNOW_TO_API_KEY";
  private static final String FILE = "_FILE";

  /** The variables that stand for no option of {@code serve}, those of the launcher included. */
  private static final List<String> OTHERS =
      List.of(
          API_KEY,
          API_KEY + FILE,
          READ_KEY,
          READ_KEY + FILE,
          TO_API_KEY,
          TO_API_KEY + FILE,
          "WINNOW_URL",
          "WINNOW_COLLECTION",
          "WINNOW_CA_CERT",
          "WINNOW_DEBUG",
          "WINNOW_JAVA_OPTS",
          "WINNOW_JDK_DIRS",
          "WINNOW_EXTRA_CLASS_PATH");

  /** What Kubernetes sets in every pod beside a service whose name starts with winnow. */
  private static final Pattern SERVICE_LINK =
      Pattern.compile(".*_(SERVICE_(HOST|PORT.*)|PORT_\\d+_TCP.*)=.*|.*=tcp://.*");

  private final Map<String, String> environment;

  Environment() {
    this(System.getenv());
  }

  Environment(Map<String, String> environment) {
    this.environment = environment;
  }

  static String variable(OptionSpec option) {
    return "WINNOW_" + option.longestName().substring(2).replace('-', '_').toUpperCase(Locale.ROOT);
  }

  @Override
  public @Nullable String defaultValue(ArgSpec argument) {
    if (!(argument instanceof OptionSpec option) || option.usageHelp() || option.versionHelp()) {
      return null;
    }
    String value = environment.getOrDefault(variable(option), "");
    return value.isEmpty() || isServiceLink(variable(option)) ? null : value;
  }

  private boolean isServiceLink(String name) {
    return SERVICE_LINK.matcher(name + "=" + environment.get(name)).matches();
  }

  /** Names each variable that no command reads, since a misspelt key would leave a server open. */
  void warnOfUnknown(CommandSpec serve, PrintWriter err) {
    List<String> known =
        Stream.concat(OTHERS.stream(), serve.options().stream().map(Environment::variable))
            .toList();
    for (String name : new TreeSet<>(environment.keySet())) {
      String upperCase = name.toUpperCase(Locale.ROOT);
      if (upperCase.startsWith("WINNOW_") && !known.contains(name) && !isServiceLink(name)) {
        LevenshteinDistance edits = LevenshteinDistance.getDefaultInstance();
        String nearest = Collections.min(known, comparing(other -> edits.apply(upperCase, other)));
        err.printf(
            "winnow: ignoring the unknown variable %s; did you mean %s?%n",
            Failures.printable(name), nearest);
      }
    }
  }

  /** The file of keys that stands in for the variable {@code name}, if one is named. */
  static @Nullable Path keyFile(String name) {
    String file = System.getenv(name + FILE);
    return file == null ? null : Path.of(file);
  }

  /** The key to send: the variable's value, else the first key in its file, else null. */
  static @Nullable String key(String name) throws IOException {
    String key = System.getenv(name);
    Path file = keyFile(name);
    if (key != null && !key.isEmpty()) {
      return key;
    } else if (file == null) {
      return null;
    }
    try {
      return Files.readAllLines(file).stream()
          .map(String::strip)
          .filter(line -> !line.isEmpty())
          .findFirst()
          .orElseThrow(() -> new IOException("it holds no key"));
    } catch (IOException e) {
      throw new IOException("cannot use " + name + FILE + ": " + Failures.describe(e), e);
    }
  }
}
