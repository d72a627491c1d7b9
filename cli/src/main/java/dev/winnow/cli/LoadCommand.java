package dev.winnow.cli;

import dev.winnow.cli.options.ConnectionOptions;
import dev.winnow.cli.options.NewCollectionOptions;
import dev.winnow.cli.options.ReadingOptions;
import dev.winnow.cli.options.Units;
import dev.winnow.cli.output.ProgressBar;
import dev.winnow.client.WinnowClient;
import dev.winnow.loader.DryRun;
import dev.winnow.loader.LoadOptions;
import dev.winnow.loader.LoadProgress;
import dev.winnow.loader.Loader;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Parameters;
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

  @Parameters(
      arity = "1..*",
      paramLabel = "FILE",
      description =
          ".npy, Parquet, JSON Lines, JSON, CSV, TSV, word vectors, pg_dump, HDF5, .fvecs, .fbin or"
              + " IDX, also gzipped; a folder of them; or - for standard input.")
  private List<Path> files;

  @Mixin private ConnectionOptions server;

  @Option(
      names = "--records",
      paramLabel = "FILE",
      description = "Gives each vector's id, text and metadata, row by row. May be repeated.")
  private List<Path> records = new ArrayList<>();

  @Mixin private NewCollectionOptions newCollection;

  @Option(
      names = "--dry-run",
      description =
          "Print the first " + DryRun.ROWS + " records as they would be stored, and stop.")
  private boolean isDryRun;

  @Option(names = "--resume", description = "Continue where the same load stopped.")
  private boolean resumes;

  @Option(names = "--skip", paramLabel = "N", description = "Pass over the first N rows.")
  private long skippedRows;

  @Option(
      names = "--refused",
      paramLabel = "FILE",
      description = "Where refused rows go. Default: a new refused.jsonl in the working directory.")
  private @Nullable Path refusedFile;

  @Mixin private ReadingOptions reading;

  @Option(
      names = "--batch-size",
      paramLabel = "N",
      description = "The most rows in a request. Default: ${DEFAULT-VALUE}.")
  private int batchRows = LoadOptions.DEFAULT_BATCH_ROWS;

  @Option(
      names = "--concurrency",
      paramLabel = "N",
      description = "Requests under way at once. Default: ${DEFAULT-VALUE}.")
  private int concurrency = LoadOptions.DEFAULT_CONCURRENCY;

  @Option(
      names = "--retry-for",
      paramLabel = "TIME",
      converter = Units.Time.class,
      defaultValue = "5m",
      description = "How long to wait for a busy or restarting server. Default: ${DEFAULT-VALUE}.")
  private Duration patience;

  @Override
  public Integer call() throws IOException, InterruptedException {
    require(batchRows >= 1, "--batch-size must be at least 1");
    require(concurrency >= 1 && concurrency <= 64, "--concurrency must be from 1 to 64");
    require(skippedRows >= 0, "--skip cannot be negative");
    require(
        !resumes || !files.contains(Path.of("-")),
        "--resume needs files; to continue standard input, use --skip");

    if (isDryRun) {
      return dryRun();
    }
    LoadProgress result;
    try (WinnowClient client = server.client();
        ProgressBar bar =
            new ProgressBar(spec.commandLine().getErr(), ProgressBar.isStderrATerminal())) {
      result = Loader.load(client, server.collection(), options(bar));
    }
    report(result);
    return result.refused() == 0 ? ExitCode.OK : ExitCode.SOFTWARE;
  }

  private int dryRun() throws IOException {
    PrintWriter out = spec.commandLine().getOut();
    try (ProgressBar notes = new ProgressBar(spec.commandLine().getErr(), false)) {
      return DryRun.show(options(notes), out::println) ? ExitCode.OK : ExitCode.SOFTWARE;
    } finally {
      out.flush();
    }
  }

  private LoadOptions options(ProgressBar bar) {
    return new LoadOptions(files)
        .records(records)
        .reading(reading.toReadOptions().onNote(bar::note))
        .settings(newCollection.settings())
        .resume(resumes)
        .skip(skippedRows)
        .refusedFile(refusedFile)
        .checkpointFolder(stateFolder())
        .batchRows(batchRows)
        .concurrency(concurrency)
        .patience(patience)
        .onProgress(bar::show)
        .onNote(bar::note);
  }

  private static @Nullable Path stateFolder() {
    String state = System.getenv("XDG_STATE_HOME");
    Path folder =
        state != null && !state.isEmpty()
            ? Path.of(state, "winnow")
            : Path.of(System.getProperty("user.home"), ".local", "state", "winnow");
    // The home of a user whom the system does not know, as in many containers, is "?".
    return folder.isAbsolute() ? folder : null;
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

  private void require(boolean condition, String message) {
    if (!condition) {
      throw new ParameterException(spec.commandLine(), message);
    }
  }
}
