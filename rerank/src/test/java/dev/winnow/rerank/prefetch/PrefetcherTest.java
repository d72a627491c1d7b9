package dev.winnow.rerank.prefetch;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class PrefetcherTest {
  @Test
  void backgroundWorkHasTheLowerCapAndTakesNothingFromSearches() {
    Prefetcher searches = new Prefetcher(1000, 8);

    assertThat(searches.apart(100).reserveUpTo(5000)).isEqualTo(100);
    assertThat(searches.apart(2000).reserveUpTo(5000)).isEqualTo(1000);
    assertThat(searches.bytesInFlight()).isZero();
  }
}
