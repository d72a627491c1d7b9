package dev.winnow.indexing.write;

import static org.assertj.core.api.Assertions.assertThat;

import dev.winnow.indexing.model.Change;
import dev.winnow.indexing.record.RecordFetcher;
import dev.winnow.indexing.search.SearchFixture;
import dev.winnow.rerank.Metric;
import dev.winnow.rerank.prefetch.Prefetcher;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.apache.lucene.search.IndexSearcher;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class OldRecordsTest {
  @ParameterizedTest
  @CsvSource({"10,32", "200000,3"})
  void aBatchEndsAtItsCountOrItsBytes(int textLength, int mostHeld, @TempDir Path path)
      throws IOException {
    try (SearchFixture index = new SearchFixture(path, 2, Metric.COSINE)) {
      List<Change> steps = new ArrayList<>();
      for (int i = 0; i < 40; i++) {
        index.put("r" + i, new float[] {1, i}, " ".repeat(textLength), null);
        steps.add(new Change.Update("r" + i, null, null, null));
      }
      index.flush();
      IndexSearcher view = index.acquire(false);
      OldRecords old = new OldRecords(new RecordFetcher(new Prefetcher()), view, steps, _ -> false);
      int held = 0;
      for (int i = 0; i < steps.size(); i++) {
        assertThat(old.get(i).vector()).containsExactly(1, i);
        held = Math.max(held, old.held());
      }
      index.release(view);
      assertThat(held).isEqualTo(mostHeld);
    }
  }
}
