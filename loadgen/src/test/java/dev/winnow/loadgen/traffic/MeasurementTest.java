package dev.winnow.loadgen.traffic;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;

class MeasurementTest {
  private static final long MS = 1_000_000;

  @Test
  void warnsOnlyWhenTheGeneratorsOwnDelayIsMuchOfTheLatency() {
    double open = 100;
    assertThat(measure(open, 10 * MS, MS).warnings()).isEmpty();
    assertThat(measure(open, 10 * MS, 8 * MS).warnings())
        .singleElement()
        .asString()
        .contains("late");
    double closed = 0;
    assertThat(measure(closed, 10 * MS, MS).warnings()).isEmpty();
    assertThat(measure(closed, 10 * MS, 5 * MS).warnings())
        .singleElement()
        .asString()
        .contains("between searches");
  }

  @Test
  void aBacklogAtTheEndLowersTheThroughput() {
    double open = 100;
    assertThat(measure(open, MS, 0).throughput()).isEqualTo(100);
    assertThat(measure(open, 1010 * MS, 0).throughput()).isEqualTo(50);
  }

  private static Measurement measure(double rate, long latency, long lag) {
    Measurement measurement = new Measurement(rate, 1000 * MS, 1);
    for (long due = 0; due < 1000 * MS; due += 10 * MS) {
      measurement.recordLag(lag);
      measurement.recordAnswer(
          due, due + latency, new SearchConnection.Reply(List.of(), 0, null, null));
    }
    return measurement;
  }
}
