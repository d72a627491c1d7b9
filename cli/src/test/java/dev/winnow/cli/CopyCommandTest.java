package dev.winnow.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.winnow.client.CollectionClient;
import dev.winnow.client.CollectionSettings;
import dev.winnow.client.Filter;
import dev.winnow.client.Metric;
import dev.winnow.client.Refresh;
import dev.winnow.client.StoredRecord;
import dev.winnow.client.VectorFormat;
import dev.winnow.client.WinnowClient;
import dev.winnow.client.Write;
import dev.winnow.server.ServerOption;
import dev.winnow.server.ServerOptions;
import dev.winnow.server.WinnowServer;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** {@code winnow copy} against real servers that create no collection by themselves. */
final class CopyCommandTest {
  private static final String RECORDS =
      """
      {"id":"a\\nb","vector":[0.1,7.038531e-26],"text":"","metadata":{"n":null,"a":[null,{}]}}
      {"id":"文書","vector":[-0.0,3],"text":"x\\r\\u2028y","metadata":{"a.b":1.10,"$s":9007199254740993}}
      {"id":"c","vector":[100000,0],"metadata":{"t":"acme","d":0.12345678901234567890123}}
      {"id":"7","vector":[1,2]}
      """;

  private static WinnowServer server;
  private static WinnowClient client;
  private static CollectionClient source;

  private final StringWriter out = new StringWriter();
  private final StringWriter err = new StringWriter();

  @BeforeAll
  static void start(@TempDir Path data) throws IOException {
    server = serve(data);
    client = WinnowClient.create(server.url().toString());
    source = client.collection("source");
    source.create(
        CollectionSettings.of(2).metric(Metric.EUCLIDEAN).bits(2).analyzer("german").recall(0.9));
    source.bulk(new ByteArrayInputStream(RECORDS.getBytes(UTF_8)), Refresh.NOW);
  }

  private static WinnowServer serve(Path data) throws IOException {
    return WinnowServer.start(
        ServerOptions.builder(data).port(0).set(ServerOption.NO_AUTO_CREATE, true).build());
  }

  @AfterAll
  static void stop() throws IOException {
    client.close();
    server.close();
  }

  private int copy(String from, String to, String... more) {
    return run(
        Stream.of("copy", "--url", server.url().toString(), "--from", from, "--to", to), more);
  }

  private int run(Stream<String> start, String... more) {
    return Winnow.commandLine()
        .setOut(new PrintWriter(out))
        .setErr(new PrintWriter(err))
        .execute(Stream.concat(start, Stream.of(more)).toArray(String[]::new));
  }

  private static List<String> lines(CollectionClient collection) throws IOException {
    try (InputStream export = collection.export()) {
      return new String(export.readAllBytes(), UTF_8).lines().sorted().toList();
    }
  }

  @Test
  void copiesSettingsAndRecordsExactlyToAnotherServer(@TempDir Path data) throws IOException {
    try (WinnowServer other = serve(data);
        WinnowClient there = WinnowClient.create(other.url().toString())) {
      assertThat(copy("source", "source", "--to-url", other.url().toString()))
          .as("%s", err)
          .isZero();

      CollectionClient copy = there.collection("source");
      assertThat(lines(copy)).hasSize(4).isEqualTo(lines(source));
      assertThat(copy.info().fields())
          .containsAllEntriesOf(
              Map.of("metric", "euclidean", "bits", 2, "analyzer", "german", "recall", 0.9));
      assertThat(out.toString()).startsWith("Copied 4 records");
    }
  }

