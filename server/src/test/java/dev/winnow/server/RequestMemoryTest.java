package dev.winnow.server;

import static dev.winnow.server.RequestMemory.FREE_BYTES;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class RequestMemoryTest {
  private static final int MIB = 1 << 20;

  @Test
  void theLargestRequestHasItsOwnLimitAndTheOthersShareThePool() {
    var memory = new RequestMemory(MIB, Duration.ZERO);
    try (var largest = memory.open();
        var second = memory.open();
        var small = memory.open()) {
      largest.charge(FREE_BYTES + 3 * MIB);
      assertRefused(() -> largest.charge(1), 413);
      second.charge(FREE_BYTES + MIB);
      small.charge(FREE_BYTES);
      assertRefused(() -> small.charge(1), 429);
      assertThat(memory.usedBytes()).isEqualTo(4 * MIB);

      largest.close();
      small.charge(MIB);
      second.charge(2 * MIB);
    }
    assertThat(memory.usedBytes()).isZero();
  }

  @Test
  void aWaitForMemoryEndsAtTheSearchsDeadline() {
    var memory = new RequestMemory(MIB, Duration.ofDays(1));
    var work = new SchedulingPolicy.Work("docs", "search");
    try (var largest = memory.open();
        var late = memory.open();
        var turn = new Scheduler(1, 1, 1).enter(work, "", System.nanoTime(), 50, Duration.ZERO)) {
      largest.charge(FREE_BYTES + 3 * MIB);
      late.waitIn(turn);
      assertRefused(() -> late.charge(FREE_BYTES + 2 * MIB), 429);
    }
  }

  @Test
  void aCrowdThatGrowsStepByStepAllGetsThroughWithinTheBound() throws Exception {
    var memory = new RequestMemory(MIB, Duration.ofMinutes(1));
    var allHoldSome = new CyclicBarrier(8);
    Callable<Long> request =
        () -> {
          try (var account = memory.open()) {
            account.charge(FREE_BYTES + MIB / 8);
            allHoldSome.await();
            long peak = 0;
            for (int step = 0; step < 20; step++) {
              account.charge(MIB / 8);
              peak = Math.max(peak, memory.usedBytes());
            }
            return peak;
          }
        };
    try (ExecutorService threads = Executors.newCachedThreadPool()) {
      List<Future<Long>> peaks =
          threads.invokeAll(Stream.generate(() -> request).limit(8).toList());
      for (Future<Long> peak : peaks) {
        assertThat(peak.get()).isBetween(2L * MIB, 4L * MIB);
      }
    }
  }

  private static void assertRefused(Runnable charge, int status) {
    assertThatThrownBy(charge::run)
        .isInstanceOfSatisfying(Problem.class, p -> assertThat(p.status).isEqualTo(status));
  }
}
