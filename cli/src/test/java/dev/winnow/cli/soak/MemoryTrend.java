package dev.winnow.cli.soak;

import dev.winnow.cli.process.ServerProcess;
import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * Watches a server for leaks. Garbage and requests under way make each figure swing, so it is the
 * floors that are compared: that of the run's last third with that of its middle third.
 */
final class MemoryTrend {
  private static final double MIB = 1 << 20;

  /** With fewer, the server is still growing to its working size and a floor means little. */
  private static final int MIN_SAMPLES = 30;

  /** A floor may rise by a tenth, and by this many MiB, threads or descriptors besides. */
  private static final double SLACK = 32;

  private final ServerProcess server;
  private final Map<String, List<Double>> samples = new LinkedHashMap<>();

  MemoryTrend(ServerProcess server) {
    this.server = server;
  }

  void sampleAfterASecond() throws IOException, InterruptedException {
    Thread.sleep(1_000);
    add("heap, MiB", server.metric("jvm_memory_used_bytes{area=\"heap\"") / MIB);
    add("anonymous memory, MiB", Soak.offHeapBytes(server) / MIB);
    add("threads", server.metric("jvm_threads_live_threads"));
    add("descriptors", server.metric("process_files_open_files"));
  }

  private void add(String figure, double value) {
    samples.computeIfAbsent(figure, _ -> new ArrayList<>()).add(value);
  }

  void requireFlat() {
    samples.forEach(
        (figure, values) -> {
          int third = values.size() / 3;
          if (values.size() < MIN_SAMPLES) {
            System.out.printf("%s: %.0f; too short a run to judge%n", figure, values.getLast());
            return;
          }
          double middle = floor(values.subList(third, 2 * third));
          double last = floor(values.subList(2 * third, values.size()));
          System.out.printf("%s: %.0f, then %.0f%n", figure, middle, last);
          Soak.check(last <= 1.1 * middle + SLACK, "not flat: " + figure);
        });
  }

  private static double floor(List<Double> values) {
    return values.stream().min(Double::compare).orElseThrow();
  }
}