  @Test
  void tokenVectorsSurviveALoadACopyAndAnExport(@TempDir Path folder) throws IOException {
    Path file =
        Files.writeString(
            folder.resolve("tokens.jsonl"),
            """
            {"token_vectors":[[1,0],[0.5,0.25]]}
            {"token_vectors":[[0,3]],"text":"b"}
            """);
    assertThat(load(file, "tokens")).as("%s", err).isZero();
    // The same rows under the same numbers are no conflict, though the server made their vectors.
    assertThat(load(file, "tokens")).as("%s", err).isZero();
    List<String> loaded = lines(client.collection("tokens"));
    assertThat(loaded.getFirst()).contains("\"token_vectors\":[[1.0,0.0],[0.5,0.25]]");
    assertThat(load(file, "source")).isEqualTo(1);
    assertThat(err.toString()).contains("takes no token vectors");

    assertThat(copy("tokens", "tokens-copied")).isZero();
    assertThat(lines(client.collection("tokens-copied"))).isEqualTo(loaded);

    for (VectorFormat format : VectorFormat.values()) {
      String name = "tokens-" + format.name().toLowerCase(Locale.ROOT);
      try (InputStream export = client.collection("tokens").export(Filter.parse("{}"), format)) {
        Files.write(file, export.readAllBytes());
      }
      if (format == VectorFormat.BASE64) {
        assertThat(load(file, name)).isEqualTo(1);
        assertThat(err.toString()).contains("give --token-dimensions");
        assertThat(load(file, name, "--token-dimensions", "2")).isZero();
      } else {
        assertThat(load(file, name)).isZero();
      }
      assertThat(lines(client.collection(name))).isEqualTo(loaded);
    }
  }

  private int load(Path file, String collection, String... more) {
    return run(
        Stream.of("load", file.toString(), "--url", server.url().toString(), "-c", collection),
        more);
  }

  @Test
  void flagsOverrideSettingsAndAFilterChoosesRecords() {
    assertThat(copy("source", "some", "--bits", "4", "--filter", "{\"t\":\"acme\"}")).isZero();
    CollectionClient some = client.collection("some");
    assertThat(some.info().fields()).containsAllEntriesOf(Map.of("metric", "euclidean", "bits", 4));
    try (Stream<StoredRecord> records = some.records()) {
      assertThat(records.map(StoredRecord::id)).containsExactly("c");
    }
  }

  @Test
  void aCopyToFloat16RefusesWhatIsOutOfRangeAndItsOwnCopyIsFloat16Too() throws IOException {
    assertThat(copy("source", "half", "--originals", "float16")).isEqualTo(1);
    assertThat(err.toString()).contains("refused c: ");
    assertThat(copy("half", "half-2")).isZero();
    assertThat(client.collection("half-2").info().fields()).containsEntry("originals", "float16");
    assertThat(lines(client.collection("half-2")))
        .hasSize(3)
        .isEqualTo(lines(client.collection("half")));
  }

  @Test
  void aCopyOfSeveralBatchesIsWholeAndCanBeRepeated() throws IOException {
    CollectionClient large = client.collection("large");
    large.create(CollectionSettings.of(1));
    large.bulk(
        IntStream.range(0, 25)
            .mapToObj(i -> Write.upsert("r" + i, new float[] {1}).text("-".repeat(400_000)))
            .toList());
    assertThat(copy("large", "large-2")).isZero();
    assertThat(client.collection("large-2").count()).isEqualTo(25);
    assertThat(copy("large", "large-2")).isZero();
    assertThat(lines(client.collection("large-2")).equals(lines(large))).isTrue();
  }

  @Test
  void aRecordThatTheTargetRefusesIsNamedAndTheRestAreCopied() {
    CollectionClient zeros = client.collection("zeros");
    zeros.create(CollectionSettings.of(1).metric(Metric.DOT));
    zeros.bulk(List.of(Write.upsert("zero", new float[1]), Write.upsert("one", new float[] {1})));
    assertThat(copy("zeros", "cosine", "--metric", "cosine")).isEqualTo(1);
    assertThat(err.toString()).contains("refused zero: ");
    assertThat(client.collection("cosine").count()).isEqualTo(1);
  }

  @Test
  void aMistakeNamesItsCauseAndCreatesNothing() {
    client.setAlias("current", "source");
    client.collection("dot").create(CollectionSettings.of(2).metric(Metric.DOT));

    assertThat(copy("source", "current")).isEqualTo(2);
    assertThat(copy("source", "new", "--filter", "{t:1}")).isEqualTo(2);
    assertThat(copy("source", "new", "--filter", "{\"t\":{\"$is\":1}}")).isEqualTo(1);
    assertThat(copy("none", "new")).isEqualTo(1);
    assertThat(copy("source", "dot")).isEqualTo(1);
    assertThat(err.toString())
        .containsSubsequence(
            "same collection", "not valid JSON", "$is", "no collection none", "metric dot");
    assertThat(client.collection("new").exists()).isFalse();
    assertThat(client.collection("dot").count()).isZero();
  }
}
