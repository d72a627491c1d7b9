package dev.winnow.indexing.store;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.winnow.indexing.Mutations;
import dev.winnow.indexing.Samples;
import dev.winnow.indexing.SimulatedDisk;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.lucene.index.CorruptIndexException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class WriteAheadLogTest {
  @TempDir Path temp;

  private static LogEntry entry(int n) {
    return switch (n % 4) {
      case 0 ->
          new LogEntry.Put("p" + n, Samples.vector(n, 300), "文 " + n, new byte[] {'{', '}'}, null);
      case 1 -> new LogEntry.Put("p" + n, new float[] {-0f, Float.MIN_VALUE}, null, null, null);
      case 2 -> new LogEntry.Remove("r" + n);
      default -> new LogEntry.Clear();
    };
  }

  private static String hex(LogEntry entry) {
    return HexFormat.of().formatHex(entry.encode());
  }

  private static List<String> recover(Path directory) throws IOException {
    List<String> entries = new ArrayList<>();
    try (WriteAheadLog log = WriteAheadLog.open(directory, 1)) {
      log.replay(1, entry -> entries.add(hex(entry)));
    }
    return entries;
  }

  /** Some file systems wait for the disk when a file is truncated and written again. */
  private static void overwrite(Path file, byte[] bytes) throws IOException {
    Files.delete(file);
    Files.write(file, bytes);
  }

  /** Eight entries in one generation, or in two. */
  private List<String> writeEight(Path directory, boolean roll) throws IOException {
    WriteAheadLog.create(directory, 1);
    List<String> entries = new ArrayList<>();
    try (WriteAheadLog log = WriteAheadLog.open(directory, 1)) {
      for (int n = 0; n < 8; n++) {
        log.append(entry(n));
        log.sync();
        entries.add(hex(entry(n)));
        if (roll && n == 3) {
          log.roll();
        }
      }
    }
    return entries;
  }

  @Test
  void entriesKeepTheirBytes() {
    LogEntry put = new LogEntry.Put("é", new float[] {1f, -0f}, "", null, null);
    assertThat(hex(put))
        .isEqualTo("01" + "02000000c3a9" + "00000000" + "ffffffff" + "020000000000803f00000080");
    assertThat(hex(LogEntry.decode(LogFile.wrap(put.encode())))).isEqualTo(hex(put));
  }

  @Test
  void aTornTailIsDroppedAtEveryLengthAndWritingGoesOn() throws IOException {
    Path directory = new SimulatedDisk(temp).root();
    List<String> kept = writeEight(directory, false);
    Path file = directory.resolve("000000000001.log");
    byte[] synced = Files.readAllBytes(file);
    try (WriteAheadLog log = WriteAheadLog.open(directory, 1)) {
      log.append(entry(9));
      log.sync();
    }
    byte[] longer = Files.readAllBytes(file);
    for (int length = synced.length; length < longer.length; length++) {
      overwrite(file, synced);
      Files.write(
          file, Arrays.copyOfRange(longer, synced.length, length), StandardOpenOption.APPEND);
      try (WriteAheadLog log = WriteAheadLog.open(directory, 1)) {
        log.append(entry(10));
        log.sync();
      }
      assertThat(recover(directory)).hasSize(9).containsSequence(kept).endsWith(hex(entry(10)));
    }
  }

  @Test
  void aUnitThatIsCutShortAtAnyLengthIsDroppedWhole() throws IOException {
    Path directory = new SimulatedDisk(temp).root();
    List<String> kept = writeEight(directory, false);
    Path file = directory.resolve("000000000001.log");
    byte[] synced = Files.readAllBytes(file);
    try (WriteAheadLog log = WriteAheadLog.open(directory, 1)) {
      log.beginTransaction();
      log.append(entry(9));
      log.append(entry(10));
      log.endTransaction();
      log.sync();
    }
    byte[] longer = Files.readAllBytes(file);
    for (int length = synced.length; length <= longer.length; length++) {
      overwrite(file, synced);
      Files.write(
          file, Arrays.copyOfRange(longer, synced.length, length), StandardOpenOption.APPEND);
      if (length < longer.length) {
        assertThat(recover(directory)).as("at %d bytes", length).isEqualTo(kept);
      } else {
        assertThat(recover(directory)).endsWith("04", hex(entry(9)), hex(entry(10)), "05");
      }
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"000000000001.log", "000000000002.log"})
  void aMissingFileIsDamage(String name) throws IOException {
    writeEight(temp, true);
    Files.delete(temp.resolve(name));
    assertThatThrownBy(() -> recover(temp))
        .isInstanceOf(CorruptIndexException.class)
        .hasMessageContaining(name);
  }

  @Test
  void anyChangeToSyncedBytesIsReportedAndLeftAsFound() throws IOException {
    Path directory = new SimulatedDisk(temp).root();
    List<String> entries = writeEight(directory, true);
    Random random = new Random(1);
    int reported = 0;
    for (int round = 0; round < 1000; round++) {
      Path file = directory.resolve("00000000000" + (1 + round % 2) + ".log");
      byte[] good = Files.readAllBytes(file);
      byte[] bad = Mutations.of(good, random);
      overwrite(file, bad);
      if (Arrays.equals(good, Arrays.copyOf(bad, Math.min(bad.length, good.length)))) {
        assertThat(recover(directory)).as("round %d", round).isEqualTo(entries);
      } else {
        assertThatThrownBy(() -> recover(directory), "round %d", round)
            .isInstanceOf(CorruptIndexException.class);
        assertThat(Files.readAllBytes(file)).isEqualTo(bad);
        reported++;
      }
      overwrite(file, good);
    }
    assertThat(reported).isGreaterThan(750);
  }

  @Test
  void theDecoderSurvivesAnyBytesThatPassAChecksum() {
    Random random = new Random(2);
    for (int round = 0; round < 20_000; round++) {
      byte[] bytes = Mutations.of(entry(round).encode(), random);
      if (LogEntry.decode(LogFile.wrap(bytes)) instanceof LogEntry.Put put) {
        assertThat(put.vector().length * Float.BYTES).isLessThan(bytes.length);
      }
    }
  }

  /** Fails the Nth operation, and as many after it as given, for every N. */
  @ParameterizedTest
  @ValueSource(ints = {1, 2, 5})
  void whicheverOperationFailsTheLogHoldsWhatWasSyncedAndGoesOn(int burst) throws IOException {
    for (int n = 0; ; n++) {
      SimulatedDisk disk = new SimulatedDisk(temp.resolve("run" + n));
      WriteAheadLog.create(disk.root(), 1);
      List<String> synced = new ArrayList<>();
      AtomicInteger untilFault = new AtomicInteger(n);
      try (WriteAheadLog log = WriteAheadLog.open(disk.root(), 1)) {
        disk.beforeEach(
            operation -> {
              int left = untilFault.getAndDecrement();
              if (left <= 0 && left > -burst) {
                throw new IOException("injected at " + operation);
              }
            });
        for (int group = 0; group < 4; group++) {
          tryGroup(log, group, synced);
        }
        disk.beforeEach(_ -> {});
        assertThat(tryGroup(log, 4, synced)).isTrue();
      }
      Path afterPowerCut = disk.onlySynced().boot(temp.resolve("cut" + n)).root();
      assertThat(recover(afterPowerCut)).as("fault %d", n).isEqualTo(synced);
      assertThat(recover(disk.root())).as("fault %d", n).isEqualTo(synced);
      if (untilFault.get() >= 0) {
        assertThat(n).isGreaterThan(20);
        return;
      }
    }
  }

  private static boolean tryGroup(WriteAheadLog log, int group, List<String> synced) {
    List<LogEntry> entries = List.of(entry(4 * group), entry(4 * group + 2));
    try {
      if (group == 2) {
        log.roll();
      }
      for (LogEntry entry : entries) {
        log.append(entry);
      }
      log.sync();
    } catch (IOException e) {
      log.discardUnsynced();
      return false;
    }
    entries.forEach(entry -> synced.add(hex(entry)));
    return true;
  }
}
