package dev.winnow.server;

import dev.winnow.indexing.backup.BackupOptions;
import dev.winnow.indexing.backup.ObjectStore;
import dev.winnow.indexing.model.CatalogOptions;
import dev.winnow.indexing.model.HeapBudget;
import dev.winnow.rerank.prefetch.Prefetcher;
import java.net.InetAddress;
import java.net.URI;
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
public final class ServerOptions implements Cloneable {
  /** The address listened on unless another is chosen: loopback only. */
  public static final String DEFAULT_HOST = "127.0.0.1";

  /** The port listened on unless another is chosen. */
  public static final int DEFAULT_PORT = 7333;

  final Path dataDirectory;
  String host = DEFAULT_HOST;
  int port = DEFAULT_PORT;
  @Nullable String apiKey;
  @Nullable String readKey;
  @Nullable Path apiKeyFile;
  @Nullable Path readKeyFile;
  boolean allowUnauthenticated;
  boolean autoCreate = true;
  List<String> allowedHosts = List.of();
  List<String> corsOrigins = List.of();
  @Nullable TlsFiles tls;
  int maxConcurrentSearches = Math.max(8, 4 * Runtime.getRuntime().availableProcessors());

  long bulkMemoryBytes = HeapBudget.ofThisProcess().bulkBytes();
  long requestMemoryBytes = HeapBudget.ofThisProcess().requestBytes();
  long maxBytesInFlight = Prefetcher.DEFAULT_MAX_BYTES_IN_FLIGHT;
  int handOffRuns = Prefetcher.DEFAULT_HAND_OFF_RUNS;
  OptionalLong residentMemoryBytes = OptionalLong.empty();
  Duration slowQueryThreshold = Duration.ofMillis(500);
  Duration idleTimeout = Duration.ofSeconds(60);
  Duration drainTimeout = Duration.ofSeconds(5);
  Duration warmUp = Duration.ofSeconds(8);
  CatalogOptions catalog = CatalogOptions.defaults();
  private @Nullable URI backup;
  private @Nullable URI follow;
  private boolean backupWait;
  private Duration backupRetention = Duration.ofDays(7);

  private ServerOptions(Path dataDirectory) {
    this.dataDirectory = Objects.requireNonNull(dataDirectory);
  }

  /** Starts from the defaults, with collections kept under a directory that is made if missing. */
  public static Builder builder(Path dataDirectory) {
    return new Builder(dataDirectory);
  }

  /** A copy that later calls to the builder do not change. */
  private ServerOptions copy() {
    try {
      return (ServerOptions) clone();
    } catch (CloneNotSupportedException e) {
      throw new AssertionError(e);
    }
  }

  /** The same options on a free loopback port. */
  ServerOptions onLoopback() {
    ServerOptions copy = copy();
    copy.host = InetAddress.getLoopbackAddress().getHostAddress();
    copy.port = 0;
    return copy;
  }

  /** Opens the store that {@link Builder#backup} or {@link Builder#follow} names, if one does. */
  @Nullable BackupOptions openBackup() {
    if (backup != null) {
      return new BackupOptions.Keep(ObjectStore.at(backup), backupWait, backupRetention);
    }
    return follow == null ? null : new BackupOptions.Follow(ObjectStore.at(follow));
  }

  boolean hasKey() {
    return apiKey != null || readKey != null || apiKeyFile != null || readKeyFile != null;
  }

  /**
   * Collects options. Not thread-safe. A setter given a value out of range throws {@link
   * IllegalArgumentException} with a message fit to show to the user.
   */
  public static final class Builder {
    private final ServerOptions options;

    private Builder(Path dataDirectory) {
      options = new ServerOptions(dataDirectory);
    }

    /** The address to listen on. One that is not loopback needs a key, or an explicit waiver. */
    public Builder host(String host) {
      require(!host.isBlank(), "the host is empty; give an address such as " + DEFAULT_HOST);
      options.host = host;
      return this;
    }

    /** The port to listen on; 0 picks a free one, which {@link WinnowServer#port()} tells. */
    public Builder port(int port) {
      options.port = (int) within("the port", port, 0, 65_535);
      return this;
    }

