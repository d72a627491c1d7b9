package dev.winnow.cli;

import dev.winnow.client.Filter;
import dev.winnow.client.TuneRequest;
import dev.winnow.client.TuneResult;
import dev.winnow.client.WinnowClient;
import dev.winnow.loader.rows.Role;
import dev.winnow.loader.rows.VectorFiles;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import tools.jackson.databind.json.JsonMapper;

/** {@code winnow tune}. It exits with 1 when no setting reaches the target. */
@Command(
    name = "tune",
    description = "Calibrate a collection on your queries, against exact answers.")
final class TuneCommand extends Subcommand {
  /** As base64, this many queries of 4,096 dimensions still fit in one request. */
  private static final int DEFAULT_LIMIT = 500;

  @Mixin private ConnectionOptions server;

  @Option(
      names = "--target",
      paramLabel = "RECALL",
      description = "The recall to reach, above 0 and at most 1. Default: the collection's.")
  private @Nullable Double target;

  @Option(
      names = {"-k", "--k"},
      paramLabel = "N",
      defaultValue = "10",
      description = "The number of hits that recall is measured on. Default: ${DEFAULT-VALUE}.")
  private int k;

  @Option(
      names = "--queries",
      paramLabel = "FILE",
      description = "Query vectors, in any format that load reads. Default: sampled records.")
  private @Nullable Path queries;

  @Option(
      names = "--limit",
      paramLabel = "N",
      defaultValue = "" + DEFAULT_LIMIT,
      description = "Use at most this many of the file's queries. Default: ${DEFAULT-VALUE}.")
  private int limit;

  @Option(names = "--filter", paramLabel = "JSON", description = "Measure under this filter.")
  private @Nullable Filter filter;

  @Option(
      names = "--apply",
      description = "Make the target the collection's recall, and keep the calibration.")
  private boolean apply;

  @Option(names = "--json", paramLabel = "OUT", description = "Also write the result as JSON.")
  private @Nullable Path json;

  @Override
  boolean run() throws IOException {
    TuneRequest request = request();
    TuneResult result;
    try (WinnowClient client = server.client()) {
      result = client.collection(server.collection()).tune(request);
    }
    if (!Destination.isStandardStream(json)) {
      show(result);
    }
    Destination.save(json, () -> JsonMapper.shared().writeValueAsString(result.fields()) + "\n");
    return result.reached();
  }

  private TuneRequest request() throws IOException {
    require(
        target == null || (target > 0 && target <= 1),
        "--target is a recall above 0 and at most 1, such as 0.97");
    requireWritable("--json", json);
    require(k >= 1, "--k must be at least 1");
    require(limit >= 1, "--limit must be at least 1");
    TuneRequest request =
        (target == null ? TuneRequest.ownRecall() : TuneRequest.target(target)).k(k).apply(apply);
    request = filter == null ? request : request.filter(filter);
    return queries == null
        ? request
        : request.queries(List.of(VectorFiles.readVectors(queries, Role.QUERIES, limit)));
  }

  private void show(TuneResult result) {
    print("Recall@%d on %,d queries, against exact search:", result.k(), result.queries());
    out().println();
    print("  margin    gap  oversample      ef  candidates  recall     pages   p50 ms   p99 ms");
    for (TuneResult.Setting setting : result.settings()) {
      print(
          "%s %6.2f %6.3f %11.2f %7d %11d %7.4f %9.1f %8.2f %8.2f",
          result.best().filter(setting::equals).isPresent() ? "*" : " ",
          setting.margin(),
          setting.gap(),
          setting.oversample(),
          setting.ef(),
          setting.candidates(),
          setting.recall(),
          setting.pagesPerQuery(),
          setting.p50Ms(),
          setting.p99Ms());
    }
    out().println();
    if (!result.reached()) {
      print("No setting reaches %s. %s", result.target(), result.advice().orElse(""));
    } else {
      print(
          "* is the cheapest that reaches %s. %s",
          result.target(),
          result.applied()
              ? "That is now the collection's recall."
              : "--apply makes that the collection's recall.");
    }
  }
}
