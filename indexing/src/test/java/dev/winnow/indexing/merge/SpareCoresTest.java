package dev.winnow.indexing.merge;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** The clock moves only when a test moves it. */
@Timeout(value = 60, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class SpareCoresTest {
  private final AtomicLong clock = new AtomicLong();

  private SpareCores withSearches(int cores, int searches) {
    SpareCores spare = new SpareCores(cores, clock::get);
    for (int i = 0; i < searches; i++) {
      spare.searchBegan();
    }
    return spare;
  }

  private final CompletableFuture<Void> gate = new CompletableFuture<>();

  @AfterEach
  void openGate() {
    gate.complete(null);
  }

  /** Threads that count as builders until the gate opens. */
  private List<Thread> builders(SpareCores spare, int count) {
    List<Thread> threads = new ArrayList<>();
    for (int i = 0; i < count; i++) {
      CompletableFuture<Void> began = new CompletableFuture<>();
      Runnable task =
          () -> {
            began.complete(null);
            gate.join();
          };
      threads.add(Thread.ofPlatform().daemon().start(() -> spare.build(task)));
      began.join();
    }
    return threads;
  }

  @Test
  void searchesKeepTheirCoresForAMomentAfterTheyEnd() {
    SpareCores spare = withSearches(8, 3);
    for (int i = 0; i < 3; i++) {
      spare.searchEnded();
    }
    assertThat(spare.count()).isEqualTo(5);
    clock.addAndGet(SpareCores.DEMAND_WINDOW.toNanos());
    assertThat(spare.count()).isEqualTo(8);
  }

  @Test
  void aLoadLeavesNoCoreIdleUntilItEnds() throws IOException {
    SpareCores spare = withSearches(2, 0);
    IngestThreads ingest = new IngestThreads(spare);
    assertThat(ingest.split(1 << 20, (_, _) -> spare.hasIdle())).containsExactly(false, false);
    assertThat(ingest.split(1, (_, _) -> spare.hasIdle())).containsExactly(true);
    assertThat(spare.hasIdle()).isTrue();
  }

  @Test
  void withoutSearchesEveryCoreRunsABuilder() {
    SpareCores spare = withSearches(2, 0);
    assertThat(builders(spare, 2)).allMatch(spare::mayRun);
  }

  @Test
  void amongAnyNumberOfSearchesOneBuilderRunsAndEachGetsASlice() {
    SpareCores spare = withSearches(2, 100);
    List<Thread> builders = builders(spare, 3);
    for (Thread expected : builders) {
      assertThat(builders).filteredOn(spare::mayRun).containsExactly(expected);
      clock.addAndGet(SpareCores.SLICE.toNanos());
    }
  }

  @Test
  void aHelperStartsOnlyOnceACoreIsUnused() {
    SpareCores spare = withSearches(2, 1);
    builders(spare, 1);
    CompletableFuture<Void> helped = new CompletableFuture<>();
    Thread helper =
        Thread.ofPlatform().daemon().start(() -> spare.help(() -> helped.complete(null)));
    while (helper.isAlive() && helper.getState() != Thread.State.TIMED_WAITING) {
      Thread.onSpinWait();
    }
    assertThat(helped).isNotDone();

    spare.searchEnded();
    clock.addAndGet(SpareCores.DEMAND_WINDOW.toNanos());
    assertThat(helped).succeedsWithin(Duration.ofSeconds(50));
  }
}
