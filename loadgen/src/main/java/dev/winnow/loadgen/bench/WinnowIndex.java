package dev.winnow.loadgen.bench;

import static dev.winnow.loadgen.bench.SegmentBuilder.FIELD;
import static dev.winnow.rerank.format.Winnow1VectorsFormat.DEFAULT_BEAM_WIDTH;
import static dev.winnow.rerank.format.Winnow1VectorsFormat.DEFAULT_GRAPH_THRESHOLD;
import static dev.winnow.rerank.format.Winnow1VectorsFormat.DEFAULT_MAX_CONN;

import dev.winnow.rerank.Effort;
import dev.winnow.rerank.NearestQuery;
import dev.winnow.rerank.Profile;
import dev.winnow.rerank.QueryContext;
import dev.winnow.rerank.SearchDepth;
import dev.winnow.rerank.SearchRule;
import dev.winnow.rerank.format.Winnow1VectorsFormat;
import dev.winnow.rerank.prefetch.Backoff;
import dev.winnow.rerank.prefetch.Prefetcher;
import dev.winnow.rerank.recall.Calibrator;
import dev.winnow.rerank.recall.ReadCost;
import dev.winnow.rerank.rescore.NearestSearch;
import dev.winnow.rerank.rescore.Rescorer;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.apache.lucene.index.DirectoryReader;
import org.apache.lucene.search.IndexSearcher;
import org.apache.lucene.store.MMapDirectory;
import org.apache.lucene.util.IOUtils;
import org.jspecify.annotations.Nullable;

/**
 * Winnow's own format, searched as the server searches it. The engine {@code winnow} goes by a
 * named recall and {@code winnow-fixed} at a fixed depth. {@code winnow-POLICY} has another backoff
 * policy, and the suffix {@code -inline} takes away the executor.
 */
final class WinnowIndex implements OpenIndex {
  static final String NAME = "winnow";
  private static final String INLINE = "-inline";
  private static final String ORIGINALS = ".wvo";

  /** The engines that search by a named recall, unless the options fix the depth. */
  static final List<String> POLICIES =
      Stream.of("", "-never", "-always", "-if-missing", "-power-of-two", "-slow-climb")
          .flatMap(policy -> Stream.of(NAME + policy, NAME + policy + INLINE))
          .toList();

  /** Stands in for the setting of a search by a named recall, which has none. */
  static final Setting NO_SETTING = new Setting(0, 0);

  private final Path path;
  private final Executor executor;
  private final MMapDirectory directory;
  private final DirectoryReader reader;
  private final int[] rows;
  private final Prefetcher prefetcher = new Prefetcher();
  private @Nullable Calibration calibration;

  /** Traced queries, and the effort that was last fitted to them. */
  private static final class Calibration {
    final ReadCost readCost = new ReadCost();
    private final Calibrator traces;
    private final double recall;
    private volatile Effort effort;

    Calibration(Calibrator traces, double recall) {
      this.traces = traces;
      this.recall = recall;
      fit();
    }

    private void fit() {
      effort = traces.fit(recall, true, readCost.value()).getFirst().pointFor(recall).effort();
    }
  }

  private WinnowIndex(Path path, Executor executor) throws IOException {
    this.path = path;
    this.executor = executor;
    directory = new MMapDirectory(path);
    reader = DirectoryReader.open(directory);
    rows = SegmentBuilder.rowsByDoc(reader);
  }

  /**
   * The engine at the options' recall, calibrated on these queries as a server would be. All such
   * engines share the first one's calibration, so that they differ in their policies alone.
   */
  Variant byRecall(String engine, List<float[]> queries, BenchOptions options) throws IOException {
    Calibration shared = calibration;
    if (shared != null) {
      return variant(engine, (_, _) -> shared.effort, _ -> {});
    }
    Calibrator calibrator = new Calibrator(FIELD, options.k);
    IndexSearcher searcher = new IndexSearcher(reader);
    Rescorer rescorer = new Rescorer(prefetcher, Backoff.adaptive());
    for (float[] query : queries) {
      calibrator.add(searcher, rescorer, query, -1, new QueryContext());
    }
    double recall = Math.clamp(options.targetRecall(), Effort.MIN_RECALL, Effort.MAX_RECALL);
    Calibration own = new Calibration(calibrator, recall);
    calibration = own;
    return variant(engine, (_, _) -> own.effort, own.readCost::add);
  }

