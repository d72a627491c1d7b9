package dev.winnow.cli;

import dev.winnow.loadgen.bench.Bench;
import dev.winnow.loadgen.bench.BenchOptions;
import dev.winnow.loadgen.bench.BenchReport;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;

/** {@code winnow bench}: runs a {@link Bench} and writes its report. */
@Command(
    name = "bench",
    description = "Compare read paths in one process, at equal recall, from hot to all cold.")
final class BenchCommand implements Callable<Integer> {
  @Spec private CommandSpec spec;
  @Mixin private BenchOptions options;

  @Option(names = "--json", paramLabel = "OUT", description = "Write the results as JSON.")
  private @Nullable Path json;

  @Option(names = "--chart", paramLabel = "OUT", description = "Write the latencies as an SVG.")
  private @Nullable Path chart;

  @Override
  public Integer call() throws IOException {
    PrintWriter err = spec.commandLine().getErr();
    Bench bench;
    try {
      bench = new Bench(options, step -> err.println(Failures.printable(step)));
      checkWritable("--json", json);
      checkWritable("--chart", chart);
    } catch (IllegalArgumentException e) {
      throw new ParameterException(spec.commandLine(), e.getMessage(), e);
    }
    BenchReport report = bench.run();
    spec.commandLine().getOut().append(report.table()).flush();
    if (json != null) {
      Files.writeString(json, report.json());
    }
    if (chart != null) {
      Files.writeString(chart, report.chart());
    }
    return ExitCode.OK;
  }

  /** A run takes minutes, so a path that will fail is refused before it starts. */
  private void checkWritable(String option, @Nullable Path file) throws IOException {
    Path work = options.work();
    if (file != null && work != null && file.toAbsolutePath().startsWith(work.toAbsolutePath())) {
      Files.createDirectories(work);
    }
    if (file != null && !LoadgenCommand.isWritable(file)) {
      throw new IllegalArgumentException(option + " " + file + " cannot be written");
    }
  }
}
