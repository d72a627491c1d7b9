package dev.winnow.cli;

import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAPackage;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAnyPackage;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import javax.xml.parsers.DocumentBuilderFactory;
import javax.xml.xpath.XPathFactory;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The boundaries between modules. This module is the one that sees them all. */
final class ArchitectureTest {
  private static final Pattern MODULE = Pattern.compile("<module>(.*)</module>");
  private static final JavaClasses WINNOW =
      new ClassFileImporter()
          .withImportOption(ImportOption.Predefined.DO_NOT_INCLUDE_TESTS)
          .importPackages("dev.winnow");

  @ParameterizedTest(name = "{0} uses only [{1}]")
  @CsvSource({
    "rerank,   org.apache.lucene",
    "indexing, dev.winnow.rerank org.apache.lucene tools.jackson org.slf4j org.apache.commons",
    "client,   tools.jackson",
    "cli,      dev.winnow.server dev.winnow.loader dev.winnow.loadgen dev.winnow.client picocli tools.jackson",
  })
  void moduleUsesOnly(String module, String others) {
    String allowed =
        "dev.winnow." + module + " java javax jdk com.sun.management org.jspecify " + others;
    classes()
        .that()
        .resideInAPackage("dev.winnow." + module + "..")
        .should()
        .onlyDependOnClassesThat(resideInAnyPackage(packages(allowed)).or(resideInAPackage("")))
        .check(WINNOW);
  }

  @ParameterizedTest(name = "{0} knows nothing of [{1}]")
  @CsvSource({
    "rerank,   java.net.http",
    "indexing, java.net.http",
    "server,   org.apache.lucene dev.winnow.client dev.winnow.loadgen dev.winnow.cli",
    "loadgen,  dev.winnow.server dev.winnow.indexing dev.winnow.cli",
  })
  void moduleKnowsNothingOf(String module, String others) {
    noClasses()
        .that()
        .resideInAPackage("dev.winnow." + module + "..")
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage(packages(others))
        .check(WINNOW);
  }

  @Test
  void inLoadgenOnlyTheBenchmarkTouchesAnIndex() {
    noClasses()
        .that()
        .resideInAPackage("dev.winnow.loadgen..")
        .and()
        .resideOutsideOfPackage("dev.winnow.loadgen.bench..")
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage(packages("org.apache.lucene dev.winnow.rerank"))
        .check(WINNOW);
  }

  @Test
  void nativeCallsStayInOnePackage() {
    noClasses()
        .that()
        .resideOutsideOfPackage("dev.winnow.rerank.os")
        .should()
        .dependOnClassesThat()
        .haveNameMatching("java\\.lang\\.foreign\\.(Linker|SymbolLookup|FunctionDescriptor).*")
        .check(WINNOW);
  }

  @Test
  void rerankDeclaresNoLibraryButLuceneCore() throws Exception {
    var pom = DocumentBuilderFactory.newInstance().newDocumentBuilder().parse("../rerank/pom.xml");
    String shipped = "/project/dependencies/dependency[not(scope='test')]/artifactId";
    var xpath = XPathFactory.newInstance().newXPath();

    assertThat(xpath.evaluate("count(" + shipped + ")", pom)).isEqualTo("1");
    assertThat(xpath.evaluate(shipped, pom)).isEqualTo("lucene-core");
  }

  /** This reads sources, so that it covers the integrations too. */
  @Test
  void everyPackageIsNullMarked() throws IOException {
    List<Path> packages = new ArrayList<>();
    for (String module :
        MODULE
            .matcher(Files.readString(Path.of("../pom.xml")))
            .results()
            .map(name -> name.group(1))
            .toList()) {
      try (Stream<Path> files = Files.walk(Path.of("..", module, "src/main/java"))) {
        files.filter(Files::isRegularFile).map(Path::getParent).distinct().forEach(packages::add);
      }
    }
    long compiled = WINNOW.stream().map(JavaClass::getPackageName).distinct().count();
    assertThat(packages)
        .hasSizeGreaterThanOrEqualTo((int) compiled)
        .allSatisfy(
            directory ->
                assertThat(directory.resolve("package-info.java"))
                    .content()
                    .contains("@NullMarked"));
  }

  private static String[] packages(String names) {
    return Arrays.stream(names.split(" ")).map(name -> name + "..").toArray(String[]::new);
  }
}
