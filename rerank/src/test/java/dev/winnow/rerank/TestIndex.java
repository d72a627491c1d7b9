package dev.winnow.rerank;

import static org.assertj.core.api.Assertions.assertThat;

import dev.winnow.rerank.format.Winnow1VectorsFormat;
import dev.winnow.rerank.prefetch.Backoff;
import dev.winnow.rerank.prefetch.Prefetcher;
import dev.winnow.rerank.rescore.NearestSearch;
import dev.winnow.rerank.rescore.Rescorer;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import org.apache.lucene.codecs.Codec;
import org.apache.lucene.codecs.KnnVectorsFormat;
import org.apache.lucene.codecs.lucene104.Lucene104Codec;
import org.apache.lucene.document.Document;
import org.apache.lucene.document.Field;
import org.apache.lucene.document.KnnFloatVectorField;
import org.apache.lucene.document.NumericDocValuesField;
import org.apache.lucene.document.StringField;
import org.apache.lucene.index.CheckIndex;
import org.apache.lucene.index.DirectoryReader;
import org.apache.lucene.index.IndexWriter;
import org.apache.lucene.index.IndexWriterConfig;
import org.apache.lucene.index.LeafReaderContext;
import org.apache.lucene.index.LogDocMergePolicy;
import org.apache.lucene.index.SerialMergeScheduler;
import org.apache.lucene.index.Term;
import org.apache.lucene.search.DocIdSetIterator;
import org.apache.lucene.search.IndexSearcher;
import org.apache.lucene.store.Directory;
import org.apache.lucene.store.MMapDirectory;
import org.apache.lucene.util.FixedBitSet;
import org.apache.lucene.util.IOUtils;

/** An index of numbered vectors in Winnow's format, with a brute-force oracle beside it. */
public final class TestIndex implements Closeable {
  public static final String FIELD = "vector";

  /** Low enough that a few thousand vectors get graphs. */
  public static final KnnVectorsFormat GRAPHS = new Winnow1VectorsFormat(1, 16, 100, 100);

  private final Directory directory;
  private final Metric metric;
  private final IndexWriter writer;
  private final Map<Integer, float[]> live = new HashMap<>();
  private DirectoryReader reader;
  private int[] ids;

  public TestIndex(Path path, Metric metric) throws IOException {
    this(new MMapDirectory(path), metric, GRAPHS, false);
  }

  public TestIndex(Directory directory, Metric metric, KnnVectorsFormat format, boolean compound)
      throws IOException {
    this.directory = directory;
    this.metric = metric;
    LogDocMergePolicy onlyWhenForced = new LogDocMergePolicy();
    onlyWhenForced.setMergeFactor(1000);
    onlyWhenForced.setNoCFSRatio(compound ? 1 : 0);
    this.writer =
        new IndexWriter(
            directory,
            new IndexWriterConfig()
                .setCodec(codec(format))
                .setRAMBufferSizeMB(256)
                .setUseCompoundFile(compound)
                .setMergePolicy(onlyWhenForced)
                .setMergeScheduler(new SerialMergeScheduler()));
  }

  public static Codec codec(KnnVectorsFormat format) {
    return new Lucene104Codec() {
      @Override
      public KnnVectorsFormat getKnnVectorsFormatForField(String field) {
        return format;
      }
    };
  }

  /** Adds or replaces a document; one with a null vector has none. */
  public void put(int id, float[] vector) throws IOException {
    Document document = new Document();
    document.add(new StringField("id", Integer.toString(id), Field.Store.NO));
    document.add(new NumericDocValuesField("id", id));
    if (vector != null) {
      document.add(new KnnFloatVectorField(FIELD, vector, metric.similarity()));
      live.put(id, vector);
    }
    writer.updateDocument(new Term("id", Integer.toString(id)), document);
  }

  /** Adds vectors under their row numbers, in equal segments. */
  public TestIndex load(float[][] vectors, int segments) throws IOException {
    for (int id = 0; id < vectors.length; id++) {
      put(id, vectors[id]);
      if ((id + 1) % Math.ceilDiv(vectors.length, segments) == 0) {
        writer.flush();
      }
    }
    return refresh();
  }

  public void delete(int id) throws IOException {
    writer.deleteDocuments(new Term("id", Integer.toString(id)));
    live.remove(id);
  }

