package dev.winnow.indexing.search;

import dev.winnow.indexing.filter.FilterCache;
import dev.winnow.indexing.record.DocumentLayout;
import dev.winnow.indexing.record.LiveMatches;
import dev.winnow.indexing.record.RecordPart;
import dev.winnow.indexing.record.RecordSizes;
import dev.winnow.indexing.search.SearchOutcome.ScoreParts;
import dev.winnow.rerank.DocFilter;
import dev.winnow.rerank.Metric;
import dev.winnow.rerank.QueryContext;
import dev.winnow.rerank.token.MaxSim;
import dev.winnow.rerank.token.TokenRescorer;
import dev.winnow.rerank.token.TokenRows;
import dev.winnow.rerank.token.TokenVectors;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.DoubleUnaryOperator;
import java.util.stream.IntStream;
import org.apache.lucene.index.LeafReaderContext;
import org.apache.lucene.util.FixedBitSet;
import org.apache.lucene.util.IOFunction;
import org.apache.lucene.util.IOSupplier;
import org.jspecify.annotations.Nullable;

/** Scores a first stage's candidates anew, with their MaxSim in the place of the vector's score. */
final class LateInteraction {
  /** The score of a record without token vectors. JSON has no infinity. */
  static final float LAST = -Float.MAX_VALUE;

  /** About this many records show what an average one scores. Each costs as much as a hit. */
  private static final int SAMPLE = 8;

  /** One record is held at a time, as stored and as floats. */
  private static final int HEAP_PER_STORED_BYTE = 4;

  private static final int CANDIDATE_BYTES = 160;

  /** The filter cache's key for the documents of a segment that have token vectors. */
  private record WithTokens() {}

  private final ReadContext read;
  private final SearchSpec request;
  private final TokenVectors query;
  private final TokenRescorer.Source source;
  private @Nullable DoubleUnaryOperator scale;

  /** Checks the query against the collection. */
  LateInteraction(ReadContext read, SearchSpec request, QueryContext work) {
    this.read = read;
    this.request = request;
    query = read.settings().checkTokens(Objects.requireNonNull(request.tokens()));
    source = read.fetcher(request.prefetch()).tokens(read.searcher(), work);
  }

  /** The matches that have token vectors. Where all records have, that is the same filter. */
  @Nullable DocFilter narrow(@Nullable DocFilter filter) throws IOException {
    List<FixedBitSet> byLeaf = new ArrayList<>();
    long withTokens = 0;
    for (LeafReaderContext leaf : read.reader().leaves()) {
      IOSupplier<FixedBitSet> find = () -> DocumentLayout.withTokens(leaf.reader());
      byLeaf.add(
          FilterCache.shared().derived(leaf.reader(), new WithTokens(), FixedBitSet.class, find));
      withTokens += LiveMatches.of(leaf, byLeaf.getLast()).cardinality();
    }
    if (withTokens == read.reader().numDocs()) {
      return filter;
    }
    return leaf -> {
      FixedBitSet docs = byLeaf.get(leaf.ord);
      if (filter != null) {
        docs = docs.clone();
        docs.and(filter.matches(leaf));
      }
      return docs;
    };
  }

  /** The vector that finds the candidates, if the request gives none and one is needed. */
  float @Nullable [] mean() {
    boolean takesAllIds = request.ids() != null && request.tokenDepth() == null;
    boolean wordsMustDo = request.text() != null && !read.settings().derivesVectors();
    return takesAllIds || wordsMustDo ? null : read.settings().meanOfTokens(query);
  }

  /** How many candidates it takes to find the best n. */
  int depth(int n) {
    if (request.tokenDepth() != null) {
      return request.tokenDepth();
    }
    int records = read.reader().numDocs();
    return request.exact()
        ? Math.max(1, records)
        : Math.max(n, Math.min(TokenRescorer.depth(n, recall(), records), SearchLimits.MAX_K));
  }

  private double recall() {
    return Objects.requireNonNullElse(request.recall(), read.settings().recall());
  }

