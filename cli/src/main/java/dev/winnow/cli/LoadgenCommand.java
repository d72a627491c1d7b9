package dev.winnow.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.winnow.client.Filter;
import dev.winnow.client.Prefetch;
import dev.winnow.client.SearchRequest;
import dev.winnow.client.WinnowClient;
import dev.winnow.loader.rows.Role;
import dev.winnow.loader.rows.VectorFiles;
import dev.winnow.loadgen.traffic.LoadGenerator;
import dev.winnow.loadgen.traffic.Pace;
import dev.winnow.loadgen.traffic.Report;
import dev.winnow.loadgen.traffic.Truth;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** {@code winnow loadgen}. It exits with 1 if any request failed, or a sweep found no rate. */
@Command(name = "loadgen", description = "Measure a running server's latency and recall.")
final class LoadgenCommand extends Subcommand {
  private static final int DEFAULT_CONNECTIONS = 32;
  private static final double FIRST_SWEEP_RATE = 100;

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

  @Option(names = "--no-recall", description = "Do not measure recall.")
  private boolean noRecall;

  @Option(
      names = {"-k", "--k"},
      paramLabel = "N",
      description = "Hits for each search. Default: 10.")
  private int k = 10;

  @Option(names = "--recall", paramLabel = "R", description = "The recall that each search names.")
  private @Nullable Double recall;

  @Option(names = "--oversample", paramLabel = "X", description = "Rescore k times X candidates.")
  private @Nullable Double oversample;

  @Option(names = "--ef", paramLabel = "N", description = "The graph search's width.")
  private @Nullable Integer ef;

  @Option(names = "--filter", paramLabel = "JSON", description = "Search under this filter.")
  private @Nullable Filter filter;

  @Option(names = "--prefetch", paramLabel = "POLICY", description = "adaptive, always or never.")
  private @Nullable Prefetch prefetch;

  @Option(
      names = "--clients",
      paramLabel = "N",
      description = "Closed loop: N clients that each wait for a reply. Default: 1.")
  private @Nullable Integer clients;

  @Option(
      names = "--rate",
      paramLabel = "R",
      description = "Open loop: R searches a second, timed from when each was due.")
  private @Nullable Double rate;

  @Option(
      names = "--sweep",
      paramLabel = "P99_MS",
      description = "Find the highest rate with p99 within this bound, from --rate or 100 up.")
  private @Nullable Double sweepMs;

  @Option(
      names = "--connections",
      paramLabel = "N",
      description = "Connections for --rate and --sweep. Default: " + DEFAULT_CONNECTIONS + ".")
  private @Nullable Integer connections;

  @Option(
      names = "--duration",
      paramLabel = "SECONDS",
      converter = Units.Seconds.class,
      description = "How long to measure; in a sweep, each step. Default: 10.")
  private Duration duration = Duration.ofSeconds(10);

  @Option(
      names = "--warmup",
      paramLabel = "SECONDS",
      converter = Units.Seconds.class,
      description = "Searches sent first and not counted. Default: 3.")
  private Duration warmUp = Duration.ofSeconds(3);

  @Option(
      names = "--timeout",
      paramLabel = "SECONDS",
      converter = Units.Seconds.class,
      description = "How long a search may take before it is an error. Default: 10.")
  private Duration timeout = Duration.ofSeconds(10);

  @Option(
      names = "--write-rate",
      paramLabel = "R",
      description = "Meanwhile upsert R records a second into a scratch collection.")
  private double writeRate;

  @Option(
      names = "--write-in-place",
      description =
          "Instead rewrite the collection's own records, unchanged. Only while nothing else writes to it.")
  private boolean writeInPlace;

  @Option(names = "--json", paramLabel = "OUT", description = "Also write JSON; - for stdout.")
  private @Nullable Path json;

  @Option(names = "--html", paramLabel = "OUT", description = "Also write a page with charts.")
  private @Nullable Path html;

