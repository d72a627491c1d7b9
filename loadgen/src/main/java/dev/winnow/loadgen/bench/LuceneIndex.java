package dev.winnow.loadgen.bench;

import static dev.winnow.loadgen.bench.SegmentBuilder.FIELD;

import dev.winnow.rerank.Metric;
import dev.winnow.rerank.os.PageCache;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import org.apache.lucene.codecs.CodecUtil;
import org.apache.lucene.codecs.KnnVectorsFormat;
import org.apache.lucene.codecs.lucene104.Lucene104HnswScalarQuantizedVectorsFormat;
import org.apache.lucene.codecs.lucene99.Lucene99HnswVectorsFormat;
import org.apache.lucene.index.DirectoryReader;
import org.apache.lucene.index.FloatVectorValues;
import org.apache.lucene.index.LeafReaderContext;
import org.apache.lucene.index.ReaderUtil;
import org.apache.lucene.index.SegmentReader;
import org.apache.lucene.index.VectorSimilarityFunction;
import org.apache.lucene.search.IndexSearcher;
import org.apache.lucene.search.KnnFloatVectorQuery;
import org.apache.lucene.search.Query;
import org.apache.lucene.search.RescoreTopNQuery;
import org.apache.lucene.search.ScoreDoc;
import org.apache.lucene.search.TopDocs;
import org.apache.lucene.store.MMapDirectory;
import org.apache.lucene.store.ReadAdvice;
import org.apache.lucene.util.IOUtils;
import org.apache.lucene.util.VectorUtil;
import org.apache.lucene.util.quantization.QuantizedByteVectorValues.ScalarEncoding;

/**
 * Stock Lucene's search and {@link RescoreTopNQuery}, alone or after one {@code madvise} for every
 * candidate. It shares no search code with Winnow, so tuning Winnow never moves this baseline.
 */
final class LuceneIndex implements OpenIndex {
  private static final String PREFETCHING = "lucene-prefetch";
  private static final String RAW_VECTORS = ".vec";

  private enum Prefetch {
    NONE,
    INLINE,
    HALF_ON_EXECUTOR
  }

  private final Metric metric;
  private final Executor executor;
  private final MMapDirectory directory;
  private final DirectoryReader reader;
  private final int[] rows;
  private final List<Extent> originals = new ArrayList<>();

  // Lucene does not hand out its mapping. Advice on another one fills the same page cache.
  private final Arena arena = Arena.ofShared();
  private final List<MemorySegment> mappings = new ArrayList<>();

  LuceneIndex(Path path, Metric metric, Executor executor) throws IOException {
    this.metric = metric;
    this.executor = executor;
    directory = new MMapDirectory(path);
    directory.setPreload((file, _) -> !file.endsWith(RAW_VECTORS));
    directory.setReadAdvice(
        (file, _) ->
            Optional.of(file.endsWith(RAW_VECTORS) ? ReadAdvice.RANDOM : ReadAdvice.NORMAL));
    reader = DirectoryReader.open(directory);
    rows = SegmentBuilder.rowsByDoc(reader);
    for (LeafReaderContext leaf : reader.leaves()) {
      Extent extent = rawVectors(path, (SegmentReader) leaf.reader());
      originals.add(extent);
      try (FileChannel file = FileChannel.open(extent.file())) {
        mappings.add(file.map(FileChannel.MapMode.READ_ONLY, 0, file.size(), arena));
      }
    }
  }

  /** With one field that every document has, the vectors are the last thing before the footer. */
  private static Extent rawVectors(Path path, SegmentReader segment) throws IOException {
    Path file =
        path.resolve(
            segment.getSegmentInfo().files().stream()
                .filter(name -> name.endsWith(RAW_VECTORS))
                .findFirst()
                .orElseThrow());
    FloatVectorValues values = segment.getFloatVectorValues(FIELD);
    long length = (long) values.size() * values.dimension() * Float.BYTES;
    return new Extent(file, Files.size(file) - CodecUtil.footerLength() - length, length);
  }

  @Override
  public List<Extent> originals() {
    return originals;
  }

  @Override
  public List<Variant> variants(String engine) {
    IndexSearcher inline = new IndexSearcher(reader);
    IndexSearcher concurrent = new IndexSearcher(reader, executor);
    inline.setQueryCache(null);
    concurrent.setQueryCache(null);
    if (engine.equals(PREFETCHING)) {
      return List.of(
          variant("inline", inline, Prefetch.INLINE),
          variant("executor", concurrent, Prefetch.HALF_ON_EXECUTOR));
    }
    Variant plain = variant("inline", inline, Prefetch.NONE);
    return reader.leaves().size() == 1
        ? List.of(plain)
        : List.of(plain, variant("executor", concurrent, Prefetch.NONE));
  }