  /** The candidates with exact scores, without those that the codes rule out of the best n. */
  List<Ranking.Entry> rescore(List<Ranking.Entry> candidates, int n) throws IOException {
    DoubleUnaryOperator scale = scale();
    double slope = scale.applyAsDouble(1) - scale.applyAsDouble(0);
    // Any record may lead a group or shift a rank, so those need every score.
    boolean needsAll =
        request.exact() || request.groupBy() != null || request.isFusedByRank() || slope <= 0;
    int[] docs = new Ranking(candidates).docs();
    float[] added = new float[docs.length];
    for (int i = 0; i < docs.length && !needsAll; i++) {
      added[i] = (float) (lift(candidates.get(i)) / slope);
    }
    TokenRescorer.Scores found =
        charged(docs, rescorer -> rescorer.best(docs, added, needsAll ? docs.length : n, recall()));
    List<Ranking.Entry> entries = new ArrayList<>();
    for (int i = 0; i < docs.length; i++) {
      Ranking.Entry entry = candidates.get(i);
      float maxSim = found.scores()[i];
      boolean has = maxSim != TokenRescorer.NO_TOKENS;
      if (found.exact()[i]) {
        ScoreParts parts = entry.parts();
        entries.add(
            new Ranking.Entry(
                docs[i],
                has ? (float) (scale.applyAsDouble(maxSim) + lift(entry)) : LAST,
                has ? entry.words() : 0,
                new ScoreParts(parts.vector(), parts.text(), parts.boost(), has ? maxSim : null)));
      }
    }
    return entries;
  }

  /** Charges for memory only during the call, so a batch of searches needs no more than one. */
  private <T> T charged(int[] docs, IOFunction<TokenRescorer, T> scoring) throws IOException {
    RecordSizes sizes = new RecordSizes(read.reader(), Set.of(RecordPart.TOKEN_VECTORS));
    long largest = 0;
    for (int doc : docs) {
      largest = Math.max(largest, sizes.of(doc));
    }
    long bytes =
        MaxSim.heapBytes(query)
            + HEAP_PER_STORED_BYTE * largest
            + (long) CANDIDATE_BYTES * docs.length;
    read.reserve(bytes);
    try {
      return scoring.apply(new TokenRescorer(new MaxSim(query, read.settings().metric()), source));
    } finally {
      read.reserve(-bytes);
    }
  }

  private static double lift(Ranking.Entry entry) {
    return (double) entry.words() + Objects.requireNonNullElse(entry.parts().boost(), 0f);
  }

  /** What a MaxSim adds to the score: itself, or where scores are fused, its share of nearness. */
  private DoubleUnaryOperator scale() throws IOException {
    if (!request.isFusedByScore()) {
      return DoubleUnaryOperator.identity();
    }
    if (scale == null) {
      DocFilter scope = read.scope();
      double inScope = 0;
      for (LeafReaderContext leaf : read.reader().leaves()) {
        inScope += Nearness.count(leaf, scope);
      }
      int[] sample = sample(scope, inScope);
      // As in Nearness, the average covers the caller's scope and one unrelated record.
      double average = average(sample) * inScope / (inScope + 1);
      double share = request.fusionOrDefault().vectorShare();
      scale = Nearness.between(average, perfect(sample)).andThen(near -> share * near);
    }
    return scale;
  }

  /** What a record scores whose rows point as the query's do, and are as long as the sample's. */
  private double perfect(int[] sample) throws IOException {
    Metric metric = read.settings().metric();
    double[] squaresAndRows = new double[2];
    if (metric == Metric.DOT) {
      source.readRows(
          sample,
          (bytes, _) -> {
            TokenVectors rows = TokenRows.decode(bytes);
            for (float value : rows.values()) {
              squaresAndRows[0] += (double) value * value;
            }
            squaresAndRows[1] += rows.rows();
          });
    }
    double length = squaresAndRows[0] == 0 ? 1 : Math.sqrt(squaresAndRows[0] / squaresAndRows[1]);
    double sum = 0;
    for (int row = 0; row < query.rows(); row++) {
      sum += length * Math.sqrt(metric.score(query.row(row), query.row(row)));
    }
    return sum;
  }

  /** A few records from all over the caller's scope. */
  private int[] sample(@Nullable DocFilter scope, double total) throws IOException {
    IntStream.Builder sample = IntStream.builder();
    long before = 0;
    for (LeafReaderContext leaf : read.reader().leaves()) {
      long from = Math.round(SAMPLE * before / total);
      before += Nearness.count(leaf, scope);
      int size = (int) (Math.round(SAMPLE * before / total) - from);
      IntStream.of(Nearness.sample(leaf, scope, size)).forEach(sample);
    }
    return sample.build().toArray();
  }

  private double average(int[] sample) throws IOException {
    float[] scores = charged(sample, rescorer -> rescorer.exact(sample));
    return IntStream.range(0, scores.length)
        .mapToDouble(i -> scores[i])
        .filter(score -> score != TokenRescorer.NO_TOKENS)
        .average()
        .orElse(0);
  }
}
