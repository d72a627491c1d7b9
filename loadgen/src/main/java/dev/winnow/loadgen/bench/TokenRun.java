package dev.winnow.loadgen.bench;

import static dev.winnow.loadgen.bench.BenchOptions.require;

import dev.winnow.loader.rows.VectorFiles;
import dev.winnow.loadgen.bench.Clients.Contender;
import dev.winnow.loadgen.bench.OpenIndex.Extent;
import dev.winnow.loadgen.bench.OpenIndex.Hits;
import dev.winnow.loadgen.bench.OpenIndex.Setting;
import dev.winnow.rerank.Metric;
import dev.winnow.rerank.format.Precision;
import dev.winnow.rerank.token.MaxSim;
import dev.winnow.rerank.token.TokenCodes;
import dev.winnow.rerank.token.TokenRescorer;
import dev.winnow.rerank.token.TokenRows;
import dev.winnow.rerank.token.TokenVectors;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.ObjIntConsumer;
import java.util.stream.IntStream;
import org.apache.lucene.document.LateInteractionField;
import org.apache.lucene.index.DirectoryReader;
import org.apache.lucene.index.IndexWriter;
import org.apache.lucene.index.IndexWriterConfig;
import org.apache.lucene.index.LogDocMergePolicy;
import org.apache.lucene.index.VectorSimilarityFunction;
import org.apache.lucene.search.IndexSearcher;
import org.apache.lucene.search.LateInteractionRescorer;
import org.apache.lucene.search.ScoreDoc;
import org.apache.lucene.search.TopDocs;
import org.apache.lucene.search.TotalHits;
import org.apache.lucene.store.MMapDirectory;
import org.apache.lucene.util.BytesRef;
import org.apache.lucene.util.VectorUtil;

/**
 * Sets Winnow's MaxSim beside Lucene's {@link LateInteractionRescorer}. Both rescore the same
 * candidates, which are the exact best by the mean of the tokens and are found outside the timing.
 * Recall is against the exact MaxSim of those candidates.
 */
final class TokenRun {
  private static final String FIELD = "tokens";
  private static final int WARM_UP_QUERIES = 200;

  @SuppressWarnings("ArrayRecordComponent") // Never compared.
  private record Query(TokenVectors tokens, float[][] forLucene, int[] candidates) {}

  private final BenchOptions options;
  private final Consumer<String> progress;
  private final List<float[]> means = new ArrayList<>();
  private final List<TokenVectors> queries = new ArrayList<>();

  /** Reads the queries. */
  TokenRun(BenchOptions options, Consumer<String> progress) throws IOException {
    this.options = options;
    this.progress = progress;
    VectorFiles.readTokens(options.queries, options.queryLimit, rows -> queries.add(checked(rows)));
  }

  private TokenVectors checked(dev.winnow.loader.rows.TokenRows rows) {
    TokenVectors tokens = new TokenVectors(rows.values(), rows.dimensions());
    int dimensions = (queries.isEmpty() ? tokens : queries.getFirst()).dimensions();
    require(
        tokens.dimensions() == dimensions,
        tokens.dimensions() + " dimensions, but the first query has " + dimensions);
    IntStream.range(0, tokens.rows()).forEach(row -> options.metric.check(tokens.row(row)));
    options.metric.check(tokens.mean());
    return tokens;
  }

  /** Writes both engines' files into an empty directory, and measures. */
  BenchReport run(Path scratch) throws IOException {
    if (options.cold.stream().anyMatch(cold -> cold > 0)) {
      Residency.checkPossible(scratch);
    }
    try (MMapDirectory ours = new MMapDirectory(scratch.resolve("winnow"));
        MMapDirectory theirs = new MMapDirectory(scratch.resolve("lucene"));
        Workers workers = new Workers()) {
      var codeWriter = new TokenColumn.Writer(ours, "codes");
      var rowWriter = new TokenColumn.Writer(ours, "rows");
      try (codeWriter;
          rowWriter) {
        write(codeWriter, rowWriter, theirs);
      }
      require(
          options.k <= means.size(),
          "--k " + options.k + " is more than the " + means.size() + " records");
      try (TokenColumn codes = codeWriter.open();
          TokenColumn rows = rowWriter.open();
          DirectoryReader reader = DirectoryReader.open(theirs);
          Residency ourPages = new Residency(List.of(codes.extent(), rows.extent()));
          Residency theirPages = new Residency(docValues(theirs))) {
        IndexSearcher searcher = new IndexSearcher(reader, workers);
        TokenRescorer.Source source = new Columns(searcher, codes, rows);
        int depth =
            Math.min(
                means.size(), TokenRescorer.depth(options.k, options.targetRecall(), means.size()));
        progress.accept("finding candidates and their exact scores");
        List<Query> prepared = queries.stream().map(tokens -> prepare(tokens, depth)).toList();
        int[][] truth = new int[prepared.size()][];
        for (int q = 0; q < truth.length; q++) {
          Query query = prepared.get(q);
          truth[q] = bestCandidates(query, rescorer(source, query).exact(query.candidates));
        }
        Setting setting = new Setting(depth, depth);
        Contender winnow =
            new Contender(
                "winnow", "MaxSim", setting, ourPages, q -> winnow(source, prepared.get(q)));
        Contender lucene =
            new Contender(
                "lucene", "MaxSim", setting, theirPages, q -> lucene(searcher, prepared.get(q)));
        return measure(List.of(winnow, lucene), truth, workers);
      }
    }
  }

