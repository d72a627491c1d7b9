package dev.winnow.server;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;

class CompilerWatchTest {
  private static final long SECOND = 1_000_000_000L;

  @Test
  void theCompilerIsQuietOnlyAfterAWholeSecondOfLittleWork() {
    var millis = new AtomicLong(5_000);
    var watch = new WarmUp.CompilerWatch(millis::get, 0);
    assertThat(watch.isQuiet(SECOND / 2)).isFalse();
    millis.addAndGet(400);
    assertThat(watch.isQuiet(SECOND)).isFalse();
    millis.addAndGet(20);
    assertThat(watch.isQuiet(SECOND + SECOND / 2)).isFalse();
    assertThat(watch.isQuiet(2 * SECOND)).isTrue();
  }
}
