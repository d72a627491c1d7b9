package dev.winnow.indexing;

import static dev.winnow.indexing.Samples.FOUR;
import static dev.winnow.indexing.Samples.QUIET;
import static dev.winnow.indexing.Samples.contents;
import static dev.winnow.indexing.Samples.filter;
import static dev.winnow.indexing.Samples.record;
import static dev.winnow.indexing.Samples.write;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import dev.winnow.indexing.check.CheckOutcome;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Repairs of a log that holds a write, a replace of one record by two, and another write. */
class LogRepairTest {
  private static final int HEADER_BYTES = 32;

  /** The length and the checksum of a frame, then its kind and the length of its id. */
  private static final int BYTES_BEFORE_ID = 13;

  private static final int MARKER_BYTES = 9;

  @TempDir static Path killed;

  @TempDir Path root;
  private Path log;
  private Set<String> left;

  @BeforeAll
  static void store(@TempDir Path live) throws IOException {
    try (Catalog catalog = Catalog.open(live, QUIET)) {
      VectorCollection collection = catalog.getOrCreate("c", FOUR);
      write(collection, record("old", 1));
      collection.compact();
      write(collection, record("before", 2));
      collection.replace(filter("{'version': 1}"), List.of(record("new1", 3), record("new2", 4)));
      write(collection, record("after", 5));
      Samples.copy(live, killed);
    }
  }

  @BeforeEach
  void copy() throws IOException {
    log = Damage.largest(Samples.copy(killed, root).resolve("collections/c"), ".log");
  }

  @Test
  void oneDamagedWriteOfAReplaceDropsAllOfItAndIsCountedExactly() throws IOException {
    Damage.flip(log, positionOf("new1"), 1);
    CheckOutcome outcome = repair();
    assertThat(left).containsExactlyInAnyOrder("old", "before", "after");
    assertThat(outcome.lost()).isEqualTo(3);
    assertThat(outcome.lostUnknown()).isFalse();
  }

  @Test
  void aReplaceWhoseStartIsGoneIsDropped() throws IOException {
    erase(frameOf("old") - MARKER_BYTES, frameOf("new1"));
    assertThat(repair().lostUnknown()).isTrue();
    assertThat(left).containsExactlyInAnyOrder("old", "before", "after");
  }

  @Test
  void aReplaceWhoseEndIsGoneIsDropped() throws IOException {
    erase(frameOf("new2"), frameOf("after"));
    assertThat(repair().lostUnknown()).isTrue();
    assertThat(left).containsExactlyInAnyOrder("old", "before", "after");
  }

  @Test
  void aReplaceWithOnlyItsMiddleLeftIsDropped() throws IOException {
    int second = frameOf("new2");
    erase(frameOf("old") - MARKER_BYTES, frameOf("new1"));
    erase(second, frameOf("after"));
    assertThat(repair().lostUnknown()).isTrue();
    assertThat(left).containsExactlyInAnyOrder("old", "before", "after");
  }

  @Test
  void damageBesideAReplaceLeavesItWhole() throws IOException {
    Damage.flip(log, positionOf("before"), 1);
    CheckOutcome outcome = repair();
    assertThat(left).containsExactlyInAnyOrder("new1", "new2", "after");
    assertThat(outcome.lost()).isOne();
    assertThat(outcome.lostUnknown()).isFalse();
  }

  @Test
  void aDamagedHeaderLosesNothing() throws IOException {
    Damage.flip(log, 10, 1);
    CheckOutcome outcome = repair();
    assertThat(left).containsExactlyInAnyOrder("before", "new1", "new2", "after");
    assertThat(outcome.lost()).isZero();
    assertThat(outcome.lostUnknown()).isFalse();
  }

  @ParameterizedTest
  @ValueSource(ints = {-1, 0, HEADER_BYTES, HEADER_BYTES + 20})
  void theLossOfALogThatIsDeletedOrCutShortIsUnknown(int length) throws IOException {
    if (length < 0) {
      Files.delete(log);
    } else {
      Files.write(log, Arrays.copyOf(Files.readAllBytes(log), length));
    }
    CheckOutcome outcome = repair();
    assertThat(left).containsExactly("old");
    assertThat(outcome.lost()).isZero();
    assertThat(outcome.lostUnknown()).isTrue();
    assertThat(outcome.setAside()).isNotNull();
  }

  private CheckOutcome repair() {
    try (Catalog catalog = Catalog.open(root, QUIET)) {
      CheckOutcome outcome = catalog.check("c", true, () -> false);
      assertThat(outcome.repaired()).isTrue();
      left = contents(catalog.get("c")).keySet();
      return outcome;
    }
  }

  private int positionOf(String id) throws IOException {
    return Files.readString(log, ISO_8859_1).indexOf(id);
  }

  private int frameOf(String id) throws IOException {
    return positionOf(id) - BYTES_BEFORE_ID;
  }

  private void erase(int from, int to) throws IOException {
    byte[] bytes = Files.readAllBytes(log);
    Arrays.fill(bytes, from, to, (byte) 0);
    Files.write(log, bytes);
  }
}