    /** The bearer key that may do everything; null or empty for none. */
    public Builder apiKey(@Nullable String key) {
      options.apiKey = usableKey("the API key", key);
      return this;
    }

    /**
     * The bearer key that may only read; null or empty for none. Without an API key beside it, the
     * server takes no writes.
     */
    public Builder readKey(@Nullable String key) {
      options.readKey = usableKey("the read key", key);
      return this;
    }

    /**
     * In place of {@link #apiKey}, a file with one key on each line, which is read again when it
     * changes. All are accepted, and the first signs tokens. Null for none.
     */
    public Builder apiKeyFile(@Nullable Path file) {
      options.apiKeyFile = file;
      return this;
    }

    /** The same in place of {@link #readKey}. */
    public Builder readKeyFile(@Nullable Path file) {
      options.readKeyFile = file;
      return this;
    }

    /** Allows listening beyond loopback with no key set. */
    public Builder allowUnauthenticated(boolean allow) {
      options.allowUnauthenticated = allow;
      return this;
    }

    /**
     * Host names, without ports, that a server with no key also answers to. It always answers to
     * {@code localhost}, the name it listens on and IP addresses.
     */
    public Builder allowedHosts(List<String> names) {
      options.allowedHosts = List.copyOf(names);
      return this;
    }

    /** Origins whose web pages may call the server, or {@code *} for all. They need a key set. */
    public Builder corsOrigins(List<String> origins) {
      options.corsOrigins = origins.stream().map(CrossOrigin::parse).toList();
      return this;
    }

    /** Whether a write creates a missing collection, as by default, or is a 404. */
    public Builder autoCreate(boolean create) {
      options.autoCreate = create;
      return this;
    }

    /** Serves HTTPS, from a PEM chain and its unencrypted key. Changed files are read again. */
    public Builder tls(Path certificate, Path privateKey) {
      options.tls = new TlsFiles(certificate, privateKey);
      return this;
    }

    /**
     * The most searches that run at once. More than one for each processor run only while they wait
     * for the disk. The default is four for each processor, at least 8.
     */
    public Builder maxConcurrentSearches(int searches) {
      options.maxConcurrentSearches =
          (int) within("the bound on concurrent searches", searches, 1, 4_096);
      return this;
    }

    /**
     * The heap that all bulk requests together may fill with lines not yet applied. The default is
     * a sixteenth of the heap, at most 256 MiB.
     */
    public Builder bulkMemoryBytes(long bytes) {
      options.bulkMemoryBytes =
          within("the bulk memory budget in bytes", bytes, 4L << 20, 1L << 40);
      return this;
    }

    /**
     * The heap that requests other than bulk share for their bodies, filters and replies. The
     * largest of them may take three times as much besides. The default is 5/64 of the heap, at
     * most 1 GiB.
     */
    public Builder requestMemoryBytes(long bytes) {
      options.requestMemoryBytes =
          within("the request memory budget in bytes", bytes, 1L << 20, 1L << 40);
      return this;
    }

    /** The cap, for the whole server, on vector bytes prefetched and not yet scored. */
    public Builder maxBytesInFlight(long bytes) {
      options.maxBytesInFlight = within("the cap on bytes in flight", bytes, 1, 1L << 50);
      return this;
    }

    /** The number of page runs past which a query's prefetch calls go to other threads. */
    public Builder handOffRuns(int runs) {
      options.handOffRuns = (int) within("the hand-off size", runs, 1, Integer.MAX_VALUE);
      return this;
    }

    /** The off-heap budget for codes and graphs. It holds for the whole process. */
    public Builder residentMemoryBytes(long bytes) {
      options.residentMemoryBytes =
          OptionalLong.of(within("the resident memory budget in bytes", bytes, 0, Long.MAX_VALUE));
      return this;
    }

    /** Searches that take at least this long are logged with their profile. Default 500 ms. */
    public Builder slowQueryThreshold(Duration threshold) {
      options.slowQueryThreshold = within("the slow-query threshold", threshold, Duration.ZERO);
      return this;
    }

