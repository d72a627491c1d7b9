package dev.winnow.loadgen.traffic;

import static java.util.Objects.requireNonNullElse;

import dev.winnow.client.Filter;
import dev.winnow.client.Prefetch;
import dev.winnow.client.SearchRequest;
import java.time.Duration;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** What a {@link LoadGenerator} sends, and how fast. {@code winnow loadgen} mixes these in. */
public final class LoadgenOptions {
  private static final int DEFAULT_CONNECTIONS = 32;
  private static final double FIRST_SWEEP_RATE = 100;
  private static final Duration LONGEST = Duration.ofDays(7);

  @Option(names = "--no-recall", description = "Do not measure recall.")
  public boolean noRecall;

  @Option(
      names = {"-k", "--k"},
      paramLabel = "N",
      description = "Hits for each search. Default: 10.")
  public int k = 10;

  @Option(names = "--recall", paramLabel = "R", description = "The recall that each search names.")
  public @Nullable Double recall;

  @Option(names = "--oversample", paramLabel = "X", description = "Rescore k times X candidates.")
  public @Nullable Double oversample;

  @Option(names = "--ef", paramLabel = "N", description = "The graph search's width.")
  public @Nullable Integer ef;

  @Option(names = "--filter", paramLabel = "JSON", description = "Search under this filter.")
  public @Nullable Filter filter;

  @Option(names = "--prefetch", paramLabel = "POLICY", description = "adaptive, always or never.")
  public @Nullable Prefetch prefetch;

  @Option(
      names = "--timeout-ms",
      paramLabel = "MS",
      description = "The timeout_ms that each search names.")
  public @Nullable Integer timeoutMillis;

  @Option(
      names = "--clients",
      paramLabel = "N",
      description = "Closed loop: N clients that each wait for a reply. Default: 1.")
  public @Nullable Integer clients;

  @Option(
      names = "--rate",
      paramLabel = "R",
      description = "Open loop: R searches a second, timed from when each was due.")
  public @Nullable Double rate;

  @Option(
      names = "--sweep",
      paramLabel = "P99_MS",
      description = "Find the highest rate with p99 within this bound, from --rate or 100 up.")
  public @Nullable Double sweepMs;

  @Option(
      names = "--connections",
      paramLabel = "N",
      description = "Connections for --rate and --sweep. Default: " + DEFAULT_CONNECTIONS + ".")
  public @Nullable Integer connections;

  @Option(
      names = "--duration",
      paramLabel = "SECONDS",
      description = "How long to measure; in a sweep, each step. Default: 10.")
  public Duration duration = Duration.ofSeconds(10);

  @Option(
      names = "--warmup",
      paramLabel = "SECONDS",
      description = "Searches sent first and not counted. Default: 3.")
  public Duration warmUp = Duration.ofSeconds(3);

  @Option(
      names = "--timeout",
      paramLabel = "SECONDS",
      description = "How long a search may take before it is an error. Default: 10.")
  public Duration timeout = Duration.ofSeconds(10);

  @Option(
      names = "--write-rate",
      paramLabel = "R",
      description = "Meanwhile upsert R records a second into a scratch collection.")
  public double writeRate;

  @Option(
      names = "--write-in-place",
      description =
          "Instead rewrite the collection's own records, unchanged. Only while nothing else writes"
              + " to it.")
  public boolean writeInPlace;

  /** Refuses a senseless value with an {@link IllegalArgumentException} that names its option. */
  public void check() {
    boolean open = rate != null || sweepMs != null;
    require(
        clients == null || !open,
        "--clients is for a closed loop; with --rate or --sweep use --connections");
    require(
        connections == null || open,
        "--connections needs --rate or --sweep; for a closed loop use --clients");
    require(
        recall == null || (oversample == null && ef == null),
        "--recall cannot go with --oversample or --ef, which fix the depth");
    require(k >= 1 && k <= 10_000, "--k must be from 1 to 10,000, not " + k);
    require(
        rate == null || (rate >= RateSearch.MIN_RATE && rate <= RateSearch.MAX_RATE),
        "--rate must be from 0.01 to 1,000,000 searches a second, not " + rate);
    require(timeoutMillis == null || timeoutMillis > 0, "--timeout-ms must be above 0");
    require(sweepMs == null || sweepMs > 0, "--sweep must be above 0");
    require(
        threads() >= 1 && threads() <= 4096, "--clients and --connections must be from 1 to 4,096");
    require(writeRate >= 0 && writeRate <= 1e7, "--write-rate must be from 0 to 10,000,000");
    require(!writeInPlace || writeRate > 0, "--write-in-place needs --write-rate");
    require(isSensible(duration), "--duration must be above 0 and at most 7 days");
    require(isSensible(timeout), "--timeout must be above 0 and at most 7 days");
    require(warmUp.isZero() || isSensible(warmUp), "--warmup must be from 0 to 7 days");
  }

  /** The rate, in a sweep that of its first step, or 0 for a closed loop. */
  double firstRate() {
    return requireNonNullElse(rate, sweepMs == null ? 0 : FIRST_SWEEP_RATE);
  }

  /** The senders, each with a connection of its own. */
  int threads() {
    return firstRate() == 0
        ? requireNonNullElse(clients, 1)
        : requireNonNullElse(connections, DEFAULT_CONNECTIONS);
  }

  /** The recall is named here alone, because the server refuses it in an exact search. */
  SearchRequest timedSearch(float[] query) {
    return recall == null ? search(query) : search(query).recall(recall);
  }

  /** Only the searches that are measured get the deadline. */
  SearchRequest withDeadline(SearchRequest search) {
    return timeoutMillis == null ? search : search.timeout(Duration.ofMillis(timeoutMillis));
  }

  SearchRequest search(float[] query) {
    SearchRequest search = SearchRequest.near(query).k(k);
    search = filter == null ? search : search.filter(filter);
    search = oversample == null ? search : search.oversample(oversample);
    search = ef == null ? search : search.ef(ef);

    return prefetch == null ? search : search.prefetch(prefetch);
  }

  private static boolean isSensible(Duration time) {
    return time.isPositive() && time.compareTo(LONGEST) <= 0;
  }

  static void require(boolean holds, String message) {
    if (!holds) {
      throw new IllegalArgumentException(message);
    }
  }
}