  public TestIndex merge() throws IOException {
    writer.forceMerge(1);
    return refresh();
  }

  public TestIndex refresh() throws IOException {
    IOUtils.close(reader);
    reader = DirectoryReader.open(writer);
    ids = new int[reader.maxDoc()];
    for (LeafReaderContext leaf : reader.leaves()) {
      var values = leaf.reader().getNumericDocValues("id");
      while (values.nextDoc() != DocIdSetIterator.NO_MORE_DOCS) {
        ids[leaf.docBase + values.docID()] = (int) values.longValue();
      }
    }
    return this;
  }

  public DirectoryReader reader() {
    return reader;
  }

  public IndexSearcher searcher() {
    return new IndexSearcher(reader);
  }

  public int id(int doc) {
    return ids[doc];
  }

  public DocFilter filter(IntPredicate idMatches) {
    return leaf -> {
      FixedBitSet matches = new FixedBitSet(leaf.reader().maxDoc());
      IntStream.range(0, matches.length())
          .filter(doc -> idMatches.test(ids[leaf.docBase + doc]))
          .forEach(matches::set);
      return matches;
    };
  }

  /** The ids of the k nearest at the default effort. The filter may be null. */
  public int[] search(float[] query, int k, IntPredicate idMatches, QueryContext context)
      throws IOException {
    return search(query, k, Effort.forRecall(Effort.DEFAULT_RECALL), idMatches, context);
  }

  public int[] search(
      float[] query, int k, SearchRule rule, IntPredicate idMatches, QueryContext context)
      throws IOException {
    DocFilter filter = idMatches == null ? null : filter(idMatches);
    ScoredDocs scored =
        new NearestSearch(searcher(), FIELD, new Rescorer(new Prefetcher(), Backoff.never()))
            .find(new NearestQuery(query, k, rule, filter), context);
    return Arrays.stream(scored.docs()).limit(k).map(this::id).toArray();
  }

  /** The true scores of the k nearest, best first. */
  public double[] truth(float[] query, int k, IntPredicate idMatches) {
    return live.entrySet().stream()
        .filter(entry -> idMatches == null || idMatches.test(entry.getKey()))
        .mapToDouble(entry -> -Vectors.score(metric, query, entry.getValue()))
        .sorted()
        .limit(k)
        .map(score -> -score)
        .toArray();
  }

  /**
   * How some searches went.
   *
   * @param recall with ties counted fairly
   * @param visited the mean codes scored, which is less than a scan's if the graph was walked
   */
  public record Outcome(double recall, double visited, double reads, double rounds) {}

  public double recall(float[][] queries, int k, IntPredicate idMatches) throws IOException {
    return measure(queries, k, Effort.forRecall(Effort.DEFAULT_RECALL), idMatches).recall();
  }

  /** Also asserts that each search has min(k, matches) hits. */
  public Outcome measure(float[][] queries, int k, SearchRule rule, IntPredicate idMatches)
      throws IOException {
    QueryContext work = new QueryContext();
    int found = 0;
    int wanted = 0;
    for (float[] query : queries) {
      double[] truth = truth(query, k, idMatches);
      int[] hits = search(query, k, rule, idMatches, work);
      assertThat(hits).hasSize(truth.length).doesNotHaveDuplicates();
      double last = truth[truth.length - 1];
      for (int id : hits) {
        assertThat(live.containsKey(id) && (idMatches == null || idMatches.test(id))).isTrue();
        found += Vectors.score(metric, query, live.get(id)) >= last - 1e-6 * Math.abs(last) ? 1 : 0;
      }
      wanted += truth.length;
    }
    double n = queries.length;
    return new Outcome(
        (double) found / wanted,
        work.profile().visited() / n,
        work.profile().candidates() / n,
        work.profile().rounds() / n);
  }

  public void checkIndex() throws IOException {
    writer.close();
    try (CheckIndex check = new CheckIndex(directory)) {
      check.setFailFast(true);
      check.setThreadCount(1);
      check.setLevel(CheckIndex.Level.MIN_LEVEL_FOR_SLOW_CHECKS);
      assertThat(check.checkIndex().clean).isTrue();
    }
  }

  @Override
  public void close() throws IOException {
    IOUtils.close(reader, writer, directory);
  }
}
