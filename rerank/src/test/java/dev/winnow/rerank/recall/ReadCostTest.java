package dev.winnow.rerank.recall;

import static org.assertj.core.api.Assertions.assertThat;

import dev.winnow.rerank.Profile;
import org.junit.jupiter.api.Test;

class ReadCostTest {
  private final ReadCost cost = new ReadCost();

  /** Adds searches in which a code took 50 ns. */
  private void add(int searches, long nanosPerRead) {
    for (int i = 0; i < searches; i++) {
      cost.add(Profile.ofSearch(4000, 200_000).plus(Profile.ofRescoring(100, 100 * nanosPerRead)));
    }
  }

  @Test
  void aFewSlowSearchesDoNotMoveIt() {
    add(10, 1_000_000);
    assertThat(cost.value()).isEqualTo(ReadCost.LEAST);
    add(200, 400);
    assertThat(cost.value()).isEqualTo(ReadCost.LEAST);
  }

  @Test
  void itFollowsTheSlowerSearchesAndForgetsThem() {
    add(800, 400);
    add(50, 5_000);
    assertThat(cost.value()).isEqualTo(100);
    add(50, 1_000_000);
    assertThat(cost.value()).isEqualTo(200);
    add(300, 2_000);
    assertThat(cost.value()).isEqualTo(40);
  }

  @Test
  void searchesThatLackAStageSayNothing() {
    add(300, 5_000);
    for (int i = 0; i < 300; i++) {
      cost.add(Profile.ofSearch(4000, 200_000));
      cost.add(Profile.ofRescoring(100, 40_000));
    }
    assertThat(cost.value()).isEqualTo(100);
  }
}
