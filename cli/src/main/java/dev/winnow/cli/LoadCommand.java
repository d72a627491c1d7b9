package dev.winnow.cli;

import dev.winnow.client.WinnowClient;
import dev.winnow.loader.LoadOptions;
import dev.winnow.loader.LoadProgress;
import dev.winnow.loader.Loader;
import java.io.IOException;
import java.io.PrintWriter;
import java.util.Locale;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

/** {@code winnow load}. */
@Command(
    name = "load",
    description = "Streams files of vectors into a collection, creating it if needed.",
    abbreviateSynopsis = true,
    footer = {
      "%nExamples:",
      "  winnow load base.npy --records records.jsonl.gz",
      "  winnow load shards/ --collection docs --metric dot --vector-column openai",
      "  winnow load hits.json --text-column _source.title --dry-run",
      "  embed.py | winnow load -"
    })
final class LoadCommand implements Callable<Integer> {
  @Spec private CommandSpec spec;

  @Mixin private ConnectionOptions server;
  @Mixin private LoadOptions options;

  @Option(
      names = "--dry-run",
      description =
          "Print the first " + Loader.DRY_RUN_ROWS + " records as they would be stored, and stop.")
  private boolean isDryRun;

  @Override
  public Integer call() throws IOException, InterruptedException {
    options.check(spec.commandLine());
    LoadProgress result;
    try (var _ = new SoftHeapLimit();
        StatusLine status = new StatusLine(spec.commandLine().getErr())) {
      options.reportTo(status::show, status::note);
      if (isDryRun) {
        boolean isReadable = Loader.dryRun(options, spec.commandLine().getOut()::println);
        return isReadable ? ExitCode.OK : ExitCode.SOFTWARE;
      }
      try (WinnowClient client = server.client()) {
        result = Loader.load(client, server.collection(), options);
      }
    }
    report(result);
    return result.refused() == 0 ? ExitCode.OK : ExitCode.SOFTWARE;
  }

  private void report(LoadProgress result) {
    PrintWriter out = spec.commandLine().getOut();
    out.printf(
        Locale.ROOT,
        "Loaded %,d %s into '%s' in %.1f s (%,.0f/s).%n",
        result.loaded(),
        result.loaded() == 1 ? "record" : "records",
        server.collection(),
        result.elapsed().toMillis() / 1000.0,
        result.rowsPerSecond());
    if (result.refused() > 0) {
      out.printf(
          Locale.ROOT,
          "Refused %,d %s, kept with the reasons in %s.%n",
          result.refused(),
          result.refused() == 1 ? "row" : "rows",
          result.refusedFile());
    }
    out.flush();
  }
}
