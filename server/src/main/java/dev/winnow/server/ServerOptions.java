package dev.winnow.server;

import dev.winnow.indexing.model.CatalogOptions;
import dev.winnow.indexing.model.HeapBudget;
import dev.winnow.rerank.prefetch.Prefetcher;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/**
 * How a {@link WinnowServer} runs. Immutable; made with {@link #builder(Path)}.
 *
 * <p>This is not a record, so that an option can be added without breaking callers, and so that no
 * generated {@code toString} prints a key.
 */
public final class ServerOptions {
  /** The address listened on unless another is chosen: loopback only. */
  public static final String DEFAULT_HOST = "127.0.0.1";

  /** The port listened on unless another is chosen. */
  public static final int DEFAULT_PORT = 7333;

  final Path dataDirectory;
  final String host;
  final int port;
  final @Nullable String apiKey;
  final @Nullable String readKey;
  final @Nullable Path apiKeyFile;
  final @Nullable Path readKeyFile;
  final boolean allowUnauthenticated;
  final boolean autoCreate;
  final List<String> allowedHosts;
  final @Nullable TlsFiles tls;
  final int maxConcurrentSearches;
  final int maxQueuedSearches;
  final long bulkMemoryBytes;
  final long requestMemoryBytes;
  final long maxBytesInFlight;
  final int handOffRuns;
  final OptionalLong residentMemoryBytes;
  final Duration slowQueryThreshold;
  final Duration idleTimeout;
  final Duration drainTimeout;
  final Duration warmUp;
  final CatalogOptions catalog;

  private ServerOptions(Builder builder) {
    dataDirectory = builder.dataDirectory;
    host = builder.host;
    port = builder.port;
    apiKey = builder.apiKey;
    readKey = builder.readKey;
    apiKeyFile = builder.apiKeyFile;
    readKeyFile = builder.readKeyFile;
    allowUnauthenticated = builder.allowUnauthenticated;
    autoCreate = builder.autoCreate;
    allowedHosts = builder.allowedHosts;
    tls = builder.tls;
    maxConcurrentSearches = builder.maxConcurrentSearches;
    maxQueuedSearches = builder.maxQueuedSearches;
    bulkMemoryBytes = builder.bulkMemoryBytes;
    requestMemoryBytes = builder.requestMemoryBytes;
    maxBytesInFlight = builder.maxBytesInFlight;
    handOffRuns = builder.handOffRuns;
    residentMemoryBytes = builder.residentMemoryBytes;
    slowQueryThreshold = builder.slowQueryThreshold;
    idleTimeout = builder.idleTimeout;
    drainTimeout = builder.drainTimeout;
    warmUp = builder.warmUp;
    catalog = builder.catalog;
  }

  /** Starts from the defaults, with collections kept under a directory that is made if missing. */
  public static Builder builder(Path dataDirectory) {
    return new Builder(dataDirectory);
  }

  boolean hasKey() {
    return apiKey != null || readKey != null || apiKeyFile != null || readKeyFile != null;
  }

  /**
   * Collects options. Not thread-safe. A setter given a value out of range throws {@link
   * IllegalArgumentException} with a message fit to show to the user.
   */
  public static final class Builder {
    private final Path dataDirectory;
    private String host = DEFAULT_HOST;
    private int port = DEFAULT_PORT;
    private @Nullable String apiKey;
    private @Nullable String readKey;
    private @Nullable Path apiKeyFile;
    private @Nullable Path readKeyFile;
    private boolean allowUnauthenticated;
    private boolean autoCreate = true;
    private List<String> allowedHosts = List.of();
    private @Nullable TlsFiles tls;
    private int maxConcurrentSearches = Math.max(8, 4 * Runtime.getRuntime().availableProcessors());
    private int maxQueuedSearches = 64;
    private long bulkMemoryBytes = HeapBudget.ofThisProcess().bulkBytes();
    private long requestMemoryBytes = HeapBudget.ofThisProcess().requestBytes();
    private long maxBytesInFlight = Prefetcher.DEFAULT_MAX_BYTES_IN_FLIGHT;
    private int handOffRuns = Prefetcher.DEFAULT_HAND_OFF_RUNS;
    private OptionalLong residentMemoryBytes = OptionalLong.empty();
    private Duration slowQueryThreshold = Duration.ofMillis(500);
    private Duration idleTimeout = Duration.ofSeconds(60);
    private Duration drainTimeout = Duration.ofSeconds(5);
    private Duration warmUp = Duration.ofSeconds(8);
    private CatalogOptions catalog = CatalogOptions.defaults();

