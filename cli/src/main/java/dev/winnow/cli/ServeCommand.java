package dev.winnow.cli;

import dev.winnow.server.ServerOptions;
import dev.winnow.server.WinnowServer;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** {@code winnow serve}. An option left unset keeps the server's own default. */
@Command(
    name = "serve",
    description = "Run the service until SIGTERM or Ctrl-C.",
    defaultValueProvider = Environment.class,
    footer = {
      "",
      "Every option is also a variable: --tls-key is WINNOW_TLS_KEY. The option wins.",
      "Keys come from the environment only: WINNOW_API_KEY may do everything, WINNOW_READ_KEY read.",
      "WINNOW_API_KEY_FILE and WINNOW_READ_KEY_FILE name files with one key on each line.",
      "A SIZE is like 512m or 4g, and a TIME like 250ms, 5s or 2m."
    })
final class ServeCommand extends Subcommand {

  @Option(
      names = "--data",
      paramLabel = "DIR",
      defaultValue = "winnow-data",
      description = "Where collections are kept. Default: ./winnow-data.")
  private Path data;

  @Option(
      names = "--host",
      paramLabel = "ADDRESS",
      defaultValue = ServerOptions.DEFAULT_HOST,
      description = "The address to listen on. Default: " + ServerOptions.DEFAULT_HOST + ".")
  private String host;

  @Option(
      names = "--port",
      paramLabel = "N",
      defaultValue = "" + ServerOptions.DEFAULT_PORT,
      description =
          "The port to listen on; 0 picks a free one. Default: " + ServerOptions.DEFAULT_PORT + ".")
  private int port;

  // Without the fallback, picocli would negate a variable that is true when the flag is also given.
  @Option(
      names = "--allow-unauthenticated",
      arity = "0..1",
      fallbackValue = "true",
      paramLabel = "BOOL",
      description = "Listen beyond loopback although no key is set.")
  private boolean allowUnauthenticated;

  @Option(
      names = "--no-auto-create",
      arity = "0..1",
      fallbackValue = "true",
      paramLabel = "BOOL",
      description = "Answer a write to a missing collection with 404, and do not create it.")
  private boolean noAutoCreate;

  @Option(
      names = "--allowed-host",
      paramLabel = "NAME",
      split = ",",
      description = "Host names that a server with no key also answers to.")
  private @Nullable List<String> allowedHosts;

  @Option(
      names = "--cors-origin",
      paramLabel = "ORIGIN",
      split = ",",
      description = "Origins whose web pages may call the server. Needs a key.")
  private @Nullable List<String> corsOrigins;

  @Option(
      names = "--tls-cert",
      paramLabel = "FILE",
      description = "Serve HTTPS with this PEM certificate chain.")
  private @Nullable Path tlsCertificate;

  @Option(
      names = "--tls-key",
      paramLabel = "FILE",
      description = "The certificate's unencrypted PEM key.")
  private @Nullable Path tlsKey;

  @Option(
      names = "--backup",
      paramLabel = "URL",
      description =
          "Keep everything at s3://bucket/prefix or file:///path. An empty --data, or a follower's, takes that backup over.")
  private @Nullable URI backup;

  @Option(
      names = "--backup-wait",
      arity = "0..1",
      fallbackValue = "true",
      paramLabel = "BOOL",
      description = "Acknowledge a write only once the backup has it too.")
  private boolean backupWait;

  @Option(
      names = "--backup-retention",
      paramLabel = "TIME",
      description = "How far back a restore can go. Default: 7d.")
  private @Nullable Duration backupRetention;

  @Option(
      names = "--follow",
      paramLabel = "URL",
      description = "Serve reads from that backup, and keep up with it.")
  private @Nullable URI follow;

  @Option(
      names = "--resident-memory",
      paramLabel = "SIZE",
      converter = Units.Size.class,
      description = "Off-heap memory for codes and graphs; beyond it they are plain mappings.")
  private @Nullable Long residentMemory;

  @Option(
      names = "--bulk-memory",
      paramLabel = "SIZE",
      converter = Units.Size.class,
      description = "Heap for all bulk requests' lines that are not yet applied.")
  private @Nullable Long bulkMemory;

  @Option(
      names = "--request-memory",
      paramLabel = "SIZE",
      converter = Units.Size.class,
      description = "Heap that other requests share; the largest may take three times this.")
  private @Nullable Long requestMemory;

  @Option(
      names = "--indexing-memory",
      paramLabel = "SIZE",
      converter = Units.Size.class,
      description = "Heap for writes on their way to a segment.")
  private @Nullable Long indexingMemory;

  @Option(
      names = "--merge-threads",
      paramLabel = "N",
      description = "Merges that one collection runs at a time.")
  private @Nullable Integer mergeThreads;

  @Option(
      names = "--commit-interval",
      paramLabel = "TIME",
      description = "The age at which a commit empties a collection's log.")
  private @Nullable Duration commitInterval;

