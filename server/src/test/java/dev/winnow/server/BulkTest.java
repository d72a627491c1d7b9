package dev.winnow.server;

import static dev.winnow.server.TestServer.await;
import static dev.winnow.server.TestServer.base64;
import static dev.winnow.server.TestServer.concat;
import static dev.winnow.server.TestServer.gzip;
import static dev.winnow.server.TestServer.record;
import static dev.winnow.server.TestServer.utf8;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_16;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import java.util.zip.GZIPOutputStream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import tools.jackson.databind.JsonNode;

class BulkTest extends SharedServerTest {
  private static final String SHARED = "/collections/shared";
  private static final String TWO_LINES = record(1) + "\n" + record(2) + "\n";
  private static final String[] GZIP = {"Content-Encoding", "gzip"};

  @BeforeAll
  void createSharedCollection() {
    api.call("PUT", SHARED, "{'dimensions':4}").ok();
  }

  static Stream<Arguments> bodiesWithTwoRecords() {
    return Stream.of(
        arguments("clean", TWO_LINES, 2),
        arguments("no final newline", record(1) + "\n" + record(2), 2),
        arguments("BOM", "\uFEFF" + TWO_LINES, 2),
        arguments("two files with BOMs", "\uFEFF" + record(1) + "\n\uFEFF" + record(2), 2),
        arguments("CRLF", TWO_LINES.replace("\n", "\r\n"), 2),
        arguments("CR", TWO_LINES.replace("\n", "\r"), 1),
        arguments("blank lines", "\n" + record(1) + "\n \t\r\n\n" + record(2) + "\n\n", 6),
        arguments("run together", record(1) + record(2), 1));
  }

  @ParameterizedTest(name = "{0}")
  @MethodSource("bodiesWithTwoRecords")
  void aBodyMeansTheSameHoweverItWasSaved(String name, String body, int lines) {
    api.post(SHARED + "/delete", "{'all':true}").ok();
    HttpReply reply =
        api.send(
            "POST",
            SHARED + "/bulk",
            utf8(body),
            "Content-Type",
            "application/x-www-form-urlencoded");
    assertThat(reply.expect(200).counts()).containsExactly(2, 0, 0, 0, lines);
    assertThat(api.get(SHARED + "/export").text().lines())
        .containsExactlyInAnyOrder(
            "{\"id\":\"r1\",\"vector\":[1.0,1.0,0.0,0.5]}",
            "{\"id\":\"r2\",\"vector\":[1.0,2.0,0.0,0.5]}");
  }

  static Stream<Arguments> badLines() {
    String x = "{'id':'x',";
    String good = x + "'vector':[1,0,0,0],";
    return Stream.of(
        arguments(x + "'vector':[0,0,0,0]}", "zero"),
        arguments(x + "'vector':[1,NaN,0,0]}", "vector[1] is NaN"),
        arguments(x + "'vector':[1,'NaN',0,0]}", "vector[1] is \"NaN\""),
        arguments(x + "'vector':[1,0,null,0]}", "vector[2] is null"),
        arguments(x + "'vector':[1e39,0,0,0]}", "vector[0] is 1e39"),
        arguments(x + "'vector':[[1,0,0,0]]}", "vector[0] is an array"),
        arguments(x + "'vector':[3e25,4e25,0,0]}", "1e15"),
        arguments(x + "'vector':[1e-30,0,0,0]}", "1e-15"),
        arguments(x + "'vector':[1,0,0]}", "3 dimensions"),
        arguments(x + "'vector':[]}", "empty"),
        arguments(x + "'vector':[" + "1,".repeat(4_096) + "1]}", "4096"),
        arguments(x + "'vector':'" + base64(1, Float.NaN, 0, 0) + "'}", "vector[1] is NaN"),
        arguments(x + "'vector':'" + base64(1, 0, 0, 1 / 0f) + "'}", "vector[3] is Infinity"),
        arguments(x + "'vector':'P4AAAEAAAAA/AAAAv4AAAA=='}", "big-endian"),
        arguments(x + "'vector':'AAAA'}", "3 bytes"),
        arguments(x + "'vector':'[1,0,0,0]'}", "without quotes"),
        arguments("{'vektor':{'a':[1]},'id':'x'}", "unknown field \"vektor\""),
        arguments("{'id':'x'}", "vector is missing"),
        arguments(good + "'op':'insert'}", "upsert, update, delete"),
        arguments(good + "'op':'delete'}", "only op and id"),
        arguments(good + "'text':7}", "text must be a string"),
        arguments(good + "'text':'\\ud83d'}", "surrogate"),
        arguments(good + "'metadata':[]}", "metadata must be a JSON object"),
        arguments(good + "'metadata':{'a':{'b':NaN}}}", "/metadata/a/b"),
        arguments(good + "'metadata':{'\\ud83d':1}}", "surrogate"),
        arguments(good + "'metadata':{'a':1,'a':2}}", "Duplicate"),
        arguments(good + "'id':'y'}", "Duplicate"),
        arguments(x + "'vector':[1,0", "ends in the middle"),
        arguments(x + "'vector':[1,0,0,0]},", "not valid JSON"),
        arguments(x + "'op':'update','text':'t'}", "upsert"));
  }

