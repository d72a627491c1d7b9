package dev.winnow.indexing.search;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.winnow.indexing.search.SearchOutcome.ScoredRecord;
import dev.winnow.rerank.Metric;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.apache.lucene.search.CollectionStatistics;
import org.apache.lucene.search.IndexSearcher;
import org.apache.lucene.search.TermStatistics;
import org.apache.lucene.search.similarities.BM25Similarity;
import org.apache.lucene.search.similarities.Similarity;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The work and the heap that a search for words is spared. */
class TextQueryTest {
  private static final float[] VECTOR = {1, 0};

  private final CountingSimilarity similarity = new CountingSimilarity();

  @TempDir Path path;

  @Test
  void aQueryThatWaitsInABatchHoldsNoWeights() throws IOException {
    try (SearchFixture index = new SearchFixture(path, 2, Metric.COSINE)) {
      index.put("a", VECTOR, "red fox", null);
      watch(index);
      SearchSpec words = SearchSpec.builder().text("red fox").build();
      SearchSpec unfit = SearchSpec.builder().vector(new float[] {1, 0, 0}).build();
      assertThatThrownBy(() -> index.searcher.searchAll(List.of(words, unfit)))
          .hasMessageContaining("searches[1]");
      assertThat(similarity.weights).isZero();
      index.searcher.searchAll(List.of(words));
      assertThat(similarity.weights).isPositive();
    }
  }

  @Test
  void aSearchByWordsAloneSkipsTextsThatCannotCompete() throws IOException {
    int texts = 10_000;
    try (SearchFixture index = new SearchFixture(path, 2, Metric.COSINE)) {
      index.put("best", VECTOR, "red fox", null);
      for (int i = 1; i < texts; i++) {
        index.put("r" + i, VECTOR, "a red fox in a longer text", null);
      }
      watch(index);
      for (String words : List.of("fox", "red fox")) {
        similarity.scores = 0;
        assertThat(index.hits(SearchSpec.builder().text(words).k(1)))
            .extracting(ScoredRecord::id)
            .containsExactly("best");
        assertThat(similarity.scores).as(words).isPositive().isLessThan(texts / 2);
      }
    }
  }

  private void watch(SearchFixture index) throws IOException {
    index.flush();
    IndexSearcher view = index.acquire(false);
    view.setSimilarity(similarity);
    index.release(view);
  }

  private static final class CountingSimilarity extends Similarity {
    int weights;
    int scores;

    @Override
    public SimScorer scorer(float boost, CollectionStatistics texts, TermStatistics... words) {
      weights++;
      SimScorer bm25 = new BM25Similarity().scorer(boost, texts, words);
      return new SimScorer() {
        @Override
        public float score(float freq, long norm) {
          scores++;
          return bm25.score(freq, norm);
        }
      };
    }
  }
}
