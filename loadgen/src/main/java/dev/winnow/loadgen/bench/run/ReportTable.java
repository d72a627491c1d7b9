package dev.winnow.loadgen.bench.run;

import dev.winnow.loadgen.bench.data.IndexShelf.Build;
import dev.winnow.loadgen.bench.measure.DeviceFloor;
import dev.winnow.loadgen.bench.measure.FirstCold;
import dev.winnow.loadgen.bench.measure.MemoryUse;
import dev.winnow.loadgen.bench.measure.QuerySamples;
import dev.winnow.loadgen.bench.run.BenchReport.Row;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** A report as text. Its tables are aligned for a terminal and are also Markdown. */
final class ReportTable {
  private final BenchReport report;
  private final StringBuilder text = new StringBuilder();

  private ReportTable(BenchReport report) {
    this.report = report;
  }

  static String of(BenchReport report) {
    ReportTable table = new ReportTable(report);
    table.text.append(title(report.setup())).append('\n');
    table.latency();
    table.settings();
    table.builds();
    table.probes();
    return table.text.toString();
  }

  static String title(BenchReport.Setup setup) {
    String widened =
        setup.dimensions() == setup.sourceDimensions()
            ? ""
            : " (widened from " + setup.sourceDimensions() + ")";
    return String.format(
        Locale.ROOT,
        "%,d vectors of %d dimensions%s, %s, bits %d, segments %d, k = %d, target recall %s",
        setup.vectors(),
        setup.dimensions(),
        widened,
        setup.metric(),
        setup.bits(),
        setup.segments(),
        setup.k(),
        setup.targetRecall());
  }

  private void latency() {
    List<List<String>> lines = new ArrayList<>();
    for (Row row : report.rows()) {
      lines.add(
          List.of(
              row.regime(),
              row.engine(),
              row.variant(),
              row.candidates() + "/" + row.ef(),
              number(row.recall(), 4),
              number(row.p50Ms(), 3) + spread(row.roundP50Ms()),
              number(row.p99Ms(), 3) + spread(row.roundP99Ms()),
              number(row.p50Ratio(), 2),
              number(row.p99Ratio(), 2),
              number(row.cpuMs(), 2),
              number(row.pagesPerQuery(), 1),
              number(row.wastedPagesPerQuery(), 1),
              number(row.floorMs(), 2)));
    }
    table(
        "Latency in ms (least and most of the rounds), and as a multiple of winnow's",
        "regime,engine,runs,reads/ef,recall,p50,p99,p50 x,p99 x,CPU,pages,wasted,floor",
        lines);
  }

  private void settings() {
    table(
        "Settings",
        "index,candidates,ef,recall,reaches target",
        report.settings().stream()
            .map(
                s ->
                    List.of(
                        s.index(),
                        String.valueOf(s.candidates()),
                        String.valueOf(s.ef()),
                        number(s.recall(), 4),
                        s.reachesTarget() ? "yes" : "NO"))
            .toList());
  }

  private void builds() {
    String columns = "index,threads,wall s,CPU s,vectors/s,MB";
    table(
        "Indexes, as timed when each was built",
        columns,
        report.builds().stream().map(ReportTable::cells).toList());
    List<BenchReport.Indexing> indexing = report.indexing();
    if (indexing == null) {
      return;
    }
    Build first = indexing.getFirst().build();
    List<List<String>> lines = new ArrayList<>();
    for (BenchReport.Indexing result : indexing) {
      List<String> cells = new ArrayList<>(cells(result.build()));
      cells.add(number(result.build().wallSeconds() / first.wallSeconds(), 2));
      cells.add(result.candidates() + "/" + result.ef());
      cells.add(number(result.recall(), 4));
      lines.add(cells);
    }
    table(
        "Indexing back to back, merges included, and time as a multiple of " + first.index() + "'s",
        columns + ",time x,reads/ef,recall",
        lines);
  }

  private static List<String> cells(Build build) {
    return List.of(
        build.index(),
        String.valueOf(build.threads()),
        number(build.wallSeconds(), 1),
        number(build.cpuSeconds(), 1),
        number(build.vectorsPerSecond(), 0),
        number(build.bytes() / 1e6, 1));
  }

  private void probes() {
    DeviceFloor.Result floor = report.floor();
    if (floor != null) {
      table(
          "The device's time for a random page; the floor uses the least",
          "depth,threads,microseconds",
          floor.batches().stream()
              .map(b -> List.of("" + b.depth(), "" + b.threads(), number(b.pageMicros(), 2)))
              .toList());
    }
    FirstCold.Result first = report.firstCold();
    if (first != null) {
      table(
          "The first cold query after " + first.hotQueries() + " hot ones, in ms",
          "adaptive,always,ratio",
          List.of(
              List.of(
                  number(QuerySamples.median(first.adaptiveMs()), 3) + spread(first.adaptiveMs()),
                  number(QuerySamples.median(first.alwaysMs()), 3) + spread(first.alwaysMs()),
                  number(first.ratio(), 2))));
    }
    MemoryUse.Result memory = report.memory();
    if (memory != null) {
      table(
          "Winnow's memory in bytes for each vector, and candidate searches with all files evicted",
          "claimed,resident growth,heap growth,searches,major faults",
          List.of(
              List.of(
                  number(memory.claimedBytes(), 1),
                  number(memory.residentGrowthBytes(), 1),
                  number(memory.heapGrowthBytes(), 1),
                  String.valueOf(memory.searches()),
                  String.valueOf(memory.majorFaults()))));
    }
  }

  private void table(String caption, String columns, List<List<String>> lines) {
    if (lines.isEmpty()) {
      return;
    }
    List<String> header = List.of(columns.split(",", -1));
    List<String> rule = new ArrayList<>();
    for (int c = 0; c < header.size(); c++) {
      int width = header.get(c).length();
      for (List<String> line : lines) {
        width = Math.max(width, line.get(c).length());
      }
      rule.add("-".repeat(width));
    }
    text.append('\n').append(caption).append("\n\n");
    line(header, rule);
    line(rule, rule);
    lines.forEach(line -> line(line, rule));
  }

  private void line(List<String> cells, List<String> rule) {
    for (int c = 0; c < cells.size(); c++) {
      text.append("| ").append(cells.get(c));
      text.repeat(' ', rule.get(c).length() - cells.get(c).length() + 1);
    }
    text.append("|\n");
  }

  private static String spread(List<Double> values) {
    return " (%s-%s)"
        .formatted(number(Collections.min(values), 2), number(Collections.max(values), 2));
  }

  static String number(@Nullable Double value, int decimals) {
    return value == null ? "" : String.format(Locale.ROOT, "%." + decimals + "f", value);
  }
}