  /** Calibrates again for what reads now cost, as a server does now and then. */
  @Override
  public void adapt() {
    if (calibration != null) {
      calibration.fit();
    }
  }

  /** The engine at whatever fixed depth each search is given. */
  @Override
  public List<Variant> variants(String engine) {
    return List.of(variant(engine, WinnowIndex::depth, _ -> {}));
  }

  static SearchDepth depth(int k, Setting setting) {
    return new SearchDepth(Math.min(k, setting.candidates()), setting.candidates(), setting.ef());
  }

  /** The fixed depth that the options give, with Winnow's defaults for what they leave out. */
  static Setting defaultSetting(BenchOptions options, Dataset data) {
    SearchDepth depth =
        SearchDepth.of(
            options.k,
            options.oversample,
            options.ef,
            data.dimensions(),
            options.spec(data).bits());
    return new Setting(
        Math.min(data.size(), depth.candidates()), Math.min(data.size(), depth.ef()));
  }

  private Variant variant(
      String engine, BiFunction<Integer, Setting, SearchRule> rule, Consumer<Profile> done) {
    boolean inline = engine.endsWith(INLINE);
    IndexSearcher searcher = new IndexSearcher(reader, inline ? null : executor);
    Rescorer rescorer = new Rescorer(prefetcher, backoff(engine));
    return new Variant(
        inline ? "inline" : "executor",
        (vector, k, setting) -> {
          QueryContext context = new QueryContext();
          NearestQuery query = new NearestQuery(vector, k, rule.apply(k, setting), null);
          int[] docs = new NearestSearch(searcher, FIELD, rescorer).find(query, context).docs();
          int[] found = new int[Math.min(k, docs.length)];
          for (int i = 0; i < found.length; i++) {
            found[i] = rows[docs[i]];
          }
          done.accept(context.profile());
          return new Hits(found, context.profile().wastedPages());
        });
  }

  private static Backoff backoff(String engine) {
    return switch (engine.replace(INLINE, "")) {
      case "winnow", "winnow-fixed" -> Backoff.adaptive();
      case "winnow-never" -> Backoff.never();
      case "winnow-always" -> Backoff.always();
      case "winnow-if-missing" -> Backoff.ifMissing();
      case "winnow-power-of-two" -> Backoff.powerOfTwo();
      case "winnow-slow-climb" -> Backoff.slowClimb();
      default -> throw new IllegalArgumentException("no such engine: " + engine);
    };
  }

  @Override
  public List<Extent> originals() throws IOException {
    return IndexCache.files(path).stream()
        .filter(file -> file.toString().endsWith(ORIGINALS))
        .map(file -> new Extent(file, 0, file.toFile().length()))
        .toList();
  }

  @Override
  public void close() throws IOException {
    IOUtils.close(reader, directory);
  }

  static final class Kind implements IndexKind {
    @Override
    public String name() {
      return NAME;
    }

    @Override
    public List<String> engines() {
      return Stream.concat(Stream.of("winnow-fixed", "winnow-fixed" + INLINE), POLICIES.stream())
          .toList();
    }

    @Override
    public void build(Path directory, float[][] vectors, IndexSpec spec, int threads)
        throws IOException {
      // The server gives the flushes of a load no graph, since the merge that joins them builds its
      // own. This threshold does the same, because only a finished segment reaches it.
      int threshold = Math.max(DEFAULT_GRAPH_THRESHOLD, vectors.length / spec.segments());
      var format =
          new Winnow1VectorsFormat(spec.bits(), DEFAULT_MAX_CONN, DEFAULT_BEAM_WIDTH, threshold);
      new SegmentBuilder(format, spec.metric().similarity(), threads)
          .build(directory, row -> vectors[row], vectors.length, spec.segments());
    }

    @Override
    public OpenIndex open(Path directory, IndexSpec spec, Executor executor) throws IOException {
      return new WinnowIndex(directory, executor);
    }
  }
}
