package dev.winnow.cli.soak;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Comparator;
import java.util.Locale;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.ScopeType;

/**
 * {@code bin/soak}: checks too long for every build, each against real server processes on
 * loopback. A broken promise is an exception and exit status 1. Speeds are printed, not judged.
 */
@Command(
    name = "soak",
    description = "Run a long check against real server processes.",
    scope = ScopeType.INHERIT,
    mixinStandardHelpOptions = true,
    showDefaultValues = true,
    subcommands = {
      CrashSoak.class,
      BulkSoak.class,
      OverloadSoak.class,
      StormSoak.class,
      ScaleSoak.class,
      LargeSoak.class,
      IngestSoak.class,
      TenantsSoak.class
    })
public final class Soak {
  private Soak() {}

  public static void main(String[] args) {
    Locale.setDefault(Locale.ROOT);
    System.exit(new CommandLine(new Soak()).execute(args));
  }

  static void check(boolean holds, String failure) {
    if (!holds) {
      throw new AssertionError(failure);
    }
  }

  static double median(double[] values) {
    double[] sorted = Arrays.stream(values).sorted().toArray();
    return (sorted[(sorted.length - 1) / 2] + sorted[sorted.length / 2]) / 2;
  }

  /** One soak. Its directory is removed if it passes, and kept as evidence if it fails. */
  abstract static class Run implements Callable<Integer> {
    @Option(
        names = "--work",
        paramLabel = "DIR",
        defaultValue = "${sys:java.io.tmpdir}",
        description = "Where to make the data directory. It should be on a real disk.")
    Path work;

    abstract void run(Path directory) throws Exception;

    @Override
    public final Integer call() throws Exception {
      Path directory = Files.createTempDirectory(Files.createDirectories(work), "winnow-soak-");
      System.err.println("Working in " + directory + ", which is kept unless the soak passes");
      run(directory);
      delete(directory);
      return 0;
    }

    private static void delete(Path directory) throws IOException {
      try (Stream<Path> files = Files.walk(directory)) {
        for (Path file : files.sorted(Comparator.reverseOrder()).toList()) {
          Files.delete(file);
        }
      }
    }
  }
}
