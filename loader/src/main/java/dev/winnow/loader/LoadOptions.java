package dev.winnow.loader;

import dev.winnow.loader.input.ReadOptions;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** What to load and how. It must not be changed while a load runs. */
public final class LoadOptions {
  public static final int DEFAULT_BATCH_ROWS = 2000;
  public static final int DEFAULT_CONCURRENCY = 2;

  final List<Path> files;
  List<Path> records = List.of();
  ReadOptions reading = new ReadOptions();
  NewCollection settings = NewCollection.DEFAULTS;
  int batchRows = DEFAULT_BATCH_ROWS;
  int concurrency = DEFAULT_CONCURRENCY;
  Duration patience = Duration.ofMinutes(5);
  @Nullable Path refusedFile;
  @Nullable Path checkpointFolder;
  boolean resumes;
  long skippedRows;
  Consumer<LoadProgress> progress = _ -> {};
  Consumer<String> notes = _ -> {};

  /** Loads these files, folders or {@code -}, in order. */
  public LoadOptions(List<Path> files) {
    if (files.isEmpty()) {
      throw new IllegalArgumentException("there is no file to load");
    }
    this.files = List.copyOf(files);
  }

  /** Sets the files that give each vector's id, text and metadata, row by row. */
  public LoadOptions records(List<Path> records) {
    this.records = List.copyOf(records);
    return this;
  }

  public LoadOptions reading(ReadOptions reading) {
    this.reading = reading;
    return this;
  }

  /** Sets a new collection's settings. One that exists must have those that cannot change. */
  public LoadOptions settings(NewCollection settings) {
    this.settings = settings;
    return this;
  }

  /** Sets the most rows in one request. A request also ends at about 8 MiB. */
  public LoadOptions batchRows(int rows) {
    this.batchRows = Math.max(1, rows);
    return this;
  }

  /** Sets how many requests may be under way at once. */
  public LoadOptions concurrency(int requests) {
    this.concurrency = Math.max(1, requests);
    return this;
  }

  /** Sets how long to keep retrying while the server takes nothing. */
  public LoadOptions patience(Duration patience) {
    this.patience = patience;
    return this;
  }

  /** Sets where refused rows go. By default, to a new file in the working directory. */
  public LoadOptions refusedFile(@Nullable Path file) {
    this.refusedFile = file;
    return this;
  }

  /** Sets where to note how far the load has come. By default it is not noted. */
  public LoadOptions checkpointFolder(@Nullable Path folder) {
    this.checkpointFolder = folder;
    return this;
  }

  /** Continues from the checkpoint of the same load, if there is one. */
  public LoadOptions resume(boolean resumes) {
    this.resumes = resumes;
    return this;
  }

  /** Passes over the first rows. They keep their row numbers. */
  public LoadOptions skip(long rows) {
    this.skippedRows = rows;
    return this;
  }

  /** Receives the progress after each request, on the loading thread. */
  public LoadOptions onProgress(Consumer<LoadProgress> progress) {
    this.progress = progress;
    return this;
  }

  /** Receives what a user should know, such as a retry. It may be called from several threads. */
  public LoadOptions onNote(Consumer<String> notes) {
    this.notes = notes;
    return this;
  }
}
