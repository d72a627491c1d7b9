package dev.winnow.cli.benchmark;

import dev.winnow.loader.rows.Row;
import java.io.Closeable;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import org.apache.lucene.codecs.KnnVectorsFormat;
import org.apache.lucene.codecs.lucene104.Lucene104Codec;
import org.apache.lucene.codecs.lucene104.Lucene104HnswScalarQuantizedVectorsFormat;
import org.apache.lucene.document.Field;
import org.apache.lucene.document.IntPoint;
import org.apache.lucene.document.KnnFloatVectorField;
import org.apache.lucene.document.StringField;
import org.apache.lucene.index.DirectoryReader;
import org.apache.lucene.index.IndexWriter;
import org.apache.lucene.index.IndexWriterConfig;
import org.apache.lucene.index.LogDocMergePolicy;
import org.apache.lucene.index.VectorSimilarityFunction;
import org.apache.lucene.search.IndexSearcher;
import org.apache.lucene.search.KnnFloatVectorQuery;
import org.apache.lucene.search.LRUQueryCache;
import org.apache.lucene.search.Query;
import org.apache.lucene.search.RescoreTopNQuery;
import org.apache.lucene.store.Directory;
import org.apache.lucene.store.MMapDirectory;
import org.apache.lucene.util.IOUtils;
import org.apache.lucene.util.quantization.QuantizedByteVectorValues.ScalarEncoding;

/** Lucene's own filtered BBQ search and rescoring, on one segment whose documents are the rows. */
final class StockLucene implements Closeable {
  private static final String VECTOR = "vector";

  private final Directory directory;
  private final DirectoryReader reader;
  private final IndexSearcher caching;
  private final IndexSearcher plain;

  StockLucene(Corpus corpus) throws IOException {
    directory = new MMapDirectory(corpus.work().resolve("lucene"));
    if (!DirectoryReader.indexExists(directory)) {
      build(corpus.rows());
    }
    reader = DirectoryReader.open(directory);
    caching = new IndexSearcher(reader);
    caching.setQueryCache(new LRUQueryCache(1000, 64 << 20));
    plain = new IndexSearcher(reader);
    plain.setQueryCache(null);
  }

  private void build(List<Row> rows) throws IOException {
    System.err.println("Building stock Lucene's index of " + rows.size() + " rows");
    KnnVectorsFormat bbq =
        new Lucene104HnswScalarQuantizedVectorsFormat(
            ScalarEncoding.SINGLE_BIT_QUERY_NIBBLE, 16, 100);
    LogDocMergePolicy keepsOrder = new LogDocMergePolicy();
    keepsOrder.setNoCFSRatio(0);
    IndexWriterConfig config =
        new IndexWriterConfig()
            .setRAMBufferSizeMB(1024)
            .setUseCompoundFile(false)
            .setMergePolicy(keepsOrder)
            .setCommitOnClose(false)
            .setCodec(
                new Lucene104Codec() {
                  @Override
                  public KnnVectorsFormat getKnnVectorsFormatForField(String field) {
                    return bbq;
                  }
                });
    try (IndexWriter writer = new IndexWriter(directory, config)) {
      for (int i = 0; i < rows.size(); i++) {
        Row row = rows.get(i);
        writer.addDocument(
            List.of(
                new KnnFloatVectorField(VECTOR, row.vector(), VectorSimilarityFunction.COSINE),
                new IntPoint("row", i),
                new StringField("pos", (String) row.metadata().get("pos"), Field.Store.NO),
                new StringField(
                    "category", (String) row.metadata().get("category"), Field.Store.NO)));
      }
      writer.forceMerge(1);
      writer.commit();
    }
  }

  /** The rows of the best k of some candidates. The filter may be null. */
  int[] search(float[] query, int k, int candidates, Query filter, boolean cached)
      throws IOException {
    Query shortlist = new KnnFloatVectorQuery(VECTOR, query, candidates, filter);
    Query rescored = RescoreTopNQuery.createFullPrecisionRescorerQuery(shortlist, query, VECTOR, k);
    return Arrays.stream((cached ? caching : plain).search(rescored, k).scoreDocs)
        .mapToInt(hit -> hit.doc)
        .toArray();
  }

  @Override
  public void close() throws IOException {
    IOUtils.close(reader, directory);
  }
}