  private Variant variant(String name, IndexSearcher searcher, Prefetch prefetch) {
    return new Variant(name, (query, k, setting) -> search(searcher, prefetch, query, k, setting));
  }

  private Hits search(
      IndexSearcher searcher, Prefetch prefetch, float[] query, int k, Setting setting)
      throws IOException {
    float[] target = prepare(query, metric);
    BestOfBeam beam = new BestOfBeam(target, setting);
    Query candidates = searcher.rewrite(beam);
    CompletableFuture<?> advice = CompletableFuture.completedFuture(true);
    if (prefetch != Prefetch.NONE) {
      int[] docs = beam.sortedDocs();
      int own = prefetch == Prefetch.INLINE ? docs.length : docs.length / 2;
      if (own < docs.length) {
        advice = CompletableFuture.runAsync(() -> advise(docs, own, docs.length), executor);
      }
      advise(docs, 0, own);
    }
    ScoreDoc[] best =
        searcher.search(
                RescoreTopNQuery.createFullPrecisionRescorerQuery(candidates, target, FIELD, k), k)
            .scoreDocs;
    advice.join();
    int[] found = new int[best.length];
    for (int i = 0; i < found.length; i++) {
      found[i] = rows[best[i].doc];
    }
    return new Hits(found, 0);
  }

  private void advise(int[] docs, int from, int to) {
    List<LeafReaderContext> leaves = reader.leaves();
    for (int i = from; i < to; i++) {
      LeafReaderContext leaf = leaves.get(ReaderUtil.subIndex(docs[i], leaves));
      Extent extent = originals.get(leaf.ord);
      long bytes = extent.length() / leaf.reader().maxDoc();
      long start = extent.offset() + (docs[i] - leaf.docBase) * bytes;
      long lead = start % PageCache.pageSize();
      PageCache.willNeed(mappings.get(leaf.ord).asSlice(start - lead, bytes + lead));
    }
  }

  @Override
  public void close() throws IOException {
    IOUtils.close(reader, directory, arena::close);
  }

  /** Lucene's fastest cosine, and the one it recommends, is the dot product of unit vectors. */
  private static float[] prepare(float[] vector, Metric metric) {
    return metric == Metric.COSINE ? VectorUtil.l2normalize(vector.clone()) : vector;
  }

  /** Stock Lucene: quantized HNSW, with its default graph. */
  static final class Kind implements IndexKind {

    @Override
    public String name() {
      return "lucene";
    }

    @Override
    public List<String> engines() {
      return List.of(name(), PREFETCHING);
    }

    @Override
    public void build(Path directory, float[][] vectors, IndexSpec spec, int threads)
        throws IOException {
      ScalarEncoding encoding =
          switch (spec.bits()) {
            case 1 -> ScalarEncoding.SINGLE_BIT_QUERY_NIBBLE;
            case 2 -> ScalarEncoding.DIBIT_QUERY_NIBBLE;
            default -> ScalarEncoding.PACKED_NIBBLE;
          };
      KnnVectorsFormat format =
          new Lucene104HnswScalarQuantizedVectorsFormat(
              encoding,
              Lucene99HnswVectorsFormat.DEFAULT_MAX_CONN,
              Lucene99HnswVectorsFormat.DEFAULT_BEAM_WIDTH,
              threads,
              null) {
            @Override
            public int getMaxDimensions(String field) {
              return Integer.MAX_VALUE;
            }
          };
      VectorSimilarityFunction similarity =
          switch (spec.metric()) {
            case COSINE -> VectorSimilarityFunction.DOT_PRODUCT;
            case DOT -> VectorSimilarityFunction.MAXIMUM_INNER_PRODUCT;
            case EUCLIDEAN -> VectorSimilarityFunction.EUCLIDEAN;
          };
      new SegmentBuilder(format, similarity, threads)
          .build(
              directory,
              row -> prepare(vectors[row], spec.metric()),
              vectors.length,
              spec.segments());
    }

    @Override
    public OpenIndex open(Path directory, IndexSpec spec, Executor executor) throws IOException {
      return new LuceneIndex(directory, spec.metric(), executor);
    }
  }

  /** The stock query with {@code ef} apart from the number of candidates. Used once. */
  private static final class BestOfBeam extends KnnFloatVectorQuery {
    private final int candidates;
    private ScoreDoc[] kept = {};

    BestOfBeam(float[] target, Setting setting) {
      super(FIELD, target, setting.ef());
      candidates = setting.candidates();
    }

    @Override
    protected TopDocs mergeLeafResults(TopDocs[] perLeaf) {
      TopDocs merged = TopDocs.merge(candidates, perLeaf);
      kept = merged.scoreDocs;
      return merged;
    }

    int[] sortedDocs() {
      int[] docs = new int[kept.length];
      Arrays.setAll(docs, i -> kept[i].doc);
      Arrays.sort(docs);
      return docs;
    }
  }
}
