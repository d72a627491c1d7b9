package dev.winnow.rerank.token;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Comparator;
import java.util.List;
import java.util.function.ObjIntConsumer;
import org.apache.lucene.util.BytesRef;
import org.jspecify.annotations.Nullable;

/**
 * Finds the best of some documents by MaxSim, and reads the full rows of few of them.
 *
 * <pre>
 *   all candidates' codes ──► rows of the best estimates ──► rows of those still in doubt ──► ...
 * </pre>
 *
 * Each step is one batch of reads. A document is in doubt while its estimate plus a margin of
 * errors would put it among the best exact scores. The best of many noisy products is too high, by
 * an amount that depends on the model and the query. So the documents that were read whole show how
 * far the estimates overshoot, and widen the margin if they scatter more than predicted. For one
 * thread.
 */
public final class TokenRescorer {
  /** The score of a document without token vectors. */
  public static final float NO_TOKENS = Float.NEGATIVE_INFINITY;

  /** Fewer exact scores than this say too little about the estimates' errors. */
  private static final int MIN_FIRST_READ = 8;

  private static final int MIN_DEPTH = 100;

  /**
   * Three quarters of this reached a recall of 0.98 on 50,000 near copies of the Cranfield
   * abstracts, and half of it on the 1,398 originals. The rest is room for other models.
   */
  private static final double DEPTH_FACTOR = 0.4;

  /** Among near copies, the best one lies as deep in the first stage as the best ten. */
  private static final int MIN_DEPTH_HITS = 10;

  /** Beyond this many documents, the depth stops growing, which bounds a search's time. */
  private static final int DEPTH_DOCS_LIMIT = 250_000;

  /** Where the documents' bytes come from. It verifies them, and reads a batch in any order. */
  public interface Source {
    /** Passes on the {@link TokenCodes} of each document that has any, with its index. */
    void readCodes(int[] docs, ObjIntConsumer<BytesRef> action) throws IOException;

    /** Likewise for {@link TokenRows}. The bytes are valid only during the call. */
    void readRows(int[] docs, ObjIntConsumer<BytesRef> action) throws IOException;
  }

  /**
   * A score for each candidate, in the order given.
   *
   * @param exact false where the score is an estimate, which is below those of the best
   */
  @SuppressWarnings("ArrayRecordComponent") // Never compared.
  public record Scores(float[] scores, boolean[] exact) {}

  private final MaxSim query;
  private final Source source;

  public TokenRescorer(MaxSim query, Source source) {
    this.query = query;
    this.source = source;
  }

  /**
   * How many of a first stage's best to compare by their tokens, to find the best {@code wanted} of
   * {@code docs} documents. One vector for each document only correlates with MaxSim, so the more
   * documents there are, the more of them get ahead of a true hit by chance; and the share of hits
   * beyond a depth falls about exponentially with it.
   */
  public static int depth(int wanted, double recall, long docs) {
    double scale =
        Math.sqrt((double) Math.max(wanted, MIN_DEPTH_HITS) * Math.min(docs, DEPTH_DOCS_LIMIT));
    double depth = DEPTH_FACTOR * -Math.log1p(-recall) * scale;
    return (int) Math.max(Math.max(MIN_DEPTH, 2.0 * wanted), depth);
  }

  /** Every document's exact score, with one batch of reads. */
  public float[] exact(int[] docs) throws IOException {
    float[] scores = new float[docs.length];
    Arrays.fill(scores, NO_TOKENS);
    source.readRows(docs, (rows, i) -> scores[i] = query.score(rows));
    return scores;
  }

  /**
   * Scores that are exact for every document that may be among the best.
   *
   * @param added what the caller will add to each score before ranking, or null
   * @param recall the share of the true best to find, at the least; below 1
   */
  public Scores best(int[] docs, float @Nullable [] added, int wanted, double recall)
      throws IOException {
    boolean[] exact = new boolean[docs.length];
    Arrays.fill(exact, true);
    int firstRead = Math.max(wanted, MIN_FIRST_READ);
    if (docs.length <= firstRead) {
      return new Scores(exact(docs), exact);
    }

    List<Candidate> unread = new ArrayList<>();
    source.readCodes(
        docs,
        (codes, i) ->
            unread.add(new Candidate(i, query.estimate(codes), added == null ? 0 : added[i])));
    float[] scores = new float[docs.length];
    Arrays.fill(scores, NO_TOKENS);
    List<Candidate> read = new ArrayList<>();
    double margin = Math.sqrt(-2 * Math.log1p(-recall));
    Errors errors = new Errors(0, 0);
    double threshold = Double.NEGATIVE_INFINITY;
    while (true) {
      // At most doubling, since each batch raises the threshold and may clear the rest.
      List<Candidate> batch =
          takeDoubtful(unread, errors, threshold, Math.max(firstRead, read.size()));
      if (batch.isEmpty()) {
        break;
      }
      float[] found = exact(batch.stream().mapToInt(each -> docs[each.index]).toArray());
      for (int i = 0; i < found.length; i++) {
        scores[batch.get(i).index] = found[i];
      }
      read.addAll(batch);
      errors = Errors.of(read, scores, margin);
      double[] totals =
          read.stream().mapToDouble(each -> scores[each.index] + each.added).sorted().toArray();
      threshold = totals[Math.max(0, totals.length - wanted)];
    }
    for (Candidate each : unread) {
      scores[each.index] = (float) errors.expected(each);
      exact[each.index] = false;
    }
    return new Scores(scores, exact);
  }

  /** Removes the candidates that are likeliest to reach the threshold, of those that can. */
  private static List<Candidate> takeDoubtful(
      List<Candidate> unread, Errors errors, double threshold, int limit) {
    List<Candidate> batch =
        unread.stream()
            .filter(each -> errors.ceiling(each) >= threshold)
            .sorted(Comparator.comparingDouble(errors::ceiling).reversed())
            .limit(limit)
            .toList();
    BitSet taken = new BitSet();
    batch.forEach(each -> taken.set(each.index));
    unread.removeIf(each -> taken.get(each.index));
    return batch;
  }

  private record Candidate(int index, MaxSim.Estimate estimate, double added) {
    /** The largest of n normal errors grows as the root of log n. */
    double overshootScale() {
      return estimate.error() * Math.sqrt(Math.log(estimate.rows()));
    }
  }

  /**
   * How estimates differ from exact scores.
   *
   * @param overshoot the mean difference, in units of {@link Candidate#overshootScale}
   * @param margin how far above its expected score a document may be, in predicted errors
   */
  private record Errors(double overshoot, double margin) {
    static Errors of(List<Candidate> read, float[] scores, double margin) {
      double excess = 0;
      double scale = 0;
      for (Candidate each : read) {
        excess += each.estimate.score() - scores[each.index];
        scale += each.overshootScale();
      }
      Errors mean = new Errors(scale == 0 ? 0 : excess / scale, 0);
      double squares = 0;
      for (Candidate each : read) {
        double error = each.estimate.error();
        squares += error == 0 ? 0 : Math.pow((mean.expected(each) - scores[each.index]) / error, 2);
      }
      return new Errors(mean.overshoot, margin * Math.max(1, Math.sqrt(squares / read.size())));
    }

    double expected(Candidate candidate) {
      return candidate.estimate.score() - overshoot * candidate.overshootScale();
    }

    double ceiling(Candidate candidate) {
      return expected(candidate) + margin * candidate.estimate.error() + candidate.added;
    }
  }
}
