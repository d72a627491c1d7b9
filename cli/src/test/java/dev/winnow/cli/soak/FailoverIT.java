package dev.winnow.cli.soak;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.CleanupMode;
import org.junit.jupiter.api.io.TempDir;

@EnabledOnOs(value = OS.LINUX, disabledReason = "the harness watches the server through /proc")
@Tag("slow")
final class FailoverIT {
  @Test
  void aFollowerTakesOverWithExactlyWhatWasAcknowledged(
      @TempDir(cleanup = CleanupMode.ON_SUCCESS) Path work) throws Exception {
    long seed = Long.getLong("winnow.seed", System.nanoTime());
    System.out.println("-Dwinnow.seed=" + seed + " in " + work);
    CrashHarness harness =
        new CrashHarness(work, FailoverSoak.newBackup(work), seed, System.out::println);
    assertThat(harness.run(1)).containsKey(Moment.WRITE);
    assertThat(harness.acknowledgedLines()).isPositive();
  }
}
