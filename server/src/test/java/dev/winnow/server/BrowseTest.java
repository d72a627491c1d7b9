package dev.winnow.server;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import java.util.List;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

/** Lists, facets and pages of hits over HTTP, and vectors as base64. */
class BrowseTest extends SharedServerTest {
  private static final String QUERY = "'vector':[3,4,0,0]";
  private static final String A_IN_BASE64 = "AABAQAAAgEAAAAAAAAAAAA==";

  @BeforeAll
  void load() {
    api.bulk(
            "",
            "{'id':'c','vector':[0,0,1,0],'text':'red kite','metadata':{'doc':2,'tags':['x']}}",
            "{'id':'a','vector':[3,4,0,0],'text':'red fox','metadata':{'doc':1,'tags':['x','y']}}",
            "{'id':'d','vector':[3,4.1,0,0],'text':'grey fox','metadata':{'doc':3}}",
            "{'id':'b','vector':[1,0,0,0],'text':'blue whale','metadata':{'doc':1}}")
        .ok();
  }

  private HttpReply search(String fields) {
    return api.post("/search", "{" + QUERY + "," + fields + "}");
  }

  @Test
  void aListIsPagedByNextAndItsRecordsAreThoseOfGet() {
    JsonNode first = api.post("/list", "{'limit':3}").ok();
    assertThat(first.get("records"))
        .isEqualTo(api.post("/get", "{'ids':['a','b','c']}").ok().get("records"));
    JsonNode last =
        api.post("/list", "{'limit':3,'include':[],'after':" + first.get("next") + "}").ok();
    assertThat(last).hasToString("{\"records\":[{\"id\":\"d\"}]}");
    JsonNode filtered = api.post("/collections/default/list", "{'filter':{'doc':1}}").ok();
    assertThat(HttpReply.ids(filtered.get("records"))).containsExactly("a", "b");
  }

  @Test
  void aFacetKeepsEachValuesType() {
    assertThat(api.post("/facet", "{'key':'doc','limit':2}").ok().get("values"))
        .hasToString("[{\"value\":1,\"count\":2},{\"value\":2,\"count\":1}]");
    assertThat(api.post("/facet", "{'key':'tags','filter':{'doc':2}}").ok().get("values"))
        .hasToString("[{\"value\":\"x\",\"count\":1}]");
  }

  @Test
  void searchesTakeAnOffsetAGroupSizeDiversityAndFusion() {
    assertThat(search("'offset':1,'k':2").hitIds()).containsExactly("d", "b");
    assertThat(search("'group_by':'doc','group_size':2").hitIds())
        .containsExactly("a", "b", "d", "c");
    assertThat(search("'k':2,'diversity':0.8").hitIds()).containsExactly("a", "c");
    JsonNode hits =
        search("'text':'kite','fusion':{'vector':1,'text':2,'constant':0,'depth':1},'k':5")
            .ok()
            .get("hits");
    assertThat(HttpReply.ids(hits)).containsExactly("c", "a");
    assertThat(hits.get(0).propertyNames()).containsExactly("id", "score", "text_score");
    assertThat(hits.get(0).get("score").doubleValue()).isEqualTo(2);
    assertThat(hits.get(1).propertyNames()).containsExactly("id", "score", "vector_score");
    assertThat(hits.get(1).get("vector_score").doubleValue()).isCloseTo(1, within(1e-6));
  }

  @Test
  void everyRouteThatReturnsVectorsCanSpellThemInBase64() {
    String asked = "'include':['vector'],'vector_format':'base64'";
    String near = QUERY + "," + asked;
    JsonNode batch =
        api.post(
                "/search/batch",
                "{'searches':[{%s},{%s,'include':['vector']}]}".formatted(near, QUERY))
            .ok();
    assertThat(
            List.of(
                search(asked).ok().at("/hits/0/vector"),
                batch.at("/results/0/hits/0/vector"),
                api.post("/rerank", "{'ids':['a']," + near + "}").ok().at("/hits/0/vector"),
                api.post("/get", "{'ids':['a']," + asked + "}").ok().at("/records/0/vector"),
                api.post("/list", "{" + asked + "}").ok().at("/records/0/vector")))
        .extracting(JsonNode::stringValue)
        .containsOnly(A_IN_BASE64);
    assertThat(batch.at("/results/1/hits/0/vector").isArray()).isTrue();
  }

  @Test
  void anExportInBase64LoadsBackTheSameRecords() {
    String export = api.get("/export?vector_format=base64").expect(200).text();
    assertThat(export).contains(A_IN_BASE64);
    api.bulk("/collections/copy", export.lines().toArray(String[]::new)).ok();
    assertThat(api.post("/collections/copy/list", "{}").ok())
        .isEqualTo(api.post("/list", "{}").ok());
  }

  @Test
  void mistakesAreNamed() {
    api.post("/list", "{'limit':0}").problem(400, "limit", "1 to 10000");
    api.post("/list", "{'offset':5}").problem(400, "offset", "after");
    api.post("/list", "{'after':'\\ud800'}").problem(400, "after");
    api.post("/collections/absent/list", "{}").problem(404, "absent");
    api.post("/facet", "{}").problem(400, "key is required");
    api.post("/facet", "{'key':'" + "k".repeat(1_025) + "'}").problem(400, "key", "1024 bytes");
    api.get("/export?vector_format=hex").problem(400, "array or base64");
    search("'vector_format':'hex'").problem(400, "vector_format", "base64");
    search("'offset':9991").problem(400, "k + offset");
    search("'fusion':{}").problem(400, "fusion", "text");
    search("'text':'fox','fusion':3").problem(400, "fusion", "object");
    search("'text':'fox','fusion':{'dept':3}").problem(400, "fusion", "dept", "depth");
    search("'text':'fox','fusion':{'text':'2'}").problem(400, "fusion", "number");
  }
}
