package dev.winnow.cli;

import static java.util.stream.Collectors.groupingBy;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Rules for packages and names. These read the sources, so they cover the integrations too. */
final class SourceTreeTest {
  private static final Pattern MODULE = Pattern.compile("<module>(.*)</module>");
  private static final int MAX_CLASSES = 22;

  /** Its public classes are released API, so they cannot move. */
  private static final Path CLIENT = Path.of("../client/src/main/java/dev/winnow/client");

  /** Both are released API. */
  private static final Set<Path> METRICS =
      Set.of(
          CLIENT.resolve("Metric.java"),
          Path.of("../rerank/src/main/java/dev/winnow/rerank/Metric.java"));

  @Test
  void everyPackageIsNullMarked() throws IOException {
    assertThat(classes("main").stream().map(Path::getParent).distinct())
        .contains(CLIENT)
        .allSatisfy(
            directory ->
                assertThat(directory.resolve("package-info.java"))
                    .content()
                    .contains("@NullMarked"));
  }

  @Test
  void packagesStaySmall() throws IOException {
    List<String> crowded = new ArrayList<>();
    classes("main").stream()
        .collect(groupingBy(Path::getParent))
        .forEach(
            (directory, files) -> {
              if (files.size() > MAX_CLASSES && !directory.equals(CLIENT)) {
                crowded.add(directory + " has " + files.size());
              }
            });

    assertThat(crowded).as("packages of more than %d classes", MAX_CLASSES).isEmpty();
  }

  @Test
  void noTwoClassesShareAName() throws IOException {
    assertThat(
            Stream.concat(classes("main").stream(), classes("test").stream())
                .collect(groupingBy(Path::getFileName))
                .values()
                .stream()
                .filter(files -> files.size() > 1)
                .map(Set::copyOf))
        .containsExactly(METRICS);
  }

  private static List<Path> classes(String tree) throws IOException {
    List<Path> classes = new ArrayList<>();
    for (var module : MODULE.matcher(Files.readString(Path.of("../pom.xml"))).results().toList()) {
      try (Stream<Path> files = Files.walk(Path.of("..", module.group(1), "src", tree, "java"))) {
        files
            .filter(
                file -> file.toString().endsWith(".java") && !file.endsWith("package-info.java"))
            .forEach(classes::add);
      }
    }
    return classes;
  }
}
