package dev.winnow.opensearch;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import java.util.BitSet;
import java.util.List;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.api.extension.ExtendWith;
import tools.jackson.databind.JsonNode;

/**
 * The life of an index with two shards and a replica. It keeps no {@code _source}, so no search
 * here can have read one. It runs last because it kills a node.
 */
@Order(Integer.MAX_VALUE)
@ExtendWith(LocalCluster.Shared.class)
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
@Tag("slow")
final class ShardedSearchIT {
  private static final int DIMENSIONS = 128;
  private static final int LOADED = 20_000;
  private static final int BATCH = 4000;
  private static final int K = 10;

  private final float[][] rows = TestVectors.generate(LOADED + 500, DIMENSIONS, 1);
  private final float[][] queries = TestVectors.generate(20, DIMENSIONS, 2);
  private final List<int[]> rankings =
      Stream.of(queries).map(query -> TestVectors.rank(rows, query)).toList();
  private final BitSet live = new BitSet();
  private LocalCluster cluster;
  private Api api;

  @BeforeAll
  void createIndex(LocalCluster shared) {
    cluster = shared;
    api = cluster.api();
    api.create(
        "sharded",
        "'number_of_shards':2,'number_of_replicas':1,'refresh_interval':-1",
        """
        '_source':{'enabled':false},
        'properties':{'v':{'type':'winnow_vector','dimensions':%d},'bucket':{'type':'integer'}}
        """
            .formatted(DIMENSIONS));
    for (int from = 0; from < LOADED; from += BATCH) {
      load(from, from + BATCH);
    }
  }

  private void load(int from, int to) {
    api.load(
        "sharded",
        from,
        to,
        row -> "{'v':%s,'bucket':%d}".formatted(TestVectors.base64(rows[row]), bucket(row)));
    live.set(from, to);
  }

  private static int bucket(int row) {
    return row % 997;
  }

  @Test
  @Order(1)
  void findsTheNearestAsLoaded() {
    assertThat(api.segments("sharded")).hasSizeGreaterThan(4);
    assertRecall();
  }

  @Test
  @Order(2)
  void bothNodesPrefetchUnlessToldNotTo() {
    for (JsonNode node : api.stats().nodes()) {
      assertThat(node.get("platform").asString()).contains("SIMD on").contains("madvise on");
    }

    Stats always = api.statsOf(() -> searchOnEachNode("always"));
    assertThat(always.perNode("runs")).hasSize(2).allMatch(runs -> runs > 0);
    assertThat(always.perNode("prefetched_pages")).isEqualTo(always.perNode("pages"));
    assertThat(always.total("wasted_pages")).isZero();
    assertThat(api.stats().total("bytes_in_flight")).isZero();

    Stats never = api.statsOf(() -> searchOnEachNode("never"));
    assertThat(never.perNode("pages")).isEqualTo(always.perNode("pages"));
    assertThat(never.total("prefetched_pages")).isZero();
  }

  private void searchOnEachNode(String prefetch) {
    String body = request(queries[0], ",'prefetch':'" + prefetch + "'");
    for (Api node : List.of(api, cluster.secondNode())) {
      assertThat(Api.ids(node.call("POST /sharded/_search?preference=_only_local", body)))
          .hasSize(K);
    }
  }

  @Test
  @Order(3)
  void eachShardSearchesOnceThoughItAlsoFetches() {
    Stats work = api.statsOf(() -> api.search("sharded", request(queries[0], "")));
    assertThat(work.total("searches")).isEqualTo(2);
  }

  @Test
  @Order(4)
  void bigBatchesArePrefetchedOnTheIndexSearcherPool() {
    String deep = ",'oversample':100,'prefetch':";
    long start = indexSearcherTasks();
    api.search("sharded", request(queries[0], deep + "'never'"));
    long withoutPrefetch = indexSearcherTasks() - start;
    api.search("sharded", request(queries[0], deep + "'always'"));
    assertThat(indexSearcherTasks() - start - withoutPrefetch).isGreaterThan(withoutPrefetch);
  }

  private long indexSearcherTasks() {
    return api.call("GET /_cat/thread_pool/index_searcher?format=json&h=completed,active,queue")
        .valueStream()
        .flatMap(JsonNode::valueStream)
        .mapToLong(JsonNode::asLong)
        .sum();
  }

  @Test
  @Order(5)
  void neverFindsWhatWasDeleted() {
    var lines = new StringBuilder();
    for (int[] ranking : rankings) {
      for (String id : first(5, ranking, live::get)) {
        lines.append("{'delete':{'_id':'").append(id).append("'}}\n");
        live.clear(Integer.parseInt(id));
      }
    }
    api.call("POST /sharded/_bulk?refresh=true", lines.toString());
    assertRecall();
  }

  @Test
  @Order(6)
  void findsTheNearestThroughGraphsAfterAForceMerge() {
    api.forceMerge("sharded");
    assertThat(api.segments("sharded")).hasSize(4);
    assertRecall();

    // A scan would score the code of every vector in both shards.
    Stats work = api.statsOf(() -> api.search("sharded", request(queries[0], "")));
    assertThat(work.total("visited")).isBetween(1L, LOADED / 2L);
  }

  @Test
  @Order(7)
  void findsTheNearestAndTakesWritesAfterANodeIsKilled() {
    cluster.killSecondNode();
    api.call("GET /_cluster/health/sharded?wait_for_nodes=1&wait_for_status=yellow&timeout=5m");
    assertRecall();

    load(LOADED, rows.length);
    assertThat(Api.ids(api.search("sharded", request(rows[LOADED], "")))).startsWith("" + LOADED);
    assertThat(api.call("GET /sharded/_count").get("count").asInt()).isEqualTo(live.cardinality());
  }

  private void assertRecall() {
    assertRecall("", _ -> true);
    // About 70%, 10% and 0.1% of the documents.
    for (int limit : new int[] {700, 100, 1}) {
      assertRecall(
          ",'filter':{'range':{'bucket':{'lt':" + limit + "}}}", row -> bucket(row) < limit);
    }
  }

  private void assertRecall(String filter, IntPredicate passes) {
    IntPredicate isEligible = passes.and(live::get);
    long found = 0;
    for (int i = 0; i < queries.length; i++) {
      float[] query = queries[i];
      JsonNode result = api.search("sharded", request(query, filter));
      assertThat(Api.ids(result)).hasSize(K).doesNotHaveDuplicates();
      for (JsonNode hit : result.at("/hits/hits")) {
        int row = hit.get("_id").asInt();
        assertThat(row).matches(isEligible::test, "is live and passes " + filter);
        assertThat(hit.get("_score").asDouble())
            .isCloseTo((1 + TestVectors.cosine(query, rows[row])) / 2, within(1e-5));
      }
      List<String> truth = first(K, rankings.get(i), isEligible);
      found += Api.ids(result).stream().filter(truth::contains).count();
    }
    assertThat((double) found / (K * queries.length))
        .as("recall%s", filter)
        .isGreaterThanOrEqualTo(0.97);
  }

  private static List<String> first(int count, int[] ranking, IntPredicate isEligible) {
    return IntStream.of(ranking).filter(isEligible).limit(count).mapToObj(String::valueOf).toList();
  }

  private static String request(float[] query, String options) {
    return "{'query':{'winnow':{'field':'v','vector':%s,'k':%d%s}}}"
        .formatted(TestVectors.array(query), K, options);
  }
}