    /** How long a client may send or take nothing before it is cut off. Default 60 s. */
    public Builder idleTimeout(Duration timeout) {
      options.idleTimeout = within("the idle timeout", timeout, Duration.ofMillis(1));
      return this;
    }

    /** How long {@link WinnowServer#close()} lets running requests finish. Default 5 s. */
    public Builder drainTimeout(Duration timeout) {
      options.drainTimeout = within("the drain timeout", timeout, Duration.ZERO);
      return this;
    }

    /**
     * The longest that a start spends on requests of its own, which make the first real ones quick.
     * A server with few records takes less. Default 8 s; zero for none.
     */
    public Builder warmUp(Duration limit) {
      options.warmUp = within("the warm-up", limit, Duration.ZERO);
      return this;
    }

    /** The heap, for all collections together, of writes on their way to a segment. */
    public Builder indexingMemoryBytes(long bytes) {
      options.catalog = options.catalog.withIndexingMemoryBytes(bytes);
      return this;
    }

    /** With less free disk than this, only deletes are accepted. */
    public Builder minFreeDiskBytes(long bytes) {
      options.catalog = options.catalog.withMinFreeDiskBytes(bytes);
      return this;
    }

    /** How long a write-ahead log may grow before a background commit empties it. */
    public Builder commitInterval(Duration interval) {
      options.catalog = options.catalog.withCommitInterval(interval);
      return this;
    }

    /** How large a write-ahead log may grow before a background commit empties it. */
    public Builder maxLogBytes(long bytes) {
      options.catalog = options.catalog.withMaxLogBytes(bytes);
      return this;
    }

    /** The number of collections past which no more can be created. */
    public Builder maxCollections(int collections) {
      options.catalog =
          options.catalog.withLimits(options.catalog.limits().withMaxCollections(collections));
      return this;
    }

    /** How fast stored files are verified in the background; 0 turns that off. */
    public Builder scrubBytesPerSecond(long bytes) {
      options.catalog = options.catalog.withScrubBytesPerSecond(bytes);
      return this;
    }

    /** The longest that deleted and replaced records stay on disk. By default there is no limit. */
    public Builder eraseWithin(Duration limit) {
      options.catalog = options.catalog.withEraseWithin(limit);
      return this;
    }

    /** How many merges one collection runs at a time. */
    public Builder mergeThreads(int threads) {
      options.catalog = options.catalog.withMergeThreads(threads);
      return this;
    }

    /**
     * Keeps all collections and aliases at {@code s3://bucket/prefix} or {@code file:///path}. With
     * a data directory that is empty or a follower's, the server takes that backup over.
     */
    public Builder backup(URI url) {
      options.backup = url;
      return this;
    }

    /** Whether a change is acknowledged only once the backup has it too. */
    public Builder backupWait(boolean wait) {
      options.backupWait = wait;
      return this;
    }

    /** How far back a restore can go. Default 7 days. */
    public Builder backupRetention(Duration retention) {
      require(
          retention.toHours() >= 1,
          "the backup's retention must be at least 1h, or a restore could lose the files it is reading");
      options.backupRetention = retention;
      return this;
    }

    /** Serves reads from another server's backup, and takes no writes. */
    public Builder follow(URI url) {
      options.follow = url;
      return this;
    }

    /** Returns the options, or throws {@link IllegalArgumentException} if they conflict. */
    public ServerOptions build() {
      require(
          options.apiKey == null || !options.apiKey.equals(options.readKey),
          "the read key equals the API key, so it could write; choose two different keys");
      require(
          options.apiKey == null || options.apiKeyFile == null,
          "set WINNOW_API_KEY or WINNOW_API_KEY_FILE, not both");
      require(
          options.readKey == null || options.readKeyFile == null,
          "set WINNOW_READ_KEY or WINNOW_READ_KEY_FILE, not both");
      require(
          options.corsOrigins.isEmpty() || options.hasKey(),
          "--cors-origin needs a key, or those pages could read and delete everything; set WINNOW_API_KEY");
      require(
          options.backup == null || options.follow == null, "give --backup or --follow, not both");
      require(
          !options.backupWait || options.backup != null || options.follow != null,
          "--backup-wait needs --backup");
      return options.copy();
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
