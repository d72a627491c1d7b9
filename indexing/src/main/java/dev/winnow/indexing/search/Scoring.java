package dev.winnow.indexing.search;

import dev.winnow.rerank.DocFilter;
import dev.winnow.rerank.QueryContext;
import dev.winnow.rerank.ScoredDocs;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.DoubleUnaryOperator;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * A search's score, and the means to give it to any documents:
 *
 * <pre>
 *   score = nearness(vector score) + wordFactor x BM25 + boost
 *                                    └─────── the lift ──────┘
 * </pre>
 *
 * The vector's score takes a read from disk, and the lift takes none. For one thread.
 *
 * @param nearness never falls as the vector's score rises
 * @param byVector whether the vector brings in records. If not, only the words do
 * @param origin the record that a search by id starts from and leaves out, or -1
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared.
record Scoring(
    ReadContext read,
    PrefetchMode prefetch,
    QueryContext work,
    float @Nullable [] vector,
    DoubleUnaryOperator nearness,
    boolean byVector,
    @Nullable TextScorer text,
    double wordFactor,
    @Nullable Boosts boosts,
    int origin) {

  /**
   * A text of average length that has each word once earns 0.45 of what BM25 could give, so doubled
   * it matches a perfect vector. From 1.5 to 3, judged queries rank about equally well.
   */
  private static final double WORD_SCALE = 2;

  /** Roughly what a document takes in the rankings that it passes through. */
  static final long ENTRY_BYTES = 128;

  static Scoring of(
      ReadContext read,
      SearchSpec request,
      float @Nullable [] vector,
      @Nullable TextQuery query,
      int origin,
      QueryContext work)
      throws IOException {
    DoubleUnaryOperator nearness = DoubleUnaryOperator.identity();
    double wordFactor = query == null ? 0 : 1;
    FusionSpec fusion = request.fusionOrDefault();
    if (query != null && request.isHybrid() && !request.isFusedByRank()) {
      double share = vectorShare(fusion);
      wordFactor = (1 - share) / query.ceiling();
      if (vector != null) {
        nearness = new Nearness(read, request.prefetch()).to(vector).andThen(near -> share * near);
      }
    }
    return new Scoring(
        read,
        request.prefetch(),
        work,
        vector,
        nearness,
        vector != null && fusion.vectorWeight() > 0,
        query == null ? null : query.scorer(work),
        wordFactor,
        request.boost().isEmpty() ? null : new Boosts(read, request.boost()),
        origin);
  }

  /** The vector's part of a fused score of 1. The words have the rest. */
  static double vectorShare(FusionSpec fusion) {
    return fusion.vectorWeight() / (fusion.vectorWeight() + WORD_SCALE * fusion.textWeight());
  }

  /** One part of this score, as a score of its own. */
  Scoring only(Ranker.Part part) {
    return switch (part) {
      case WHOLE -> this;
      case NEARNESS ->
          new Scoring(read, prefetch, work, vector, nearness, true, null, 0, boosts, origin);
      case WORDS ->
          new Scoring(read, prefetch, work, null, nearness, false, text, wordFactor, null, origin);
    };
  }

  /** The best n by BM25 alone. */
  Ranking bestTexts(int n, @Nullable DocFilter among) throws IOException {
    ScoredDocs best = Objects.requireNonNull(text).best(origin < 0 ? n : n + 1, among);
    return Ranking.best(best, n, origin, read.ids());
  }

  /** What a vector's score adds, or nothing in a search without a vector. */
  double near(@Nullable Float vectorScore) {
    return vectorScore == null ? 0 : nearness.applyAsDouble(vectorScore);
  }

  float lift(float textScore, double boost) {
    return (float) (wordFactor * textScore + boost);
  }

  /**
   * Gives each document every score, with one batch of reads.
   *
   * @param nearest documents with their vectors' scores, which are not read again
   * @param others further documents, of which any may be among those
   */
  List<Ranking.Entry> score(Ranking nearest, int[] others) throws IOException {
    Map<Integer, Float> vectorScores = new HashMap<>();
    nearest.entries().forEach(entry -> vectorScores.put(entry.doc(), entry.score()));
    int[] unread = Arrays.stream(others).filter(doc -> !vectorScores.containsKey(doc)).toArray();
    if (vector != null && unread.length > 0) {
      ScoredDocs scored = read.rescore(vector, unread, prefetch, work);
      for (int i = 0; i < scored.docs().length; i++) {
        vectorScores.put(scored.docs()[i], scored.scores()[i]);
      }
    }
    int[] docs = IntStream.concat(Arrays.stream(nearest.docs()), Arrays.stream(unread)).toArray();
    Arrays.sort(docs);
    float[] textScores = text == null ? new float[docs.length] : text.scores(docs);

    List<Ranking.Entry> entries = new ArrayList<>(docs.length);
    for (int i = 0; i < docs.length; i++) {
      Float vectorScore = vectorScores.get(docs[i]);
      double boost = boosts == null ? 0 : boosts.of(docs[i]);
      entries.add(
          new Ranking.Entry(
              docs[i],
              (float) (near(vectorScore) + lift(textScores[i], boost)),
              lift(textScores[i], 0),
              new ScoreParts(
                  vectorScore,
                  text == null ? null : textScores[i],
                  boosts == null ? null : (float) boost,
                  null)));
    }
    return entries;
  }
}
