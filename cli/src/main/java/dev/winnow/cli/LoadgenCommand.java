package dev.winnow.cli;

import dev.winnow.client.WinnowClient;
import dev.winnow.loader.rows.Role;
import dev.winnow.loader.rows.VectorFiles;
import dev.winnow.loadgen.traffic.LoadGenerator;
import dev.winnow.loadgen.traffic.LoadgenOptions;
import dev.winnow.loadgen.traffic.Report;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** {@code winnow loadgen}. It exits with 1 if any request failed, or a sweep found no rate. */
@Command(name = "loadgen", description = "Measure a running server's latency and recall.")
final class LoadgenCommand extends Subcommand {

  @Mixin private ConnectionOptions server;

  @Option(
      names = "--queries",
      paramLabel = "FILE",
      required = true,
      description = "Query vectors, in any format that load reads.")
  private Path queries;

  @Option(names = "--limit", paramLabel = "N", description = "Use only the first N queries.")
  private int limit = Integer.MAX_VALUE;

  @Option(
      names = "--truth",
      paramLabel = "FILE",
      description = "Each query's true neighbours as row numbers. Default: exact searches.")
  private @Nullable Path truth;

  @Option(
      names = "--records",
      paramLabel = "FILE",
      description = "The file that gave the rows their ids, if those are not row numbers.")
  private @Nullable Path records;

  @Option(
      names = "--id-column",
      paramLabel = "NAME",
      description = "The column of --records that holds the ids, as given to load.")
  private @Nullable String idColumn;

  @Mixin private LoadgenOptions options;

  @Option(names = "--json", paramLabel = "OUT", description = "Also write JSON; - for stdout.")
  private @Nullable Path json;

  @Option(names = "--html", paramLabel = "OUT", description = "Also write a page with charts.")
  private @Nullable Path html;

  @Override
  boolean run() throws IOException, InterruptedException {
    checkUsage();

    float[][] vectors = VectorFiles.readVectors(queries, Role.QUERIES, limit);
    List<List<String>> neighbours = truth == null ? null : readTruth(truth);
    Report report;
    try (WinnowClient client = server.client();
        StatusLine status = new StatusLine(err())) {
      report =
          new LoadGenerator(client, server.collection(), vectors, options)
              .run(neighbours, status::show);
    }
    if (!Destination.isStandardStream(json) && !Destination.isStandardStream(html)) {
      out().append(report.table()).flush();
    }
    report.warnings().forEach(warning -> err().println("warning: " + warning));
    Destination.save(json, report::json);
    Destination.save(html, report::html);
    return report.succeeded();
  }

  private void checkUsage() {
    try {
      options.check();
    } catch (IllegalArgumentException e) {
      throw usageError(e);
    }
    require(limit >= 1, "--limit must be at least 1");
    require(truth == null || !options.noRecall, "--truth and --no-recall contradict each other");
    require(records == null || truth != null, "--records needs --truth");
    require(idColumn == null || records != null, "--id-column needs --records");
    require(json == null || !json.equals(html), "--json and --html need different files");
    requireWritable("--json", json);
    requireWritable("--html", html);
  }

  private List<List<String>> readTruth(Path file) throws IOException {
    int[][] rows = VectorFiles.readTruth(file);
    List<String> ids = records == null ? null : VectorFiles.readIds(records, idColumn);
    return Stream.of(rows)
        .map(row -> IntStream.of(row).mapToObj(n -> idOf(n, ids)).toList())
        .toList();
  }

  private String idOf(int row, @Nullable List<String> ids) {
    if (ids != null && row >= ids.size()) {
      throw new IllegalArgumentException(
          truth + " names row " + row + ", but " + records + " has " + ids.size() + " rows");
    }
    return ids == null ? Integer.toString(row) : ids.get(row);
  }
}