  private void write(TokenColumn.Writer codes, TokenColumn.Writer rows, MMapDirectory lucene)
      throws IOException {
    progress.accept("writing the token vectors for both engines");
    // This policy merges only neighbours, so a document's number stays its row's.
    LogDocMergePolicy inOrder = new LogDocMergePolicy();
    inOrder.setNoCFSRatio(0);
    IndexWriterConfig config =
        new IndexWriterConfig()
            .setMergePolicy(inOrder)
            .setUseCompoundFile(false)
            .setRAMBufferSizeMB(128);
    try (IndexWriter writer = new IndexWriter(lucene, config)) {
      VectorFiles.readTokens(
          options.base,
          options.limit,
          read -> {
            TokenVectors tokens = checked(read);
            means.add(tokens.mean());
            codes.add(TokenCodes.encode(tokens, options.metric));
            rows.add(TokenRows.encode(tokens, Precision.FLOAT32));
            writer.addDocument(List.of(new LateInteractionField(FIELD, forLucene(tokens))));
          });
      writer.forceMerge(1);
    }
  }

  /** At length one under cosine, so that Lucene can use its fastest similarity. */
  private float[][] forLucene(TokenVectors tokens) {
    return IntStream.range(0, tokens.rows())
        .mapToObj(tokens::row)
        .map(row -> options.metric == Metric.COSINE ? VectorUtil.l2normalize(row) : row)
        .toArray(float[][]::new);
  }

  private static List<Extent> docValues(MMapDirectory index) throws IOException {
    List<Extent> extents = new ArrayList<>();
    for (String name : index.listAll()) {
      if (name.endsWith(".dvd")) {
        extents.add(new Extent(index.getDirectory().resolve(name), 0, index.fileLength(name)));
      }
    }
    return extents;
  }

  private BenchReport measure(List<Contender> engines, int[][] best, Workers workers)
      throws IOException {
    float[][] queryMeans = queries.stream().map(TokenVectors::mean).toArray(float[][]::new);
    Dataset data = new Dataset(means.toArray(float[][]::new), queryMeans, options.metric, null);
    BenchReport report = new BenchReport(options, data);
    GroundTruth truth = GroundTruth.given(best, data, options.k);
    try (Clients client = new Clients(1, queries.size(), truth, workers)) {
      alternate(client, engines, Math.min(WARM_UP_QUERIES, options.samples), 0);
      for (int cold : options.cold) {
        progress.accept("timing with " + cold + "% cold");
        report.addRegime(alternate(client, engines, options.samples, cold), 1, options.rounds());
      }
    }
    return report;
  }

  /** The engines take turns at each query, so that a slow moment of the machine falls on both. */
  private static List<QuerySamples> alternate(
      Clients client, List<Contender> engines, int samples, int cold) throws IOException {
    for (Contender engine : engines) {
      engine.residency().enter(cold);
    }
    List<QuerySamples> results = engines.stream().map(QuerySamples::new).toList();
    for (int i = 0; i < samples; i++) {
      for (QuerySamples result : i % 2 == 0 ? results : results.reversed()) {
        client.run(result, i, i + 1);
        if (cold > 0) {
          // The kernel's read-ahead may still be under way, and only this waits for it.
          result.verifyRegime();
        }
      }
    }
    return results;
  }

  private Query prepare(TokenVectors tokens, int depth) {
    float[] mean = tokens.mean();
    float[] scores = new float[means.size()];
    for (int i = 0; i < scores.length; i++) {
      scores[i] = options.metric.score(mean, means.get(i));
    }
    return new Query(tokens, forLucene(tokens), best(scores, depth));
  }

  private TokenRescorer rescorer(TokenRescorer.Source source, Query query) {
    return new TokenRescorer(new MaxSim(query.tokens, options.metric), source);
  }

  private Hits winnow(TokenRescorer.Source source, Query query) throws IOException {
    float[] scores =
        rescorer(source, query)
            .best(query.candidates, null, options.k, options.targetRecall())
            .scores();
    return new Hits(bestCandidates(query, scores), 0);
  }

  private int[] bestCandidates(Query query, float[] scores) {
    return IntStream.of(best(scores, options.k)).map(i -> query.candidates[i]).toArray();
  }

  private Hits lucene(IndexSearcher searcher, Query query) throws IOException {
    ScoreDoc[] docs =
        IntStream.of(query.candidates)
            .mapToObj(doc -> new ScoreDoc(doc, 0))
            .toArray(ScoreDoc[]::new);
    TopDocs first = new TopDocs(new TotalHits(docs.length, TotalHits.Relation.EQUAL_TO), docs);
    TopDocs rescored =
        LateInteractionRescorer.create(FIELD, query.forLucene, VectorSimilarityFunction.DOT_PRODUCT)
            .rescore(searcher, first, options.k);
    return new Hits(Arrays.stream(rescored.scoreDocs).mapToInt(hit -> hit.doc).toArray(), 0);
  }

  /** The indexes of the highest scores. */
  private static int[] best(float[] scores, int count) {
    return IntStream.range(0, scores.length)
        .boxed()
        .sorted(Comparator.comparingDouble(i -> -scores[i]))
        .limit(count)
        .mapToInt(Integer::intValue)
        .toArray();
  }

  private record Columns(IndexSearcher searcher, TokenColumn codes, TokenColumn rows)
      implements TokenRescorer.Source {
    @Override
    public void readCodes(int[] docs, ObjIntConsumer<BytesRef> action) throws IOException {
      codes.read(searcher, docs, action);
    }

    @Override
    public void readRows(int[] docs, ObjIntConsumer<BytesRef> action) throws IOException {
      rows.read(searcher, docs, action);
    }
  }
}