  @ParameterizedTest(name = "{1}")
  @MethodSource("badLines")
  void aBadLineIsRefusedAloneAndNamed(String line, String cause) {
    HttpReply reply = api.bulk(SHARED, record(1), line, record(2));
    JsonNode error = reply.problem(422, "line 2", cause).get("errors").get(0);
    assertThat(reply.counts()).containsExactly(2, 0, 0, 1, 3);
    assertThat(error.get("line").intValue()).isEqualTo(2);
    assertThat(error.get("id").stringValue()).isEqualTo("x");
    assertThat(api.post(SHARED + "/get", "{'ids':['x']}").ok().get("records")).isEmpty();
  }

  @Test
  void whatIsNoRecordSaysWhy() {
    api.bulk(SHARED, "[" + record(1) + "]").problem(422, "not an array");
    api.bulk(SHARED, "{'vector':[1,0,0,0]}").problem(422, "id is missing");
    api.bulk(SHARED, "{'id':1.5,'vector':[1,0,0,0]}").problem(422, "a string or an integer");
    api.bulk(SHARED, "{'id':'','vector':[1,0,0,0]}").problem(422, "id");
    api.bulk(SHARED, "{'id':'" + "é".repeat(257) + "','vector':[1,0,0,0]}").problem(422, "512");
    byte[] latin1 = "{\"id\":\"café\",\"vector\":[1,0,0,0]}".getBytes(ISO_8859_1);
    api.send("POST", SHARED + "/bulk", latin1).problem(422, "UTF-8");
    api.send("POST", SHARED + "/bulk", TWO_LINES.getBytes(UTF_16)).problem(400, "UTF-16");
    api.send("POST", SHARED + "/bulk", gzip(utf8(TWO_LINES))).problem(400, "Content-Encoding");
  }

  @Test
  void aBadRecordAmongSeveralOnOneLineIsRefusedAlone() {
    HttpReply reply = api.bulk(SHARED, record(1) + "{'vector':[1,[2],3],'id':'x'}" + record(2));
    assertThat(reply.expect(422).counts()).containsExactly(2, 0, 0, 1, 1);
  }

  @Test
  void theFirstHundredErrorsAreListedInLineOrder() {
    // The parser refuses one kind and the store the other.
    String[] lines =
        IntStream.range(0, 150)
            .mapToObj(i -> i % 2 == 0 ? "{'id':'x','vector':[1,2]}" : "nonsense")
            .toArray(String[]::new);
    HttpReply reply = api.bulk(SHARED, lines);
    assertThat(reply.counts()).containsExactly(0, 0, 0, 150, 150);
    assertThat(reply.problem(422).get("errors").valueStream().map(e -> e.get("line").intValue()))
        .containsExactlyElementsOf(IntStream.rangeClosed(1, 100).boxed().toList());
  }

  @Test
  void aLineMayTakeExactlyOneMebibyte() {
    String padded = record(1) + " ".repeat((1 << 20) - record(1).length());
    assertThat(api.bulk(SHARED, padded + "\r", record(2)).counts()).containsExactly(2, 0, 0, 0, 2);
    for (String tooLong : List.of(padded + " ", padded + padded + padded)) {
      HttpReply reply = api.bulk(SHARED, record(1), tooLong, record(2));
      reply.problem(422, "line 2", "1 MiB", "--data-binary");
      assertThat(reply.counts()).containsExactly(2, 0, 0, 1, 3);
    }
  }

  @Test
  void theFirstValidRecordCreatesTheCollection() {
    String c = api.fresh();
    assertThat(api.bulk(c, "{'op':'delete','id':'a'}").counts()).containsExactly(0, 0, 0, 0, 1);
    api.get(c).problem(404);

    HttpReply reply =
        api.bulk(
            c,
            "{'op':'update','id':'a'}",
            "{'id':'a','vector':[0,0]}",
            "{'id':'','vector':[1,2,3]}",
            record(1),
            "{'id':'b','vector':[1,2]}");
    assertThat(reply.expect(422).counts()).containsExactly(1, 0, 0, 4, 5);
    assertThat(api.get(c).ok().get("dimensions").intValue()).isEqualTo(4);
    assertThat(api.get(c).ok().get("metric").stringValue()).isEqualTo("cosine");
  }

