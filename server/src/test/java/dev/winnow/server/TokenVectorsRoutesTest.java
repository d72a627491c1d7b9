package dev.winnow.server;

import static dev.winnow.server.TestServer.base64;
import static dev.winnow.server.TestServer.utf8;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.StringJoiner;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

/** Writing and reading records with token vectors. */
class TokenVectorsRoutesTest extends SharedServerTest {
  private String create(String settings) {
    String c = api.fresh();
    api.call("PUT", c, settings).ok();
    return c;
  }

  private JsonNode get(String c, String fields) {
    return api.post(c + "/get", "{'ids':['a']" + fields + "}").ok().at("/records/0");
  }

  @Test
  void bothSpellingsAreStoredAndReturned() {
    String c = create("{'dimensions':2,'token_dimensions':2}");
    assertThat(api.get(c).ok().get("token_dimensions").intValue()).isEqualTo(2);
    String flat = base64(3, 0, 0, 4);
    for (String rows :
        List.of("[[3,0],[0,4]]", "'" + flat + "'", "['" + base64(3, 0) + "',[0,4]]")) {
      api.bulk(c, "{'id':'a','token_vectors':" + rows + "}").ok();
      assertThat(get(c, "").toString())
          .isEqualTo("{\"id\":\"a\",\"vector\":[0.5,0.5],\"token_vectors\":[[3.0,0.0],[0.0,4.0]]}");
    }
    assertThat(get(c, ",'vector_format':'base64'").get("token_vectors").stringValue())
        .isEqualTo(flat);
    assertThat(get(c, ",'include':['vector']").has("token_vectors")).isFalse();
    JsonNode hits = api.post(c + "/search", "{'vector':[1,1],'include':['token_vectors']}").ok();
    assertThat(hits.at("/hits/0/token_vectors")).hasSize(2);

    api.post(
            c + "/replace", "{'filter':{'$id':'a'},'records':[{'id':'a','token_vectors':[[0,2]]}]}")
        .ok();
    assertThat(get(c, "").get("vector").toString()).isEqualTo("[0.0,1.0]");
    api.bulk(c, "{'op':'update','id':'a','token_vectors':null}").ok();
    assertThat(get(c, "").has("token_vectors")).isFalse();
  }

  @Test
  void aColPaliPageCreatesACollectionAndItsExportLoadsAgain() {
    Random random = new Random(1);
    StringJoiner rows = new StringJoiner(", ", "{'id':'a','token_vectors':[", "]}");
    for (int row = 0; row < 1_030; row++) {
      rows.add(Arrays.toString(random.doubles(128, -0.1, 0.1).toArray()));
    }
    assertThat(rows.length()).isGreaterThan(2 << 20);
    String c = api.fresh();
    api.bulk(c, rows.toString()).ok();
    byte[] exported = api.sendUnchecked("GET", c + "/export", new byte[0]).expect(200).body();
    for (String format : List.of("array", "base64")) {
      String copy = create("{'dimensions':128,'token_dimensions':128}");
      byte[] lines =
          api.sendUnchecked("GET", c + "/export?vector_format=" + format, new byte[0]).body();
      assertThat(api.send("POST", copy + "/bulk", lines).counts()).containsExactly(1, 0, 0, 0, 1);
      assertThat(api.sendUnchecked("GET", copy + "/export", new byte[0]).body())
          .isEqualTo(exported);
    }
    api.bulk(c, rows.toString().replaceFirst("\\[\\[", "[[true,"))
        .problem(422, "token_vectors[0][0] is true");
  }

  @Test
  void onlyTokenVectorsMayTakeALinePastOneMebibyte() {
    String c = create("{'dimensions':2,'token_dimensions':2}");
    String start = "{'id':'a','token_vectors':[[1,0]],";
    for (String line :
        List.of(
            start + "'metadata':{'a':[" + "{},".repeat(400_000) + "{}]}}",
            start + "'text':'" + "x".repeat(1 << 20) + "'}",
            start + "'text':null}" + " ".repeat(1 << 20))) {
      HttpReply reply = api.send("POST", c + "/bulk", utf8(line + "\n" + start + "'text':'b'}"));
      reply.problem(422, "line 1", "1 MiB");
      assertThat(reply.counts()).containsExactly(1, 0, 0, 1, 2);
    }
  }

  @Test
  void badRowsAreRefusedByName() {
    String c = create("{'dimensions':2,'token_dimensions':2}");
    Map.of(
            "[[1,0],[1]]",
            "token_vectors[1] has 1 dimensions, but the first row has 2",
            "[[1,0,0]]",
            "token_dimensions is 2",
            "[1,0]",
            "token_vectors[0] must be an array of numbers",
            "[[1,0],[0,0]]",
            "token_vectors[1] is all zeros",
            "[[1,0],[-1,0]]",
            "cancel out",
            "[]",
            "vector is missing",
            "7",
            "must be a list of vectors",
            "'" + base64(1, 2, 3) + "'",
            "no whole number of rows of 2",
            "'" + base64(1, 2, 3, Float.NaN) + "'",
            "token_vectors[1][1] is NaN",
            "[" + "[1,0],".repeat(4_096) + "[1,0]]",
            "limit of 4096 rows")
        .forEach(
            (rows, cause) ->
                api.bulk(c, "{'id':'a','token_vectors':" + rows + "}").problem(422, cause));
    assertThat(api.count(c)).isZero();
  }

  @Test
  void theCollectionMustAllowThem() {
    String line = "{'id':'a','token_vectors':[[1,0]]}";
    String plain = create("{'dimensions':2}");
    api.bulk(plain, line).problem(422, "created with token_dimensions");
    api.call("PUT", plain, "{'dimensions':2,'token_dimensions':2}")
        .problem(409, "token_dimensions none");
    api.bulk(create("{'dimensions':3,'token_dimensions':2}"), line)
        .problem(422, "vector is missing");
    api.bulk(api.fresh(), "{'id':'a','token_vectors':'" + base64(1, 0) + "'}")
        .problem(422, "first create");
    api.call("PUT", api.fresh(), "{'dimensions':2,'token_dimensions':2,'metric':'euclidean'}")
        .problem(400, "cosine or dot");
  }
}
