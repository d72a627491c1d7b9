package dev.winnow.indexing.search;

import dev.winnow.indexing.record.LiveMatches;
import dev.winnow.rerank.DocFilter;
import java.io.IOException;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.PriorityQueue;
import java.util.function.IntPredicate;
import java.util.function.IntToDoubleFunction;
import org.apache.lucene.index.LeafReaderContext;
import org.apache.lucene.index.ReaderUtil;
import org.apache.lucene.search.LeafCollector;
import org.apache.lucene.search.Scorable;
import org.apache.lucene.util.Bits;
import org.apache.lucene.util.BytesRef;
import org.apache.lucene.util.FixedBitSet;
import org.jspecify.annotations.Nullable;

/**
 * One pass over the words and boosts, which finds the documents whose lift reaches a bar. It reads
 * no vector. See {@link ThresholdRanker}.
 */
final class LiftScan {
  /** Lucene may skip a text only if it falls short by more than the rounding of its lift. */
  private static final double ROUNDING = 1e-6;

  /** The text's score is NaN if the pass over the words did not give one. */
  private record Lifted(int doc, float lift, float textScore, @Nullable BytesRef id) {}

  private static final Comparator<Lifted> WORST_FIRST =
      Comparator.comparingDouble(Lifted::lift)
          .thenComparing(Lifted::id, Comparator.nullsFirst(Comparator.reverseOrder()));

  private final Scoring scoring;
  private final ReadContext read;
  private final int n;
  private final IntPredicate isKnown;
  private final double highestBoost;
  private final PriorityQueue<Lifted> best = new PriorityQueue<>(WORST_FIRST);
  private final FixedBitSet @Nullable [] contenders;
  private float bar;

  /**
   * @param n how many of the highest lifts to keep
   * @param marksAll whether to find every contender. Without that, the bar rises to the nth lift
   * @param isKnown the documents to pass over
   */
  LiftScan(Scoring scoring, float bar, int n, boolean marksAll, IntPredicate isKnown) {
    this.scoring = scoring;
    this.bar = bar;
    this.n = n;
    this.isKnown = isKnown;
    read = scoring.read();
    highestBoost = scoring.boosts() == null ? 0 : scoring.boosts().highest();
    contenders = marksAll ? new FixedBitSet[read.reader().leaves().size()] : null;
  }

  void run(@Nullable DocFilter among) throws IOException {
    for (LeafReaderContext leaf : read.reader().leaves()) {
      int maxDoc = leaf.reader().maxDoc();
      if (contenders != null) {
        contenders[leaf.ord] = new FixedBitSet(maxDoc);
      }
      FixedBitSet matches = among == null ? null : LiveMatches.of(leaf, among.matches(leaf));
      Bits accepted = matches == null ? leaf.reader().getLiveDocs() : matches;
      IntToDoubleFunction boost = scoring.boosts() == null ? _ -> 0 : scoring.boosts().in(leaf);
      boolean boostSuffices = scoring.byVector() && (float) highestBoost >= bar;
      FixedBitSet withWords = boostSuffices ? new FixedBitSet(maxDoc) : null;
      if (scoring.text() != null && scoring.wordFactor() > 0) {
        scoring.text().collect(leaf, accepted, collector(leaf, boost, withWords));
      }
      for (int doc = 0; withWords != null && doc < maxDoc; doc++) {
        doc = matches == null ? doc : Math.min(maxDoc, matches.nextSetBit(doc));
        read.step();
        if (doc < maxDoc && (accepted == null || accepted.get(doc)) && !withWords.get(doc)) {
          offer(leaf, doc, Float.NaN, scoring.lift(0, boost.applyAsDouble(doc)));
        }
      }
    }
    for (Lifted lifted : best) {
      if (!Float.isNaN(lifted.textScore())) {
        Objects.requireNonNull(scoring.text()).remember(lifted.doc(), lifted.textScore());
      }
    }
  }

  private LeafCollector collector(
      LeafReaderContext leaf, IntToDoubleFunction boost, @Nullable FixedBitSet collected) {
    return new LeafCollector() {
      private @Nullable Scorable scorer;

      @Override
      public void setScorer(Scorable scorer) throws IOException {
        this.scorer = scorer;
        skipLowScores(scorer);
      }

      @Override
      public void collect(int doc) throws IOException {
        Scorable text = Objects.requireNonNull(scorer);
        float before = bar;
        float score = text.score();
        offer(leaf, doc, score, scoring.lift(score, boost.applyAsDouble(doc)));
        if (bar > before) {
          skipLowScores(text);
        }
        if (collected != null) {
          collected.set(doc);
        }
      }
    };
  }

  private void skipLowScores(Scorable scorer) throws IOException {
    double needed = bar - highestBoost - ROUNDING * (Math.abs(bar) + highestBoost);
    if (needed > 0) {
      scorer.setMinCompetitiveScore((float) (needed / scoring.wordFactor()));
    }
  }

  private void offer(LeafReaderContext leaf, int doc, float textScore, float lift)
      throws IOException {
    if (lift < bar || isKnown.test(leaf.docBase + doc)) {
      return;
    }
    if (contenders != null) {
      contenders[leaf.ord].set(doc);
    }
    // Where the lift is the whole score, its ties go by id. Otherwise the vectors decide later.
    boolean byId = !scoring.byVector();
    if (best.size() < n || lift > lowest() || (byId && lift == lowest())) {
      best.add(
          new Lifted(
              leaf.docBase + doc,
              lift,
              textScore,
              byId ? read.ids().of(leaf.docBase + doc) : null));
      if (best.size() > n) {
        best.remove();
      }
      if (contenders == null && best.size() == n) {
        bar = lowest();
      }
    }
  }

  /** The documents with the highest lifts, in no order. If fewer than n, no other contends. */
  int[] best() {
    return best.stream().mapToInt(Lifted::doc).toArray();
  }

  /** The lowest lift among those, which no other document exceeds. */
  float lowest() {
    return best.element().lift();
  }

  /** All that reach the bar, apart from the {@link #best}; null unless they were to be marked. */
  @Nullable DocFilter rest() {
    FixedBitSet[] rest = contenders;
    if (rest == null) {
      return null;
    }
    List<LeafReaderContext> leaves = read.reader().leaves();
    for (int doc : best()) {
      int leaf = ReaderUtil.subIndex(doc, leaves);
      rest[leaf].clear(doc - leaves.get(leaf).docBase);
    }
    return leaf -> rest[leaf.ord];
  }
}
