package dev.winnow.cli.e2e;

import static dev.winnow.cli.process.ShownOutput.comparable;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.winnow.cli.process.Child;
import dev.winnow.cli.process.ServerProcess;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Runs the README's curl examples in order. The block after each is its output. The Python example
 * needs the client's libraries, so {@code python/tests/test_examples.py} runs that.
 */
final class ReadmeIT {
  private static final Pattern BLOCK = Pattern.compile("(?ms)^```(\\w*)\n(.*?)^```$");

  @Test
  void examplesPrintWhatTheReadmeShows(@TempDir Path data) throws Exception {
    assumeTrue(
        Child.run(Child.command("sh", "-c", "command -v curl")).status() == 0,
        "the examples need curl");
    List<MatchResult> blocks =
        BLOCK.matcher(Files.readString(Path.of("../README.md"))).results().toList();
    List<String> ran = new ArrayList<>();
    try (ServerProcess server = ServerProcess.start(data, "256m")) {
      for (int i = 0; i < blocks.size(); i++) {
        String language = blocks.get(i).group(1);
        String code = blocks.get(i).group(2);
        if (code.startsWith("curl ")) {
          // An example that named any other address would be run against a stranger.
          assertThat(code.replace("http://127.0.0.1:7333", ""))
              .doesNotContain("://", "localhost", "7333");
          String aimed = code.replace("127.0.0.1:7333", server.url().getAuthority());
          ProcessBuilder command = Child.command("bash", "-ec", aimed);
          assertThat(comparable(Child.run(command).output()))
              .isEqualTo(comparable(blocks.get(i + 1).group(2)));
          ran.add(language);
        }
      }
    }
    assertThat(ran).contains("sh");
  }
}
