package dev.winnow.server;

import static dev.winnow.server.TestServer.KEY;
import static dev.winnow.server.TestServer.bearer;
import static dev.winnow.server.TestServer.record;
import static dev.winnow.server.TestServer.utf8;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.time.Instant;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** How tokens are made and verified. Those of a backend are signed here with the JDK alone. */
class TokensTest {
  private static final String[] ADMIN = bearer(KEY);
  private static final String FAR = "'exp':4102444800";
  private static TestServer api;

  @BeforeAll
  static void start(@TempDir Path data) throws IOException {
    api = TestServer.start(data, options -> options.apiKey(KEY).readKey("r".repeat(64)));
    String numbered = "{'id':'%s','vector':[1,0,0,0],'metadata':{'t':%<s}}\n";
    String records =
        numbered.formatted("9007199254740992") + numbered.formatted("9007199254740993");
    api.send("POST", "/collections/docs/bulk", utf8(records), ADMIN).ok();
  }

  @AfterAll
  static void stop() throws IOException {
    api.close();
  }

  private static String encoded(byte[] bytes) {
    return Base64.getUrlEncoder().withoutPadding().encodeToString(bytes);
  }

  private static String signed(int bits, String key, String claims) {
    String text = encoded(utf8("{'alg':'HS" + bits + "'}")) + "." + encoded(utf8(claims));
    try {
      Mac mac = Mac.getInstance("HmacSHA" + bits);
      mac.init(new SecretKeySpec(key.getBytes(UTF_8), mac.getAlgorithm()));
      return text + "." + encoded(mac.doFinal(text.getBytes(UTF_8)));
    } catch (GeneralSecurityException e) {
      throw new AssertionError(e);
    }
  }

  private static HttpReply list(String token) {
    return api.post("/collections/docs/list", "{}", bearer(token));
  }

  @Test
  void aTokenIsAPlainJwtThatEndsWhenTheReplySays() {
    Instant before = Instant.now();
    HttpReply reply = api.post("/tokens", "{'collections':['docs'],'expires_in':600}", ADMIN);
    Instant expires = Instant.parse(reply.ok().get("expires_at").stringValue());
    String payload = reply.ok().get("token").stringValue().split("\\.", -1)[1];

    assertThat(expires).isBetween(before.plusSeconds(600), Instant.now().plusSeconds(601));
    assertThat(JsonMapper.shared().readTree(Base64.getUrlDecoder().decode(payload)))
        .isEqualTo(
            JsonMapper.shared()
                .readTree(
                    utf8(
                        "{'collections':['docs'],'access':'read','exp':"
                            + expires.getEpochSecond()
                            + "}")));
    assertThat(reply.header("Cache-Control")).isEqualTo("no-store");
  }

  @Test
  void aBackendCanSignItsOwnAndNeitherWayRoundsANumber() {
    String claims = "'collections':['docs'],'access':'read','filter':{'t':9007199254740993}";
    String own = signed(256, KEY, "{" + claims + ",'sub':'ann','iat':1.5,'nbf':2," + FAR + "}");
    for (String[] token : List.of(bearer(own), api.token("{" + claims + "}"))) {
      JsonNode page = api.post("/collections/docs/list", "{}", token).ok();
      assertThat(HttpReply.ids(page.get("records"))).containsExactly("9007199254740993");
    }
  }

  @Test
  void onlyHs256UnderTheApiKeyCounts() {
    String claims = "{'collections':['docs']," + FAR + "}";
    String good = signed(256, KEY, claims);
    String[] parts = good.split("\\.", -1);
    list(good).ok();

    list(signed(512, KEY, claims)).problem(401, "HS256");
    list(signed(256, KEY + "2", claims)).problem(401, "not signed");
    list(signed(256, "r".repeat(64), claims)).problem(401, "not signed");
    list(good.replace(parts[1], encoded(utf8("{'collections':['*']," + FAR + "}"))))
        .problem(401, "not signed");
    for (String header : List.of("{'alg':'none'}", "{}", "null", "[]", "{'alg':7}", "{")) {
      list(encoded(utf8(header)) + "." + parts[1] + ".").problem(401);
      list(encoded(utf8(header)) + "." + parts[1] + "." + parts[2]).problem(401);
    }
    for (String broken : List.of("..", "a.b.c", good + ".", good.substring(0, good.length() - 9))) {
      list(broken).problem(401);
    }
  }

