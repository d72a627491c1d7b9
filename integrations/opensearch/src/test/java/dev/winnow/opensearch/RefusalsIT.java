package dev.winnow.opensearch;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Arrays;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.JsonNode;

/** A wrong mapping, vector or query is a 400 that names the cause, and no shard fails. */
@ExtendWith(LocalCluster.Shared.class)
@Tag("slow")
final class RefusalsIT {
  private static Api api;

  @BeforeAll
  static void create(LocalCluster cluster) {
    api = cluster.api();
    api.create(
        "strict",
        "'number_of_replicas':1,'mapping.ignore_malformed':true",
        """
        'properties':{'v':{'type':'winnow_vector','dimensions':4},'tag':{'type':'keyword'},
          'many':{'properties':{'v':{'type':'winnow_vector','dimensions':1}}}}
        """);
  }

  @AfterAll
  static void noShardHasFailed(LocalCluster cluster) {
    assertThat(api.call("GET /_cluster/health/strict").get("status").asString()).isEqualTo("green");
    assertThat(cluster.logs()).doesNotContain("failed engine", "failing shard");
  }

  private static void assertRefused(Api.Reply reply, String reason) {
    assertThat(reply.status()).as("%s", reply.body()).isEqualTo(400);
    assertThat(reply.body().at("/error/reason").asString()).contains(reason);
    assertThat(reply.body().get("error").has("failed_shards")).isFalse();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          'metric':'dot'                    | [dimensions] is required
          'dimensions':0                    | from 1 to 4096, not [0]
          'dimensions':4097                 | from 1 to 4096, not [4097]
          'dimensions':2.5                  | from 1 to 4096, not [2.5]
          'dimensions':[4]                  | from 1 to 4096
          'dimensions':4,'metric':'l2'      | cosine, dot or euclidean, not [l2]
          'dimensions':4,'metric':null      | cosine, dot or euclidean
          'dimensions':4,'bits':3           | 1, 2 or 4, not [3]
          'dimension':4                     | unknown parameter [dimension]
          'dimensions':4,'index':false      | unknown parameter [index]
          'dimensions':4,'copy_to':'other'  | unknown parameter [copy_to]
          """)
  void wrongMapping(String parameters, String reason) {
    assertRefused(
        api.send(
            "PUT /never",
            "{'settings':{'codec':'winnow'},'mappings':{'properties':{'v':{'type':'winnow_vector',%s}}}}"
                .formatted(parameters)),
        reason);
  }

  @Test
  void mappingInTheWrongPlace() {
    String field = "{'type':'winnow_vector','dimensions':4}";
    assertRefused(
        api.send("PUT /never", "{'mappings':{'properties':{'v':" + field + "}}}"),
        "[index.codec: winnow]");
    assertRefused(
        api.send(
            "PUT /strict/_mapping",
            "{'properties':{'tag':{'type':'keyword','fields':{'v':" + field + "}}}}"),
        "multi-field");
  }

  @Test
  void changedMapping() {
    String change = "{'properties':{'v':{'type':'winnow_vector',%s}}}";
    api.call("PUT /strict/_mapping", change.formatted("'dimensions':'4','metric':'cosine'"));
    assertRefused(
        api.send("PUT /strict/_mapping", change.formatted("'dimensions':8")),
        "[dimensions] from [4] to [8]");
    assertRefused(
        api.send("PUT /strict/_mapping", change.formatted("'dimensions':4,'metric':'dot'")),
        "[metric] from [cosine] to [dot]");
    assertRefused(
        api.send("PUT /strict/_mapping", change.formatted("'dimensions':4,'bits':2")),
        "[bits] from [4] to [2]");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          [1,2,3]                    | has 3 dimensions, but the field has 4
          []                         | has 0 dimensions
          [0,0,0,0]                  | all zeros
          [1,'NaN',3,4]              | vector[1] is not a number
          [1,2,null,4]               | vector[2] is not a number
          [[1,2,3,4]]                | vector[0] is not a number
          [1,2,3,1e39]               | vector[3] is Infinity
          [3e25,4e25,0,0]            | 1e-15 to 1e15
          7                          | array of numbers
          {'values':[1,2,3,4]}       | array of numbers
          '1, 2, 3, 4'               | not base64
          'AAAA'                     | 3 bytes
          'AADAfwAAgD8AAIA/AACAPw==' | vector[0] is NaN
          'P4AAAEAAAAA/AAAAv4AAAA==' | 1e-15 to 1e15
          """)
  void wrongVector(String vector, String reason) {
    assertRefused(api.send("PUT /strict/_doc/bad", "{'v':" + vector + "}"), reason);
    assertRefused(search("strict", "'field':'v','vector':" + vector), reason);
  }

