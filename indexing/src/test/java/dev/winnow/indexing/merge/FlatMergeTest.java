package dev.winnow.indexing.merge;

import static dev.winnow.indexing.merge.MergePlanner.MAX_FLAT_SEGMENTS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.winnow.indexing.merge.Activity.State;
import dev.winnow.indexing.merge.Activity.Writes;
import dev.winnow.indexing.model.CollectionSpec;
import dev.winnow.indexing.record.DocumentLayout;
import dev.winnow.rerank.Metric;
import dev.winnow.rerank.internal.segment.SegmentVectors;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Random;
import org.apache.lucene.document.KnnFloatVectorField;
import org.apache.lucene.index.DirectoryReader;
import org.apache.lucene.index.IndexWriter;
import org.apache.lucene.index.IndexWriterConfig;
import org.apache.lucene.index.LeafReader;
import org.apache.lucene.index.LeafReaderContext;
import org.apache.lucene.store.ByteBuffersDirectory;
import org.apache.lucene.store.Directory;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Tag("slow")
@Timeout(value = 300, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class FlatMergeTest {
  private static final CollectionSpec SETTINGS = new CollectionSpec(2, Metric.EUCLIDEAN, 1);
  private static final String FIELD = "vector";
  private static final int FLUSHED = 1_024;
  private static final int RECORDS = MAX_FLAT_SEGMENTS * FLUSHED;

  private final Directory directory = new ByteBuffersDirectory();
  private final MergeResources resources =
      new MergeResources(
          new SpareCores(2),
          new MergeBudget(() -> 1L << 40, 0, () -> 1L << 40, () -> 1L << 40, 4),
          1,
          null);
  private final WinnowMergePolicy merges =
      new WinnowMergePolicy("c", 2, resources, () -> new State(false, Writes.ARRIVING));

  @Test
  void aLongLoadIsJoinedWithoutAGraphAndStillAwaitsOneAfterARestart() throws Exception {
    Random random = new Random(1);
    try (IndexWriter writer = open()) {
      for (int i = 0; i < RECORDS; i++) {
        float[] vector = {random.nextFloat(), random.nextFloat()};
        writer.addDocument(List.of(new KnnFloatVectorField(FIELD, vector)));
      }
      while (!writer.getMergingSegments().isEmpty()) {
        Thread.sleep(5);
      }
    }
    try (DirectoryReader reader = DirectoryReader.open(directory)) {
      LeafReader joined =
          reader.leaves().stream()
              .map(LeafReaderContext::reader)
              .max(Comparator.comparingInt(LeafReader::maxDoc))
              .orElseThrow();
      assertThat(joined.maxDoc()).isEqualTo(RECORDS / 2);
      assertThat(SegmentVectors.of(joined, FIELD).layout().hasGraph()).isFalse();
      assertThat(WinnowMergePolicy.awaitingGraph(reader)).isEqualTo(RECORDS);
    }

    try (IndexWriter writer = open()) {
      merges.compact(writer, Duration.ofMinutes(1));
    }
    try (DirectoryReader reader = DirectoryReader.open(directory)) {
      LeafReader only = reader.leaves().getFirst().reader();
      assertThat(SegmentVectors.of(only, FIELD).layout().hasGraph()).isTrue();
      assertThat(WinnowMergePolicy.awaitingGraph(reader)).isZero();
    }
  }

  private IndexWriter open() throws Exception {
    IndexWriterConfig config =
        new IndexWriterConfig()
            .setCodec(DocumentLayout.codec(new CollectionVectorsFormat(SETTINGS)))
            .setUseCompoundFile(false)
            .setMaxBufferedDocs(FLUSHED);
    return new IndexWriter(directory, merges.configure(config, () -> {}));
  }
}
