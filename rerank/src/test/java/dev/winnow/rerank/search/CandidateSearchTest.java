package dev.winnow.rerank.search;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.winnow.rerank.Effort;
import dev.winnow.rerank.Metric;
import dev.winnow.rerank.QueryContext;
import dev.winnow.rerank.QueryTimeoutException;
import dev.winnow.rerank.SearchDepth;
import dev.winnow.rerank.TestIndex;
import dev.winnow.rerank.Vectors;
import dev.winnow.rerank.format.Winnow1VectorsFormat;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Random;
import java.util.function.IntPredicate;
import org.apache.lucene.codecs.KnnVectorsFormat;
import org.apache.lucene.store.MMapDirectory;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

@Tag("slow")
class CandidateSearchTest {
  private static final int QUERIES = 20;

  @TempDir Path path;

  private static float[][] base(float[][] all) {
    return Arrays.copyOf(all, all.length - QUERIES);
  }

  private static float[][] queries(float[][] all) {
    return Arrays.copyOfRange(all, all.length - QUERIES, all.length);
  }

  @ParameterizedTest
  @CsvSource({
    "COSINE, 1, 1", "EUCLIDEAN, 1, 1", "COSINE, 2, 1", "EUCLIDEAN, 2, 1", "DOT, 7, 1",
    "COSINE, 65, 1", "DOT, 65, 2", "EUCLIDEAN, 65, 4", "DOT, 384, 1", "EUCLIDEAN, 384, 1",
    "COSINE, 4096, 1"
  })
  void findsNeighborsAmongVectorsOfVeryDifferentLengths(Metric metric, int dimensions, int bits)
      throws IOException {
    float[][] all = Vectors.embeddings(dimensions > 1000 ? 3500 : 6000, dimensions, dimensions);
    Random random = new Random(1);
    for (float[] vector : all) {
      float scale = (float) Math.pow(10, random.nextDouble(-2, 2));
      for (int i = 0; i < dimensions; i++) {
        vector[i] *= scale;
      }
    }
    KnnVectorsFormat format = new Winnow1VectorsFormat(bits, 16, 100, 100);
    try (TestIndex index = new TestIndex(new MMapDirectory(path), metric, format, false)) {
      assertThat(index.load(base(all), 3).recall(queries(all), 10, null)).isGreaterThan(0.96);
      assertThat(index.merge().recall(queries(all), 10, null)).isGreaterThan(0.96);
      // This beam is so narrow that the graph is walked even in a segment this small.
      SearchDepth narrow = new SearchDepth(10, 64, 64);
      TestIndex.Outcome walked = index.measure(queries(all), 10, narrow, null);
      assertThat(walked.recall()).isGreaterThan(0.9);
      assertThat(walked.visited()).isLessThan(all.length / 2.0);
    }
  }

  @ParameterizedTest
  @EnumSource
  void theGraphFindsNeighborsWithoutVisitingMostCodes(Metric metric) throws IOException {
    float[][] all = Vectors.embeddings(12_000, 384, 1);
    try (TestIndex index = new TestIndex(path, metric).load(base(all), 1)) {
      assertThat(index.recall(queries(all), 10, null)).isGreaterThan(0.97);
      QueryContext context = new QueryContext();
      index.search(queries(all)[0], 10, null, context);
      assertThat(context.profile().visited()).isBetween(200L, 3000L);
      context = new QueryContext();
      for (float[] query : queries(all)) {
        index.search(query, 10, SearchDepth.of(10, null, null, 384, 1), null, context);
      }
      // Sorted by neighbourhood, candidates share pages; at random they would need 1.25 each.
      assertThat(context.profile().pages()).isLessThan(context.profile().candidates() * 11 / 10);
    }
  }

  @Test
  void underDotAShortQueryFindsWhatALongOneDoes() throws IOException {
    float[][] all = Vectors.embeddings(3000, 384, 8);
    for (float[] query : queries(all)) {
      for (int i = 0; i < query.length; i++) {
        query[i] *= 1e-4f;
      }
    }
    try (TestIndex index = new TestIndex(path, Metric.DOT).load(base(all), 2)) {
      assertThat(index.recall(queries(all), 10, null)).isGreaterThan(0.97);
    }
  }

  @Test
  void copiesOfOneVectorLeaveHalfTheListToOthers() throws IOException {
    float[][] all = Vectors.gaussian(1300, 64, 9);
    Arrays.fill(all, 300, 1300, all[0]);
    KnnVectorsFormat noGraph = new Winnow1VectorsFormat();
    try (TestIndex index = new TestIndex(new MMapDirectory(path), Metric.COSINE, noGraph, false)) {
      index.load(all, 1);
      for (int[] candidatesAndCopies : new int[][] {{6, 5}, {50, 25}, {800, 501}}) {
        SearchDepth depth = new SearchDepth(5, candidatesAndCopies[0], 1);
        int[] docs =
            CandidateSearch.find(
                    index.reader(), TestIndex.FIELD, all[0], depth, null, new QueryContext())
                .docs();
        assertThat(docs).hasSize(depth.candidates()).doesNotHaveDuplicates();
        assertThat(Arrays.stream(docs).filter(doc -> doc == 0 || doc >= 300))
            .hasSize(candidatesAndCopies[1]);
      }
    }
  }

