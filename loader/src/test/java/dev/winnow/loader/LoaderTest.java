package dev.winnow.loader;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.winnow.client.WinnowClient;
import dev.winnow.loader.BulkServer.Bulk;
import dev.winnow.loader.BulkServer.Fault;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import picocli.CommandLine;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

@Tag("slow")
class LoaderTest {
  private static final Object[] DOT =
      "--metric dot --bits 2 --analyzer german --recall 0.9 --originals float16".split(" ", -1);

  private record Arguments(List<String> words) {
    Arguments with(Object... more) {
      return new Arguments(
          Stream.concat(words.stream(), Stream.of(more).map(String::valueOf)).toList());
    }
  }

  @TempDir Path folder;
  private final List<String> notes = new CopyOnWriteArrayList<>();
  private final List<LoadProgress> seen = new ArrayList<>();
  private BulkServer server;
  private WinnowClient client;

  @BeforeEach
  void start() throws IOException {
    server = new BulkServer();
    client = WinnowClient.create(server.url());
  }

  @AfterEach
  void stop() {
    client.close();
    server.close();
  }

  private static String row(Object id) {
    return "{\"id\": \"" + id + "\", \"vector\": [1, 2]}";
  }

  private Arguments file(int rows, IntFunction<String> line) throws IOException {
    List<String> lines = IntStream.range(0, rows).mapToObj(line).toList();
    return options(Files.write(folder.resolve("in.jsonl"), lines));
  }

  private Arguments options(Path file) {
    return new Arguments(List.of())
        .with(file, "--batch-size", 10, "--refused", folder.resolve("refused.jsonl"));
  }

  private LoadProgress load(Arguments arguments) throws Exception {
    LoadOptions options = new LoadOptions();
    new CommandLine(options)
        .setOverwrittenOptionsAllowed(true)
        .setCaseInsensitiveEnumValuesAllowed(true)
        .registerConverter(Duration.class, time -> Duration.parse("PT" + time))
        .parseArgs(arguments.words.toArray(String[]::new));
    options.checkpointFolder = folder.resolve("state");
    options.reportTo(seen::add, notes::add);
    return Loader.load(client, "c", options);
  }

  private List<JsonNode> refused() throws IOException {
    return Files.readAllLines(folder.resolve("refused.jsonl")).stream()
        .map(JsonMapper.shared()::readTree)
        .toList();
  }

  private List<String> firstIds() {
    return server.bulks.stream().map(bulk -> bulk.ids().getFirst()).toList();
  }

  @Test
  void createsTheCollectionSendsBase64AndRefreshesLast() throws Exception {

    Arguments options =
        file(
            30,
            i -> "{\"vector\": [1, 2" + (i == 0 ? ", 3" : "") + "], \"text\": \"t\", \"n\": 7}");
    LoadProgress result = load(options.with(DOT));

    assertThat(result.loaded()).isEqualTo(30);
    assertThat(server.settings.toString())
        .contains("\"dot\"", "\"bits\":2", "\"dimensions\":2")
        .contains("\"analyzer\":\"german\"", "\"recall\":0.9", "\"originals\":\"float16\"");
    assertThat(server.records.get("29").toString())
        .isEqualTo(
            "{\"id\":\"29\",\"vector\":\"AACAPwAAAEA=\",\"text\":\"t\",\"metadata\":{\"n\":7}}");
    assertThat(server.bulks).extracting(Bulk::refreshes).containsExactly(false, false, true);
    assertThat(seen).extracting(LoadProgress::loaded).startsWith(10L, 20L, 30L);
    assertThat(seen.getLast().left()).isZero();
    assertThat(folder.resolve("refused.jsonl")).doesNotExist();
    assertThat(folder.resolve("state")).isEmptyDirectory();
  }

  @Test
  void waitsAsLongAsItIsToldAndSendsOnlyTheRest() throws Exception {
    server.faults.put("0", new Fault(429, 4, 1));
    server.faults.put("4", new Fault(503, 0, 0));
    server.faults.put("10", new Fault(0, 3, 0));
    LoadProgress result = load(file(20, i -> row(i == 2 ? "bad" : i)));

    assertThat(firstIds()).containsExactly("0", "4", "4", "10", "10");
    assertThat(server.bulks.get(1).nanos() - server.bulks.get(0).nanos())
        .isGreaterThanOrEqualTo(1_000_000_000L);
    assertThat(server.records).hasSize(19);
    assertThat(List.of(result.loaded(), result.refused())).containsExactly(19L, 1L);
  }

