package dev.winnow.rerank.format;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.List;
import org.apache.lucene.codecs.KnnVectorsFormat;
import org.apache.lucene.codecs.lucene104.Lucene104Codec;
import org.apache.lucene.document.KnnFloatVectorField;
import org.apache.lucene.index.DirectoryReader;
import org.apache.lucene.index.IndexWriter;
import org.apache.lucene.index.IndexWriterConfig;
import org.apache.lucene.search.IndexSearcher;
import org.apache.lucene.search.KnnFloatVectorQuery;
import org.apache.lucene.search.Query;
import org.apache.lucene.store.ByteBuffersDirectory;
import org.apache.lucene.store.Directory;
import org.junit.jupiter.api.Test;

class HeapIndexTest {
  @Test
  void aSmallIndexInTheHeapTakesNoBudgetThatOnlyClosingWouldReturn() throws IOException {
    float[] vector = {1, 2, 3};
    IndexWriterConfig config =
        new IndexWriterConfig()
            .setCodec(
                new Lucene104Codec() {
                  @Override
                  public KnnVectorsFormat getKnnVectorsFormatForField(String field) {
                    return new Winnow1VectorsFormat();
                  }
                });
    long before = ResidentMemory.usedBytes();
    try (Directory directory = new ByteBuffersDirectory();
        IndexWriter writer = new IndexWriter(directory, config)) {
      writer.addDocument(List.of(new KnnFloatVectorField("v", vector)));
      try (DirectoryReader reader = DirectoryReader.open(writer)) {
        Query query = new KnnFloatVectorQuery("v", vector, 1);
        assertThat(new IndexSearcher(reader).search(query, 1).scoreDocs).hasSize(1);
        assertThat(ResidentMemory.usedBytes()).isEqualTo(before);
      }
    }
  }
}
