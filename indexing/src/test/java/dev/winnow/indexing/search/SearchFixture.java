package dev.winnow.indexing.search;

import dev.winnow.indexing.filter.JsonText;
import dev.winnow.indexing.filter.RecordFilter;
import dev.winnow.indexing.model.CollectionSpec;
import dev.winnow.indexing.record.DocumentLayout;
import dev.winnow.indexing.search.SearchOutcome.ScoredRecord;
import dev.winnow.rerank.Metric;
import dev.winnow.rerank.format.Winnow1VectorsFormat;
import dev.winnow.rerank.prefetch.Prefetcher;
import dev.winnow.rerank.token.TokenVectors;
import java.io.IOException;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.apache.lucene.document.Document;
import org.apache.lucene.index.IndexWriter;
import org.apache.lucene.index.IndexWriterConfig;
import org.apache.lucene.index.SerialMergeScheduler;
import org.apache.lucene.index.TieredMergePolicy;
import org.apache.lucene.search.IndexSearcher;
import org.apache.lucene.search.SearcherManager;
import org.apache.lucene.store.Directory;
import org.apache.lucene.store.MMapDirectory;
import org.apache.lucene.util.IOUtils;
import tools.jackson.databind.node.ObjectNode;

/**
 * A collection's read side over a bare index, in which a test decides where segments end and even
 * small ones have a graph. It keeps a copy of the vectors for brute force.
 */
public final class SearchFixture implements SearchSource, AutoCloseable {
  private static final int GRAPH_THRESHOLD = 100;

  public final CollectionSearcher searcher;
  final Map<String, float[]> vectors = new LinkedHashMap<>();
  private final Metric metric;
  private final CollectionSpec settings;
  private final Directory directory;
  private IndexWriter writer;
  private SearcherManager views;
  private RecallPolicy tuned;

  public SearchFixture(Path path, int dimensions, Metric metric) throws IOException {
    this(path, new CollectionSpec(dimensions, metric, 1));
  }

  SearchFixture(Path path, CollectionSpec settings) throws IOException {
    this.metric = settings.metric();
    this.settings = settings;
    directory = new MMapDirectory(path);
    searcher = new CollectionSearcher(this, new Prefetcher());
    open();
  }

  private void open() throws IOException {
    TieredMergePolicy policy = new TieredMergePolicy().setSegmentsPerTier(100);
    policy.setDeletesPctAllowed(50).setNoCFSRatio(0);
    IndexWriterConfig config =
        new IndexWriterConfig(settings.analyzer().forIndexing(settings.analyzerVersion()))
            .setCodec(DocumentLayout.codec(new Winnow1VectorsFormat(1, 16, 100, GRAPH_THRESHOLD)))
            .setUseCompoundFile(false)
            .setRAMBufferSizeMB(256)
            .setMaxFullFlushMergeWaitMillis(0)
            .setMergeScheduler(new SerialMergeScheduler())
            .setMergePolicy(policy);
    writer = new IndexWriter(directory, config);
    views = new SearcherManager(writer, null);
  }

  public void put(String id, float... vector) throws IOException {
    put(id, vector, null, null);
  }

  public void put(String id, float[] vector, String text, String metadataJson) throws IOException {
    put(id, vector, text, metadataJson, null);
  }

  void put(String id, float[] vector, String text, String metadataJson, TokenVectors tokens)
      throws IOException {
    ObjectNode metadata = metadataJson == null ? null : JsonText.object(metadataJson);
    DocumentLayout.check(id, text, metadata);
    metric.check(vector);
    Document document = DocumentLayout.document(id, vector, metric, text, metadata);
    if (tokens != null) {
      DocumentLayout.addTokens(document, tokens, settings);
    }
    writer.updateDocument(DocumentLayout.idTerm(id), document);
    vectors.put(id, vector);
  }

  public void delete(String id) throws IOException {
    writer.deleteDocuments(DocumentLayout.idTerm(id));
    vectors.remove(id);
  }

  /** Ends the segment and makes it visible. */
  public void flush() throws IOException {
    views.maybeRefreshBlocking();
  }

  public void merge() throws IOException {
    writer.forceMerge(1);
    flush();
  }

  void restart() throws IOException {
    IOUtils.close(views, writer);
    open();
  }

  List<ScoredRecord> hits(SearchSpec.Builder request) {
    return searcher.search(request.build()).hits();
  }

  List<String> ids(SearchSpec.Builder request) {
    return hits(request).stream().map(ScoredRecord::id).toList();
  }

  /** The true scores of the records that pass, best first. */
  double[] trueScores(float[] query, Predicate<String> passes) {
    return vectors.entrySet().stream()
        .filter(record -> passes.test(record.getKey()))
        .mapToDouble(record -> -metric.score(query, record.getValue()))
        .sorted()
        .map(score -> -score)
        .toArray();
  }

  public double recall(List<float[]> queries, int k) {
    return recall(queries, k, RecordFilter.ALL, _ -> true);
  }

  /** Recall at default settings, fair to ties. Fails on a short list or a hit that cannot pass. */
  public double recall(
      List<float[]> queries, int k, RecordFilter filter, Predicate<String> passes) {
    return recall(SearchSpec.builder().k(k).filter(filter), queries, passes);
  }

  /** The same for the settings of {@code request}, whose vector is each query in turn. */
  double recall(SearchSpec.Builder request, List<float[]> queries, Predicate<String> passes) {
    long right = 0;
    long wanted = 0;
    for (float[] query : queries) {
      double[] truth = trueScores(query, passes);
      int n = Math.min(request.vector(query).build().k(), truth.length);
      List<String> ids = ids(request);
      if (ids.stream().distinct().filter(vectors::containsKey).filter(passes).count() != n) {
        throw new AssertionError("expected " + n + " live, matching hits, not " + ids);
      }
      double bar = truth[n - 1] - 1e-6 * Math.abs(truth[n - 1]);
      right += ids.stream().filter(id -> metric.score(query, vectors.get(id)) >= bar).count();
      wanted += n;
    }
    return (double) right / wanted;
  }

  @Override
  public IndexSearcher acquire(boolean wantsGraph) throws IOException {
    return views.acquire();
  }

  @Override
  public void release(IndexSearcher view) throws IOException {
    views.release(view);
  }

  @Override
  public RecallPolicy policy() {
    return tuned == null ? new RecallPolicy(settings, null) : tuned;
  }

  public void forgetTuning() {
    tuned = null;
  }

  @Override
  public void applyTuning(double recall, Calibration calibration) {
    tuned = new RecallPolicy(settings.withRecall(recall), calibration);
  }

  @Override
  public void close() throws IOException {
    IOUtils.close(views, writer::rollback, directory);
  }
}
