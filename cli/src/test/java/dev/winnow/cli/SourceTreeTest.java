package dev.winnow.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Reads the sources, so that it covers the integrations too. */
final class SourceTreeTest {
  private static final Pattern MODULE = Pattern.compile("<module>(.*)</module>");

  @Test
  void everyPackageIsNullMarked() throws IOException {
    assertThat(classes().stream().map(Path::getParent).distinct())
        .contains(Path.of("../client/src/main/java/dev/winnow/client"))
        .allSatisfy(
            directory ->
                assertThat(directory.resolve("package-info.java"))
                    .content()
                    .contains("@NullMarked"));
  }

  private static List<Path> classes() throws IOException {
    List<Path> classes = new ArrayList<>();
    for (var module : MODULE.matcher(Files.readString(Path.of("../pom.xml"))).results().toList()) {
      try (Stream<Path> files = Files.walk(Path.of("..", module.group(1), "src/main/java"))) {
        files
            .filter(
                file -> file.toString().endsWith(".java") && !file.endsWith("package-info.java"))
            .forEach(classes::add);
      }
    }
    return classes;
  }
}