  @Test
  void patienceEnds() throws Exception {
    server.faults.put("0", new Fault(429, 0, 3600));
    Arguments options = file(5, LoaderTest::row).with("--retry-for", "30s");
    assertThatThrownBy(() -> load(options)).hasMessageContaining("not now (HTTP 429)");
  }

  @Test
  void keepsEveryRefusedRowThoughAReplyListsAHundred() throws Exception {
    LoadProgress result =
        load(file(700, i -> row(i % 2 == 0 ? i : "bad" + i)).with("--batch-size", 700));

    assertThat(List.of(result.loaded(), result.refused())).containsExactly(350L, 350L);
    assertThat(refused())
        .extracting(
            line -> line.at("/_refused/line").asInt() + line.at("/_refused/reason").asString())
        .isEqualTo(
            IntStream.range(0, 350).mapToObj(i -> (2 * i + 2) + "no bad" + (2 * i + 1)).toList());
  }

  @Test
  void refusedRowsLoadUnderTheirIdsOnceMended() throws Exception {
    Path csv = folder.resolve("in.csv");
    Files.writeString(csv, "text,n,vector\na,1,[1 2]\nb,2,[1 oops]\nc\n");
    assertThat(load(options(csv)).refused()).isEqualTo(2);
    assertThat(refused().getLast().at("/_refused/content").asString()).isEqualTo("c");

    Path mended = folder.resolve("mended.jsonl");
    Files.writeString(mended, refused().getFirst().toString().replace("oops", "2"));
    assertThat(load(options(mended)).refused()).isZero();
    assertThat(server.records.get("1").toString())
        .isEqualTo(
            "{\"id\":\"1\",\"vector\":\"AACAPwAAAEA=\",\"text\":\"b\",\"metadata\":{\"n\":2}}");
    assertThatThrownBy(() -> load(options(mended).with("--refused", mended)))
        .hasMessageContaining("is being loaded");
  }

  @Test
  void resumesWhereItStopped() throws Exception {
    server.faults.put("20", new Fault(507, 0, 0));
    Arguments options = file(40, i -> row(i % 10 == 5 ? "bad" + i : i));
    assertThatThrownBy(() -> load(options))
        .hasMessageContainingAll("HTTP 507", "The first 20 rows are done", "--resume", "--skip 20");

    server.bulks.clear();
    LoadProgress result = load(options.with("--resume"));
    assertThat(firstIds()).containsExactly("20", "30");
    assertThat(server.records).hasSize(36);
    assertThat(result.refused()).isEqualTo(4);
    assertThat(refused())
        .extracting(line -> line.get("id").asString())
        .containsExactly("bad5", "bad15", "bad25", "bad35");
  }

  @Test
  void continuingWithSkipKeepsTheRowsRefusedBefore() throws Exception {
    server.faults.put("20", new Fault(507, 0, 0));
    Arguments options = file(30, i -> row(i % 10 == 5 ? "bad" + i : i));
    assertThatThrownBy(() -> load(options)).hasMessageContaining("--skip 20");

    load(options.with("--skip", 20));
    assertThat(refused())
        .extracting(line -> line.get("id").asString())
        .containsExactly("bad5", "bad15", "bad25");
  }

  @Test
  void theLastRequestRefreshesThoughWholeBatchesOfUnreadableRowsFollow() throws Exception {
    assertThat(load(file(45, i -> i < 20 ? row(i) : "{broken")).refused()).isEqualTo(25);
    assertThat(server.bulks).hasSize(2);
    assertThat(server.bulks.getFirst().refreshes()).isFalse();
    assertThat(server.bulks.getLast().refreshes()).isTrue();
  }

  @Test
  void aChangedFileOrAnEmptiedCollectionStartsAnew() throws Exception {
    server.faults.put("20", new Fault(507, 0, 0));
    Arguments options = file(30, LoaderTest::row).with("--resume");
    assertThatThrownBy(() -> load(options)).hasMessageContaining("HTTP 507");
    assertThat(load(file(31, LoaderTest::row).with("--resume")).loaded()).isEqualTo(31);
    assertThat(notes).anyMatch(note -> note.contains("20 rows replaced records"));

    server.faults.put("20", new Fault(507, 0, 0));
    assertThatThrownBy(() -> load(options)).hasMessageContaining("HTTP 507");
    server.records.clear();
    assertThat(load(options).loaded()).isEqualTo(31);
  }

  @Test
  void aCollectionThatWasFilledAgainStartsAnew() throws Exception {
    server.faults.put("20", new Fault(507, 0, 0));
    Arguments options = file(30, LoaderTest::row).with("--resume");
    assertThatThrownBy(() -> load(options)).hasMessageContaining("HTTP 507");

    server.records.clear();
    load(options(Files.writeString(folder.resolve("other.jsonl"), "[3, 4]\n".repeat(25))));
    assertThat(load(options).loaded()).isEqualTo(30);
    assertThat(notes).anyMatch(note -> note.contains("no longer has the rows"));
  }

