package dev.winnow.server;

import static dev.winnow.server.TestServer.base64;
import static dev.winnow.server.TestServer.gzip;
import static dev.winnow.server.TestServer.randomVector;
import static dev.winnow.server.TestServer.utf8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.JsonNode;

class SearchTest extends SharedServerTest {
  private static final String QUERY = "'vector':[3,4,0,0]";
  private static final String MANY = "/collections/many";
  private static final String NEAR_MANY =
      "'vector':'" + base64(randomVector(new Random(2), 32)) + "'";

  @BeforeAll
  void load() {
    api.bulk(
            "",
            "{'id':'a','vector':[3,4,0,0],'text':'red fox','metadata':{'tenant':'acme','n':1}}",
            "{'id':'b','vector':[1,0,0,0],'text':'blue whale','metadata':{'tenant':'acme','n':2}}",
            "{'id':'c','vector':[0,0,1,0],'text':'red kite','metadata':{'tenant':'Acme','n':3}}")
        .ok();
    Random random = new Random(1);
    api.bulk(
            MANY,
            IntStream.range(0, 3_000)
                .mapToObj(
                    i -> "{'id':" + i + ",'vector':'" + base64(randomVector(random, 32)) + "'}")
                .toArray(String[]::new))
        .ok();
  }

  private HttpReply search(String fields) {
    return api.post("/search", "{" + fields + "}");
  }

  @Test
  void hitsHaveExactScoresAndNothingThatWasNotAskedFor() {
    JsonNode result = search(QUERY).ok();
    assertThat(result.propertyNames()).containsExactly("hits", "took_ms");
    assertThat(HttpReply.ids(result.get("hits"))).containsExactly("a", "b", "c");
    assertThat(result.at("/hits/0").propertyNames()).containsExactly("id", "score");
    assertThat(result.at("/hits/0/score").doubleValue()).isCloseTo(1, within(1e-6));
    assertThat(result.at("/hits/1/score").doubleValue()).isCloseTo(0.6, within(1e-6));
    assertThat(api.post("/collections/default/search", "{" + QUERY + "}").ok().get("hits"))
        .isEqualTo(result.get("hits"));
  }

