package dev.winnow.loadgen.traffic;

import java.time.Duration;

/** When searches are sent. */
public sealed interface Pace {
  /** Threads, each with a connection of its own. */
  int connections();

  /** Each client sends its next search when it has the last one's reply. */
  record Closed(int connections) implements Pace {
    public Closed {
      checkConnections(connections);
    }
  }

  /**
   * Searches fall due at even intervals whatever the server does, and latency counts from then.
   *
   * @param rate searches a second
   */
  record Open(double rate, int connections) implements Pace {
    public Open {
      checkRate(rate);
      checkConnections(connections);
    }
  }

  /** Open-loop steps at rising rates, to find the highest that keeps p99 within a bound. */
  record Sweep(Duration p99, double firstRate, int connections) implements Pace {
    public Sweep {
      if (!p99.isPositive()) {
        throw new IllegalArgumentException("the sweep's p99 bound must be above 0");
      }
      checkRate(firstRate);
      checkConnections(connections);
    }

    double p99Ms() {
      return p99.toNanos() / 1e6;
    }
  }

  private static void checkRate(double rate) {
    if (!(rate >= RateSearch.MIN_RATE && rate <= RateSearch.MAX_RATE)) {
      throw new IllegalArgumentException(
          "the rate must be from 0.01 to 1,000,000 searches a second, but was " + rate);
    }
  }

  private static void checkConnections(int connections) {
    if (connections < 1 || connections > 4096) {
      throw new IllegalArgumentException(
          "clients and connections must number from 1 to 4,096, but were " + connections);
    }
  }
}
