package dev.winnow.server;

import static dev.winnow.server.TestServer.base64;
import static dev.winnow.server.TestServer.gzip;
import static dev.winnow.server.TestServer.record;
import static dev.winnow.server.TestServer.utf8;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.net.URLEncoder;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

class CollectionsTest extends SharedServerTest {
  private String loaded() {
    String c = api.fresh();
    api.bulk(
            c,
            "{'id':'a','vector':[3,4,0,0],'text':'é\\n\\u0000😀','metadata':{'tenant':'x'}}",
            "{'id':'b','vector':[1,0,0,0],'metadata':{'tenant':'y'}}",
            record(1))
        .ok();
    return c;
  }

  private List<String> exported(String collection) {
    return api.get(collection + "/export").expect(200).text().lines().sorted().toList();
  }

  @Test
  void creatingTwiceIsHarmlessAndOtherSettingsConflict() {
    String c = api.fresh();
    String settings = "{'dimensions':4,'metric':'dot','bits':2}";
    JsonNode created = api.call("PUT", c, settings).ok();
    assertThat(created.get("metric").stringValue()).isEqualTo("dot");
    assertThat(created.get("bits").intValue()).isEqualTo(2);
    assertThat(created.get("count").intValue()).isZero();
    api.call("PUT", c, settings).ok();
    assertThat(api.call("PUT", c, "{'dimensions':4}").ok().get("bits").intValue()).isEqualTo(2);
    api.call("PUT", c, "{'dimensions':4,'metric':'cosine'}").problem(409, "metric");
    api.call("PUT", c, "{'dimensions':5}").problem(409, "dimensions");

    api.bulk(c, "{'id':'zero','vector':[0,0,0,0]}", "{'id':'far','vector':[30,40,0,0]}").ok();
    assertThat(
            api.post(c + "/search", "{'vector':[1,1,0,0]}").ok().at("/hits/0/score").doubleValue())
        .isEqualTo(70);
  }

  @Test
  void theAnalyzerIsUnicodeUnlessNamedAndConflictsOnlyIfNamed() {
    String made = api.fresh();
    api.bulk(made, "{'id':'a','vector':[1,0],'text':'Cafés'}").ok();
    assertThat(api.get(made).ok().get("analyzer").stringValue()).isEqualTo("unicode");
    assertThat(api.post(made + "/search", "{'text':'cafes'}").ok().get("hits")).hasSize(1);
    assertThat(api.post(made + "/search", "{'text':'cafe'}").ok().get("hits")).isEmpty();

    String c = api.fresh();
    api.call("PUT", c, "{'dimensions':2,'analyzer':'english'}").ok();
    assertThat(api.call("PUT", c, "{'dimensions':2}").ok().get("analyzer").stringValue())
        .isEqualTo("english");
    api.call("PUT", c, "{'dimensions':2,'analyzer':'unicode'}").problem(409, "analyzer english");
    api.bulk(c, "{'id':'a','vector':[1,0],'text':'Cafés'}").ok();
    assertThat(api.post(c + "/search", "{'text':'cafe'}").ok().get("hits")).hasSize(1);
  }

  @Test
  void badSettingsAndNamesAreRefused() {
    String c = api.fresh();
    api.call("PUT", c, "{'dimensions':4,'analyzer':'en'}").problem(400, "unicode, standard");
    api.call("PUT", c, "{}").problem(400, "dimensions is required");
    api.call("PUT", c, "{'dimensions':4097}").problem(400, "1 to 4096");
    api.call("PUT", c, "{'dimensions':4,'bits':3}").problem(400, "1, 2 or 4");
    api.call("PUT", c, "{'dimensions':4,'metric':'l2'}").problem(400, "cosine, dot, euclidean");
    api.get(c).problem(404);
    for (String name :
        List.of("Upper", "-dash", "a.b", "x".repeat(65), "a%20b", "..%2Fup", "%00")) {
      api.sendUnchecked("PUT", "/collections/" + name, utf8("{'dimensions':4}")).problem(400);
    }
  }

  @Test
  void aRefusalThatEndsTheConnectionSaysSo() {
    HttpReply reply = api.sendUnchecked("PUT", "/collections/%00", utf8("{'dimensions':4}"));
    reply.problem(400);
    assertThat(reply.header("Connection")).isEqualTo("close");
  }

  @Test
  void aCollectionIsListedUntilItIsDropped() {
    String c = loaded();
    JsonNode info = api.get(c).ok();
    String name = info.get("name").stringValue();
    assertThat(info.get("count").intValue()).isEqualTo(3);
    assertThat(info.get("ram_bytes").longValue()).isPositive();
    assertThat(info.get("disk_bytes").longValue()).isPositive();
    assertThat(api.get("/collections").ok().findValuesAsString("name")).contains(name);

    // Whoever sends ids here means to delete records, not the collection.
    api.call("DELETE", c, "{'ids':['a']}").problem(400, "ids");
    assertThat(api.call("DELETE", c, "").ok().get("dropped").stringValue()).isEqualTo(name);
    assertThat(api.get("/collections").ok().findValuesAsString("name")).doesNotContain(name);
    api.call("DELETE", c, "").problem(404);
  }

