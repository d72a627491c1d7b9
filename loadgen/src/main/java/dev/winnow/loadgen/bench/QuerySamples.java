package dev.winnow.loadgen.bench;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** What timed queries have shown, every sample kept. For one thread. */
final class QuerySamples {
  /** One timed query. */
  record Sample(int query, long nanos, long cpuNanos, int found, long wastedPages) {}

  private final List<Sample> samples = new ArrayList<>();
  private long workerCpuNanos;
  private long pagesRead;

  void add(List<Sample> more, long moreWorkerCpuNanos, long morePagesRead) {
    samples.addAll(more);
    workerCpuNanos += moreWorkerCpuNanos;
    pagesRead += morePagesRead;
  }

  int count() {
    return samples.size();
  }

  double percentileMs(int percent) {
    return percentileMs(percent, 0);
  }

  /** The nearest-rank percentile of the samples from number {@code first} on. */
  double percentileMs(int percent, int first) {
    long[] sorted = samples.stream().skip(first).mapToLong(Sample::nanos).sorted().toArray();
    return sorted[(int) Math.ceilDiv((long) sorted.length * percent, 100) - 1] / 1e6;
  }

  double cpuMs() {
    return (samples.stream().mapToLong(Sample::cpuNanos).sum() + workerCpuNanos) / 1e6 / count();
  }

  double pagesPerQuery() {
    return (double) pagesRead / count();
  }

  double wastedPagesPerQuery() {
    return (double) samples.stream().mapToLong(Sample::wastedPages).sum() / count();
  }

  /** Each query counts once, by its worst answer, however often it ran. */
  double recall(int k) {
    Map<Integer, Integer> found = new HashMap<>();
    samples.forEach(sample -> found.merge(sample.query, sample.found, Math::min));
    return (double) found.values().stream().mapToLong(n -> n).sum() / ((long) found.size() * k);
  }

  /** The middle value, or the upper of the two middle ones. */
  static double median(List<Double> values) {
    return values.stream().sorted().toList().get(values.size() / 2);
  }
}
