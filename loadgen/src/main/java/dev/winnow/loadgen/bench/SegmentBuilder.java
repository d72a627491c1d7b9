package dev.winnow.loadgen.bench;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntFunction;
import org.apache.lucene.codecs.KnnVectorsFormat;
import org.apache.lucene.codecs.lucene104.Lucene104Codec;
import org.apache.lucene.document.KnnFloatVectorField;
import org.apache.lucene.document.NumericDocValuesField;
import org.apache.lucene.index.ConcurrentMergeScheduler;
import org.apache.lucene.index.DirectoryReader;
import org.apache.lucene.index.DocValues;
import org.apache.lucene.index.IndexWriter;
import org.apache.lucene.index.IndexWriterConfig;
import org.apache.lucene.index.LeafReaderContext;
import org.apache.lucene.index.MergeScheduler;
import org.apache.lucene.index.NoMergePolicy;
import org.apache.lucene.index.NumericDocValues;
import org.apache.lucene.index.SerialMergeScheduler;
import org.apache.lucene.index.TieredMergePolicy;
import org.apache.lucene.index.VectorSimilarityFunction;
import org.apache.lucene.search.TaskExecutor;
import org.apache.lucene.store.Directory;
import org.apache.lucene.store.MMapDirectory;
import org.apache.lucene.util.IOUtils;

/**
 * Writes a Lucene index of equal, non-compound segments. Winnow and stock Lucene both go through
 * here, so that their indexing rates differ by the vector format alone.
 */
record SegmentBuilder(KnnVectorsFormat format, VectorSimilarityFunction similarity, int threads) {
  static final String FIELD = "vector";
  private static final String ROW = "row";
  private static final double BUFFER_MB = 64;

  void build(Path path, IntFunction<float[]> vectors, int count, int segments) throws IOException {
    try (Directory index = new MMapDirectory(path)) {
      if (segments == 1) {
        writeSegment(index, vectors, 0, count);
        return;
      }
      Path scratch = path.resolve("segment");
      try (IndexWriter writer =
          new IndexWriter(index, config().setMergePolicy(NoMergePolicy.INSTANCE))) {
        for (long s = 0; s < segments; s++) {
          try (Directory one = new MMapDirectory(scratch)) {
            writeSegment(
                one, vectors, (int) (count * s / segments), (int) (count * (s + 1) / segments));
            writer.addIndexes(one);
          }
          IOUtils.rm(scratch);
        }
      }
    }
  }

  /** For each document, its row in the indexed array: threads and merges reorder them. */
  static int[] rowsByDoc(DirectoryReader reader) throws IOException {
    int[] rows = new int[reader.maxDoc()];
    for (LeafReaderContext leaf : reader.leaves()) {
      NumericDocValues values = DocValues.getNumeric(leaf.reader(), ROW);
      while (values.nextDoc() != NumericDocValues.NO_MORE_DOCS) {
        rows[leaf.docBase + values.docID()] = (int) values.longValue();
      }
    }
    return rows;
  }

  private void writeSegment(Directory directory, IntFunction<float[]> vectors, int from, int to)
      throws IOException {
    AtomicInteger next = new AtomicInteger(from);
    try (IndexWriter writer = new IndexWriter(directory, config());
        ExecutorService pool = Executors.newFixedThreadPool(threads)) {
      List<Callable<Boolean>> feeders = new ArrayList<>();
      for (int t = 0; t < threads; t++) {
        feeders.add(
            () -> {
              for (int row = next.getAndIncrement(); row < to; row = next.getAndIncrement()) {
                writer.addDocument(
                    List.of(
                        new KnnFloatVectorField(FIELD, vectors.apply(row), similarity),
                        new NumericDocValuesField(ROW, row)));
              }
              return true;
            });
      }
      new TaskExecutor(pool).invokeAll(feeders);
      writer.forceMerge(1);
    }
  }

  private IndexWriterConfig config() {
    TieredMergePolicy merges = new TieredMergePolicy();
    merges.setNoCFSRatio(0);
    return new IndexWriterConfig()
        .setCodec(
            new Lucene104Codec() {
              @Override
              public KnnVectorsFormat getKnnVectorsFormatForField(String field) {
                return format;
              }
            })
        .setRAMBufferSizeMB(BUFFER_MB)
        .setUseCompoundFile(false)
        .setMergePolicy(merges)
        .setMergeScheduler(scheduler());
  }

  private MergeScheduler scheduler() {
    if (threads == 1) {
      return new SerialMergeScheduler();
    }
    ConcurrentMergeScheduler scheduler = new ConcurrentMergeScheduler();
    // Lucene lends a merge one helper fewer than the threads it has free. Without the extra thread,
    // the last merge would run alone when two were asked for.
    scheduler.setMaxMergesAndThreads(threads + 2, threads + 1);
    scheduler.disableAutoIOThrottle();
    return scheduler;
  }
}
