package dev.winnow.server;

import dev.winnow.server.Problem.Kind;
import java.time.Duration;
import java.util.concurrent.Semaphore;

/** An amount of heap that requests share, first come first served. Thread-safe. */
final class MemoryBudget {
  private static final int UNIT_BYTES = 1_024;

  private final String what;
  private final int totalUnits;
  private final Duration maxWait;
  private final Semaphore units;

  MemoryBudget(String what, long bytes, Duration maxWait) {
    this.what = what;
    this.totalUnits = Math.toIntExact(bytes / UNIT_BYTES);
    this.maxWait = maxWait;
    this.units = new Semaphore(totalUnits, true);
  }

  long usedBytes() {
    return (long) (totalUnits - units.availablePermits()) * UNIT_BYTES;
  }

  Lease lease() {
    return new Lease();
  }

  /**
   * One request's share, empty at first. A share larger than the budget means all of it, so that
   * any request can run alone. Not thread-safe.
   */
  final class Lease implements AutoCloseable {
    private int heldUnits;

    private Lease() {}

    /** Sets the share if that needs no waiting, and returns whether it did. */
    boolean tryResize(long bytes) {
      return resize(bytes, Duration.ZERO);
    }

    /** Sets the share, waiting for others to give some back; a 429 if they do not in time. */
    void resize(long bytes) {
      if (!resize(bytes, maxWait)) {
        throw new Problem(Kind.OVERLOADED, "the memory for " + what + " is in use; retry shortly");
      }
    }

    private boolean resize(long bytes, Duration wait) {
      int wanted = (int) Math.min(totalUnits, Math.ceilDiv(bytes, UNIT_BYTES));
      if (wanted > heldUnits && !Gate.acquire(units, wanted - heldUnits, wait)) {
        return false;
      }
      if (wanted < heldUnits) {
        units.release(heldUnits - wanted);
      }
      heldUnits = wanted;
      return true;
    }

    @Override
    public void close() {
      resize(0);
    }
  }
}