  @Test
  void anyIdIsStoredFoundAndDeleted() {
    String c = api.fresh();
    for (String id :
        List.of("'a/b'", "'50%'", "'..'", "'文書'", "'007'", "7", "18446744073709551615")) {
      api.bulk(c, "{'id':" + id + ",'vector':[1,0,0,0]}").ok();
      assertThat(api.post(c + "/search", "{'vector':[1,0,0,0]}").hitIds())
          .containsExactly(id.replace("'", ""));
      assertThat(api.post(c + "/get", "{'ids':[" + id + "]}").ok().get("records")).hasSize(1);
      assertThat(api.post(c + "/delete", "{'ids':[" + id + "]}").ok().get("deleted").intValue())
          .isEqualTo(1);
      assertThat(api.post(c + "/search", "{'vector':[1,0,0,0]}").hitIds()).isEmpty();
    }
  }

  @Test
  void vectorsComeBackBitForBitInEitherSpelling() {
    float[] vector = TestServer.randomVector(new Random(3), 4_096);
    vector[0] = -0f;
    vector[1] = Float.MIN_VALUE;
    vector[2] = 1.0000001f;
    // Rounded to a double first, the third would come out one step higher.
    String digits =
        Arrays.toString(vector)
            .replaceFirst("-0\\.0,", "-0,")
            .replaceFirst(
                "1\\.0000001,", "1.00000017881393421514957253748434595763683319091796875001,");
    String c = api.fresh();
    api.bulk(c, "{'id':1,'vector':" + digits + "}", "{'id':2,'vector':'" + base64(vector) + "'}")
        .ok();
    assertThat(api.post(c + "/get", "{'ids':[1,2]}").ok().get("records"))
        .hasSize(2)
        .allSatisfy(
            record -> {
              for (int i = 0; i < vector.length; i++) {
                float read = Float.parseFloat(record.get("vector").get(i).asString());
                assertThat(Float.floatToRawIntBits(read))
                    .isEqualTo(Float.floatToRawIntBits(vector[i]));
              }
            });
  }

  @Test
  void metadataKeepsEveryDigit() {
    String c = api.fresh();
    String metadata = "{'n':9007199254740993,'p':3.0,'q':0.12345678901234567890123}";
    api.bulk(c, "{'id':'a','vector':[1],'metadata':" + metadata + "}").ok();
    assertThat(api.post(c + "/get", "{'ids':['a'],'include':['metadata']}").text())
        .contains("{\"id\":\"a\",\"metadata\":" + metadata.replace('\'', '"') + "}");
    String count = "{'filter':{'p':3,'n':%d}}";
    assertThat(api.post(c + "/count", count.formatted(9007199254740993L)).text()).contains(":1}");
    assertThat(api.post(c + "/count", count.formatted(9007199254740992L)).text()).contains(":0}");
  }

  @Test
  void deleteDoesNothingUnlessToldExactlyWhat() {
    String c = loaded();
    assertThat(api.post(c + "/delete", "{'ids':[]}").ok().get("deleted").intValue()).isZero();
    for (String vague :
        List.of(
            "",
            "{}",
            "{'filter':{}}",
            "{'filter':null}",
            "{'all':false}",
            "{'all':true,'filtre':{'tenant':'x'}}",
            "{'all':true,'filter':{'tenant':'x'}}",
            "{'all':true,'filter':null}")) {
      api.post(c + "/delete", vague).problem(400);
    }
    api.post(c + "/delete?filter=x", "{'all':true}").problem(400, "filter");
    assertThat(api.count(c)).isEqualTo(3);

    assertThat(api.post(c + "/delete", "{'filter':{'tenant':'x'}}").ok().get("deleted").intValue())
        .isEqualTo(1);
    assertThat(api.post(c + "/count", "").ok().get("count").intValue()).isEqualTo(2);
    JsonNode compacted = api.post(c + "/compact", "").ok();
    assertThat(compacted.get("segments").intValue()).isEqualTo(1);
    assertThat(compacted.get("deleted").intValue()).isZero();
    assertThat(compacted.get("awaiting_graph").intValue()).isZero();
    assertThat(compacted.get("merges_blocked").booleanValue()).isFalse();
    assertThat(api.post(c + "/delete", "{'all':true}").ok().get("deleted").intValue()).isEqualTo(2);
  }

  @Test
  void bulkTakesAnExportBack() {
    String original = loaded();
    String copy = api.fresh();
    api.send("POST", copy + "/bulk", api.get(original + "/export").body()).ok();
    assertThat(exported(copy)).hasSize(3).isEqualTo(exported(original));
    assertThat(api.post(copy + "/get", "{'ids':['a']}").ok().at("/records/0/text").stringValue())
        .isEqualTo("é\n\u0000😀");

    String filtered = original + "/export?filter=";
    assertThat(api.get(filtered + URLEncoder.encode("{\"tenant\":\"y\"}", UTF_8)).text().lines())
        .singleElement()
        .asString()
        .contains("\"id\":\"b\"");
    api.get(filtered).problem(400, "empty");
    api.get(filtered + "tenant").problem(400, "the query parameter filter");
    api.get(api.fresh() + "/export").problem(404);
  }

  @Test
  void aSnapshotRestoresIntoANewCollectionOnly() {
    String original = loaded();
    byte[] archive = api.get(original + "/snapshot").expect(200).body();
    String copy = api.fresh();
    api.send("PUT", copy + "/snapshot", Arrays.copyOf(archive, archive.length / 2)).problem(400);
    api.send("PUT", copy + "/snapshot", utf8("no archive")).problem(400);
    api.get(copy).problem(404);

    HttpReply restored =
        api.send("PUT", copy + "/snapshot", gzip(archive), "Content-Encoding", "gzip");
    assertThat(restored.ok().get("count").intValue()).isEqualTo(3);
    assertThat(exported(copy)).isEqualTo(exported(original));
    api.send("PUT", copy + "/snapshot", archive).problem(409);
  }
}
