package dev.winnow.cli.soak;

import java.nio.file.Path;
import java.util.Map;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "failover",
    description = "kill -9 a primary, delete its disk, and let a follower take over.")
final class FailoverSoak extends Soak.Run {
  @Parameters(paramLabel = "ROUNDS", arity = "0..1", defaultValue = "200", description = "Kills.")
  int rounds;

  @Option(names = "--seed", description = "Fixes the writes.")
  long seed = System.nanoTime();

  @Override
  void run(Path directory) throws Exception {
    System.out.println("Seed " + seed);
    CrashHarness harness =
        new CrashHarness(directory, newBackup(directory), seed, System.err::println);
    Map<Moment, Integer> hits = harness.run(rounds);
    System.out.printf(
        "%,d acknowledged writes; no missing, phantom, duplicate or altered record%n",
        harness.acknowledgedLines());
    System.out.println("Kills that landed in each moment: " + hits);
    Soak.check(hits.size() == Moment.values().length, "some moment was never hit");
  }

  /** In the S3 server of {@code .ci/with-s3} if that has started one, or else in the directory. */
  static String newBackup(Path directory) {
    String bucket = System.getenv("LOOPBACK_S3_BUCKET");
    return bucket == null
        ? directory.resolve("backup").toUri().toString()
        : "s3://" + bucket + "/" + directory.getFileName();
  }
}
