package dev.winnow.server;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.JsonNode;

/** Fusion, boosts and reranking over HTTP. */
class RankingTest extends SharedServerTest {
  private static final String QUERY = "'vector':[1,0,0,0]";

  @BeforeAll
  void load() {
    Instant weekAgo = Instant.now().minus(Duration.ofDays(7));
    api.bulk(
            "",
            "{'id':'a','vector':[1,0,0,0],'text':'red fox','metadata':{'doc':1,'likes':-4}}",
            "{'id':'b','vector':[4,3,0,0],'text':'blue whale','metadata':{'doc':1,'seen':'%s'}}"
                .formatted(weekAgo),
            "{'id':'c','vector':[0,1,0,0],'text':'red kite','metadata':{'doc':2,'at':'2026-01-03','likes':[5,300]}}")
        .ok();
  }

  private HttpReply search(String fields) {
    return api.post("/search", "{" + QUERY + "," + fields + "}");
  }

  @Test
  void aHybridHitHasBothScoresAndMinScoreAppliesToTheirSum() {
    JsonNode hits = search("'text':'kite'").ok().get("hits");
    assertThat(hits)
        .hasSize(3)
        .allSatisfy(
            hit ->
                assertThat(hit.propertyNames())
                    .containsExactly("id", "score", "vector_score", "text_score"));
    assertThat(search("'text':'kite','min_score':" + hits.at("/1/score")).hitIds())
        .containsExactly("a", "c");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          'filter':{'doc':2}                               | c | 8
          'key':'at','half_life':'1d','origin':'2026-01-01' | c | 2
          'key':'at','half_life':'48h','origin':'20260105' | c | 4
          'key':'seen','half_life':'1w'                    | b | 4
          'key':'likes','half_life':100,'origin':400       | c | 4
          'key':'likes','pivot':100                        | c | 6
          """)
  void aBoostIsAddedToTheScore(String term, String best, double boost) {
    JsonNode hit = search("'boost':[{" + term + ",'weight':8}]").ok().at("/hits/0");
    assertThat(hit.get("id").stringValue()).isEqualTo(best);
    assertThat(hit.get("boost_score").doubleValue()).isCloseTo(boost, within(0.01));
    assertThat(hit.get("score").doubleValue())
        .isCloseTo(boost + hit.get("vector_score").doubleValue(), within(0.01));
  }

  @Test
  void tokenVectorsRankTheCandidatesOfAVectorOfWordsOrOfTheCaller() {
    String at = "/collections/late";
    api.call("PUT", at, "{'dimensions':4,'token_dimensions':2}").ok();
    api.bulk(
            at,
            "{'id':'bare','vector':[1,0,0,0],'text':'fox'}",
            "{'id':'half','vector':[4,3,0,0],'text':'fox','token_vectors':[[1,0]]}",
            "{'id':'both','vector':[0,1,0,0],'text':'kite','token_vectors':[[0,2],[3,0]]}")
        .ok();
    String tokens = "'token_vectors':[[1,0],[0,1]]";
    JsonNode hits = api.post(at + "/search", "{%s,%s}".formatted(QUERY, tokens)).ok().get("hits");
    assertThat(HttpReply.ids(hits)).containsExactly("both", "half", "bare");
    assertThat(hits.findValues("token_score"))
        .extracting(JsonNode::doubleValue)
        .containsExactly(2.0, 1.0);
    assertThat(
            api.post(at + "/search", "{%s,%s,'token_depth':2}".formatted(QUERY, tokens)).hitIds())
        .containsExactly("half", "bare");
    assertThat(api.post(at + "/search", "{'text':'fox'," + tokens + "}").hitIds())
        .containsExactly("half", "bare");
    assertThat(api.post(at + "/rerank", "{'ids':['bare','both']," + tokens + "}").hitIds())
        .containsExactly("both", "bare");
    api.post(at + "/search", "{" + tokens + "}").problem(400, "vector is missing");
    search(tokens).problem(400, "token_dimensions");
    search("'token_depth':5").problem(400, "needs token_vectors");
  }

  @Test
  void aRerankTakesTheFieldsOfASearchAlsoInABatch() {
    String byWords = "{'ids':['a','gone','c'],'text':'kite'}";
    String grouped = "{'ids':['c','b','a'],'group_by':'doc','offset':1," + QUERY + "}";
    assertThat(api.post("/rerank", byWords).hitIds()).containsExactly("c", "a");
    assertThat(api.post("/rerank", grouped).hitIds()).containsExactly("c");
    JsonNode results =
        api.post("/search/batch", "{'searches':[%s,{%s},%s]}".formatted(byWords, QUERY, grouped))
            .ok()
            .get("results");
    assertThat(results.valueStream().map(result -> HttpReply.ids(result.get("hits"))))
        .containsExactly(List.of("c", "a"), List.of("a", "b", "c"), List.of("c"));
    assertThat(results.at("/0/missing")).hasToString("[\"gone\"]");
    assertThat(results.get(1).has("missing")).isFalse();
    api.post("/rerank", "{'ids':['a']}").problem(400, "needs a vector");
    api.post("/search/batch", "{'searches':[{'ids':['a'],'exact':true," + QUERY + "}]}")
        .problem(400, "searches[0]", "exact");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          'boost':[{'filter':{'doc':1}}]                                | boost[0]: weight is required
          'boost':[{'key':'at','weight':1}]                             | key and pivot
          'boost':[{'key':'at','pivot':1,'origin':3,'weight':1}]        | key and pivot
          'boost':[{'key':'at','pivot':0,'weight':1}]                   | pivot must be above 0
          'boost':[{'key':'at','half_life':'0d','weight':1}]            | half_life must be above 0
          'boost':[{'key':'at','half_life':'1 month','weight':1}]       | a duration such as
          'boost':[{'key':'at','half_life':1,'origin':'May','weight':1}] | an instant such as
          'boost':[{'filter':{},'weight':1e9}]                          | from -10000 to 10000
          'text':'fox','fusion':{'method':'best'}                       | score, rank
          'text':'fox','fusion':{'method':'score','constant':1}         | belongs to the method rank
          """)
  void aMistakeIsNamed(String fields, String cause) {
    search(fields).problem(400, cause);
  }
}
