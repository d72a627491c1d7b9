package dev.winnow.opensearch;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.apache.lucene.util.Version;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import tools.jackson.databind.JsonNode;

/** What the plugin puts on disk, and what it leaves alone. */
@ExtendWith(LocalCluster.Shared.class)
@Tag("slow")
final class StorageIT {
  private static final float[][] PAGE_SIZED = TestVectors.generate(60, 1024, 1);
  private static final String PAGE_SIZED_MAPPING =
      "'properties':{'v':{'type':'winnow_vector','dimensions':1024}}";

  private final LocalCluster cluster;
  private final Api api;

  StorageIT(LocalCluster cluster) {
    this.cluster = cluster;
    this.api = cluster.api();
  }

  @Test
  void nodesAndTestsRunOnTheLuceneThatOpenSearchShips() {
    String shipped = org.opensearch.Version.CURRENT.luceneVersion.toString();
    assertThat(shipped).isEqualTo("10.5.1").isEqualTo(Version.LATEST.toString());
    assertThat(api.call("GET /").at("/version/lucene_version").asString()).isEqualTo(shipped);
  }

  @Test
  void aPageSizedVectorCostsOnePageByDefault() {
    api.create("aligned", "", PAGE_SIZED_MAPPING);
    Stats added = api.statsOf(() -> loadAndMerge("aligned"));

    assertThat(compoundFlags("aligned")).containsExactly(false);
    assertThat(pagesForOneCandidate("aligned")).containsOnly(1L);
    assertThat(added.total("vectors")).isEqualTo(PAGE_SIZED.length);
    assertThat(added.total("original_bytes")).isEqualTo(PAGE_SIZED.length * 4096L);
    assertThat(added.total("resident_bytes")).isPositive();
    assertThat(api.stats().perNode("resident_budget_bytes")).containsOnly(100L << 20);
  }

  @Test
  void andAtMostOneMoreInACompoundSegment() {
    api.create("compound", "'use_compound_file':true,'compound_format':true", PAGE_SIZED_MAPPING);
    loadAndMerge("compound");

    assertThat(compoundFlags("compound")).containsExactly(true);
    assertThat(pagesForOneCandidate("compound")).isSubsetOf(1L, 2L);
  }

  private void loadAndMerge(String index) {
    for (int from = 0; from < PAGE_SIZED.length; from += 20) {
      api.load(index, from, from + 20, row -> "{'v':" + TestVectors.array(PAGE_SIZED[row]) + "}");
    }
    api.forceMerge(index);
  }

  private List<Boolean> compoundFlags(String index) {
    return api.segments(index).stream().map(one -> one.get("compound").asBoolean()).toList();
  }

  private List<Long> pagesForOneCandidate(String index) {
    return Stream.of(0, 1, 17, 59)
        .map(row -> api.statsOf(() -> assertFindsItself(index, row)).total("prefetched_pages"))
        .toList();
  }

  private void assertFindsItself(String index, int row) {
    assertThat(
            Api.ids(
                api.search(
                    index,
                    "{'query':{'winnow':{'field':'v','vector':%s,'k':1,'oversample':1,'prefetch':'always'}}}"
                        .formatted(TestVectors.base64(PAGE_SIZED[row])))))
        .containsExactly("" + row);
  }

  @Test
  void anIndexWithoutTheFieldIsUntouched() throws IOException {
    api.call("PUT /plain", "{'settings':{'number_of_replicas':0}}");
    api.load("plain", 0, 3, row -> "{'v':[1," + row + "]}");
    api.call("POST /plain/_flush");

    JsonNode settings = api.call("GET /plain/_settings").at("/plain/settings/index");
    assertThat(settings.propertyNames())
        .doesNotContain("codec", "use_compound_file", "compound_format");
    assertThat(compoundFlags("plain")).containsOnly(true);
    List<Path> files = files(settings.get("uuid").asString());
    assertThat(files).anyMatch(file -> file.toString().endsWith(".cfs"));
    for (Path file : files) {
      assertThat(Files.readString(file, StandardCharsets.ISO_8859_1))
          .doesNotContainIgnoringCase("winnow");
    }
  }

  private List<Path> files(String indexUuid) throws IOException {
    List<Path> files = new ArrayList<>();
    for (String node : List.of("node-1", "node-2")) {
      Path shard = cluster.dir().resolve(node, "data/nodes/0/indices", indexUuid, "0/index");
      if (Files.exists(shard)) {
        try (Stream<Path> listed = Files.list(shard)) {
          listed.forEach(files::add);
        }
      }
    }
    return files;
  }

  @Test
  void vectorsSurviveReopeningAndReachAReplicaAddedLater() {
    api.create("recovered", "", PAGE_SIZED_MAPPING);
    loadAndMerge("recovered");
    api.call("POST /recovered/_close");
    Api.Reply otherCodec = api.send("PUT /recovered/_settings", "{'index.codec':'default'}");
    assertThat(otherCodec.status()).isEqualTo(400);
    api.call("POST /recovered/_open");
    api.call("PUT /recovered/_settings", "{'number_of_replicas':1}");
    api.call("GET /_cluster/health/recovered?wait_for_status=green&timeout=5m");

    assertEachCopyFinds("recovered", 7);
  }

  @Test
  void segmentReplicationCopiesVectors() throws InterruptedException {
    api.create("copied", "'replication.type':'SEGMENT','number_of_replicas':1", PAGE_SIZED_MAPPING);
    api.load("copied", 0, 20, row -> "{'v':" + TestVectors.base64(PAGE_SIZED[row]) + "}");
    for (int tries = 0; tries < 1200 && countOnReplica("copied") < 20; tries++) {
      Thread.sleep(100);
    }
    assertEachCopyFinds("copied", 7);
  }

  private int countOnReplica(String index) {
    return api.call("GET /" + index + "/_count?preference=_replica").get("count").asInt();
  }

  private void assertEachCopyFinds(String index, int row) {
    String body =
        "{'query':{'winnow':{'field':'v','k':1,'vector':"
            + TestVectors.array(PAGE_SIZED[row])
            + "}}}";
    for (String copy : List.of("_primary", "_replica")) {
      assertThat(Api.ids(api.call("POST /" + index + "/_search?preference=" + copy, body)))
          .containsExactly("" + row);
    }
  }

  @Test
  void derivedSourceReadsTheVectorBackFromTheFormat() {
    api.create(
        "derived",
        "'derived_source.enabled':true",
        "'properties':{'v':{'type':'winnow_vector','dimensions':3},'n':{'type':'long'}}");
    api.load("derived", 0, 2, row -> row == 0 ? "{'v':[3,0.1,-4e-7],'n':1}" : "{'n':2}");
    api.call("POST /derived/_update/0", "{'doc':{'n':5}}");

    JsonNode updated = Api.json("{'n':5,'v':[3.0,0.1,-4e-7]}");
    assertThat(api.call("GET /derived/_source/0")).isEqualTo(updated);
    api.forceMerge("derived");
    assertThat(api.call("GET /derived/_source/0")).isEqualTo(updated);
    assertThat(api.call("GET /derived/_source/1")).isEqualTo(Api.json("{'n':2}"));
  }
}