  @Override
  boolean run() throws IOException, InterruptedException {
    checkUsage();
    checkWritable(json);
    checkWritable(html);
    float[][] vectors = VectorFiles.readVectors(queries, Role.QUERIES, limit);
    Truth neighbours = readTruth();
    Report report;
    try (WinnowClient client = server.client();
        StatusLine status = new StatusLine(err())) {
      report = generator(client, vectors).truth(neighbours).progress(status::show).run();
    }
    if (!isStdout(json) && !isStdout(html)) {
      out().append(report.table()).flush();
    }
    report.warnings().forEach(warning -> err().println("warning: " + warning));
    if (json != null) {
      Destination.write(json, out -> out.write(report.json().getBytes(UTF_8)));
    }
    if (html != null) {
      Destination.write(html, out -> out.write(report.html().getBytes(UTF_8)));
    }
    return report.succeeded();
  }

  private void checkUsage() {
    boolean open = rate != null || sweepMs != null;
    require(limit >= 1, "--limit must be at least 1");
    require(
        clients == null || !open,
        "--clients is for a closed loop; with --rate or --sweep use --connections");
    require(
        connections == null || open,
        "--connections needs --rate or --sweep; for a closed loop use --clients");
    require(
        recall == null || (oversample == null && ef == null),
        "--recall cannot go with --oversample or --ef, which fix the depth");
    require(truth == null || !noRecall, "--truth and --no-recall contradict each other");
    require(records == null || truth != null, "--records needs --truth");
    require(idColumn == null || records != null, "--id-column needs --records");
    require(!writeInPlace || writeRate > 0, "--write-in-place needs --write-rate");
    require(json == null || !json.equals(html), "--json and --html need different files");
  }

  private LoadGenerator generator(WinnowClient client, float[][] vectors) {
    try {
      return new LoadGenerator(client, server.collection(), vectors)
          .k(k)
          .recall(recall)
          .options(this::withOptions)
          .pace(pace())
          .duration(duration)
          .warmUp(warmUp)
          .timeout(timeout)
          .writes(writeRate)
          .writeInPlace(writeInPlace);
    } catch (IllegalArgumentException e) {
      throw usageError(e);
    }
  }

  private Pace pace() {
    int width = Objects.requireNonNullElse(connections, DEFAULT_CONNECTIONS);
    if (sweepMs != null) {
      Duration bound = Duration.ofNanos(Math.round(sweepMs * 1e6));
      return new Pace.Sweep(bound, Objects.requireNonNullElse(rate, FIRST_SWEEP_RATE), width);
    }
    return rate != null
        ? new Pace.Open(rate, width)
        : new Pace.Closed(Objects.requireNonNullElse(clients, 1));
  }

  private SearchRequest withOptions(SearchRequest search) {
    search = filter == null ? search : search.filter(filter);
    search = oversample == null ? search : search.oversample(oversample);
    search = ef == null ? search : search.ef(ef);
    return prefetch == null ? search : search.prefetch(prefetch);
  }

  private Truth readTruth() throws IOException {
    if (truth == null) {
      return noRecall ? new Truth.None() : new Truth.Exact();
    }
    int[][] rows = VectorFiles.readTruth(truth);
    if (records == null) {
      return Truth.ofRows(rows);
    }
    List<String> ids = VectorFiles.readIds(records, idColumn);
    return Truth.ofRows(
        rows,
        row -> {
          if (row >= ids.size()) {
            throw new IllegalArgumentException(
                truth + " names row " + row + ", but " + records + " has " + ids.size() + " rows");
          }
          return ids.get(row);
        });
  }

  /** Before the run, so that a typing mistake does not cost its results. */
  private static void checkWritable(@Nullable Path file) throws IOException {
    if (file != null && !isStdout(file) && !Destination.isWritable(file)) {
      throw new IOException("cannot write " + file + "; name a file in a writable directory");
    }
  }

  private static boolean isStdout(@Nullable Path file) {
    return file != null && Destination.isStandardStream(file);
  }
}
