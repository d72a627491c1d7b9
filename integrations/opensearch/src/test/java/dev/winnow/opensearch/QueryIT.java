package dev.winnow.opensearch;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import java.util.List;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.JsonNode;

/** The query's scores, and how it combines with the rest of OpenSearch. */
@ExtendWith(LocalCluster.Shared.class)
@Tag("slow")
final class QueryIT {
  private static final List<String> DOCUMENTS =
      List.of(
          "{'V':[3,4],'colour':'red','parts':[{'v':[0,1]},{'v':[-1,0]}]}",
          "{'V':[1,0],'colour':'blue','parts':[{'v':[1,1]},{'v':[1,0]}]}",
          "{'V':[0,-2],'colour':'red'}",
          "{'V':[-6,-8],'colour':'blue'}",
          "{'V':null,'colour':'green'}");

  private static Api api;

  @BeforeAll
  static void load(LocalCluster cluster) {
    api = cluster.api();
    api.create(
        "shapes",
        "'search.concurrent_segment_search.mode':'all','search.concurrent.max_slice_count':2",
        """
        'properties':{
          'cosine':{'type':'winnow_vector','dimensions':2},
          'by':{'properties':{
            'dot':{'type':'winnow_vector','dimensions':2,'metric':'dot','bits':2},
            'distance':{'type':'winnow_vector','dimensions':2,'metric':'euclidean','bits':4}}},
          'angle':{'type':'alias','path':'cosine'},
          'colour':{'type':'keyword'},
          'parts':{'type':'nested','properties':{'v':{'type':'winnow_vector','dimensions':2}}}}
        """);
    // A segment each.
    for (int id = 0; id < DOCUMENTS.size(); id++) {
      api.load(
          "shapes",
          id,
          id + 1,
          row ->
              DOCUMENTS
                  .get(row)
                  .replaceFirst("'V':(null|\\[.*?])", "'cosine':$1,'by.dot':$1,'by.distance':$1"));
    }
  }

  private static String nearest(int k, String more) {
    return "{'winnow':{'field':'cosine','vector':[3,4],'k':" + k + more + "}}";
  }

  private static JsonNode search(String query) {
    return api.search("shapes", "{'query':" + query + "}");
  }

  private static double score(JsonNode result, int rank) {
    return result.at("/hits/hits/" + rank + "/_score").asDouble();
  }

  @ParameterizedTest
  @CsvSource({
    "cosine,      1,  0.8,       0.1,       0",
    "angle,       1,  0.8,       0.1,       0",
    "by.dot,      26, 4,         0.1111111, 0.0196078",
    "by.distance, 1,  0.0476190, 0.0217391, 0.0044248"
  })
  void scoresAreNonNegativeAndKeepTheOrder(String field, double a, double b, double c, double d) {
    JsonNode result = search("{'winnow':{'field':'" + field + "','vector':[3,4]}}");

    assertThat(Api.ids(result)).containsExactly("0", "1", "2", "3");
    assertThat(
            new double[] {score(result, 0), score(result, 1), score(result, 2), score(result, 3)})
        .containsExactly(new double[] {a, b, c, d}, within(1e-6));
  }

  @Test
  void itsOwnFilterAndAnEnclosingBoolsApplyBeforeTheNearestAreChosen() {
    String blue = "{'term':{'colour':'blue'}}";
    assertThat(Api.ids(search(nearest(2, ",'filter':" + blue)))).containsExactly("1", "3");
    assertThat(Api.ids(search("{'bool':{'must':" + nearest(2, "") + ",'filter':" + blue + "}}")))
        .containsExactly("1", "3");
    assertThat(Api.ids(search(nearest(2, ",'filter':{'term':{'colour':'pink'}}")))).isEmpty();
  }

  @Test
  void theFilterOfAnAliasAppliesBeforeTheNearestAreChosen() {
    api.call("PUT /shapes/_alias/red-shapes", "{'filter':{'term':{'colour':'red'}}}");
    String body = "{'query':" + nearest(2, ",'_name':'near'") + "}";
    for (String type : List.of("query_then_fetch", "dfs_query_then_fetch")) {
      JsonNode result = api.call("POST /red-shapes/_search?search_type=" + type, body);
      assertThat(Api.ids(result)).containsExactly("0", "2");
      assertThat(result.at("/hits/hits/1/matched_queries/0").asString()).isEqualTo("near");
    }

    JsonNode parts =
        api.search(
            "red-shapes",
            """
            {'query':{'nested':{'path':'parts','inner_hits':{},
              'query':{'winnow':{'field':'parts.v','vector':[1,0],'k':1}}}}}
            """);
    assertThat(Api.ids(parts)).containsExactly("0");
    assertThat(parts.at("/hits/hits/0/inner_hits/parts/hits/total/value").asInt()).isEqualTo(1);
  }

  /** The security plugin wraps a request's query so, with one clause for each of a user's roles. */
  @Test
  void theClausesOfDocumentLevelSecurityApplyBeforeTheNearestAreChosen() {
    String roles = "[{'term':{'colour':'blue'}},{'term':{'colour':'green'}}]";
    String query = "{'bool':{'must':%s,'should':%s,'minimum_should_match':%s}}";
    assertThat(Api.ids(search(query.formatted(nearest(2, ""), roles, 1))))
        .containsExactly("1", "3");
    assertThat(Api.ids(search(query.formatted(nearest(2, ""), roles, 0))))
        .containsExactlyInAnyOrder("0", "1");
  }

