package dev.winnow.indexing.backup;

import java.io.IOException;
import java.time.Duration;
import java.util.Collections;
import java.util.List;

/**
 * Now and then stores a backup's state whole, and deletes what has passed out of retention. For one
 * thread at a time.
 */
final class Retention {
  /** A reader starts from a whole state, and then needs a request for each step. */
  private static final int STEPS_BETWEEN_STATES = 300;

  private static final Duration TIME_BETWEEN_STATES = Duration.ofMinutes(10);

  private final Journal journal;
  private final Duration period;
  private long summarizedStep;
  private long summarizedNanos = System.nanoTime();

  Retention(Journal journal, Duration period) {
    this.journal = journal;
    this.period = period;
  }

  /** Returns whether it was due. */
  boolean runIfDue(BackupState state) throws IOException {
    Duration between = Collections.min(List.of(TIME_BETWEEN_STATES, period));
    if (state.number() - summarizedStep < STEPS_BETWEEN_STATES
        && System.nanoTime() - summarizedNanos < between.toNanos()) {
      return false;
    }
    if (state.number() != summarizedStep) {
      journal.summarize(state);
    }
    summarizedStep = state.number();
    summarizedNanos = System.nanoTime();
    journal.forgetBefore(System.currentTimeMillis() - period.toMillis());
    return true;
  }
}