  @ParameterizedTest(name = "{0}")
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          'vector':[3,4,0,0],'k':2                                 | a b
          'vector':'AABAQAAAgEAAAAAAAAAAAA=='                      | a b c
          'id':'a'                                                 | b c
          'vector':[3,4,0,0],'exact':true,'k':1                    | a
          'vector':[3,4,0,0],'min_score':0.5                       | a b
          'vector':[3,4,0,0],'filter':{'tenant':'Acme'}            | c
          'vector':[3,4,0,0],'filter':{'n':{'$gte':1.5}}           | b c
          'vector':[3,4,0,0],'filter':{'n':{'$in':[]}}             |
          'vector':[3,4,0,0],'group_by':'tenant'                   | a c
          'vector':[3,4,0,0],'prefetch':'never','timeout_ms':60000 | a b c
          'text':'whale'                                           | b
          'vector':[3,4,0,0],'text':'kite'                         | a c b
          """)
  void eachFieldReachesTheSearch(String fields, String ids) {
    assertThat(String.join(" ", search(fields).hitIds())).isEqualTo(ids == null ? "" : ids);
  }

  @ParameterizedTest(name = "{0}")
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          'k':0                         | k must be an integer from 1 to 10000, not 0
          'k':-1                        | from 1 to 10000, not -1
          'k':2.5                       | from 1 to 10000, not 2.5
          'k':2147483647                | from 1 to 10000, not 2147483647
          'k':99999999999999999999      | from 1 to 10000, not 99999999999999999999
          'k':'5'                       | from 1 to 10000, not "5"
          'k':1,'k':2                   | Duplicate
          'filtre':{'tenant':'acme'}    | unknown field "filtre"
          'filtre':null                 | unknown field "filtre"
          'filter':{'n':{'$regex':'a'}} | $regex
          'filter':{'n':1,'n':2}        | Duplicate
          'filter':'tenant = acme'      | filter must be a JSON object
          'oversample':0.5              | oversample
          'oversample':NaN              | a finite number
          'k':10000,'oversample':11     | 100000
          'ef':100001                   | from 1 to 100000
          'exact':1                     | true or false
          'include':['payload']         | include[0]
          'include':'text'              | an array
          'prefetch':'sometimes'        | adaptive, always, never
          'timeout_ms':0                | timeout_ms
          'text':'fox','min_score':0.1,'fusion':{'method':'rank'} | min_score
          'id':'a'                      | not both
          """)
  void aBadFieldIsNamed(String fields, String cause) {
    search(QUERY + "," + fields).problem(400, cause);
  }

  @Test
  void aBadBodyIsNamed() {
    search("").problem(400, "vector");
    search("'vector':[0,0,0,0]").problem(400, "zero");
    search("'vector':[1,0]").problem(400, "2", "4");
    search("'id':'nobody'").problem(404, "nobody");
    api.post("/collections/none/search", "{" + QUERY + "}").problem(404, "none");
    api.post("/search", "[1,0,0,0]").problem(400, "a JSON object");
    api.post("/search", "{" + QUERY).problem(400, "ends in the middle");
    api.post("/search", "{\n k: 1}").problem(400, "line 2");
    api.post("/search", "{" + QUERY + "}{'filter':{}}").problem(400, "exactly one");
    api.post("/search?filter=x", "{" + QUERY + "}").problem(400, "query parameter");
  }

  @Test
  void aDecimalThatCouldNotBeReadBackIsRefused() {
    String collection = api.fresh();
    String line = "{'id':'a','vector':[1,0,0,0],'metadata':{'n':1.%se-5}}";
    HttpReply refusal = api.bulk(collection, line.formatted("1".repeat(998)));
    assertThat(refusal.problem(422).toString()).contains("more than 900 digits");
    api.bulk(collection, line.formatted("1".repeat(899))).ok();
    assertThat(api.post(collection + "/search", "{" + QUERY + ",'group_by':'n'}").hitIds())
        .containsExactly("a");
  }

  @Test
  void nullsByteOrderMarksAndGzipAreTaken() {
    byte[] body = utf8("\uFEFF{" + QUERY + ",'filter':null,'k':null}");
    assertThat(api.send("POST", "/search", gzip(body), "Content-Encoding", "gzip").hitIds())
        .containsExactly("a", "b", "c");
  }

  @Test
  void includeAddsThePartsOfEachRecord() {
    JsonNode hit = search(QUERY + ",'include':['vector','text','metadata']").ok().at("/hits/0");
    assertThat(hit.get("vector").toString()).isEqualTo("[3.0,4.0,0.0,0.0]");
    assertThat(hit.get("text").stringValue()).isEqualTo("red fox");
    assertThat(hit.get("metadata").toString()).isEqualTo("{\"tenant\":\"acme\",\"n\":1}");
  }

  @Test
  void theProfileShowsTheDepthAndThePrefetchingAskedFor() {
    String request = "{" + NEAR_MANY + ",'k':10,'oversample':7,'profile':true,'prefetch':'%s'}";
    JsonNode always = api.post(MANY + "/search", request.formatted("always")).ok();
    JsonNode never = api.post(MANY + "/search", request.formatted("never")).ok();
    assertThat(always.at("/profile/candidates").intValue()).isEqualTo(70);
    assertThat(always.at("/profile/prefetched_pages").intValue()).isPositive();
    assertThat(never.at("/profile/prefetched_pages").intValue()).isZero();
    assertThat(never.get("hits")).isEqualTo(always.get("hits"));
  }

  @Test
  void anOrdinaryReplyHasItsLengthAndIsNotCompressed() {
    HttpReply reply =
        api.post(MANY + "/search", "{" + NEAR_MANY + ",'k':1000}", "Accept-Encoding", "gzip");
    assertThat(reply.hitIds()).hasSize(1_000);
    assertThat(reply.header("Content-Length")).isEqualTo(Integer.toString(reply.body().length));
    assertThat(reply.header("Content-Encoding")).isNull();
  }

  @Test
  void aLargeReplyIsStreamedWhole() {
    byte[] request = utf8("{" + NEAR_MANY + ",'k':3000,'include':['vector']}");
    assertThat(api.sendUnchecked("POST", MANY + "/search", request).hitIds())
        .hasSize(3_000)
        .doesNotHaveDuplicates();
  }

  @Test
  void aBatchAnswersEachSearchInOrder() {
    String batch = "{'searches':[{'id':'a','k':1},{'text':'whale','profile':true},{%s}]}";
    JsonNode results = api.post("/search/batch", batch.formatted(QUERY)).ok().get("results");
    assertThat(results.valueStream().map(result -> HttpReply.ids(result.get("hits"))))
        .containsExactly(List.of("b"), List.of("b"), List.of("a", "b", "c"));
    assertThat(results.valueStream().map(result -> result.has("profile")))
        .containsExactly(false, true, false);
    api.post("/search/batch", batch.formatted(QUERY + ",'k':0")).problem(400, "searches[2]", "k");
  }

  @Test
  void rerankScoresTheGivenIdsAndListsTheMissing() {
    HttpReply reply = api.post("/rerank", "{" + QUERY + ",'ids':['c','gone','b'],'profile':true}");
    assertThat(reply.hitIds()).containsExactly("b", "c");
    assertThat(reply.json().get("missing").toString()).isEqualTo("[\"gone\"]");
    assertThat(api.post("/rerank", "{" + QUERY + ",'ids':['c','b'],'k':1}").hitIds())
        .containsExactly("b");
    api.post("/rerank", "{" + QUERY + "}").problem(400, "ids is required");
  }

  @Test
  void tuneReportsItsSettingsAndStoresTheBest() {
    JsonNode tuned = api.post(MANY + "/tune", "{'k':5,'target':0.9,'apply':true}").ok();
    assertThat(tuned.get("reached").booleanValue()).isTrue();
    assertThat(tuned.get("applied").booleanValue()).isTrue();
    assertThat(tuned.at("/best/recall").doubleValue()).isGreaterThanOrEqualTo(0.9);
    assertThat(tuned.get("settings")).contains(tuned.get("best"));
    assertThat(api.get(MANY).ok().get("recall").doubleValue()).isEqualTo(0.9);
    assertThat(api.post("/tune", "{'k':1,'queries':[[1,1,0,0]]}").ok().get("queries").intValue())
        .isEqualTo(1);
    api.post("/tune", "{'target':97}").problem(400, "target");
  }

  @Test
  void everyLimitIsRefusedByName() {
    String one = "{" + QUERY + ",'k':%d}";
    api.post("/search/batch", "{'searches':[" + repeat(one.formatted(1), 257) + "]}")
        .problem(400, "256");
    api.post("/search/batch", "{'searches':[" + repeat(one.formatted(5_001), 2) + "]}")
        .problem(400, "10000");
    for (String route : List.of("/get", "/delete", "/rerank")) {
      api.post(route, "{'ids':[" + repeat("1", 10_001) + "]}").problem(400, "ids", "10000");
    }
    search(QUERY + ",'filter':" + "{'$not':".repeat(40) + "{'n':1}" + "}".repeat(40))
        .problem(400, "32");
    search(QUERY + ",'filter':{'n':" + "[".repeat(100_000)).problem(400, "nesting");
    search(QUERY + ",'filter':{'$or':[" + repeat("{'n':1}", 1_025) + "]}").problem(400, "024");
    search(QUERY + ",'filter':{'n':{'$in':[" + repeat("1", 65_537) + "]}}").problem(400, "536");
    search(QUERY + ",'filter':{'n':[" + repeat("{}", 400_000) + "]}").problem(400, "300000");

    String values =
        IntStream.range(3, 65_539).mapToObj(i -> "" + i).collect(Collectors.joining(","));
    assertThat(search(QUERY + ",'filter':{'n':{'$in':[" + values + "]}}").hitIds())
        .containsExactly("c");
  }

  @Test
  void aJsonBodyMayTakeSixteenMebibytesAfterDecompression() {
    String request = "{" + QUERY + "}";
    String largest = request + " ".repeat((16 << 20) - request.length());
    assertThat(api.send("POST", "/search", utf8(largest)).hitIds()).hasSize(3);
    api.send("POST", "/search", utf8(largest + " ")).problem(413, "16 MiB");
    api.send("POST", "/search", gzip(utf8(largest + " ")), "Content-Encoding", "gzip")
        .problem(413, "16 MiB");
    TestServer.await("the memory", () -> api.server.capacity().requestMemory.usedBytes() == 0);
  }

  private static String repeat(String element, int times) {
    return (element + ",").repeat(times - 1) + element;
  }
}
