package dev.winnow.jvector;

import dev.winnow.loadgen.bench.OpenIndex;
import dev.winnow.rerank.Metric;
import io.github.jbellis.jvector.disk.RandomAccessReader;
import io.github.jbellis.jvector.disk.ReaderSupplier;
import io.github.jbellis.jvector.disk.ReaderSupplierFactory;
import io.github.jbellis.jvector.graph.GraphSearcher;
import io.github.jbellis.jvector.graph.NodeQueue;
import io.github.jbellis.jvector.graph.SearchResult;
import io.github.jbellis.jvector.graph.disk.OnDiskGraphIndex;
import io.github.jbellis.jvector.graph.disk.feature.FeatureId;
import io.github.jbellis.jvector.graph.disk.feature.SeparatedVectors;
import io.github.jbellis.jvector.graph.similarity.DefaultSearchScoreProvider;
import io.github.jbellis.jvector.util.Bits;
import io.github.jbellis.jvector.util.BoundedLongHeap;
import io.github.jbellis.jvector.vector.VectorSimilarityFunction;
import io.github.jbellis.jvector.vector.VectorizationProvider;
import io.github.jbellis.jvector.vector.types.VectorFloat;
import io.github.jbellis.jvector.vector.types.VectorTypeSupport;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;

/** Searches JVector's graph on codes, then reads the best candidates from its mapping. */
final class JVectorIndex implements OpenIndex {
  /** Here and not in the service class, so that a run without this engine does not start it. */
  static final VectorTypeSupport TYPES = VectorizationProvider.getInstance().getVectorTypeSupport();

  private final Path file;
  private final Metric metric;
  private final ReaderSupplier mapping;
  private final OnDiskGraphIndex graph;
  private final JVectorKind.Codes codes;

  /** A searcher serves one query at a time and is costly to make, so they are reused. */
  private final Queue<GraphSearcher> idle = new ConcurrentLinkedQueue<>();

  JVectorIndex(JVectorKind kind, Path directory, Metric metric) throws IOException {
    this.metric = metric;
    file = directory.resolve(JVectorKind.GRAPH_FILE);
    // This maps the file and advises random access.
    mapping = ReaderSupplierFactory.open(file);
    graph = OnDiskGraphIndex.load(mapping);
    try (ReaderSupplier source =
            ReaderSupplierFactory.open(directory.resolve(JVectorKind.CODES_FILE));
        RandomAccessReader in = source.get()) {
      codes = kind.readCodes(in, graph.getDimension());
    }
  }

  @Override
  public List<Extent> originals() {
    SeparatedVectors vectors =
        (SeparatedVectors)
            Objects.requireNonNull(graph.getFeatures().get(FeatureId.SEPARATED_VECTORS));
    return List.of(
        new Extent(file, vectors.getOffset(), (long) graph.size(0) * vectors.featureSize()));
  }

  @Override
  public List<Variant> variants(String engine) {
    return List.of(new Variant("inline", this::search));
  }

  private Hits search(float[] query, int k, Setting setting) {
    GraphSearcher searcher = Objects.requireNonNullElseGet(idle.poll(), this::newSearcher);
    VectorFloat<?> target = JVectorKind.prepare(query, metric);
    VectorSimilarityFunction similarity = JVectorKind.similarity(metric);
    // JVector's own reranker reads the whole beam. Reading only its best part is never dearer.
    SearchResult candidates =
        searcher.search(
            new DefaultSearchScoreProvider(codes.scores(target, similarity)),
            setting.candidates(),
            setting.ef(),
            0,
            0,
            Bits.ALL);
    OnDiskGraphIndex.View vectors = (OnDiskGraphIndex.View) searcher.getView();
    VectorFloat<?> vector = TYPES.createFloatVector(query.length);
    NodeQueue best = new NodeQueue(new BoundedLongHeap(k), NodeQueue.Order.MIN_HEAP);
    for (SearchResult.NodeScore candidate : candidates.getNodes()) {
      vectors.getVectorInto(candidate.node, vector, 0);
      best.push(candidate.node, similarity.compare(target, vector));
    }
    idle.add(searcher);
    return new Hits(best.nodesCopy(), 0);
  }

  private GraphSearcher newSearcher() {
    return new GraphSearcher(graph);
  }

  @Override
  public void close() throws IOException {
    graph.close();
    mapping.close();
  }
}
