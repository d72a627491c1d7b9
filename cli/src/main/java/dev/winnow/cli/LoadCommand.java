package dev.winnow.cli;

import dev.winnow.client.CollectionClient;
import dev.winnow.client.WinnowClient;
import dev.winnow.client.WinnowException;
import dev.winnow.loader.LoadOptions;
import dev.winnow.loader.LoadProgress;
import dev.winnow.loader.Loader;
import java.io.IOException;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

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
final class LoadCommand extends Subcommand {

  @Mixin private ConnectionOptions server;
  @Mixin private LoadOptions options;

  @Option(
      names = "--dry-run",
      description =
          "Print the first " + Loader.DRY_RUN_ROWS + " records as they would be stored, and stop.")
  private boolean isDryRun;

  @Option(
      names = "--wait",
      description =
          "Return only once no record waits for a graph, so that searches are at full speed.")
  private boolean waits;

  @Override
  boolean run() throws IOException, InterruptedException {
    options.check(command());
    LoadProgress result;
    try (var _ = new SoftHeapLimit();
        StatusLine status = new StatusLine(err())) {
      options.reportTo(status::show, status::note);
      if (isDryRun) {
        return Loader.dryRun(options, out()::println);
      }
      try (WinnowClient client = server.client()) {
        result = Loader.load(client, server.collection(), options);
      }
    }
    report(result);
    try (WinnowClient client = server.client()) {
      CollectionClient collection = client.collection(server.collection());
      if (!waits) {
        reportGraphs(collection);
      } else if (result.loaded() > 0 || collection.exists()) {
        try (StatusLine status = new StatusLine(err())) {
          Loader.awaitGraphs(collection, options, status::show);
        }
        print("No record waits for a graph.");
      }
    }
    return result.refused() == 0;
  }

  private void reportGraphs(CollectionClient collection) {
    long waiting;
    try {
      waiting = collection.info().awaitingGraph();
    } catch (WinnowException _) {
      return; // The records are stored, so the load has not failed.
    }
    if (waiting > 0) {
      print(
          "%,d records wait for a graph, and searches are slower until they have one. --wait waits"
              + " for that.",
          waiting);
    }
  }

  private void report(LoadProgress result) {
    print(
        "Loaded %,d %s into '%s' in %.1f s (%,.0f/s).",
        result.loaded(),
        result.loaded() == 1 ? "record" : "records",
        server.collection(),
        result.elapsed().toMillis() / 1000.0,
        result.rowsPerSecond());
    if (result.refused() > 0) {
      print(
          "Refused %,d %s, kept with the reasons in %s.",
          result.refused(), result.refused() == 1 ? "row" : "rows", result.refusedFile());
    }
  }
}
