package dev.winnow.indexing.search;

import static org.assertj.core.api.Assertions.assertThat;

import dev.winnow.indexing.model.CollectionSpec;
import dev.winnow.rerank.Metric;
import dev.winnow.rerank.QueryContext;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.apache.lucene.search.IndexSearcher;
import org.apache.lucene.search.Query;
import org.apache.lucene.search.ScoreMode;
import org.apache.lucene.search.Weight;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class TextQueryTest {
  @Test
  void aQueryThatWaitsInABatchHoldsNoWeights(@TempDir Path path) throws IOException {
    try (SearchFixture index = new SearchFixture(path, 2, Metric.COSINE)) {
      index.put("a", new float[] {1, 0}, "red fox", null);
      index.flush();
      IndexSearcher view = index.acquire(false);
      List<Query> weighed = new ArrayList<>();
      IndexSearcher watched =
          new IndexSearcher(view.getIndexReader()) {
            @Override
            public Weight createWeight(Query query, ScoreMode mode, float boost)
                throws IOException {
              weighed.add(query);
              return super.createWeight(query, mode, boost);
            }
          };
      TextQuery query = new TextQuery(watched, new CollectionSpec(2, Metric.COSINE, 1), "red fox");
      assertThat(weighed).isEmpty();
      assertThat(query.scorer(new QueryContext()).best(1, null).docs()).containsExactly(0);
      assertThat(weighed).isNotEmpty();
      index.release(view);
    }
  }
}
