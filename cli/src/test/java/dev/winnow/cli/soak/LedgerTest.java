package dev.winnow.cli.soak;

import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.winnow.cli.soak.Ledger.Line;
import dev.winnow.cli.soak.Ledger.Version;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The crash harness is only as good as its judge, so the judge is shown each kind of loss. */
final class LedgerTest {
  private final Ledger ledger = new Ledger("a-", new SplittableRandom(1));
  private final Map<String, Version> server = new HashMap<>();
  private String someId;

  @BeforeEach
  void acknowledgeOneBatch() {
    ledger.nextBatch(200).forEach(line -> line.applyTo(server));
    ledger.acknowledge();
    someId = server.keySet().iterator().next();
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 17, 50})
  void anyPrefixOfTheUnansweredBatchMaySurvive(int lines) {
    ledger.nextBatch(50).subList(0, lines).forEach(line -> line.applyTo(server));
    assertThatCode(() -> ledger.reconcile(server)).doesNotThrowAnyException();
  }

  @Test
  void laterLinesMayNotSurviveWithoutEarlierOnes() {
    List<Line> batch = ledger.nextBatch(50);
    batch.subList(25, 50).forEach(line -> line.applyTo(server));
    assertRefused("out of order");
  }

  @Test
  void aChangeByFilterMaySurviveWhollyOrNotAtAllButNotInPart() {
    for (int round = 0; round < 10; round++) {
      ledger.nextChangeByFilter();
      ledger.reconcile(server);
      ledger.nextChangeByFilter().lines().forEach(line -> line.applyTo(server));
      ledger.reconcile(server);
    }
    List<Line> lines = ledger.nextChangeByFilter().lines();
    lines.subList(0, lines.size() / 2).forEach(line -> line.applyTo(server));
    assertRefused("torn");
  }

  @Test
  void lostRecordIsCaught() {
    server.remove(someId);
    assertRefused("missing: " + someId);
  }

  @Test
  void revivedRecordIsCaught() {
    server.put("a-deleted", new Version(1, 0));
    assertRefused("phantom: a-deleted");
  }

  @Test
  void lostUpdateIsCaught() {
    server.put(someId, new Version(server.get(someId).upsert(), -1));
    assertRefused("stale: " + someId);
  }

  @Test
  void oneChangedBitIsCaught() {
    Version version = server.get(someId);
    float[] vector = version.vector();
    vector[7] = Math.nextUp(vector[7]);
    assertThatThrownBy(() -> Version.of(someId, vector, version.text(), version.metadata()))
        .hasMessageStartingWith("altered");
  }

  private void assertRefused(String reason) {
    assertThatThrownBy(() -> ledger.reconcile(server)).hasMessageStartingWith(reason);
  }
}
