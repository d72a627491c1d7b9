package dev.winnow.opensearch;

import static org.assertj.core.api.Assertions.assertThat;

import dev.winnow.rerank.Metric;
import dev.winnow.rerank.prefetch.Prefetcher;
import java.io.IOException;
import java.nio.FloatBuffer;
import java.util.List;
import java.util.Map;
import org.apache.lucene.codecs.KnnVectorsFormat;
import org.apache.lucene.codecs.lucene104.Lucene104Codec;
import org.apache.lucene.document.KnnFloatVectorField;
import org.apache.lucene.index.DirectoryReader;
import org.apache.lucene.index.IndexWriter;
import org.apache.lucene.index.IndexWriterConfig;
import org.apache.lucene.search.IndexSearcher;
import org.apache.lucene.search.Query;
import org.apache.lucene.search.ScoreMode;
import org.apache.lucene.store.ByteBuffersDirectory;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

final class DeferredQueryTest {
  private final NodeSearch node = new NodeSearch(new Prefetcher());
  private final VectorFieldType field =
      new VectorFieldType("v", new VectorShape(2, Metric.COSINE, 1, true), Map.of());
  private final Query nearestToX =
      node.query(
          field,
          new VectorSearch("v", FloatBuffer.wrap(new float[] {1, 0}), 1, null, null, null, "never"),
          null);
  private IndexWriter writer;

  @BeforeEach
  void open() throws IOException {
    var codec =
        new Lucene104Codec() {
          @Override
          public KnnVectorsFormat getKnnVectorsFormatForField(String name) {
            return field.format();
          }
        };
    writer = new IndexWriter(new ByteBuffersDirectory(), new IndexWriterConfig().setCodec(codec));
    add(1, 1);
  }

  @AfterEach
  void close() throws IOException {
    writer.close();
  }

  private void add(float... vector) throws IOException {
    writer.addDocument(List.of(new KnnFloatVectorField("v", vector, Metric.COSINE.similarity())));
  }

  @Test
  void searchesOnlyWhenHitsAreNeededAndOnceForEachReader() throws IOException {
    try (DirectoryReader reader = DirectoryReader.open(writer)) {
      var searcher = new IndexSearcher(reader);
      searcher.rewrite(nearestToX);
      assertThat(node.totals().searches()).isZero();

      assertThat(searcher.count(nearestToX)).isEqualTo(1);
      assertThat(searcher.search(nearestToX, 1).scoreDocs[0].doc).isZero();
      assertThat(node.totals().searches()).isEqualTo(1);
    }
    add(1, 0);
    try (DirectoryReader reader = DirectoryReader.open(writer)) {
      assertThat(new IndexSearcher(reader).search(nearestToX, 1).scoreDocs[0].doc).isEqualTo(1);
    }
  }

  @Test
  void isKeptOutOfThePerSegmentCache() throws IOException {
    try (DirectoryReader reader = DirectoryReader.open(writer)) {
      var weight = nearestToX.createWeight(new IndexSearcher(reader), ScoreMode.COMPLETE, 1);
      assertThat(weight.isCacheable(reader.leaves().getFirst())).isFalse();
    }
  }

  @Test
  void aTimeoutIsLeftForTheSearcherToReportAndIsNotRemembered() throws IOException {
    try (DirectoryReader reader = DirectoryReader.open(writer)) {
      var late = new IndexSearcher(reader);
      late.setTimeout(() -> true);
      var weight = nearestToX.createWeight(late, ScoreMode.COMPLETE, 1);

      assertThat(weight.scorer(reader.leaves().getFirst())).isNull();
      assertThat(new IndexSearcher(reader).count(nearestToX)).isEqualTo(1);
    }
  }
}