  @Test
  void claimsThatCouldOpenMoreThanWasMeantAreRefused() {
    Map.of(
            "'sub':'ann'",
            "exp is missing",
            "'exp':1700000000",
            "expired at 2023-11-14T22:13:20Z",
            "'exp':1900000000000",
            "seconds",
            "'nbf':4102444000," + FAR,
            "not valid before",
            "'filters':{'t':1}," + FAR,
            "filters",
            "'filter':{'t':1},'filter':{}," + FAR,
            "filter",
            "'filter':'{}'," + FAR,
            "JSON object",
            "'filter':{'t':{'$is':1}}," + FAR,
            "$is",
            "'filter':{'t':1},'access':'write'," + FAR,
            "read only",
            "'access':'admin'," + FAR,
            "read, write, metrics")
        .forEach(
            (claims, cause) ->
                list(signed(256, KEY, "{'collections':['docs']," + claims + "}"))
                    .problem(401, cause));
  }

  @Test
  void aNullFilterClaimDoesNotOpenEveryRecord() {
    String claims = "{'collections':['docs'],'%s':null," + FAR + "}";
    list(signed(256, KEY, claims.formatted("filter"))).problem(401, "filter is null");
    list(signed(256, KEY, claims.formatted("sub"))).ok();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "null",
        "{}",
        "{'$and':[{}]}",
        "{'$or':[{'t':1},{}]}",
        "{'t':null}",
        "{'t':{'$in':[1,null]}}",
        "{'t':{'$nin':[]}}",
        "{'$not':{'t':{'$in':[]}}}",
        "{'$or':[{'t':1},{'t':{'$ne':1}}]}",
        "{'$id':{'$prefix':''}}"
      })
  void aFilterThatDoesNotRestrictIsRefusedWhoeverSignsIt(String filter) {
    String claims = "{'collections':['docs'],'filter':" + filter;
    api.post("/tokens", claims + "}", ADMIN).problem(400, "filter");
    list(signed(256, KEY, claims + "," + FAR + "}")).problem(401, "filter");
  }

  @Test
  void aFilteredTokenReadsSettingsAndNothingThatDependsOnRecords() {
    String[] token = api.token("{'collections':['docs'],'filter':{'t':1}}");
    assertThat(api.get("/collections/docs", token).ok().propertyNames())
        .containsExactlyInAnyOrder(
            "name", "dimensions", "metric", "bits", "analyzer", "originals", "recall");
  }

  @Test
  void aRequestForAnUnusableTokenNamesTheCause() {
    Map.of(
            "{}",
            "collections is missing",
            "{'collections':['a*b']}",
            "collections[0]",
            "{'collections':'docs'}",
            "an array",
            "{'collections':[" + "'a',".repeat(256) + "'a']}",
            "256",
            "{'collections':['a'],'expires_in':0}",
            "expires_in",
            "{'collections':['a'],'access':'write','filter':{'t':1}}",
            "read only",
            "{'collections':['a'],'filter':{'t':{'$is':1}}}",
            "$is",
            "{'collections':['a'],'filter':{'t':'" + "x".repeat(5_000) + "'}}",
            "6144")
        .forEach((body, cause) -> api.post("/tokens", body, ADMIN).problem(400, cause));
    String longest = "{'collections':['docs'],'filter':{'t':'" + "x".repeat(4_400) + "'}}";
    api.post("/collections/docs/count", "{}", api.token(longest)).ok();
  }

  @Test
  void aWriteTokenCreatesAndDropsWithinItsNamesAndListsOnlyThose() {
    String[] acme = api.token("{'collections':['acme-*'],'access':'write'}");
    api.send("POST", "/collections/acme-1/bulk", utf8(record(1)), acme).ok();
    assertThat(api.get("/collections", acme).ok().get("collections").findValuesAsString("name"))
        .containsExactly("acme-1");
    api.get("/collections/docs", acme).problem(403, "\"docs\", but for acme-*");
    api.get("/collections/none", acme).problem(403, "\"none\", but for acme-*");
    api.call("DELETE", "/collections/acme-1", "", acme).ok();

    String[] reader = api.token("{'collections':['docs']}");
    api.post("/collections/docs/tune", "{'k':1,'apply':true}", reader).problem(403);
    api.post("/collections/docs/check", "{'repair':true}", reader).problem(403);
  }

  @Test
  void aServerWithAShortKeyOrNoneNeitherMakesNorHonoursTokens(@TempDir Path data)
      throws IOException {
    String key = "k".repeat(31);
    String[] token = bearer(signed(256, key, "{'collections':['*']," + FAR + "}"));
    try (var weak = TestServer.start(data, options -> options.apiKey(key))) {
      weak.post("/tokens", "{'collections':['*']}", bearer(key)).problem(400, "32 bytes");
      weak.get("/collections", token).problem(401, "32 bytes");
    }
    try (var open = TestServer.start(data)) {
      open.post("/tokens", "{'collections':['*']}").problem(400, "WINNOW_API_KEY");
      open.get("/collections", token).problem(401, "cannot enforce");
      open.get("/collections", bearer(signed(256, key, "{'sub':'of a proxy'}"))).ok();
      open.get("/collections", bearer(signed(256, key, "no JSON"))).ok();
    }
  }
}
