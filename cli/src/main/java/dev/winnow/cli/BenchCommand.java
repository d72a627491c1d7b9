package dev.winnow.cli;

import dev.winnow.loadgen.bench.Bench;
import dev.winnow.loadgen.bench.BenchOptions;
import dev.winnow.loadgen.bench.BenchReport;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** {@code winnow bench}: runs a {@link Bench} and writes its report. */
@Command(
    name = "bench",
    description = "Compare read paths in one process, at equal recall, from hot to all cold.")
final class BenchCommand extends Subcommand {
  @Mixin private BenchOptions options;

  @Option(names = "--json", paramLabel = "OUT", description = "Write the results as JSON.")
  private @Nullable Path json;

  @Option(names = "--chart", paramLabel = "OUT", description = "Write the latencies as an SVG.")
  private @Nullable Path chart;

  @Override
  boolean run() throws IOException {
    Bench bench;
    try {
      bench = new Bench(options, step -> err().println(Failures.printable(step)));

    } catch (IllegalArgumentException e) {
      throw usageError(e);
    }
    Path work = options.work();
    if (work != null) {
      Files.createDirectories(work); // The reports may go into it.
    }
    requireWritable("--json", json);
    requireWritable("--chart", chart);
    BenchReport report = bench.run();
    out().append(report.table()).flush();
    if (json != null) {
      Files.writeString(json, report.json());
    }
    if (chart != null) {
      Files.writeString(chart, report.chart());
    }
    return true;
  }
}
