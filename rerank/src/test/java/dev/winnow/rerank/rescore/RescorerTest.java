package dev.winnow.rerank.rescore;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.winnow.rerank.DocFilter;
import dev.winnow.rerank.Metric;
import dev.winnow.rerank.Platform;
import dev.winnow.rerank.Profile;
import dev.winnow.rerank.QueryContext;
import dev.winnow.rerank.ScoredDocs;
import dev.winnow.rerank.SearchDepth;
import dev.winnow.rerank.Shortlist;
import dev.winnow.rerank.TestIndex;
import dev.winnow.rerank.Vectors;
import dev.winnow.rerank.os.PageCache;
import dev.winnow.rerank.prefetch.Backoff;
import dev.winnow.rerank.prefetch.Prefetcher;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.lucene.document.NumericDocValuesField;
import org.apache.lucene.index.LeafReader;
import org.apache.lucene.index.SegmentReader;
import org.apache.lucene.index.SortingCodecReader;
import org.apache.lucene.search.AcceptDocs;
import org.apache.lucene.search.FloatVectorSimilarityQuery;
import org.apache.lucene.search.IndexSearcher;
import org.apache.lucene.search.KnnCollector;
import org.apache.lucene.search.KnnFloatVectorQuery;
import org.apache.lucene.search.Query;
import org.apache.lucene.search.Sort;
import org.apache.lucene.search.SortField;
import org.apache.lucene.search.TopKnnCollector;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** The build also runs this with SIMD and madvise switched off. */
class RescorerTest {
  private static final String FIELD = TestIndex.FIELD;

  @TempDir Path path;
  private final Rescorer rescorer = new Rescorer(new Prefetcher(), Backoff.adaptive());

  private ScoredDocs rescore(Rescorer with, TestIndex index, float[] query, int... docs)
      throws IOException {
    return with.rescore(index.searcher(), FIELD, new Shortlist(query, docs), new QueryContext());
  }

  @Test
  void startUpSaysWhichPathsAreOff() {
    boolean plain = "false".equals(System.getProperty("winnow.madvise"));
    assertThat(Platform.describe()).contains(plain ? "SIMD off (add --add-modules" : "SIMD on");
    assertThat(Platform.describe().contains("madvise off")).isEqualTo(!PageCache.isSupported());
    assertThat(plain && PageCache.isSupported()).isFalse();
  }

  @ParameterizedTest
  @EnumSource
  void scoresAgreeWithFloat64(Metric metric) throws IOException {
    for (int dimensions : new int[] {1, 7, 16, 65, 1024, 4096}) {
      float[][] vectors = Vectors.embeddings(51, dimensions, dimensions);
      float[] query = vectors[50];
      vectors[0] = query.clone();
      vectors[0][0] = Math.nextUp(query[0]);
      for (int i = 0; i < dimensions; i++) {
        vectors[1][i] *= 1e-24f;
        vectors[2][i] *= 1e20f;
      }
      try (TestIndex index =
          new TestIndex(path.resolve("d" + dimensions), metric).load(vectors, 2)) {
        ScoredDocs scored = rescore(rescorer, index, query, IntStream.range(0, 51).toArray());
        assertThat(scored.docs()).hasSize(51);
        for (int i = 0; i < 51; i++) {
          float[] vector = vectors[scored.docs()[i]];
          double truth = Vectors.score(metric, query, vector);
          double scale =
              switch (metric) {
                case COSINE -> 1;
                case DOT -> Math.sqrt(Vectors.dot(query, query) * Vectors.dot(vector, vector));
                case EUCLIDEAN -> Math.abs(truth);
              };
          assertThat((double) scored.scores()[i]).isCloseTo(truth, within(1e-5 * scale));
          assertThat(scored.scores()[i]).isLessThanOrEqualTo(scored.scores()[Math.max(0, i - 1)]);
        }
      }
    }
  }

  @Test
  void aScoreIsTheSameUnderEveryPolicyInAnyCompanyAndOnceCompiled() throws IOException {
    float[][] vectors = Vectors.embeddings(600, 200, 1);
    int[] docs = new Random(1).ints(0, 600).distinct().limit(301).toArray();
    try (TestIndex index = new TestIndex(path, Metric.COSINE).load(vectors, 3)) {
      ScoredDocs first = rescore(rescorer, index, vectors[0], docs);
      for (Backoff backoff :
          List.of(
              Backoff.never(),
              Backoff.always(),
              Backoff.adaptive(),
              Backoff.ifMissing(),
              Backoff.powerOfTwo(),
              Backoff.slowClimb())) {
        for (int round = 0; round < 60; round++) {
          Rescorer capped = new Rescorer(new Prefetcher(round * 4096L, round), backoff);
          ScoredDocs again = rescore(capped, index, vectors[0], docs);
          assertThat(again.docs()).isEqualTo(first.docs());
          assertThat(again.scores()).isEqualTo(first.scores());
        }
      }
      for (int i = 0; i < docs.length; i++) {
        assertThat(rescore(rescorer, index, vectors[0], first.docs()[i]).scores())
            .containsExactly(first.scores()[i]);
      }
    }
  }