  @Test
  void oneHugeVectorDoesNotSpoilTheOthers() throws IOException {
    float[][] all = Vectors.embeddings(3000, 128, 2);
    all[0][0] = 1e14f;
    all[1][0] = 3e25f;
    try (TestIndex index = new TestIndex(path, Metric.EUCLIDEAN).load(base(all), 1)) {
      assertThat(index.recall(queries(all), 10, null)).isGreaterThan(0.97);
    }
  }

  @Test
  void aVectorAndItsOppositeAloneAreBothFound() throws IOException {
    float[][] pair = new float[2][64];
    pair[0][1] = 2;
    pair[1][1] = -2;
    try (TestIndex index = new TestIndex(path, Metric.COSINE).load(pair, 1)) {
      assertThat(index.search(pair[1], 10, null, new QueryContext())).containsExactly(1, 0);
    }
  }

  @ParameterizedTest
  @ValueSource(ints = {4, 128})
  void amongTwentyThousandCopiesEachOtherVectorFindsItself(int dimensions) throws IOException {
    float[][] others = Vectors.gaussian(201, dimensions, 3);
    float[][] all = new float[20_200][];
    Arrays.setAll(all, id -> others[id % 101 == 0 ? id / 101 : 200]);
    try (TestIndex index = new TestIndex(path, Metric.COSINE).load(all, 2).merge()) {
      for (int id = 0; id < all.length; id += 101) {
        QueryContext context = new QueryContext();
        assertThat(index.search(all[id], 1, null, context)).containsExactly(id);
        assertThat(context.profile().visited()).isLessThan(400);
      }
      index.delete(1); // the copy that stands for the others in the graph
      assertThat(index.refresh().recall(new float[][] {others[200]}, 500, null)).isEqualTo(1);
      assertThat(index.recall(new float[][] {others[200]}, 10, id -> id > 20_190)).isEqualTo(1);
      assertThat(index.merge().recall(new float[][] {others[200]}, 500, null)).isEqualTo(1);
    }
  }

  @Test
  void filtersAndDeletionsNeverShortenTheList() throws IOException {
    float[][] all = Vectors.embeddings(24_000, 192, 4);
    float[][] queries = Arrays.copyOf(queries(all), 5);
    try (TestIndex index = new TestIndex(path, Metric.EUCLIDEAN).load(base(all), 2)) {
      for (int percent : new int[] {1, 10, 50, 90}) {
        assertThat(index.recall(queries, 10, id -> id % 100 < percent)).isGreaterThan(0.95);
      }
      assertThat(index.recall(queries, 100, id -> id % 2000 == 0)).isEqualTo(1);
      assertThat(index.search(queries[0], 10, _ -> false, new QueryContext())).isEmpty();
      for (int id : index.search(queries[0], 500, null, new QueryContext())) {
        index.delete(id);
      }
      assertThat(index.refresh().recall(queries, 10, null)).isGreaterThan(0.95);
      assertThat(index.search(queries[0], 30_000, null, new QueryContext())).hasSize(23_480);
    }
  }

  @Test
  void aFilterFarFromTheQueryCostsAtMostAScanAndAWalk() throws IOException {
    float[][] all = Vectors.embeddings(20_000, 256, 5);
    float[] query = queries(all)[0];
    try (TestIndex index = new TestIndex(path, Metric.COSINE).load(base(all), 1)) {
      double cutoff = index.truth(query, 6000, null)[5999];
      IntPredicate far = id -> Vectors.score(Metric.COSINE, query, all[id]) < cutoff;
      QueryContext context = new QueryContext();
      assertThat(index.search(query, 10, far, context)).hasSize(10);
      assertThat(context.profile().visited()).isBetween(13_980L, 19_000L);
    }
  }

  @Test
  void replacingAndMergingKeepTheRecallOfAFreshBuild(@TempDir Path freshPath) throws IOException {
    int size = 6000;
    float[][] all = Vectors.embeddings(size + 50 * 60 + 100, 32, 6);
    float[][] current = Arrays.copyOf(all, size);
    float[][] queries = Arrays.copyOfRange(all, all.length - 100, all.length);
    Random random = new Random(6);
    try (TestIndex worn = new TestIndex(path, Metric.COSINE).load(current, 1)) {
      for (int next = size; next < size + 50 * 60; next++) {
        int id = random.nextInt(size);
        current[id] = all[next];
        worn.put(id, all[next]);
        if ((next + 1) % 1500 == 0) {
          worn.merge();
        }
      }
      try (TestIndex fresh = new TestIndex(freshPath, Metric.COSINE).load(current, 1)) {
        assertThat(worn.recall(queries, 10, null))
            .isGreaterThan(Math.max(0.97, fresh.recall(queries, 10, null) - 0.01));
        assertThat(worn.measure(queries, 10, Effort.forRecall(0.98), null).visited())
            .isLessThan(size / 3.0);
      }
    }
  }

  @Test
  void aPassedDeadlineThrowsAndAWrongDimensionIsNamed() throws IOException {
    float[][] vectors = Vectors.embeddings(200, 64, 7);
    try (TestIndex index = new TestIndex(path, Metric.COSINE).load(vectors, 1)) {
      assertThatThrownBy(() -> index.search(vectors[0], 1, null, new QueryContext(() -> true)))
          .isInstanceOf(QueryTimeoutException.class);
      assertThatThrownBy(() -> index.search(new float[3], 1, null, new QueryContext()))
          .hasMessage("the query has 3 dimensions, but field \"vector\" has 64");
    }
  }
}
