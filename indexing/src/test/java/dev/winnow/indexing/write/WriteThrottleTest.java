package dev.winnow.indexing.write;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.winnow.indexing.model.StoreException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Queue;
import org.junit.jupiter.api.Test;

class WriteThrottleTest {
  @Test
  void aFullBacklogRefusesAWriteOnceItsPatienceIsOver() {
    assertThatThrownBy(() -> WriteThrottle.awaitMerges(() -> 1, 1, Duration.ZERO))
        .isInstanceOf(StoreException.Busy.class);
  }

  @Test
  void aWriteWaitsUntilTheBacklogClears() {
    Queue<Double> backlog = new ArrayDeque<>(List.of(1.0, 1.0, 0.0));
    WriteThrottle.awaitMerges(backlog::remove, 1, Duration.ofMinutes(1));
    assertThat(backlog).isEmpty();
  }
}
