package dev.winnow.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.io.UncheckedIOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import picocli.CommandLine;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;

/** Parsing and error reporting. No case here gets as far as a socket. */
final class WinnowTest {
  private final StringWriter out = new StringWriter();
  private final StringWriter err = new StringWriter();
  private final CommandLine winnow =
      Winnow.commandLine().setOut(new PrintWriter(out)).setErr(new PrintWriter(err));

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          2 | serv                                | did you mean serve?
          2 | serve --port 70000                  | 65535
          2 | serve --port 0 --bulk-memory lots   | not a size
          2 | serve --port 0 --drain-timeout 5    | not a time
          2 | serve --port 0 --tls-key key.pem    | --tls-cert and --tls-key
          2 | serve --port 0 --api-key secret     | Unknown option
          2 | demo --vectors 0                    | --vectors must be at least 1
          2 | backup                              | FILE
          2 | export --url ftp://127.0.0.1        | not an address
          2 | export --collection ../etc          | a-z, 0-9
          2 | export --index docs                 | --format opensearch
          2 | tune --target 97                    | such as 0.97
          2 | tune --filter {tenant}              | not valid JSON
          1 | restore no-such.tar                 | no-such.tar: no such file
          """)
  void failureIsOneLineAndItsStatus(int status, String arguments, String cause) {
    assertThat(winnow.execute(arguments.split(" "))).isEqualTo(status);
    assertThat(out.toString()).isEmpty();
    assertThat(err.toString()).hasLineCount(1).startsWith("winnow").contains(cause);
  }

  @Test
  void noCommandListsThem() {
    assertThat(winnow.execute()).isEqualTo(2);
    assertThat(err.toString()).contains("demo", "serve", "tune", "export", "backup", "restore");
  }

  @Test
  void wrappersAreUnwrappedAndControlCharactersDefused() {
    Exception wrapped =
        new ExecutionException(new UncheckedIOException(new AccessDeniedException("a.npy")));
    assertThat(Failures.describe(wrapped)).isEqualTo("a.npy: permission denied");
    assertThat(Failures.printable("one\r\n  two\033[2J")).isEqualTo("one two?[2J");
  }

  @Test
  void serveOptionsFallBackOnVariables() {
    CommandSpec serve =
        parseServe(
            Map.of(
                "WINNOW_DATA", "/from/variable",
                "WINNOW_BULK_MEMORY", "1.5GiB",
                "WINNOW_SLOW_QUERY", "0.25s",
                "WINNOW_ALLOWED_HOST", "a,b",
                "WINNOW_ALLOW_UNAUTHENTICATED", "true",
                "WINNOW_HOST", "",
                "WINNOW_PORT", "tcp://127.0.0.1:1"),
            "--data",
            "from-option",
            "--allow-unauthenticated");

    assertThat(serve.findOption("--data").<Object>getValue()).isEqualTo(Path.of("from-option"));
    assertThat(serve.findOption("--bulk-memory").<Long>getValue()).isEqualTo(3L << 29);
    assertThat(serve.findOption("--slow-query").<Duration>getValue()).hasMillis(250);
    assertThat(serve.findOption("--allowed-host").<List<String>>getValue())
        .containsExactly("a", "b");
    assertThat(serve.findOption("--allow-unauthenticated").<Boolean>getValue()).isTrue();
    assertThat(serve.findOption("--host").<String>getValue()).isNull();
    assertThat(serve.findOption("--port").<Integer>getValue()).isNull();
  }

  @Test
  void badVariableIsNamed() {
    winnow
        .getSubcommands()
        .get("serve")
        .setDefaultValueProvider(new Environment(Map.of("WINNOW_PORT", "http")));
    assertThat(winnow.execute("serve")).isEqualTo(2);
    assertThat(err.toString()).contains("'http'", "WINNOW_PORT");
  }

  @Test
  void manualHasEveryCommandAndEveryOptionOfServe() throws IOException {
    String manual = Files.readString(Path.of("../docs/cli.md"));
    winnow.getSubcommands().keySet().forEach(name -> assertThat(manual).contains("`" + name));
    for (OptionSpec option : parseServe(Map.of()).options()) {
      assertThat(manual).contains("`" + option.longestName());
    }
  }

  private CommandSpec parseServe(Map<String, String> environment, String... arguments) {
    CommandLine serve =
        new CommandLine(new ServeCommand()).registerConverter(Duration.class, new Units.Time());
    serve.setDefaultValueProvider(new Environment(environment)).parseArgs(arguments);
    return serve.getCommandSpec();
  }
}