    private Builder(Path dataDirectory) {
      this.dataDirectory = Objects.requireNonNull(dataDirectory);
    }

    /** The address to listen on. One that is not loopback needs a key, or an explicit waiver. */
    public Builder host(String host) {
      require(!host.isBlank(), "the host is empty; give an address such as " + DEFAULT_HOST);
      this.host = host;
      return this;
    }

    /** The port to listen on; 0 picks a free one, which {@link WinnowServer#port()} tells. */
    public Builder port(int port) {
      this.port = (int) within("the port", port, 0, 65_535);
      return this;
    }

    /** The bearer key that may do everything; null or empty for none. */
    public Builder apiKey(@Nullable String key) {
      apiKey = usableKey("the API key", key);
      return this;
    }

    /**
     * The bearer key that may only read; null or empty for none. Without an API key beside it, the
     * server takes no writes.
     */
    public Builder readKey(@Nullable String key) {
      readKey = usableKey("the read key", key);
      return this;
    }

    /**
     * In place of {@link #apiKey}, a file with one key on each line, which is read again when it
     * changes. All are accepted, and the first signs tokens. Null for none.
     */
    public Builder apiKeyFile(@Nullable Path file) {
      apiKeyFile = file;
      return this;
    }

    /** The same in place of {@link #readKey}. */
    public Builder readKeyFile(@Nullable Path file) {
      readKeyFile = file;
      return this;
    }

    /** Allows listening beyond loopback with no key set. */
    public Builder allowUnauthenticated(boolean allow) {
      allowUnauthenticated = allow;
      return this;
    }

    /**
     * Host names, without ports, that a server with no key also answers to. It always answers to
     * {@code localhost}, the name it listens on and IP addresses.
     */
    public Builder allowedHosts(List<String> names) {
      allowedHosts = List.copyOf(names);
      return this;
    }

    /** Whether a write creates a missing collection, as by default, or is a 404. */
    public Builder autoCreate(boolean create) {
      autoCreate = create;
      return this;
    }

    /** Serves HTTPS instead of HTTP, from a PEM certificate chain and its unencrypted PEM key. */
    public Builder tls(Path certificate, Path privateKey) {
      tls = new TlsFiles(certificate, privateKey);
      return this;
    }

    /** How many searches may run at once. The default is four for each processor, at least 8. */
    public Builder maxConcurrentSearches(int searches) {
      maxConcurrentSearches = (int) within("the bound on concurrent searches", searches, 1, 4_096);
      return this;
    }

    /** How many more searches may wait briefly for a permit before 429 is the reply. Default 64. */
    public Builder maxQueuedSearches(int searches) {
      maxQueuedSearches = (int) within("the bound on queued searches", searches, 0, 4_096);
      return this;
    }

    /**
     * The heap that all bulk requests together may fill with lines not yet applied. The default is
     * a sixteenth of the heap, at most 256 MiB.
     */
    public Builder bulkMemoryBytes(long bytes) {
      bulkMemoryBytes = within("the bulk memory budget in bytes", bytes, 4L << 20, 1L << 40);
      return this;
    }

    /**
     * The heap that requests other than bulk share for their bodies, filters and replies. The
     * largest of them may take three times as much besides. The default is 5/64 of the heap, at
     * most 1 GiB.
     */
    public Builder requestMemoryBytes(long bytes) {
      requestMemoryBytes = within("the request memory budget in bytes", bytes, 1L << 20, 1L << 40);
      return this;
    }

    /** The cap, for the whole server, on vector bytes prefetched and not yet scored. */
    public Builder maxBytesInFlight(long bytes) {
      maxBytesInFlight = within("the cap on bytes in flight", bytes, 1, 1L << 50);
      return this;
    }

    /** The number of page runs past which a query's prefetch calls go to other threads. */
    public Builder handOffRuns(int runs) {
      handOffRuns = (int) within("the hand-off size", runs, 1, Integer.MAX_VALUE);
      return this;
    }

