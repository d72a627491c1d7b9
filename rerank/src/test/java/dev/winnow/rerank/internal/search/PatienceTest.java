package dev.winnow.rerank.internal.search;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class PatienceTest {
  @Test
  void aWalkGoesOnUntilEnoughOfItsFindsWereEarly() {
    Patience threeFinds = new Patience(10, 30);

    assertThat(threeFinds.isStillFinding(80, 40)).isFalse();
    assertThat(threeFinds.isStillFinding(100, 50)).isTrue();
    assertThat(threeFinds.isStillFinding(290, 52)).isTrue();
    assertThat(threeFinds.isStillFinding(310, 52)).isFalse();
    assertThat(threeFinds.isStillFinding(500, 53)).isTrue();
    assertThat(threeFinds.isStillFinding(880, 53)).isFalse();
  }

  @Test
  void withoutPatienceNoFindKeepsItGoing() {
    Patience none = new Patience(0, 30);

    assertThat(none.isStillFinding(80, 40)).isFalse();
    assertThat(none.isStillFinding(100, 1000)).isFalse();
  }
}
