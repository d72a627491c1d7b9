package dev.winnow.indexing.merge;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** The clock moves only when a test moves it, so no turn lapses by chance. */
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

  /** Returns once the other thread has its turn or waits for it. This thread never blocks. */
  private static CompletableFuture<Void> askOnAnotherThread(SpareCores spare) {
    CompletableFuture<Void> granted = new CompletableFuture<>();
    Thread thread =
        Thread.ofPlatform()
            .daemon()
            .start(
                () -> {
                  spare.awaitTurn();
                  granted.complete(null);
                });
    while (!granted.isDone() && thread.getState() != Thread.State.TIMED_WAITING) {
      Thread.onSpinWait();
    }
    return granted;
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
  void withoutSearchesEveryCoreGetsATurn() {
    SpareCores spare = withSearches(2, 0);
    spare.awaitTurn();
    assertThat(askOnAnotherThread(spare)).isDone();
  }

  @Test
  void amongAnyNumberOfSearchesOneThreadRunsAndTheOthersTakeTurns() {
    SpareCores spare = withSearches(2, 100);
    spare.awaitTurn();
    CompletableFuture<Void> other = askOnAnotherThread(spare);
    clock.addAndGet(SpareCores.SLICE.toNanos() / 2);
    spare.awaitTurn();
    assertThat(other).isNotDone();

    clock.addAndGet(SpareCores.SLICE.toNanos() / 2);
    spare.awaitTurn();
    assertThat(other).as("this thread went on only after the other had run").isDone();
  }

  @Test
  void aThreadThatWaitsForAnotherLeavesItTheCore() {
    SpareCores spare = withSearches(2, 1);
    spare.awaitTurn();
    CompletableFuture<Void> other = askOnAnotherThread(spare);
    assertThat(other).isNotDone().succeedsWithin(Duration.ofSeconds(50));
  }
}
