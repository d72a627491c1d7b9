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
final class CrashIT {
  @Test
  void killedServerKeepsExactlyWhatItAcknowledged(
      @TempDir(cleanup = CleanupMode.ON_SUCCESS) Path data) throws Exception {
    long seed = Long.getLong("winnow.seed", System.nanoTime());
    System.out.println("-Dwinnow.seed=" + seed + " in " + data);
    CrashHarness harness = new CrashHarness(data, seed, System.out::println);

    assertThat(harness.run(6)).containsKeys(Moment.WRITE, Moment.MERGE, Moment.COMMIT);
    assertThat(harness.acknowledgedLines()).isPositive();
    assertThat(harness.acknowledgedAliasChanges()).isPositive();
  }
}
