package dev.winnow.cli;

import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAPackage;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAnyPackage;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.simpleName;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.base.DescribedPredicate;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import java.util.Arrays;
import javax.xml.parsers.DocumentBuilderFactory;
import javax.xml.xpath.XPathFactory;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * The boundaries between modules and between packages. This module is the one that sees them all.
 */
final class ArchitectureTest {
  private static final String TEST_CLASSES =
      ArchitectureTest.class.getProtectionDomain().getCodeSource().getLocation().getPath();
  private static final JavaClasses WINNOW =
      new ClassFileImporter()
          .withImportOption(location -> !location.contains(TEST_CLASSES))
          .importPackages("dev.winnow");

  @ParameterizedTest(name = "{0} uses only [{1}]")
  @CsvSource({
    "rerank,   org.apache.lucene",
    "indexing, dev.winnow.rerank org.apache.lucene tools.jackson org.slf4j org.apache.commons"
        + " com.github.benmanes.caffeine com.ibm.icu org.tartarus.snowball software.amazon.awssdk",
    "client,   tools.jackson com.fasterxml.jackson.annotation",
    "cli,      dev.winnow.server dev.winnow.loader dev.winnow.loadgen dev.winnow.client picocli"
        + " tools.jackson org.apache.commons",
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
    "server,   org.apache.lucene dev.winnow.client dev.winnow.loader dev.winnow.loadgen dev.winnow.cli",
    "loader,   org.apache.lucene dev.winnow.rerank dev.winnow.indexing dev.winnow.server",
    "loader,   dev.winnow.loadgen dev.winnow.cli",
    "loadgen,  dev.winnow.server dev.winnow.indexing dev.winnow.cli",
    // The read side and the write side meet only in the records' layout and in VectorCollection.
    "indexing.search, dev.winnow.indexing.write dev.winnow.indexing.store",
    "indexing.write,  dev.winnow.indexing.tune",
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

  /** A bulk request infers a new collection's settings, and is parsed on the ingest threads. */
  @Test
  void theServerWritesOnlyThroughACollection() {
    noClasses()
        .that()
        .resideInAPackage("dev.winnow.server..")
        .should()
        .dependOnClassesThat(
            resideInAnyPackage(packages("dev.winnow.indexing.write dev.winnow.indexing.merge"))
                .and(
                    DescribedPredicate.not(
                        simpleName("RecordCheck").or(simpleName("IngestThreads")))))
        .check(WINNOW);
  }

  @Test
  void packagesHaveNoCycles() {
    slices().matching("dev.winnow.(**)").should().beFreeOfCycles().check(WINNOW);
  }

  /** Any other way to read or to parse a filter would be neither charged nor cancelled. */
  @ParameterizedTest(name = "{0}.{1} is left to {2}")
  @CsvSource({
    "VectorCollection, searcher,     Exchange",
    "Caller,           unrestricted, Exchange",
    "RecordFilter,     parse,        JsonInput",
  })
  void handlersGoThroughTheExchange(String owner, String method, String allowed) {
    noClasses()
        .that()
        .resideInAPackage("dev.winnow.server..")
        .and()
        .doNotHaveSimpleName(allowed)
        .should()
        .accessTargetWhere(
            DescribedPredicate.describe(
                owner + "." + method,
                access ->
                    access.getTargetOwner().getSimpleName().equals(owner)
                        && access.getName().equals(method)))
        .check(WINNOW);
  }

  @Test
  void rerankKeepsItsInternalsToItself() {
    noClasses()
        .that()
        .resideOutsideOfPackage("dev.winnow.rerank..")
        .should()
        .dependOnClassesThat()
        .resideInAPackage("dev.winnow.rerank.internal..")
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

  private static String[] packages(String names) {
    return Arrays.stream(names.split(" ")).map(name -> name + "..").toArray(String[]::new);
  }
}
