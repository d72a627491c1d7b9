package dev.winnow.server;

import dev.winnow.indexing.backup.BackupOptions;
import dev.winnow.indexing.backup.ObjectStore;
import dev.winnow.indexing.model.CatalogOptions;
import java.net.InetAddress;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * How a {@link WinnowServer} runs: its directory, its keys and a value for each {@link
 * ServerOption}. Immutable. It is no record, so that no generated {@code toString} prints a key.
 */
public final class ServerOptions {
  final Path dataDirectory;
  final @Nullable String apiKey;
  final @Nullable String readKey;
  final @Nullable Path apiKeyFile;
  final @Nullable Path readKeyFile;
  final List<String> corsOrigins;
  final CatalogOptions catalog;
  private final Map<ServerOption<?>, Object> values;

  private ServerOptions(Builder given) {
    dataDirectory = given.dataDirectory;
    apiKey = given.apiKey;
    readKey = given.readKey;
    apiKeyFile = given.apiKeyFile;
    readKeyFile = given.readKeyFile;
    values = Map.copyOf(given.values);
    corsOrigins = get(ServerOption.CORS_ORIGIN).stream().map(CrossOrigin::parse).toList();
    catalog = catalogOptions();
    require(
        !get(ServerOption.HOST).isBlank(), "the host is empty; give an address such as 127.0.0.1");
    require(
        apiKey == null || !apiKey.equals(readKey),
        "the read key equals the API key, so it could write; choose two different keys");
    require(
        apiKey == null || apiKeyFile == null,
        "set WINNOW_API_KEY or WINNOW_API_KEY_FILE, not both");
    require(
        readKey == null || readKeyFile == null,
        "set WINNOW_READ_KEY or WINNOW_READ_KEY_FILE, not both");
    require(
        corsOrigins.isEmpty() || hasKey(),
        "--cors-origin needs a key, or those pages could read and delete everything; set"
            + " WINNOW_API_KEY");
    require(
        has(ServerOption.TLS_CERT) == has(ServerOption.TLS_KEY),
        "--tls-cert and --tls-key must be given together");
    boolean keeps = has(ServerOption.BACKUP);
    boolean follows = has(ServerOption.FOLLOW);
    require(!keeps || !follows, "give --backup or --follow, not both");
    require(!get(ServerOption.BACKUP_WAIT) || keeps || follows, "--backup-wait needs --backup");
    require(
        get(ServerOption.BACKUP_RETENTION).toHours() >= 1,
        "the backup's retention must be at least 1h, or a restore could lose the files it is"
            + " reading");
  }

  /** Starts from the defaults, with collections kept under a directory that is made if missing. */
  public static Builder builder(Path dataDirectory) {
    return new Builder(dataDirectory);
  }

  boolean has(ServerOption<?> option) {
    return values.containsKey(option);
  }

  /** The value of an option that was given or has a default. */
  @SuppressWarnings("unchecked") // The builder takes only a T for it.
  <T> T get(ServerOption<T> option) {
    return Objects.requireNonNull(has(option) ? (T) values.get(option) : option.fallback);
  }

  <T> T get(ServerOption<T> option, T fallback) {
    return has(option) ? get(option) : fallback;
  }

  boolean hasKey() {
    return apiKey != null || readKey != null || apiKeyFile != null || readKeyFile != null;
  }

  /** The same options on a free loopback port. */
  ServerOptions onLoopback() {
    Builder copy = builder(dataDirectory).apiKey(apiKey).readKey(readKey);
    copy.apiKeyFile(apiKeyFile).readKeyFile(readKeyFile).values.putAll(values);
    return copy.set(ServerOption.HOST, InetAddress.getLoopbackAddress().getHostAddress())
        .port(0)
        .build();
  }

  /** Opens the store that {@code --backup} or {@code --follow} names, if one does. */
  @Nullable BackupOptions openBackup() {
    if (has(ServerOption.BACKUP)) {
      ObjectStore store = ObjectStore.at(get(ServerOption.BACKUP));
      return new BackupOptions.Keep(
          store, get(ServerOption.BACKUP_WAIT), get(ServerOption.BACKUP_RETENTION));
    }
    return has(ServerOption.FOLLOW)
        ? new BackupOptions.Follow(ObjectStore.at(get(ServerOption.FOLLOW)))
        : null;
  }

  private CatalogOptions catalogOptions() {
    CatalogOptions usual = CatalogOptions.defaults();
    int collections = get(ServerOption.MAX_COLLECTIONS, usual.limits().maxCollections());
    return usual.with(
        o -> {
          o.indexingMemoryBytes = get(ServerOption.INDEXING_MEMORY, usual.indexingMemoryBytes());
          o.mergeThreads = get(ServerOption.MERGE_THREADS, usual.mergeThreads());
          o.commitInterval = get(ServerOption.COMMIT_INTERVAL, usual.commitInterval());
          o.maxLogBytes = get(ServerOption.MAX_LOG_SIZE, usual.maxLogBytes());
          o.minFreeDiskBytes = get(ServerOption.MIN_FREE_DISK, usual.minFreeDiskBytes());
          o.limits = usual.limits().withMaxCollections(collections);
          o.scrubBytesPerSecond = get(ServerOption.SCRUB_RATE, usual.scrubBytesPerSecond());
          o.eraseWithin = has(ServerOption.ERASE_WITHIN) ? get(ServerOption.ERASE_WITHIN) : null;
        });
  }

  static void require(boolean holds, String message) {
    if (!holds) {
      throw new IllegalArgumentException(message);
    }
  }

  /**
   * Collects options. Not thread-safe. A value that is out of range, or conflicts with another, is
   * an {@link IllegalArgumentException} with a message fit to show to the user.
   */
  public static final class Builder {
    private final Path dataDirectory;
    private final Map<ServerOption<?>, Object> values = new HashMap<>();
    private @Nullable String apiKey;
    private @Nullable String readKey;
    private @Nullable Path apiKeyFile;
    private @Nullable Path readKeyFile;

    private Builder(Path dataDirectory) {
      this.dataDirectory = Objects.requireNonNull(dataDirectory);
    }

    public <T> Builder set(ServerOption<T> option, T value) {
      option.check.accept(value);
      values.put(option, value instanceof List<?> list ? List.copyOf(list) : value);
      return this;
    }

    /** The port to listen on; 0 picks a free one, which {@link WinnowServer#port()} tells. */
    public Builder port(int port) {
      return set(ServerOption.PORT, port);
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

    public ServerOptions build() {
      return new ServerOptions(this);
    }

    private static @Nullable String usableKey(String what, @Nullable String key) {
      if (key == null || key.isEmpty()) {
        return null;
      }
      // A key read from a file usually ends in a newline, which no header could carry.
      String stripped = key.strip();
      require(
          AccessGuard.Keys.fitsInHeader(stripped),
          what + " must be printable ASCII without spaces, since it travels in a header");
      return stripped;
    }
  }
}