    /** The off-heap budget for codes and graphs. It holds for the whole process. */
    public Builder residentMemoryBytes(long bytes) {
      residentMemoryBytes =
          OptionalLong.of(within("the resident memory budget in bytes", bytes, 0, Long.MAX_VALUE));
      return this;
    }

    /** Searches that take at least this long are logged with their profile. Default 500 ms. */
    public Builder slowQueryThreshold(Duration threshold) {
      slowQueryThreshold = within("the slow-query threshold", threshold, Duration.ZERO);
      return this;
    }

    /** How long a client may send or take nothing before it is cut off. Default 60 s. */
    public Builder idleTimeout(Duration timeout) {
      idleTimeout = within("the idle timeout", timeout, Duration.ofMillis(1));
      return this;
    }

    /** How long {@link WinnowServer#close()} lets running requests finish. Default 5 s. */
    public Builder drainTimeout(Duration timeout) {
      drainTimeout = within("the drain timeout", timeout, Duration.ZERO);
      return this;
    }

    /**
     * The longest that a start spends on requests of its own, which make the first real ones quick.
     * A server with few records takes less. Default 8 s; zero for none.
     */
    public Builder warmUp(Duration limit) {
      warmUp = within("the warm-up", limit, Duration.ZERO);
      return this;
    }

    /** The heap, for all collections together, of writes on their way to a segment. */
    public Builder indexingMemoryBytes(long bytes) {
      catalog = catalog.withIndexingMemoryBytes(bytes);
      return this;
    }

    /** With less free disk than this, only deletes are accepted. */
    public Builder minFreeDiskBytes(long bytes) {
      catalog = catalog.withMinFreeDiskBytes(bytes);
      return this;
    }

    /** How long a write-ahead log may grow before a background commit empties it. */
    public Builder commitInterval(Duration interval) {
      catalog = catalog.withCommitInterval(interval);
      return this;
    }

    /** How large a write-ahead log may grow before a background commit empties it. */
    public Builder maxLogBytes(long bytes) {
      catalog = catalog.withMaxLogBytes(bytes);
      return this;
    }

    /** The number of collections past which no more can be created. */
    public Builder maxCollections(int collections) {
      catalog = catalog.withLimits(catalog.limits().withMaxCollections(collections));
      return this;
    }

    /** How fast stored files are verified in the background; 0 turns that off. */
    public Builder scrubBytesPerSecond(long bytes) {
      catalog = catalog.withScrubBytesPerSecond(bytes);
      return this;
    }

    /** How many merges one collection runs at a time. */
    public Builder mergeThreads(int threads) {
      catalog = catalog.withMergeThreads(threads);
      return this;
    }

    /** Returns the options, or throws {@link IllegalArgumentException} if they conflict. */
    public ServerOptions build() {
      require(
          apiKey == null || !apiKey.equals(readKey),
          "the read key equals the API key, so it could write; choose two different keys");
      require(
          apiKey == null || apiKeyFile == null,
          "set WINNOW_API_KEY or WINNOW_API_KEY_FILE, not both");
      require(
          readKey == null || readKeyFile == null,
          "set WINNOW_READ_KEY or WINNOW_READ_KEY_FILE, not both");
      return new ServerOptions(this);
    }

    private static @Nullable String usableKey(String what, @Nullable String key) {
      if (key == null || key.isEmpty()) {
        return null;
      }
      // A key read from a file usually ends in a newline, which no header could carry.
      String stripped = key.strip();
      require(
          Keys.fitsInHeader(stripped),
          what + " must be printable ASCII without spaces, since it travels in a header");
      return stripped;
    }

    private static long within(String what, long value, long min, long max) {
      require(
          value >= min && value <= max,
          what + " is " + value + "; it must be from " + min + " to " + max);
      return value;
    }

    private static Duration within(String what, Duration value, Duration min) {
      require(
          value.compareTo(min) >= 0 && value.compareTo(Duration.ofDays(365)) <= 0,
          what + " must be from " + min.toMillis() + " ms to a year");
      return value;
    }

    private static void require(boolean holds, String message) {
      if (!holds) {
        throw new IllegalArgumentException(message);
      }
    }
  }
}
