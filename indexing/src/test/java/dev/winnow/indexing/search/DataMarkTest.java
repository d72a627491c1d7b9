package dev.winnow.indexing.search;

import static org.assertj.core.api.Assertions.assertThat;

import dev.winnow.indexing.search.Calibration.DataMark;
import java.io.IOException;
import java.util.List;
import org.apache.lucene.index.DirectoryReader;
import org.apache.lucene.index.IndexWriter;
import org.apache.lucene.index.IndexWriterConfig;
import org.apache.lucene.index.SerialMergeScheduler;
import org.apache.lucene.store.ByteBuffersDirectory;
import org.junit.jupiter.api.Test;

class DataMarkTest {
  @Test
  void aMergeThatBeganBeforeTheMarkIsStillAChange() throws IOException {
    DataMark[] duringMerge = new DataMark[1];
    IndexWriter[] writer = new IndexWriter[1];
    var config =
        new IndexWriterConfig()
            .setMergeScheduler(new SerialMergeScheduler())
            .setMaxFullFlushMergeWaitMillis(0)
            // The merged segment has its name when it is warmed, and no reader sees it yet.
            .setMergedSegmentWarmer(
                _ -> {
                  writer[0].addDocument(List.of());
                  try (var reader = DirectoryReader.open(writer[0])) {
                    duringMerge[0] = DataMark.of(reader);
                  }
                });
    try (var directory = new ByteBuffersDirectory();
        var open = new IndexWriter(directory, config)) {
      writer[0] = open;
      for (int segment = 0; segment < 3; segment++) {
        open.addDocument(List.of());
        DirectoryReader.open(open).close();
      }
      open.forceMerge(1);
      try (var reader = DirectoryReader.open(open)) {
        assertThat(duringMerge[0].changedShare(reader)).isEqualTo(0.75);
        assertThat(DataMark.of(reader).changedShare(reader)).isZero();
      }
    }
  }
}
