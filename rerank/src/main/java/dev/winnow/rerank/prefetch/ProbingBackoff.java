package dev.winnow.rerank.prefetch;

import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongPredicate;

/** Probes some runs, chosen by how many have passed since a probe last found one missing. */
final class ProbingBackoff implements Backoff {
  private final LongPredicate isProbed;
  private final AtomicLong runsSinceMiss = new AtomicLong();

  ProbingBackoff(LongPredicate isProbed) {
    this.isProbed = isProbed;
  }

  @Override
  public boolean isEager() {
    return true;
  }

  @Override
  public Action nextRun() {
    return isProbed.test(runsSinceMiss.getAndIncrement()) ? Action.PROBE : Action.SKIP;
  }

  @Override
  public void probed(boolean resident) {
    if (!resident) {
      runsSinceMiss.set(0);
    }
  }
}
