package dev.winnow.cli.process;

import dev.winnow.client.CollectionClient;
import dev.winnow.client.WinnowClient;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandlers;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.regex.Pattern;
import tools.jackson.databind.json.JsonMapper;

/** A real server, started through the launcher on a free loopback port. Closing kills it. */
public final class ServerProcess implements AutoCloseable {
  private static final Pattern READY = Pattern.compile("Winnow is ready at (\\S+).*\n");
  private static final HttpClient HTTP =
      HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

  private final Child child;
  private final URI url;
  private final WinnowClient client;

  /** Runs a command that serves, and returns once it is ready. */
  public ServerProcess(ProcessBuilder command) throws IOException, InterruptedException {
    child = new Child(command);
    try {
      child.until("the server ready", () -> READY.matcher(child.out()).find());
    } catch (AssertionError | InterruptedException e) {
      child.close();
      throw e;
    }
    url = URI.create(READY.matcher(child.out()).results().findFirst().orElseThrow().group(1));
    String key = command.environment().get("WINNOW_API_KEY");
    client = WinnowClient.builder(url.toString()).apiKey(key).timeout(Child.PATIENCE).build();
  }

  /** The command to serve a directory. The user's WINNOW_JAVA_OPTS apply, then the heap size. */
  public static ProcessBuilder serve(Path data, String heap, String... options) {
    ProcessBuilder command = Child.winnow("serve", "--data", data, "--port", 0);
    command.command().addAll(List.of(options));
    String own = System.getenv().getOrDefault("WINNOW_JAVA_OPTS", "");
    command.environment().put("WINNOW_JAVA_OPTS", own + " -Xmx" + heap);
    return command;
  }

  public static ServerProcess start(Path data, String heap, String... options)
      throws IOException, InterruptedException {
    return new ServerProcess(serve(data, heap, options));
  }

  public Child child() {
    return child;
  }

  public URI url() {
    return url;
  }

  public WinnowClient client() {
    return client;
  }

  /** The default collection. */
  public CollectionClient collection() {
    return client.collection(WinnowClient.DEFAULT_COLLECTION);
  }

  /** Sends a value as JSON to a route that needs no key, and fails unless the reply is 200. */
  public void post(String path, Object body) {
    HttpRequest request =
        HttpRequest.newBuilder(url.resolve(path))
            .timeout(Child.PATIENCE)
            .POST(BodyPublishers.ofByteArray(JsonMapper.shared().writeValueAsBytes(body)))
            .build();
    try {
      HttpResponse<String> reply = HTTP.send(request, BodyHandlers.ofString());
      if (reply.statusCode() != 200) {
        throw new AssertionError(path + " answered " + reply.body());
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    } catch (InterruptedException e) {
      throw new AssertionError(e);
    }
  }

  /** A client command aimed at this server. */
  public ProcessBuilder winnow(Object... arguments) {
    ProcessBuilder command = Child.winnow(arguments);
    command.command().addAll(List.of("--url", url.toString()));
    return command;
  }

  /** The sum of the series whose name and labels start with this. There must be one. */
  public double metric(String prefix) {
    return client
        .metrics()
        .lines()
        .filter(line -> line.startsWith(prefix))
        .mapToDouble(line -> Double.parseDouble(line.substring(line.lastIndexOf(' ') + 1)))
        .reduce(Double::sum)
        .orElseThrow(() -> new AssertionError("the server has no metric " + prefix));
  }

  /**
   * Waits until no merge has run for so long that the one that follows a load must be over too.
   *
   * @return the seconds during which merges ran
   */
  public double awaitMerges() throws InterruptedException {
    long merging = 0;
    long lastMerge = System.nanoTime();
    for (long before = lastMerge; before - lastMerge < Duration.ofSeconds(5).toNanos(); ) {
      Thread.sleep(100);
      long now = System.nanoTime();
      if (metric("winnow_merges_running") > 0) {
        merging += now - before;
        lastMerge = now;
      }
      before = now;
    }
    return merging / 1e9;
  }

  /** Stops the server with SIGTERM, and fails unless it exits with 0. */
  public void stop() throws InterruptedException {
    child.terminate();
    child.await().output();
  }

  @Override
  public void close() throws IOException {
    client.close();
    child.close();
  }
}
