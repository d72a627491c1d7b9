package dev.winnow.server;

import dev.winnow.rerank.prefetch.Prefetcher;
import java.net.URI;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * One option of a server: its flag, its help, its default and its range. {@code winnow serve} makes
 * its command line from {@link #all}, and a Java program calls {@link ServerOptions.Builder#set}.
 */
public final class ServerOption<T> {
  private static final List<ServerOption<?>> ALL = new ArrayList<>();
  private static final long MIB = 1 << 20;

  public static final ServerOption<String> HOST =
      of("--host", String.class, "ADDRESS", "The address to listen on. Default: 127.0.0.1.")
          .orElse("127.0.0.1");
  public static final ServerOption<Integer> PORT =
      count("--port", "The port to listen on; 0 picks a free one. Default: 7333.")
          .within(0, 65_535)
          .orElse(7333);
  public static final ServerOption<Boolean> ALLOW_UNAUTHENTICATED =
      toggle("--allow-unauthenticated", "Listen beyond loopback although no key is set.");
  public static final ServerOption<Boolean> NO_AUTO_CREATE =
      toggle(
          "--no-auto-create",
          "Answer a write to a missing collection with 404, and do not create it.");
  public static final ServerOption<List<String>> ALLOWED_HOST =
      list("--allowed-host", "NAME", "Host names that a server with no key also answers to.");
  public static final ServerOption<List<String>> CORS_ORIGIN =
      list("--cors-origin", "ORIGIN", "Origins whose web pages may call the server. Needs a key.");
  public static final ServerOption<Path> TLS_CERT =
      of("--tls-cert", Path.class, "FILE", "Serve HTTPS with this PEM certificate chain.");
  public static final ServerOption<Path> TLS_KEY =
      of("--tls-key", Path.class, "FILE", "The certificate's unencrypted PEM key.");

  public static final ServerOption<URI> BACKUP =
      of(
          "--backup",
          URI.class,
          "URL",
          "Keep everything at s3://bucket/prefix or file:///path. An empty --data, or a follower's,"
              + " takes that backup over.");
  public static final ServerOption<Boolean> BACKUP_WAIT =
      toggle("--backup-wait", "Acknowledge a write only once the backup has it too.");
  public static final ServerOption<Duration> BACKUP_RETENTION =
      time("--backup-retention", "How far back a restore can go. Default: 7d.")
          .orElse(Duration.ofDays(7));
  public static final ServerOption<URI> FOLLOW =
      of("--follow", URI.class, "URL", "Serve reads from that backup, and keep up with it.");

  /** It holds for the whole process. */
  public static final ServerOption<Long> RESIDENT_MEMORY =
      size(
              "--resident-memory",
              "Off-heap memory for codes and graphs; beyond it they are plain mappings.")
          .within(0L, Long.MAX_VALUE);

  public static final ServerOption<Long> BULK_MEMORY =
      size("--bulk-memory", "Heap for all bulk requests' lines that are not yet applied.")
          .within(4 * MIB, 1L << 40);
  public static final ServerOption<Long> REQUEST_MEMORY =
      size(
              "--request-memory",
              "Heap that other requests share; the largest may take three times this.")
          .within(MIB, 1L << 40);

  // The catalog has the defaults and ranges of these eight.
  public static final ServerOption<Long> INDEXING_MEMORY =
      size("--indexing-memory", "Heap for writes on their way to a segment.");
  public static final ServerOption<Integer> MERGE_THREADS =
      count("--merge-threads", "Merges that one collection runs at a time.");
  public static final ServerOption<Duration> COMMIT_INTERVAL =
      time("--commit-interval", "The age at which a commit empties a collection's log.");
  public static final ServerOption<Long> MAX_LOG_SIZE =
      size("--max-log-size", "The size at which a commit empties a collection's log.");
  public static final ServerOption<Long> MIN_FREE_DISK =
      size("--min-free-disk", "With less free disk than this, only deletes are accepted.");
  public static final ServerOption<Integer> MAX_COLLECTIONS =
      count("--max-collections", "Collections past which no more can be created.");
  public static final ServerOption<Long> SCRUB_RATE =
      size(
          "--scrub-rate",
          "Bytes a second at which files are verified in the background; 0 for never.");
  public static final ServerOption<Duration> ERASE_WITHIN =
      time(
          "--erase-within",
          "The longest that deleted and replaced records stay on disk, such as 7d.");

  public static final ServerOption<Integer> MAX_CONCURRENT_SEARCHES =
      count(
              "--max-concurrent-searches",
              "The most searches that run at once, while they wait for the disk.")
          .within(1, 4_096)
          .orElse(Math.max(8, 4 * Runtime.getRuntime().availableProcessors()));
  public static final ServerOption<Long> MAX_BYTES_IN_FLIGHT =
      size("--max-bytes-in-flight", "The cap on vector bytes prefetched and not yet scored.")
          .within(1L, 1L << 50)
          .orElse(Prefetcher.DEFAULT_MAX_BYTES_IN_FLIGHT);
  public static final ServerOption<Integer> HAND_OFF_RUNS =
      count("--hand-off-runs", "Page runs past which a query's prefetch calls go to other threads.")
          .within(1, Integer.MAX_VALUE)
          .orElse(Prefetcher.DEFAULT_HAND_OFF_RUNS);
  public static final ServerOption<Duration> SLOW_QUERY =
      timeout("--slow-query", 0, "Log searches that take this long, with their profile.")
          .orElse(Duration.ofMillis(500));
  public static final ServerOption<Duration> IDLE_TIMEOUT =
      timeout("--idle-timeout", 1, "Cut off a client that sends or takes nothing for this long.")
          .orElse(Duration.ofSeconds(60));
  public static final ServerOption<Duration> DRAIN_TIMEOUT =
      timeout("--drain-timeout", 0, "How long running requests may take to finish when stopping.")
          .orElse(Duration.ofSeconds(5));
  public static final ServerOption<Duration> WARM_UP =
      timeout("--warm-up", 0, "The longest to warm up before /ready; 0s for none.")
          .orElse(Duration.ofSeconds(8));

  public final String flag;

  /** The class of a value. A {@code Long} is a size in bytes, and a {@code List} holds strings. */
  public final Class<? super T> type;

  /** What the help calls a value. */
  public final String label;

  public final String help;

  /** Null if the option may be unset, or its default depends on the heap. */
  @Nullable T fallback;

  /** Throws {@link IllegalArgumentException} for a value out of range. */
  Consumer<T> check = _ -> {};

  private ServerOption(String flag, Class<? super T> type, String label, String help) {
    this.flag = flag;
    this.type = type;
    this.label = label;
    this.help = help;
  }

  /** Every option, in the order of the help. */
  public static List<ServerOption<?>> all() {
    return List.copyOf(ALL);
  }

  private static <T> ServerOption<T> of(
      String flag, Class<? super T> type, String label, String help) {
    var option = new ServerOption<T>(flag, type, label, help);
    ALL.add(option);
    return option;
  }

  private static ServerOption<Boolean> toggle(String flag, String help) {
    return of(flag, Boolean.class, "BOOL", help).orElse(false);
  }

  private static ServerOption<List<String>> list(String flag, String label, String help) {
    return ServerOption.<List<String>>of(flag, List.class, label, help).orElse(List.of());
  }

  private static ServerOption<Integer> count(String flag, String help) {
    return of(flag, Integer.class, "N", help);
  }

  private static ServerOption<Long> size(String flag, String help) {
    return of(flag, Long.class, "SIZE", help);
  }

  private static ServerOption<Duration> time(String flag, String help) {
    return of(flag, Duration.class, "TIME", help);
  }

  /** A time that is short enough to be counted in nanoseconds. */
  private static ServerOption<Duration> timeout(String flag, int minMillis, String help) {
    ServerOption<Duration> option = time(flag, help);
    option.check =
        value ->
            ServerOptions.require(
                value.compareTo(Duration.ofMillis(minMillis)) >= 0 && value.toDays() <= 365,
                flag + " must be from " + minMillis + " ms to a year");
    return option;
  }

  private ServerOption<T> within(Comparable<T> min, Comparable<T> max) {
    check =
        value ->
            ServerOptions.require(
                min.compareTo(value) <= 0 && max.compareTo(value) >= 0,
                "%s is %s; it must be from %s to %s".formatted(flag, value, min, max));
    return this;
  }

  private ServerOption<T> orElse(T value) {
    fallback = value;
    return this;
  }
}
