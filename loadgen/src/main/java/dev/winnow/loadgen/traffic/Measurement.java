package dev.winnow.loadgen.traffic;

import static dev.winnow.loadgen.Text.number;

import dev.winnow.loadgen.traffic.SearchConnection.Reply;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.HdrHistogram.Histogram;

/**
 * What one stretch of searches measured. Thread-safe, and no longer changing once a caller has it.
 * A figure with no samples behind it is NaN.
 *
 * <p>Latencies cover answered searches and those given up on, since leaving the latter out would
 * hide a stall. They leave out refusals, whose speed would flatter an overloaded server.
 */
public final class Measurement {
  private static final double NANOS_PER_MS = 1e6;
  private static final int MAX_SLICES = 100;
  private static final long MIN_SLICE_NANOS = 100_000_000;

  /** Searches a second in an open loop, or 0 for a closed one. */
  final double rate;

  private final long durationNanos;
  private final Histogram latency = new Histogram(3);
  private final Histogram took = new Histogram(3);
  private final Histogram lag = new Histogram(2);
  private final List<Histogram> slices;
  private final long[] sliceErrors;
  private final SortedMap<String, Long> errors = new TreeMap<>();
  private final SortedMap<String, String> firstDetails = new TreeMap<>();
  private final List<HitCounts> hitCounts;
  private long answered;
  private long pages;
  private long queued;
  private long cpuNanos;
  private long elapsedNanos;

  /** One slice of the run, by when its searches were due. */
  record Slice(double second, double p50Ms, double p99Ms, double maxMs, long errors) {}

  Measurement(double rate, long durationNanos, int queries) {
    this.rate = rate;
    this.durationNanos = durationNanos;
    elapsedNanos = durationNanos;
    int count = Math.clamp(durationNanos / MIN_SLICE_NANOS, 1, MAX_SLICES);
    slices = Stream.generate(() -> new Histogram(2)).limit(count).toList();
    sliceErrors = new long[count];
    hitCounts = Stream.generate(HitCounts::new).limit(queries).toList();
  }

  /** Searches that were due, whatever became of them. */
  public synchronized long requests() {
    return answered + errors();
  }

  public synchronized long errors() {
    return errors.values().stream().mapToLong(Long::longValue).sum();
  }

  /**
   * Counts under {@code http_429} and its like, {@code timeout}, {@code not_sent} (it waited a
   * whole timeout for a connection), {@code connection} and {@code bad_reply}.
   */
  public synchronized SortedMap<String, Long> errorsByKind() {
    return Collections.unmodifiableSortedMap(new TreeMap<>(errors));
  }

  /** Searches answered each second, counting any time spent on a backlog at the end. */
  public synchronized double throughput() {
    return answered * 1e9 / elapsedNanos;
  }

  /** The latency at a percentile from 0 to 100, which is the maximum. */
  public synchronized double latencyMs(double percentile) {
    return millis(latency, percentile);
  }

  /** The same for the {@code took_ms} that the server reported. */
  public synchronized double serverMs(double percentile) {
    return millis(took, percentile);
  }

  /** The mean of the pages of full vectors that the server reported needing. */
  public synchronized double pagesPerQuery() {
    return (double) pages / answered;
  }

  /** Times are in nanoseconds from the start. */
  synchronized void recordAnswer(long due, long finished, Reply reply) {
    answered++;
    pages += reply.profile() == null ? 0 : reply.profile().pages();
    took.recordValue((long) Math.clamp(reply.tookMs() * NANOS_PER_MS, 0, 1e15));
    recordLatency(due, finished);
  }

  synchronized void recordLatency(long due, long finished) {
    latency.recordValue(finished - due);
    slices.get(slice(due)).recordValue(finished - due);
    elapsedNanos = Math.max(elapsedNanos, finished);
  }

  synchronized void recordError(long due, String kind, String detail) {
    errors.merge(kind, 1L, Long::sum);
    firstDetails.putIfAbsent(kind, detail);
    sliceErrors[slice(due)]++;
  }

  /** Time that the generator itself lost before a send, with a connection free. */
  synchronized void recordLag(long nanos) {
    lag.recordValue(nanos);
  }

  /** A search fell due while every connection was busy. */
  synchronized void recordQueued() {
    queued++;
  }

  synchronized void recordCpu(long nanos) {
    cpuNanos += nanos;
  }

  boolean isOpenLoop() {
    return rate > 0;
  }

  double seconds() {
    return durationNanos / 1e9;
  }

  HitCounts hitCounts(int query) {
    return hitCounts.get(query);
  }

  synchronized long samples() {
    return latency.getTotalCount();
  }

  synchronized double meanMs() {
    return samples() == 0 ? Double.NaN : latency.getMean() / NANOS_PER_MS;
  }

  synchronized double generatorCpuMs() {
    return cpuNanos / NANOS_PER_MS / requests();
  }

  synchronized List<Slice> timeline() {
    List<Slice> timeline = new ArrayList<>();
    for (int i = 0; i < slices.size(); i++) {
      Histogram h = slices.get(i);
      double end = seconds() * (i + 1) / slices.size();
      timeline.add(new Slice(end, millis(h, 50), millis(h, 99), millis(h, 100), sliceErrors[i]));
    }
    return timeline;
  }

  /** The first cause of each kind of error, and every sign that the generator was the limit. */
  synchronized List<String> warnings() {
    List<String> warnings = new ArrayList<>();
    firstDetails.forEach((kind, text) -> warnings.add("The first " + kind + " error: " + text));
    String limit = "The generator was a limit: ";
    double lagMs = millis(lag, 99);
    if (isOpenLoop() && lagMs > Math.max(0.25, latencyMs(99) / 2)) {
      warnings.add(
          limit
              + "1% of searches left over "
              + number(lagMs)
              + " ms late with a connection free, and the latencies include that. Give it a core"
              + " or a machine of its own.");
    }
    if (!isOpenLoop() && lag.getMean() / NANOS_PER_MS > meanMs() / 4) {
      warnings.add(
          limit
              + "its clients spent over a fifth of their time between searches, so the server"
              + " can do more than this rate.");
    }
    if (queued > requests() / 100.0) {
      warnings.add(
          limit
              + Math.round(100.0 * queued / requests())
              + "% of searches fell due with all connections busy. The latencies"
              + " include that wait. Unless the server is saturated, raise --connections.");
    }
    if (cpuNanos > 0.5 * elapsedNanos * Runtime.getRuntime().availableProcessors()) {
      warnings.add(limit + "it used over half of this machine's processors.");
    }
    return warnings;
  }

  private int slice(long due) {
    return Math.min(slices.size() - 1, (int) ((double) due / durationNanos * slices.size()));
  }

  private static double millis(Histogram nanos, double percentile) {
    return nanos.getTotalCount() == 0
        ? Double.NaN
        : nanos.getValueAtPercentile(percentile) / NANOS_PER_MS;
  }

  /**
   * Every hit that one query got, and in how many replies, so that the replies can be graded after
   * the run without being kept. Any thread may add; read the fields once all have finished.
   */
  static final class HitCounts {
    final Map<String, Count> byId = new HashMap<>();
    long replies;

    static final class Count {
      double score;
      long replies;
      private long lastReply;
    }

    synchronized void add(List<Reply.Hit> hits) {
      replies++;
      for (Reply.Hit hit : hits) {
        Count count = byId.computeIfAbsent(hit.id(), _ -> new Count());
        // A record that a reply repeats counts once.
        if (count.lastReply != replies) {
          count.lastReply = replies;
          count.score = hit.score();
          count.replies++;
        }
      }
    }
  }
}