  @Test
  void linesApplyInOrderAndAnUpdateIsAMergePatch() {
    String c = api.fresh();
    HttpReply reply =
        api.bulk(
            c,
            "{'id':'x','vector':[1,0,0,0]}",
            "{'id':'x','vector':[0,1,0,0],'text':'t','metadata':{'year':2026,'draft':true}}",
            "{'op':'update','id':'x','text':null,'metadata':{'year':2027,'draft':null}}",
            "{'op':'delete','id':'y'}",
            "{'id':'y','vector':[0,0,1,0],'text':null,'metadata':null}",
            record(1),
            "{'op':'delete','id':'r1'}");
    assertThat(reply.expect(200).counts()).containsExactly(4, 1, 1, 0, 7);
    assertThat(api.post(c + "/get", "{'ids':['x','y','r1']}").text().replace('"', '\'').strip())
        .isEqualTo(
            "{'records':[{'id':'x','vector':[0.0,1.0,0.0,0.0],'metadata':{'year':2027}},"
                + "{'id':'y','vector':[0.0,0.0,1.0,0.0]}],'missing':['r1']}");
  }

  static Stream<Arguments> otherTypesThanFloat32() {
    var random = new Random(1);
    var int8 = ByteBuffer.allocate(384);
    var float16 = ByteBuffer.allocate(768).order(ByteOrder.LITTLE_ENDIAN);
    var float64 = ByteBuffer.allocate(3_072).order(ByteOrder.LITTLE_ENDIAN);
    var signed = ByteBuffer.allocate(384);
    for (int i = 0; i < 384; i++) {
      int8.put((byte) random.nextInt(80));
      signed.put((byte) (30 * random.nextGaussian()));
      float16.putShort(Float.floatToFloat16((float) random.nextGaussian() / 20));
      float64.putDouble(random.nextGaussian() / 20);
    }
    return Stream.of(int8.array(), signed.array(), float16.array(), float64.array())
        .map(bytes -> arguments(Base64.getEncoder().encodeToString(bytes)));
  }

  @ParameterizedTest(name = "{index}")
  @MethodSource("otherTypesThanFloat32")
  void base64ThatIsNotFloat32CreatesNoCollection(String vector) {
    String c = api.fresh();
    String record = "{'id':'a','vector':'" + vector + "'}";
    api.bulk(c, record).problem(422, "int8", "float32");
    api.post(c + "/replace", "{'filter':{'a':1},'records':[" + record + "]}").problem(400, "int8");
    api.get(c).problem(404);
  }

  @Test
  void anUnusualVectorIsTakenAsAnArrayOrByACollectionThatExists() {
    float[] spread = {1, 1e-3f, 1e-6f, 1e-9f, 1e-12f, 1e-15f, 1e-18f, 1e-21f};
    String c = api.fresh();
    api.bulk(c, "{'id':'a','vector':" + Arrays.toString(spread) + "}").ok();
    api.bulk(c, "{'id':'b','vector':'" + base64(spread) + "'}").ok();
  }

  @Test
  void refreshShowsWritesThatDidNotWaitForOne() {
    String c = api.fresh();
    api.post(c + "/refresh", "").problem(404);
    api.post(c + "/bulk?refresh=false", TWO_LINES).ok();
    api.post(c + "/refresh", "").ok();
    assertThat(api.count(c)).isEqualTo(2);
  }

  @Test
  void anExportTakesItsFilterInABodyToo() {
    String c = api.fresh();
    api.bulk(c, record(1), record(2)).ok();
    String body =
        "{'vector_format':'base64','filter':{'$id':{'$in':['r2'" + ",'none'".repeat(5_000) + "]}}}";
    assertThat(api.sendUnchecked("POST", c + "/export", utf8(body)).expect(200).text())
        .hasLineCount(1)
        .contains(base64(1, 2, 0, 0.5f));
  }

  @Test
  void gzipMayBeEmptyOrHaveAnyNumberOfEmptyMembersButNothingAfterTheLast() {
    var body = new ByteArrayOutputStream();
    byte[] empty = gzip(new byte[0]);
    IntStream.range(0, 50_000).forEach(_ -> body.writeBytes(empty));
    body.writeBytes(gzip(utf8(TWO_LINES)));
    assertThat(api.send("POST", SHARED + "/bulk", body.toByteArray(), GZIP).expect(200).counts())
        .containsExactly(2, 0, 0, 0, 2);
    api.send("POST", SHARED + "/count", new byte[0], GZIP).ok();
    api.send("POST", SHARED + "/bulk", concat(empty, utf8(TWO_LINES)), GZIP)
        .problem(400, "not gzip");
  }