  @Test
  void eachQueryHasTheConditionsOfItsOwnBoolsAndNoOtherNearestQuery() {
    String not = "{'bool':{'must':" + nearest(1, "") + ",'must_not':{'term':{'colour':'%s'}}}}";
    String either =
        "{'bool':{'should':[%s,%s]}}".formatted(not.formatted("red"), not.formatted("blue"));
    assertThat(Api.ids(search(either))).containsExactly("0", "1");
    String both = "{'bool':{'must':[%s,%s]}}".formatted(nearest(1, ""), nearest(2, ""));
    assertThat(Api.ids(search(both))).containsExactly("0");
  }

  @Test
  void aFilterMayNeedFetchingFirst() {
    String likeFirst = "{'terms':{'colour':{'index':'shapes','id':'0','path':'colour'}}}";
    assertThat(Api.ids(search(nearest(2, ",'filter':" + likeFirst)))).containsExactly("0", "2");
  }

  @Test
  void boostedScoresAddToOtherClauses() {
    JsonNode result =
        search(
            "{'bool':{'should':[%s,{'constant_score':{'filter':{'term':{'colour':'blue'}}}}]}}"
                .formatted(nearest(2, ",'boost':2,'_name':'near'")));

    assertThat(Api.ids(result)).containsExactly("1", "0", "3");
    assertThat(score(result, 0)).isCloseTo(2 * 0.8 + 1, within(1e-6));
    assertThat(result.at("/hits/hits/0/matched_queries/0").asString()).isEqualTo("near");
    assertThat(result.at("/hits/hits/2").has("matched_queries")).isFalse();
  }

  @Test
  void itCanFilterExcludeRescoreAndFeedAggregations() {
    assertThat(Api.ids(search("{'bool':{'must_not':" + nearest(3, "") + "}}")))
        .containsExactlyInAnyOrder("3", "4");
    assertThat(
            Api.ids(search(nearest(1, ",'filter':{'bool':{'must_not':" + nearest(2, "") + "}}"))))
        .containsExactly("2");

    String rescored =
        "{'query':{'match_all':{}},'rescore':{'query':{'rescore_query':%s}}}"
            .formatted("{'winnow':{'field':'cosine','vector':[0,-1],'k':2}}");
    assertThat(Api.ids(api.search("shapes", rescored))).startsWith("2", "3");

    assertThat(
            api.search(
                    "shapes",
                    "{'size':0,'query':%s,'aggs':{'c':{'terms':{'field':'colour'}}}}"
                        .formatted(nearest(3, "")))
                .at("/aggregations/c/buckets"))
        .isEqualTo(Api.json("[{'key':'red','doc_count':2},{'key':'blue','doc_count':1}]"));
  }

  @Test
  void aNestedQueryFindsTheParentsOfTheNearestParts() {
    JsonNode result =
        search(
            """
            {'nested':{'path':'parts','score_mode':'max','inner_hits':{},
              'query':{'winnow':{'field':'parts.v','vector':[1,0],'k':3}}}}
            """);

    assertThat(Api.ids(result)).containsExactly("1", "0");
    assertThat(result.at("/hits/hits/0/inner_hits/parts/hits/hits/0/_nested/offset").asInt())
        .isEqualTo(1);
  }

  @Test
  void itCanBeProfiledExplainedAndHighlighted() {
    JsonNode result =
        api.search(
            "shapes",
            "{'profile':true,'explain':true,'highlight':{'fields':{'*':{}}},'query':%s}"
                .formatted(nearest(2, ",'filter':{'term':{'colour':'blue'}}")));

    assertThat(Api.ids(result)).containsExactly("1", "3");
    assertThat(result.at("/hits/hits/0/_explanation/value").asDouble())
        .isCloseTo(0.8, within(1e-6));
    assertThat(result.at("/profile/shards/0/searches/0/query/0/description").asString())
        .contains("cosine");
  }

  @Test
  void otherQueriesWorkBesideTheField() {
    assertThat(Api.ids(search("{'exists':{'field':'cosine'}}")))
        .containsExactlyInAnyOrder("0", "1", "2", "3");
    assertThat(Api.ids(search("{'query_string':{'query':'green'}}"))).containsExactly("4");
    assertThat(
            api.search("shapes", "{'fields':['cosine'],'query':" + nearest(1, "") + "}")
                .at("/hits/hits/0/fields/cosine"))
        .isEqualTo(Api.json("[3,4]"));
  }

  @Test
  void anIndexWithoutTheFieldOrWithoutVectorsAddsNoHits() {
    api.create("shapeless", "", "");
    api.load("shapeless", 9, 10, _ -> "{'colour':'red'}");
    String body = "{'query':" + nearest(1, "") + "}";
    assertThat(Api.ids(api.search("shape*", body))).containsExactly("0");

    api.call(
        "PUT /shapeless/_mapping",
        "{'properties':{'cosine':{'type':'winnow_vector','dimensions':2}}}");
    assertThat(Api.ids(api.search("shapeless", body))).isEmpty();
    api.load("shapeless", 10, 11, _ -> "{'cosine':[1,1]}");
    assertThat(Api.ids(api.search("shapeless", body))).containsExactly("10");
  }
}
