package dev.winnow.rerank.recall;

import static org.assertj.core.api.Assertions.assertThat;

import dev.winnow.rerank.QueryContext;
import dev.winnow.rerank.format.Winnow1VectorsFormat;
import dev.winnow.rerank.prefetch.Backoff;
import dev.winnow.rerank.prefetch.Prefetcher;
import dev.winnow.rerank.rescore.Rescorer;
import java.io.IOException;
import java.util.List;
import java.util.Random;
import org.apache.lucene.document.KnnFloatVectorField;
import org.apache.lucene.index.DirectoryReader;
import org.apache.lucene.index.IndexWriter;
import org.apache.lucene.index.IndexWriterConfig;
import org.apache.lucene.search.IndexSearcher;
import org.apache.lucene.store.ByteBuffersDirectory;
import org.apache.lucene.tests.util.TestUtil;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

class CalibratorTest {
  private final Random random = new Random(1);

  private float[] vector() {
    float[] vector = new float[32];
    for (int i = 0; i < vector.length; i++) {
      vector[i] = (float) random.nextGaussian();
    }
    return vector;
  }

  @Test
  @Tag("slow")
  void queriesThatOnlyStandInForRealOnesLeaveTheWalkRoom() throws IOException {
    var config =
        new IndexWriterConfig()
            .setCodec(TestUtil.alwaysKnnVectorsFormat(new Winnow1VectorsFormat()));
    try (var directory = new ByteBuffersDirectory();
        var writer = new IndexWriter(directory, config)) {
      for (int i = 0; i < 30_000; i++) {
        writer.addDocument(List.of(new KnnFloatVectorField("v", vector())));
      }
      try (var reader = DirectoryReader.open(writer)) {
        var calibrator = new Calibrator("v", 10);
        var rescorer = new Rescorer(new Prefetcher(), Backoff.adaptive());
        for (int i = 0; i < 300; i++) {
          calibrator.add(new IndexSearcher(reader), rescorer, vector(), -1, new QueryContext());
        }
        // These vectors are too narrow to be quantized, so every miss is the walk's.
        RecallCurve.Point point = calibrator.fit(0.9, false).getFirst().pointFor(0.9);
        assertThat(1 - point.recall()).isPositive().isLessThan(0.1 / 1.4);
      }
    }
  }
}