  @Test
  void aWrongDocumentIsRefusedAlone() {
    String lines =
        """
        {'index':{'_id':'first'}}
        {'v':[0,2,0,0]}
        {'index':{'_id':'two vectors'}}
        {'many':[{'v':[1]},{'v':[2]}]}
        {'index':{'_id':'too long'}}
        {'v':%s}
        {'index':{'_id':'last'}}
        {'v':[0,-2,0,0]}
        """
            .formatted(Arrays.toString(new int[5000]));
    JsonNode items = api.send("POST /strict/_bulk?refresh=true", lines).body().get("items");

    assertThat(items.findValuesAsString("status")).containsExactly("201", "400", "400", "201");
    assertThat(items.at("/1/index/error/reason").asString()).contains("[nested]");
    assertThat(items.at("/2/index/error/reason").asString()).contains("more than 4096");
    assertThat(Api.ids(search("strict", "'field':'v','vector':[0,1,0,0]").body()))
        .containsExactly("first", "last");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          'k':0                        | from 1 to 10000, not 0
          'k':-1                       | from 1 to 10000, not -1
          'k':2.5                      | from 1 to 10000, not 2.5
          'k':2147483647               | from 1 to 10000
          'k':null                     | from 1 to 10000
          'ef':0                       | from 1 to 100000
          'recall':1                   | from 0.5 to 0.999
          'recall':0.9,'ef':50         | cannot go with
          'oversample':0.5             | at least 1
          'k':10000,'oversample':11    | at most 100000
          'prefetch':'sometimes'       | adaptive, always or never, not [sometimes]
          'filtre':{'match_all':{}}    | unknown parameter [filtre]
          'filter':[{'match_all':{}}]  | [filter] must be one query
          'filter':{}                  | empty clause
          'filter':{'nearly':{}}       | unknown query [nearly]
          """)
  void wrongOption(String option, String reason) {
    assertRefused(search("strict", "'field':'v','vector':[1,2,3,4]," + option), reason);
  }

  @Test
  void brokenJson() {
    assertThat(api.send("PUT /strict/_doc/bad", "{'v':[1,2").status()).isEqualTo(400);
    assertThat(api.send("PUT /strict/_doc/bad", "{'v':[1,NaN,3,4]}").status()).isEqualTo(400);
    assertThat(search("strict", "'field':'v','vector':[1,NaN,3,4]").status()).isEqualTo(400);
    assertThat(search("strict", "'field':'v','vector':[1,2").status()).isEqualTo(400);
  }

  @Test
  void wrongField() {
    assertRefused(search("strict", "'vector':[1,2,3,4]"), "[field] and [vector] are required");
    assertRefused(search("strict", "'field':'w','vector':[1]"), "has a field [w]");
    assertRefused(search("strict", "'field':'tag','vector':[1]"), "its type is [keyword]");
    assertRefused(search("strict", "'field':'many','vector':[1]"), "its type is [object]");
    assertThat(search("missing", "'field':'v','vector':[1]").status()).isEqualTo(404);
  }

  @Test
  void aQueryThatSuitsOnlySomeIndexesIsRefusedRatherThanAnsweredInPart() {
    api.create("strict-2", "", "'properties':{'v':{'type':'winnow_vector','dimensions':2}}");
    assertRefused(
        search("strict*", "'field':'v','vector':[1,2,3,4]"),
        "index [strict-2]: vector has 4 dimensions, but the field has 2");
  }

  private static Api.Reply search(String index, String query) {
    return api.send("POST /" + index + "/_search", "{'query':{'winnow':{" + query + "}}}");
  }
}
