package dev.winnow.loadgen.bench;

import dev.winnow.loadgen.bench.Clients.Contender;
import java.io.IOException;
import java.util.ArrayList;
import java.util.DoubleSummaryStatistics;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;

/** What one contender's timed queries have shown, every sample kept. For one thread. */
final class QuerySamples {
  /** One timed query. */
  record Sample(int query, long nanos, long cpuNanos, int found, long wastedPages) {}

  final Contender contender;

  /** The share of pages that the kernel said was cold, each time that it was asked. */
  final DoubleSummaryStatistics coldPercents = new DoubleSummaryStatistics();

  private final List<Sample> samples = new ArrayList<>();
  private long workerCpuNanos;
  private long pagesRead;

  QuerySamples(Contender contender) {
    this.contender = contender;
  }

  void verifyRegime() throws IOException {
    coldPercents.accept(contender.residency().verify());
  }

  void add(List<Sample> more, long moreWorkerCpuNanos, long morePagesRead) {
    samples.addAll(more);
    workerCpuNanos += moreWorkerCpuNanos;
    pagesRead += morePagesRead;
  }

  int count() {
    return samples.size();
  }

  double percentileMs(int percent) {
    return nearestRankMs(samples, percent);
  }

  /** The percentile of each of so many equal parts of the samples. */
  List<Double> percentilesMs(int percent, int rounds) {
    return LongStream.range(0, rounds)
        .mapToObj(
            r -> samples.subList((int) (count() * r / rounds), (int) (count() * (r + 1) / rounds)))
        .map(round -> nearestRankMs(round, percent))
        .toList();
  }

  private static double nearestRankMs(List<Sample> samples, int percent) {
    long[] sorted = samples.stream().mapToLong(Sample::nanos).sorted().toArray();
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
}
