package dev.winnow.example;

import dev.winnow.rerank.Effort;
import dev.winnow.rerank.Metric;
import dev.winnow.rerank.format.Winnow1VectorsFormat;
import dev.winnow.rerank.prefetch.Backoff;
import dev.winnow.rerank.prefetch.Prefetcher;
import dev.winnow.rerank.rescore.Rescorer;
import dev.winnow.rerank.rescore.WinnowVectorQuery;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.apache.lucene.codecs.Codec;
import org.apache.lucene.codecs.KnnVectorsFormat;
import org.apache.lucene.codecs.lucene104.Lucene104Codec;
import org.apache.lucene.document.KnnFloatVectorField;
import org.apache.lucene.document.StoredField;
import org.apache.lucene.index.IndexWriter;
import org.apache.lucene.index.IndexWriterConfig;
import org.apache.lucene.search.IndexSearcher;
import org.apache.lucene.search.Query;
import org.apache.lucene.search.ScoreDoc;
import org.apache.lucene.store.Directory;
import org.apache.lucene.store.MMapDirectory;

/** The code of docs/library.md. It is outside rerank's packages, so it sees only what users do. */
final class LibraryExample {
  private LibraryExample() {}

  static void index(Path path, List<float[]> vectors) throws IOException {
    KnnVectorsFormat format = new Winnow1VectorsFormat();
    Codec codec =
        new Lucene104Codec() {
          @Override
          public KnnVectorsFormat getKnnVectorsFormatForField(String field) {
            return format;
          }
        };
    // Vectors are aligned to pages only outside compound files.
    var config = new IndexWriterConfig().setCodec(codec).setUseCompoundFile(false);
    config.getMergePolicy().setNoCFSRatio(0);
    try (Directory directory = new MMapDirectory(path);
        IndexWriter writer = new IndexWriter(directory, config)) {
      for (int row = 0; row < vectors.size(); row++) {
        var vector = new KnnFloatVectorField("v", vectors.get(row), Metric.COSINE.similarity());
        writer.addDocument(List.of(vector, new StoredField("row", row)));
      }
    }
  }

  // Share one between searches: it learns whether the vectors are cached.
  static final Rescorer RESCORER = new Rescorer(new Prefetcher(), Backoff.adaptive());

  static List<Integer> nearest(IndexSearcher searcher, float[] vector, int k) throws IOException {
    Effort effort = Effort.forRecall(0.98);
    Query query =
        new WinnowVectorQuery("v", vector, k, effort, /* filter= */ null, RESCORER, _ -> {});
    List<Integer> rows = new ArrayList<>();
    for (ScoreDoc hit : searcher.search(query, k).scoreDocs) {
      rows.add(searcher.storedFields().document(hit.doc).getField("row").numericValue().intValue());
    }
    return rows;
  }
}