  @Test
  void aScanIsExactKeepsTiesAndSkipsWhatIsFilteredOrDeleted() throws IOException {
    float[][] vectors = Vectors.gaussian(9000, 40, 2);
    vectors[8002] = vectors[8004] = vectors[8006] = vectors[2];
    try (TestIndex index = new TestIndex(path, Metric.EUCLIDEAN).load(vectors, 2)) {
      index.delete(8004);
      index.refresh();
      DocFilter even = index.filter(id -> id % 2 == 0);
      QueryContext context = new QueryContext();
      assertThat(rescorer.scan(index.searcher(), FIELD, vectors[2], 1, even, context).docs())
          .containsExactly(2, 8002, 8006);
      assertThat(context.profile().candidates()).isEqualTo(4499);

      float[] scores =
          rescorer.scan(index.searcher(), FIELD, vectors[1], 20, null, context).scores();
      double[] truth = index.truth(vectors[1], 20, null);
      for (int i = 0; i < 20; i++) {
        assertThat((double) scores[i]).isCloseTo(truth[i], within(1e-4));
      }
    }
  }

  @Test
  void bothStagesAsOneQueryAgreeWithLucenesKnnQueryOnTheSameField() throws IOException {
    float[][] vectors = Vectors.embeddings(900, 96, 3);
    try (TestIndex index = new TestIndex(path, Metric.DOT).load(vectors, 3)) {
      Query filter = NumericDocValuesField.newSlowRangeQuery("id", 100, 700);
      List<Profile> profiles = new ArrayList<>();
      SearchDepth depth = new SearchDepth(5, 200, 200);
      Query ours =
          new WinnowVectorQuery(FIELD, vectors[0], 5, depth, filter, rescorer, profiles::add);
      Query stock = new KnnFloatVectorQuery(FIELD, vectors[0], 5, filter);
      assertThat(index.searcher().search(ours, 10).scoreDocs)
          .usingRecursiveComparison()
          .isEqualTo(index.searcher().search(stock, 10).scoreDocs);
      assertThat(profiles).extracting(Profile::candidates).containsExactly(200L);
    }
  }

  @Test
  void lucenesRadiusQueryGetsEverythingWithinTheRadius() throws Exception {
    // In Lucene 10.6 the class is abstract, and a subclass does what it does in 10.5.
    Class<?> type =
        Stream.of(FloatVectorSimilarityQuery.class.getClasses())
            .filter(nested -> nested.getSimpleName().equals("Adaptive"))
            .findAny()
            .orElse(FloatVectorSimilarityQuery.class);
    float[][] vectors = Vectors.embeddings(1500, 384, 4);
    try (TestIndex index = new TestIndex(path, Metric.COSINE).load(vectors, 1)) {
      double[] truth = index.truth(vectors[0], 501, null);
      float radius = (float) (1 + (truth[499] + truth[500]) / 2) / 2;
      Object query =
          type.getConstructor(String.class, float[].class, float.class)
              .newInstance(FIELD, vectors[0], radius);
      assertThat(index.searcher().count((Query) query)).isBetween(490, 500);
    }
  }

  /** A radius collector that sees few hits under its radius makes the search start again. */
  @Test
  void aCollectorIsAlsoOfferedTheRescoredDocsThatAreNotAmongTheBest() throws IOException {
    float[][] vectors = Vectors.gaussian(1500, 384, 4);
    List<Float> offered = new ArrayList<>();
    KnnCollector collector =
        new TopKnnCollector(10, Integer.MAX_VALUE) {
          @Override
          public boolean collect(int doc, float similarity) {
            offered.add(similarity);
            return super.collect(doc, similarity);
          }
        };
    try (TestIndex index = new TestIndex(path, Metric.COSINE).load(vectors, 1)) {
      LeafReader leaf = index.searcher().getIndexReader().leaves().getFirst().reader();
      leaf.searchNearestVectors(
          FIELD, vectors[0], collector, AcceptDocs.fromLiveDocs(null, leaf.maxDoc()));
    }
    assertThat(offered).hasSizeGreaterThan(20).isSorted();
  }

  @Test
  void aSortedViewOfASegmentIsScoredByItsOwnDocIds() throws IOException {
    float[][] vectors = Vectors.gaussian(50, 8, 5);
    try (TestIndex index = new TestIndex(path, Metric.EUCLIDEAN).load(vectors, 1)) {
      Sort backwards = new Sort(new SortField("id", SortField.Type.LONG, true));
      SegmentReader segment = (SegmentReader) index.reader().leaves().getFirst().reader();
      IndexSearcher sorted = new IndexSearcher(SortingCodecReader.wrap(segment, backwards));
      assertThat(rescorer.readVerified(sorted, FIELD, new int[] {0}, new QueryContext())[0])
          .isEqualTo(vectors[49]);
    }
  }
}
