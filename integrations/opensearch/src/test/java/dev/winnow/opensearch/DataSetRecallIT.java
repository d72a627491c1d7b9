package dev.winnow.opensearch;

import static org.assertj.core.api.Assertions.assertThat;

import dev.winnow.loader.rows.Role;
import dev.winnow.loader.rows.VectorFiles;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;

/**
 * Compares the cluster's recall@10 with a single server's, both at default settings, on the
 * base.npy, queries.npy and truth.npy (by cosine) in the directory that {@code -Dwinnow.data}
 * names. It also prints the bytes and pages from which a cluster is sized.
 */
@EnabledIfSystemProperty(named = "winnow.data", matches = ".+")
@ExtendWith(LocalCluster.Shared.class)
@Tag("slow")
final class DataSetRecallIT {
  private static final int K = 10;
  private static final int BATCH = 2000;

  private final float[][] base;
  private final float[][] queries;
  private final int[][] truth;

  DataSetRecallIT() throws IOException {
    Path data = Path.of(System.getProperty("winnow.data"));
    base = VectorFiles.readVectors(data.resolve("base.npy"), Role.BASE);
    queries = VectorFiles.readVectors(data.resolve("queries.npy"), Role.QUERIES);
    truth = VectorFiles.readTruth(data.resolve("truth.npy"));
  }

  @Test
  void theClusterLosesNoMoreThanAHundredthOfRecall(LocalCluster cluster, @TempDir Path dir)
      throws IOException {
    Api api = cluster.api();
    Stats empty = api.stats();
    api.create(
        "measured",
        "'number_of_shards':2",
        "'_source':{'enabled':false},'properties':{'v':{'type':'winnow_vector','dimensions':%d}}"
            .formatted(base[0].length));
    for (int from = 0; from < base.length; from += BATCH) {
      int to = Math.min(from + BATCH, base.length);
      api.load("measured", from, to, row -> "{'v':" + TestVectors.base64(base[row]) + "}");
    }
    double asLoaded = measureCluster(api, empty, "as loaded");
    api.forceMerge("measured");
    double merged = measureCluster(api, empty, "merged");

    assertThat(Math.min(asLoaded, merged)).isGreaterThanOrEqualTo(measureServer(dir) - 0.01);
  }

  private double measureCluster(Api api, Stats empty, String state) {
    Stats before = api.stats();
    double recall =
        recall(
            query ->
                Api.ids(
                    api.search(
                        "measured",
                        "{'query':{'winnow':{'field':'v','vector':%s}}}".formatted(query))));
    Stats work = api.stats().minus(before);
    double searches = work.total("searches");
    Stats stored = before.minus(empty);
    double vectors = stored.total("vectors");
    System.out.printf(
        "cluster, %s, %d segments: recall@10 %.4f; a shard's search: %.1f candidates, %.1f pages,"
            + " %.1f runs; a vector: %.1f bytes of RAM, %.1f of originals%n",
        state,
        api.segments("measured").size(),
        recall,
        work.total("candidates") / searches,
        work.total("pages") / searches,
        work.total("runs") / searches,
        stored.total("ram_bytes") / vectors,
        stored.total("original_bytes") / vectors);
    return recall;
  }

  private double measureServer(Path dir) throws IOException {
    try (SingleServer server = new SingleServer(dir)) {
      Api api = server.api();
      for (int from = 0; from < base.length; from += BATCH) {
        api.call(
            "POST /bulk",
            IntStream.range(from, Math.min(from + BATCH, base.length))
                .mapToObj(
                    row -> "{'id':%d,'vector':%s}".formatted(row, TestVectors.base64(base[row])))
                .collect(Collectors.joining("\n")));
      }
      api.call("POST /compact");
      double recall =
          recall(
              query ->
                  api.call("POST /search", "{'vector':" + query + "}").findValuesAsString("id"));
      System.out.printf("single server, merged: recall@10 %.4f%n", recall);
      return recall;
    }
  }

  private double recall(Function<String, List<String>> search) {
    long found = 0;
    for (int i = 0; i < queries.length; i++) {
      List<String> hits = search.apply(TestVectors.base64(queries[i]));
      found += Arrays.stream(truth[i], 0, K).filter(row -> hits.contains("" + row)).count();
    }
    return (double) found / (K * queries.length);
  }
}