  @Test
  void gzipMayHaveSeveralMembers() {
    byte[] one = gzip(utf8(TWO_LINES));
    assertThat(api.send("POST", SHARED + "/bulk", one, GZIP).expect(200).counts())
        .containsExactly(2, 0, 0, 0, 2);
    assertThat(api.send("POST", SHARED + "/bulk", concat(one, one), GZIP).expect(200).counts())
        .containsExactly(4, 0, 0, 0, 4);
  }

  @Test
  void gzipCutShortSaysWhatWasKept() {
    String c = api.fresh();
    byte[] cut = concat(gzip(utf8(TWO_LINES)), Arrays.copyOf(gzip(utf8(record(3))), 5));
    HttpReply reply = api.send("POST", c + "/bulk", cut, GZIP);
    reply.problem(400, "cut short", "resume at line 3");
    assertThat(reply.counts()).containsExactly(2, 0, 0, 0, 2);
    assertThat(api.count(c)).isEqualTo(2);
  }

  @Test
  void everyEarlyRefusalCarriesTheCounts() {
    byte[] body = utf8(TWO_LINES);
    HttpReply encoding = api.send("POST", SHARED + "/bulk", body, "Content-Encoding", "br");
    encoding.problem(415, "br", "gzip");
    HttpReply name = api.send("POST", "/collections/Bad/bulk", body);
    name.problem(400, "Bad");
    HttpReply parameter = api.send("POST", SHARED + "/bulk?refresh=maybe", body);
    parameter.problem(400, "maybe");
    assertThat(List.of(encoding, name, parameter))
        .allSatisfy(reply -> assertThat(reply.counts()).containsOnly(0));
  }

  @Test
  void aClientThatSendsEverythingBeforeReadingStillHearsAnEarlyRefusal() throws IOException {
    byte[] body = utf8(TWO_LINES.repeat(200_000));
    try (Wire wire = api.connect()) {
      wire.head("POST /collections/Bad/bulk", "Content-Length: " + body.length).write(body);
      wire.reply().problem(400, "Bad");
    }
  }

  @Test
  void aLastLineThatMayBeIncompleteIsNotApplied() throws IOException {
    String c = api.fresh();
    try (Wire wire = api.connect()) {
      wire.head("POST " + c + "/bulk", "Content-Length: 9999").write(TWO_LINES + record(3));
      HttpReply reply = wire.stopSending().reply();
      reply.problem(400, "cut short");
      assertThat(reply.counts()).containsExactly(2, 0, 0, 0, 2);
    }
    assertThat(api.count(c)).isEqualTo(2);
  }

  @Test
  void aTrickleIsAppliedWhileTheRequestIsStillOpenEvenThroughGzip() throws IOException {
    String c = api.fresh();
    api.call("PUT", c, "{'dimensions':4}").ok();
    var compressed = new ByteArrayOutputStream();
    try (Wire plain = api.connect().beginChunked("POST " + c + "/bulk");
        Wire zipped = api.connect();
        var gzip = new GZIPOutputStream(compressed, true)) {
      plain.chunk(record(1) + "\n{'id':'r2',");
      gzip.write(utf8(record(3) + "\n"));
      gzip.flush();
      zipped.head("POST " + c + "/bulk", "Transfer-Encoding: chunked", "Content-Encoding: gzip");
      zipped.chunk(compressed.toByteArray());
      await("both lines", () -> api.count(c) == 2);

      assertThat(plain.chunk("'vector':[1,0,0,0]}").chunk("").reply().expect(200).counts())
          .containsExactly(2, 0, 0, 0, 2);
    }
  }

  @Test
  void writesGoOnBesideDroppedConnectionsAndTimedOutSearches() throws IOException {
    String c = api.fresh();
    for (int i = 0; i < 10; i++) {
      try (Wire wire = api.connect().beginChunked("POST " + c + "/bulk")) {
        wire.chunk(TWO_LINES.repeat(200) + "{'id':");
      }
      api.bulk(c, record(100 + i)).ok();
      HttpReply hurried = api.post(c + "/search", "{'vector':[1,0,0,0],'timeout_ms':1}");
      assertThat(hurried.status()).isIn(200, 504);
    }
    assertThat(api.post(c + "/get", "{'ids':['r100','r109']}").ok().get("missing")).isEmpty();
    // A dropped connection's request may begin late, so both are awaited together.
    Capacity capacity = api.server.capacity();
    await(
        "the permits and the memory",
        () -> capacity.writes.running() == 0 && capacity.bulkMemory.usedBytes() == 0);
  }

  @Test
  void withoutRefreshAWriteBecomesVisibleByItself() {
    String c = api.fresh();
    api.send("POST", c + "/bulk?refresh=false", utf8(TWO_LINES)).ok();
    await("the lines", () -> api.count(c) == 2);
  }
}
