package dev.winnow.cli.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.winnow.cli.process.Child;
import dev.winnow.cli.process.ServerProcess;
import dev.winnow.client.SearchRequest;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The tar.gz as a user meets it: unpacked elsewhere, and reached through symbolic links. */
@Tag("slow")
final class DistributionIT {
  @TempDir static Path temp;
  private static Path link;
  private static Path scratch;

  @BeforeAll
  static void unpack() throws Exception {
    Path archive = Path.of(System.getProperty("winnow.archive"));
    Path opt = Files.createDirectory(temp.resolve("my programs"));
    Child.run(Child.command("tar", "-xzf", archive, "-C", opt)).output();
    String home = archive.getFileName().toString().replace(".tar.gz", "");
    Path relative = Files.createSymbolicLink(opt.resolve("current"), Path.of(home, "bin/winnow"));
    link = Files.createSymbolicLink(temp.resolve("winnow"), relative);
    scratch = Files.createDirectory(temp.resolve("scratch"));
    Files.setPosixFilePermissions(temp, PosixFilePermissions.fromString("rwxr-xr-x"));
    Files.setPosixFilePermissions(scratch, PosixFilePermissions.fromString("rwxrwxrwx"));
  }

  @Test
  void demoRunsWithoutRootAndLeavesNothingBehind() throws Exception {
    ProcessBuilder demo = demo("--vectors", "5000");
    if (System.getProperty("user.name").equals("root")) {
      demo.command()
          .addAll(0, List.of("setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"));
    }
    String output = Child.run(demo).output();

    assertThat(output)
        .contains("Indexed 5,000 vectors", " 0 errors")
        .containsPattern("p99 +\\d+\\.\\d+ ms");
    assertThat(output.lines().filter(line -> line.contains("Passage"))).hasSize(5);
    MatchResult recall =
        Pattern.compile("recall@10 +(\\S+)").matcher(output).results().findFirst().orElseThrow();
    assertThat(Double.parseDouble(recall.group(1))).isBetween(0.95, 1.0);
    assertThat(scratch).isEmptyDirectory();
  }

  @Test
  void keptDemoServesUntilStoppedAndThenLeavesNothingBehind() throws Exception {
    try (ServerProcess server = new ServerProcess(demo("--vectors", "100", "--keep"))) {
      assertThat(server.collection().search(SearchRequest.nearRecord("0").k(3)).hits()).hasSize(3);
      assertThat(scratch).isNotEmptyDirectory();
      server.stop();
    }
    assertThat(scratch).isEmptyDirectory();
  }

  @Test
  void interruptedDemoFailsAndLeavesNothingBehind() throws Exception {
    try (Child demo = new Child(demo("--vectors", "200000"))) {
      demo.until("the load begin", () -> demo.err().contains("Loading"));
      demo.terminate();
      assertThat(demo.await().status()).isEqualTo(143);
    }
    assertThat(scratch).isEmptyDirectory();
  }

  @Test
  void versionIsTheArchives() throws Exception {
    String version = Child.run(Child.command(link, "--version")).output().strip();
    assertThat(System.getProperty("winnow.archive"))
        .endsWith(version.replace(' ', '-') + ".tar.gz");
  }

  private static ProcessBuilder demo(String... options) {
    ProcessBuilder demo =
        Child.command(link, "demo", "--duration", "0.5").directory(scratch.toFile());
    demo.command().addAll(List.of(options));
    demo.environment().put("WINNOW_JAVA_OPTS", "-Xmx512m -Djava.io.tmpdir=" + scratch);
    demo.environment().put("HOME", scratch.toString());
    return demo;
  }
}
