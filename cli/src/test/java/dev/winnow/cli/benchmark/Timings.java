package dev.winnow.cli.benchmark;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/** Timings, all kept. */
final class Timings {
  private final List<Long> nanos = new ArrayList<>();

  void add(long sample) {
    nanos.add(sample);
  }

  double millisAt(double quantile) {
    Collections.sort(nanos);
    return nanos.get((int) Math.ceil(quantile * nanos.size()) - 1) / 1e6;
  }
}
