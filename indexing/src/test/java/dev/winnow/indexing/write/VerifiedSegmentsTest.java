package dev.winnow.indexing.write;

import static org.assertj.core.api.Assertions.assertThat;

import dev.winnow.indexing.search.SearchFixture;
import dev.winnow.rerank.Metric;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class VerifiedSegmentsTest {
  private final VerifiedSegments verified = new VerifiedSegments();

  @Test
  void aSegmentIsReadOnceWhateverIsDeletedFromIt(@TempDir Path path) throws IOException {
    try (SearchFixture index = new SearchFixture(path, 2, Metric.COSINE)) {
      for (int i = 0; i < 10; i++) {
        index.put("r" + i, 1, i);
      }
      assertThat(segmentsRead(index)).isOne();
      assertThat(segmentsRead(index)).isZero();
      index.put("r0", 2, 1);
      assertThat(segmentsRead(index)).isOne();
    }
  }

  private int segmentsRead(SearchFixture index) throws IOException {
    index.flush();
    return index.searcher.read(null, view -> verified.verify(view.reader()));
  }
}
