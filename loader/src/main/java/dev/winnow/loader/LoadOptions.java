package dev.winnow.loader;

import dev.winnow.loader.rows.ReadOptions;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Parameters;

/** The arguments of {@code winnow load}: what to load, and how. */
public final class LoadOptions {
  @Parameters(
      arity = "1..*",
      paramLabel = "FILE",
      description =
          ".npy, Parquet, JSON Lines, JSON, CSV, TSV, word vectors, pg_dump, HDF5, .fvecs, .fbin or"
              + " IDX, also gzipped; a folder of them; or - for standard input.")
  List<Path> files;

  @Option(
      names = "--records",
      paramLabel = "FILE",
      description = "Gives each vector's id, text and metadata, row by row. May be repeated.")
  List<Path> records = new ArrayList<>();

  @Mixin NewCollection settings;

  @Option(names = "--resume", description = "Continue where the same load stopped.")
  boolean resumes;

  @Option(
      names = "--replace",
      description = "Let rows without ids replace other records that have their numbers.")
  boolean replaces;

  @Option(names = "--skip", paramLabel = "N", description = "Pass over the first N rows.")
  long skippedRows;

  @Option(
      names = "--refused",
      paramLabel = "FILE",
      description = "Where refused rows go. Default: a new refused.jsonl in the working directory.")
  @Nullable Path refusedFile;

  @Mixin ReadOptions reading;

  @Option(
      names = "--batch-size",
      paramLabel = "N",
      description = "The most rows in a request. Default: ${DEFAULT-VALUE}.")
  int batchRows = 2000;

  @Option(
      names = "--concurrency",
      paramLabel = "N",
      description = "Requests under way at once. Default: ${DEFAULT-VALUE}.")
  int concurrency = 2;

  @Option(
      names = "--retry-for",
      paramLabel = "TIME",
      defaultValue = "5m",
      description = "How long to wait for a busy or restarting server. Default: ${DEFAULT-VALUE}.")
  Duration retryTimeout;

  /** Where to note how far the load has come, or null for nowhere. */
  @Nullable Path checkpointFolder = stateFolder();

  Consumer<LoadProgress> progress = _ -> {};
  Consumer<String> notes = _ -> {};

  /** Refuses a value that is out of range as wrong usage of {@code command}. */
  public void check(CommandLine command) {
    settings.check(command);
    if (batchRows < 1) {
      throw new ParameterException(command, "--batch-size must be at least 1");
    } else if (concurrency < 1 || concurrency > 64) {
      throw new ParameterException(command, "--concurrency must be from 1 to 64");
    } else if (skippedRows < 0) {
      throw new ParameterException(command, "--skip cannot be negative");
    } else if (resumes && files.contains(Path.of("-"))) {
      throw new ParameterException(
          command, "--resume needs files; to continue standard input, use --skip");
    }
  }

  /**
   * Sets who is told of the load.
   *
   * @param progress called after each request, on the loading thread
   * @param notes given what a user should know, such as a retry, from several threads
   */
  public void reportTo(Consumer<LoadProgress> progress, Consumer<String> notes) {
    this.progress = progress;
    this.notes = notes;
    reading.notes = notes;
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
}
