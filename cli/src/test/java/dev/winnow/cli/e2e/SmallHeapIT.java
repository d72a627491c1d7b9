package dev.winnow.cli.e2e;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.winnow.cli.process.Child;
import dev.winnow.cli.process.ServerProcess;
import dev.winnow.client.Write;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Crowds of requests within the limits, each of which would overfill the heap if uncharged. */
@Tag("slow")
final class SmallHeapIT {
  private final HttpClient http =
      HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
  private ServerProcess server;

  @BeforeEach
  void start(@TempDir Path data) throws Exception {
    server = ServerProcess.start(data, "192m");
    server.collection().bulk(List.of(Write.upsert("first", new float[] {1, 2})));
  }

  @AfterEach
  void theServerStillAnswers() throws Exception {
    try (ServerProcess ending = server;
        var _ = http) {
      assertThat(ending.child().isAlive()).as(ending.child()::err).isTrue();
      assertThat(ending.collection().get(List.of("first"))).hasSize(1);
    }
  }

  @Test
  void searchesWithLongLists() throws Exception {
    String values = joined(65_536, i -> "\"u" + i + "\"");
    String lists = joined(2, key -> "{\"k" + key + "\": {\"$in\": [" + values + "]}}");
    String search = "{\"vector\": [1, 2], \"filter\": {\"$or\": [" + lists + "]}}";
    assertThat(crowd(24, 24, "POST", "/search", _ -> search)).contains(200).isSubsetOf(200, 429);
  }

  @Test
  void exportsAndGetsOfLongTexts() throws Exception {
    String text = "it’s a note ".repeat(70_000);
    for (int i = 0; i < 32; i++) {
      server.collection().bulk(List.of(Write.upsert("" + i, new float[] {1, i}).text(text)));
    }
    assertThat(crowd(8, 8, "GET", "/export", _ -> "")).contains(200).isSubsetOf(200, 429);
    String get = "{\"ids\": [" + joined(20, Integer::toString) + "]}";
    assertThat(crowd(12, 12, "POST", "/get", _ -> get)).contains(200).isSubsetOf(200, 429);
  }

  @Test
  void linesWithHugeKeysAreRefusedAndForgotten() throws Exception {
    String padding = "k".repeat(45_000);
    IntFunction<String> line =
        n -> withMetadata(n, joined(20, i -> "\"" + n + "-" + i + padding + "\": 1"));
    assertThat(crowd(1, 200, "POST", "/bulk", line)).containsOnly(422);
  }

  @Test
  void linesWithManyKeysUnderALongOne() throws Exception {
    String keys = joined(40_000, i -> "\"" + Integer.toHexString(i) + "\":1");
    String nested = "\"" + "ā".repeat(500) + "\": {" + keys + "}";
    assertThat(crowd(8, 8, "POST", "/bulk", n -> withMetadata(n, nested)))
        .contains(200)
        .isSubsetOf(200, 429);
  }

  private static String withMetadata(int id, String fields) {
    return "{\"id\": " + id + ", \"vector\": [1, 2], \"metadata\": {" + fields + "}}";
  }

  private static String joined(int count, IntFunction<String> part) {
    return IntStream.range(0, count).mapToObj(part).collect(joining(","));
  }

  /** The statuses that the requests get. A broken connection fails the test. */
  private Set<Integer> crowd(
      int clients, int requests, String method, String path, IntFunction<String> body)
      throws Exception {
    IntFunction<Callable<Integer>> send =
        n ->
            () -> {
              var request =
                  HttpRequest.newBuilder(server.url().resolve(path))
                      .timeout(Child.PATIENCE)
                      .method(method, HttpRequest.BodyPublishers.ofString(body.apply(n)));
              return http.send(request.build(), HttpResponse.BodyHandlers.discarding())
                  .statusCode();
            };
    Set<Integer> statuses = new HashSet<>();
    try (ExecutorService threads = Executors.newFixedThreadPool(clients)) {
      for (Future<Integer> status :
          threads.invokeAll(IntStream.range(0, requests).mapToObj(send).toList())) {
        statuses.add(status.get());
      }
    }
    return statuses;
  }
}