  @Option(
      names = "--max-log-size",
      paramLabel = "SIZE",
      converter = Units.Size.class,
      description = "The size at which a commit empties a collection's log.")
  private @Nullable Long maxLogSize;

  @Option(
      names = "--min-free-disk",
      paramLabel = "SIZE",
      converter = Units.Size.class,
      description = "With less free disk than this, only deletes are accepted.")
  private @Nullable Long minFreeDisk;

  @Option(
      names = "--max-collections",
      paramLabel = "N",
      description = "Collections past which no more can be created.")
  private @Nullable Integer maxCollections;

  @Option(
      names = "--scrub-rate",
      paramLabel = "SIZE",
      converter = Units.Size.class,
      description = "Bytes a second at which files are verified in the background; 0 for never.")
  private @Nullable Long scrubRate;

  @Option(
      names = "--erase-within",
      paramLabel = "TIME",
      description = "The longest that deleted and replaced records stay on disk, such as 7d.")
  private @Nullable Duration eraseWithin;

  @Option(
      names = "--max-concurrent-searches",
      paramLabel = "N",
      description = "The most searches that run at once, while they wait for the disk.")
  private @Nullable Integer maxConcurrentSearches;

  @Option(
      names = "--max-bytes-in-flight",
      paramLabel = "SIZE",
      converter = Units.Size.class,
      description = "The cap on vector bytes prefetched and not yet scored.")
  private @Nullable Long maxBytesInFlight;

  @Option(
      names = "--hand-off-runs",
      paramLabel = "N",
      description = "Page runs past which a query's prefetch calls go to other threads.")
  private @Nullable Integer handOffRuns;

  @Option(
      names = "--slow-query",
      paramLabel = "TIME",
      description = "Log searches that take this long, with their profile.")
  private @Nullable Duration slowQuery;

  @Option(
      names = "--idle-timeout",
      paramLabel = "TIME",
      description = "Cut off a client that sends or takes nothing for this long.")
  private @Nullable Duration idleTimeout;

  @Option(
      names = "--drain-timeout",
      paramLabel = "TIME",
      description = "How long running requests may take to finish when stopping.")
  private @Nullable Duration drainTimeout;

  @Option(
      names = "--warm-up",
      paramLabel = "TIME",
      description = "The longest to warm up before /ready; 0s for none.")
  private @Nullable Duration warmUp;

  @Override
  boolean run() throws IOException, InterruptedException {
    WinnowServer server;
    try {
      server = WinnowServer.start(options().build());
    } catch (IllegalArgumentException e) {
      throw usageError(e);
    }
    try (ShutdownHook hook = ShutdownHook.closing(server, command())) {
      hook.announceAndWait("Winnow is ready at " + server.url());
    }
    return true;
  }

  private ServerOptions.Builder options() {
    ServerOptions.Builder options =
        ServerOptions.builder(data)
            .host(host)
            .port(port)
            .apiKey(System.getenv(Environment.API_KEY))
            .apiKeyFile(Environment.keyFile(Environment.API_KEY))
            .readKey(System.getenv(Environment.READ_KEY))
            .readKeyFile(Environment.keyFile(Environment.READ_KEY))
            .autoCreate(!noAutoCreate)
            .backupWait(backupWait)
            .allowUnauthenticated(allowUnauthenticated);
    if (tlsCertificate != null && tlsKey != null) {
      options.tls(tlsCertificate, tlsKey);
    } else if (tlsCertificate != null || tlsKey != null) {
      throw new IllegalArgumentException("--tls-cert and --tls-key must be given together");
    }
    ifSet(corsOrigins, options::corsOrigins);
    ifSet(allowedHosts, options::allowedHosts);
    ifSet(backup, options::backup);
    ifSet(backupRetention, options::backupRetention);
    ifSet(follow, options::follow);
    ifSet(residentMemory, options::residentMemoryBytes);
    ifSet(bulkMemory, options::bulkMemoryBytes);
    ifSet(requestMemory, options::requestMemoryBytes);
    ifSet(indexingMemory, options::indexingMemoryBytes);
    ifSet(mergeThreads, options::mergeThreads);
    ifSet(commitInterval, options::commitInterval);
    ifSet(maxLogSize, options::maxLogBytes);
    ifSet(minFreeDisk, options::minFreeDiskBytes);
    ifSet(maxCollections, options::maxCollections);
    ifSet(eraseWithin, options::eraseWithin);
    ifSet(scrubRate, options::scrubBytesPerSecond);
    ifSet(maxConcurrentSearches, options::maxConcurrentSearches);

    ifSet(maxBytesInFlight, options::maxBytesInFlight);
    ifSet(handOffRuns, options::handOffRuns);
    ifSet(slowQuery, options::slowQueryThreshold);
    ifSet(idleTimeout, options::idleTimeout);
    ifSet(drainTimeout, options::drainTimeout);
    ifSet(warmUp, options::warmUp);
    return options;
  }

  private static <T> void ifSet(@Nullable T value, Consumer<T> setter) {
    if (value != null) {
      setter.accept(value);
    }
  }
}
