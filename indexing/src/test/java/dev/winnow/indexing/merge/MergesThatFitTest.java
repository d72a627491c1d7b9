package dev.winnow.indexing.merge;

import static dev.winnow.rerank.format.Winnow1VectorsFormat.DEFAULT_GRAPH_THRESHOLD;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.Collections;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.lucene.document.Document;
import org.apache.lucene.index.DirectoryReader;
import org.apache.lucene.index.IndexWriter;
import org.apache.lucene.index.IndexWriterConfig;
import org.apache.lucene.index.SerialMergeScheduler;
import org.apache.lucene.store.ByteBuffersDirectory;
import org.junit.jupiter.api.Test;

class MergesThatFitTest {
  @Test
  void mergesWaitUntilTheDiskHasRoomForThem() throws IOException {
    AtomicLong spare = new AtomicLong(100);
    IndexWriterConfig config =
        new IndexWriterConfig()
            .setMergePolicy(new MergesThatFit(spare::get, () -> false))
            .setMergeScheduler(new SerialMergeScheduler())
            .setMaxFullFlushMergeWaitMillis(0);
    try (IndexWriter writer = new IndexWriter(new ByteBuffersDirectory(), config)) {
      for (int i = 0; i < 30; i++) {
        writer.addDocument(new Document());
        writer.flush();
      }
      writer.maybeMerge();
      assertThat(segments(writer)).isEqualTo(30);
      spare.set(1 << 20);
      writer.maybeMerge();
      assertThat(segments(writer)).isLessThan(15);
    }
  }

  @Test
  void segmentsWithoutAGraphAreJoinedOnRequestOrBesideSearches() throws IOException {
    AtomicBoolean searched = new AtomicBoolean();
    IndexWriterConfig config =
        new IndexWriterConfig()
            .setMergePolicy(new MergesThatFit(() -> Long.MAX_VALUE, searched::get))
            .setMergeScheduler(new SerialMergeScheduler());
    try (IndexWriter writer = new IndexWriter(new ByteBuffersDirectory(), config)) {
      for (int size : new int[] {DEFAULT_GRAPH_THRESHOLD, DEFAULT_GRAPH_THRESHOLD - 2, 1}) {
        writer.addDocuments(Collections.nCopies(size, new Document()));
        writer.flush();
      }
      writer.maybeMerge();
      assertThat(segments(writer)).as("one record short").isEqualTo(3);
      writer.addDocument(new Document());
      writer.flush();
      assertThat(segments(writer)).as("a flush alone does not ask").isEqualTo(4);
      writer.maybeMerge();
      assertThat(segments(writer)).isEqualTo(2);

      searched.set(true);
      for (int i = 0; i < 2; i++) {
        writer.addDocuments(Collections.nCopies(DEFAULT_GRAPH_THRESHOLD / 2, new Document()));
        writer.flush();
      }
      assertThat(segments(writer)).as("beside searches a flush is enough").isEqualTo(3);
    }
  }

  private static int segments(IndexWriter writer) throws IOException {
    try (DirectoryReader reader = DirectoryReader.open(writer)) {
      return reader.leaves().size();
    }
  }
}