  @Test
  void rowsBeforeTheCutOfAFileAreStoredAndSkipKeepsRowNumbers() throws Exception {
    Path json = folder.resolve("in.json");
    Files.writeString(json, "[" + "[1, 2],".repeat(15));
    assertThatThrownBy(() -> load(options(json)))
        .hasMessageContainingAll("in.json, line 1: the JSON is cut short", "--skip 15");
    assertThat(server.records).hasSize(15);

    Files.writeString(json, "[" + "[1, 2],".repeat(17) + "]");
    load(options(json).with("--skip", 15));
    assertThat(server.bulks.getLast().ids()).containsExactly("15", "16");
  }

  @Test
  void requestsOverlapUnlessTheyShareAnId() throws Exception {
    CompletableFuture<Boolean> secondArrived = new CompletableFuture<>();
    List<Boolean> overlaps = new CopyOnWriteArrayList<>();
    server.beforeApplying =
        bulk -> {
          if (bulk.ids().getFirst().equals("10")) {
            secondArrived.complete(true);
          } else if (bulk.ids().getFirst().equals("0")) {
            overlaps.add(secondArrived.completeOnTimeout(false, 1, TimeUnit.MINUTES).join());
          }
        };
    load(file(30, LoaderTest::row));
    assertThat(overlaps).containsExactly(true);

    server.beforeApplying =
        bulk -> {
          if (bulk.ids().getFirst().equals("0")) {
            new CompletableFuture<>().completeOnTimeout(0, 300, TimeUnit.MILLISECONDS).join();
          }
        };
    load(file(30, i -> i == 15 ? row(5).replace("}", ", \"text\": \"later\"}") : row(i)));
    assertThat(server.records.get("5").path("text").asString()).isEqualTo("later");
  }

  @Test
  void readsOnlyALittleAheadOfTheServer() throws Exception {
    byte[] line =
        ("{\"vector\": [1, 2], \"text\": \"" + "x".repeat(20_000) + "\"}\n")
            .getBytes(StandardCharsets.UTF_8);
    AtomicLong position = new AtomicLong();
    AtomicLong mostAhead = new AtomicLong();
    server.beforeApplying =
        _ ->
            mostAhead.accumulateAndGet(
                position.get() / line.length - server.records.size(), Math::max);
    InputStream original = System.in;
    System.setIn(new Repeated(line, 500, position));
    try {
      assertThat(load(options(Path.of("-"))).loaded()).isEqualTo(500);
    } finally {
      System.setIn(original);
    }
    // The start of a text file is examined first, which is about 105 of these rows.
    assertThat(mostAhead.get()).isLessThan(150);
  }

  @Test
  void aMismatchStopsTheLoadBeforeAnyRowIsSent() throws Exception {
    load(file(1, LoaderTest::row));
    server.bulks.clear();
    assertThatThrownBy(() -> load(file(1, LoaderTest::row).with(DOT)))
        .hasMessageContaining("exists with 2 dimensions, the cosine metric");
    assertThatThrownBy(() -> load(file(1, _ -> "[1, 2, 3]")))
        .hasMessageContaining("the vectors have 3 dimensions and collection 'c' has 2");
    assertThatThrownBy(() -> load(file(3, _ -> ""))).hasMessageContaining("no rows to load");
    assertThat(server.bulks).isEmpty();
  }

  @Test
  void aLoadOfWhichEverythingIsRefusedStops() throws Exception {
    Arguments options = file(5000, _ -> "[1, NaN]").with("--batch-size", 500);
    assertThatThrownBy(() -> load(options)).hasMessageContainingAll("every row so far", "NaN");
    assertThat(refused()).hasSize(1000);
  }

  private static final class Repeated extends InputStream {
    private final byte[] line;
    private final long length;
    private final AtomicLong position;

    Repeated(byte[] line, int times, AtomicLong position) {
      this.line = line;
      this.length = (long) times * line.length;
      this.position = position;
    }

    @Override
    public int read() {
      byte[] one = new byte[1];
      return read(one, 0, 1) < 0 ? -1 : one[0];
    }

    @Override
    public int read(byte[] into, int offset, int wanted) {
      if (position.get() == length) {
        return -1;
      }
      int start = (int) (position.get() % line.length);
      int count = Math.min(wanted, line.length - start);
      System.arraycopy(line, start, into, offset, count);
      position.addAndGet(count);
      return count;
    }
  }
}
