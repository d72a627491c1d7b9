package dev.winnow.loadgen.traffic;

import static dev.winnow.loadgen.Text.format;
import static dev.winnow.loadgen.Text.number;

import dev.winnow.client.CollectionInfo;
import dev.winnow.loadgen.Json;
import dev.winnow.loadgen.Table;
import java.net.URI;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalDouble;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The outcome of a {@link LoadGenerator}, as figures, a table, JSON or a web page. */
public final class Report {
  final URI url;
  private final CollectionInfo collection;
  private final int queries;
  private final LoadgenOptions options;
  final List<Step> steps = new ArrayList<>();
  Measurement measurement;
  Grader.@Nullable Recall recall;
  WriteStream.@Nullable Totals writes;
  private final List<String> warnings = Collections.synchronizedList(new ArrayList<>());

  /** One rate that a sweep tried. */
  record Step(
      double rate, double throughput, double p50Ms, double p99Ms, long errors, boolean passed) {}

  private record SweepJson(double p99BoundMs, double highestRate, List<Step> steps) {}

  /** An empty report, which the generator fills in before anyone else sees it. */
  Report(URI url, CollectionInfo collection, int queries, LoadgenOptions options) {
    this.url = url;
    this.collection = collection;
    this.queries = queries;
    this.options = options;
    measurement = new Measurement(options.firstRate(), 1, 0);
  }

  /** The run; for a sweep, its fastest step that passed, or its slowest if none did. */
  public Measurement measurement() {
    return measurement;
  }

  /** The share of true neighbours found, from 0 to 1, if that was measured. */
  public OptionalDouble recall() {
    return recall == null ? OptionalDouble.empty() : OptionalDouble.of(recall.value());
  }

  /** The highest rate that a sweep found to keep within its bound. */
  public OptionalDouble highestRate() {
    return steps.stream().filter(Step::passed).mapToDouble(Step::rate).max();
  }

  /** Whether no search or write failed, and a sweep found a rate. */
  public boolean succeeded() {
    return measurement.errors() == 0
        && (writes == null || writes.errors() == 0)
        && (steps.isEmpty() || highestRate().isPresent());
  }

  /** Sentences on whatever makes the figures mean less than they seem to. */
  public List<String> warnings() {
    return List.copyOf(warnings);
  }

  void warn(String warning) {
    // A warning may quote the server, whose control characters must not reach a terminal.
    warnings.add(warning.replaceAll("\\p{Cc}", " "));
  }

  /** The figures for a terminal, without the warnings. */
  public String table() {
    StringBuilder text = new StringBuilder(stepTable().markdown("Rates tried"));
    summary().forEach((name, value) -> text.append("%-13s%s\n".formatted(name, value)));
    return text.toString();
  }

  /** One page that loads nothing else. */
  public String html() {
    return HtmlReport.write(this);
  }

  /** The report for programs. Fields may be added, but never renamed or removed. */
  public String json() {
    Measurement m = measurement;
    Map<String, Object> json = new LinkedHashMap<>();
    json.put("version", 1);
    json.put("url", url);
    json.put("collection", collection.name());
    json.put("records", collection.count());
    json.put("k", options.k);
    json.put("queries", queries);
    json.put("mode", options.sweepMs != null ? "sweep" : m.isOpenLoop() ? "open" : "closed");
    json.put("connections", options.threads());
    if (m.isOpenLoop()) {
      json.put("rate", m.rate);
    }
    if (options.sweepMs != null) {
      json.put("sweep", new SweepJson(options.sweepMs, highestRate().orElse(Double.NaN), steps));
    }
    json.put("duration_s", m.seconds());
    json.put("requests", m.requests());
    json.put("errors", m.errors());
    json.put("errors_by_kind", m.errorsByKind());
    json.put("throughput", m.throughput());
    json.put("mean_ms", m.meanMs());
    json.put("p50_ms", m.latencyMs(50));
    json.put("p95_ms", m.latencyMs(95));
    json.put("p99_ms", m.latencyMs(99));
    json.put("p999_ms", m.latencyMs(99.9));
    json.put("max_ms", m.latencyMs(100));
    json.put("server_p50_ms", m.serverMs(50));
    json.put("server_p99_ms", m.serverMs(99));
    json.put("pages_per_query", m.pagesPerQuery());
    json.put("generator_cpu_ms", m.generatorCpuMs());
    if (recall != null) {
      json.put("recall", recall.value());
      json.put("recall_queries", recall.queries());
      json.put("truth", recall.given() ? "given" : "exact");
    }
    if (writes != null) {
      json.put("writes", writes);
    }
    json.put("warnings", warnings());
    json.put("timeline", m.timeline());
    return Json.MAPPER.writeValueAsString(json) + "\n";
  }

  Table<Step> stepTable() {
    return new Table<>(steps)
        .column("rate", Step::rate)
        .column("answered/s", Step::throughput)
        .column("p50 ms", Step::p50Ms)
        .column("p99 ms", Step::p99Ms)
        .column("errors", Step::errors)
        .column("passed", step -> step.passed ? "yes" : "no");
  }

  /** The lines that the table and the page share. */
  Map<String, String> summary() {
    Measurement m = measurement;

    Map<String, String> rows = new LinkedHashMap<>();
    rows.put(
        "collection",
        format(
            "%s: %,d records, %d dimensions",
            collection.name(), collection.count(), collection.dimensions()));
    rows.put("load", format("%s, k = %d, %s s", pace(), options.k, number(m.seconds())));
    if (options.sweepMs != null) {
      String rate = highestRate().isPresent() ? number(highestRate().getAsDouble()) + "/s" : "none";
      rows.put("highest rate", format("%s with p99 within %s ms", rate, number(options.sweepMs)));
    }
    rows.put("requests", format("%,d (%s/s answered)", m.requests(), number(m.throughput())));
    String kinds =
        m.errorsByKind().entrySet().stream()
            .map(kind -> format("%s %,d", kind.getKey(), kind.getValue()))
            .collect(Collectors.joining(", "));
    rows.put("errors", m.errors() == 0 ? "0" : format("%,d (%s)", m.errors(), kinds));
    rows.put("p50", latency(50) + " (in the server: " + number(m.serverMs(50)) + " ms)");
    rows.put("p95", latency(95));
    rows.put("p99", latency(99) + " (in the server: " + number(m.serverMs(99)) + " ms)");
    rows.put("p99.9", latency(99.9));
    rows.put("max", latency(100));
    if (recall != null) {
      String graded = recall.queries() == 1 ? "1 query" : format("%,d queries", recall.queries());
      String truth = recall.given() ? "the given truth" : "exact search";
      rows.put("recall", format("%.4f (%s, against %s)", recall.value(), graded, truth));
    }
    rows.put("pages/query", number(m.pagesPerQuery()));
    if (writes != null) {
      String place = writes.inPlace() ? "in place" : "to a scratch collection";
      String rate = number(writes.throughput());
      rows.put(
          "writes",
          format("%,d (%s/s, %s), %,d failed", writes.records(), rate, place, writes.errors()));
    }
    return rows;
  }

  private String pace() {
    int connections = options.threads();
    return measurement.isOpenLoop()
        ? "open loop at " + number(measurement.rate) + "/s"
        : "closed loop, " + connections + (connections == 1 ? " client" : " clients");
  }

  private String latency(double percentile) {
    return number(measurement.latencyMs(percentile)) + " ms";
  }
}
