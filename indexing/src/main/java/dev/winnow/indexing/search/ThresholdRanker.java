package dev.winnow.indexing.search;

import dev.winnow.indexing.record.LiveMatches;
import dev.winnow.indexing.search.ReadContext.Scratch;
import dev.winnow.indexing.search.Scoring.Part;
import dev.winnow.rerank.DocFilter;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.PriorityQueue;
import java.util.function.IntToDoubleFunction;
import org.apache.lucene.index.LeafReaderContext;
import org.apache.lucene.search.LeafCollector;
import org.apache.lucene.search.Scorable;
import org.apache.lucene.util.Bits;
import org.apache.lucene.util.BytesRef;
import org.apache.lucene.util.FixedBitSet;
import org.apache.lucene.util.SparseFixedBitSet;
import org.jspecify.annotations.Nullable;

/**
 * Finds the best records of a whole collection by a {@link Scoring}, with Fagin's threshold
 * algorithm. It errs only where a search of the graph does, so the named recall holds for the fused
 * and boosted order.
 *
 * <pre>
 *   lift ▲ highest lifts: scored      │
 *        ├──────────────┬─────────────┤ nearest
 *        │              ╲ contenders  │ vectors:
 *        │  cannot win    ╲           │ scored
 *        └──────────────────╲─────────┴────────► nearness
 *                            the nth best score so far
 * </pre>
 *
 * A record in neither list is no nearer than the last of one, and lifted no more than the last of
 * the other. Mostly those two add up to less than the nth best score, and the search is over. If
 * not, the graph is searched again among the records that are lifted enough to contend.
 *
 * <p>Without a vector, the lift is the whole score. One pass over the words then finds the best,
 * and Lucene skips the texts that cannot reach the nth so far.
 */
final class ThresholdRanker {
  /** Each round takes this many times the candidates of the last. */
  private static final int GROWTH = 3;

  /** Lucene may skip a text only if it falls short by more than the rounding of its lift. */
  private static final double ROUNDING = 1e-6;

  /** The text's score is NaN if the pass over the words did not give one. */
  private record Lifted(int doc, float lift, float textScore, @Nullable BytesRef id) {}

  private static final Comparator<Lifted> WORST_FIRST =
      Comparator.comparingDouble(Lifted::lift)
          .thenComparing(Lifted::id, Comparator.nullsFirst(Comparator.reverseOrder()));

  private final Search search;
  private final ReadContext read;
  private final Scoring scoring;
  private final Part part;
  private final int n;
  private final boolean byVector;

  /** No document's boosts add up to more. */
  private final double highestBoost;

  private final SparseFixedBitSet scored;

  /** The best n of those that have been scored. */
  private Ranking best = Ranking.EMPTY;

  /** For one call of {@link #best}, which seeks n documents by one part of the score. */
  ThresholdRanker(Search search, Scoring scoring, Part part, int n) {
    this.search = search;
    this.scoring = scoring;
    this.part = part;
    this.n = n;
    read = search.read;
    byVector = scoring.byVector(part);
    highestBoost =
        scoring.boosts(part).stream().mapToDouble(term -> Math.max(0, term.weight())).sum();
    scored = new SparseFixedBitSet(Math.max(1, read.reader().maxDoc()));
  }

  /** How many of each list the first round takes, so that it is mostly the only one. */
  static int firstLength(int n) {
    return Math.max(n, Math.min(2 * n + 20, SearchLimits.MAX_K));
  }

  Ranking best(@Nullable DocFilter eligible) throws IOException {
    if (!byVector) {
      add(Ranking.EMPTY, new LiftScan(Float.NEGATIVE_INFINITY, n, false).run(eligible));
      return best;
    }
    // Skipping makes a pass over the words fast, so the first one marks no contenders.
    boolean marksAll = scoring.text(part) == null;
    int length = firstLength(n);
    DocFilter among = eligible;
    Ranking near = search.nearest(length, among);
    add(near);
    for (boolean more = near.size() == length; more; marksAll = true) {
      double floor = scoring.nearness.applyAsDouble(near.entries().getLast().score());
      long setBytes = marksAll || !scoring.boosts(part).isEmpty() ? 3 * read.bitSetBytes() : 0;
      read.reserve(Scratch.RANKING, 2 * Ranking.ENTRY_BYTES * length + setBytes);
      LiftScan lifts = new LiftScan(liftToWin(floor), length, marksAll);
      add(Ranking.EMPTY, lifts.run(among));
      if (lifts.highest.size() < length || lifts.lowest() < liftToWin(floor)) {
        break;
      }
      length = Math.max(length, Math.min(GROWTH * length, SearchLimits.MAX_K));
      if (marksAll) {
        among = leaf -> lifts.contenders.get(leaf.ord);
        near = search.nearest(length, among);
        add(near);
        more = near.size() == length;
      }
    }
    return best;
  }

  private void add(Ranking near, int... others) throws IOException {
    List<Ranking.Entry> entries = scoring.score(part, near, others);
    entries.forEach(entry -> scored.set(entry.doc()));
    entries.addAll(best.entries());
    best = Ranking.of(entries, read.ids()).page(0, n);
  }

  /** The least lift that takes a record of this nearness past the nth best. */
  private float liftToWin(double nearness) {
    float nth = best.entries().getLast().score();
    // A sum must round to more than the nth. Were a tie enough, all copies would be read.
    return Math.nextUp((float) (nth + Math.ulp(nth) / 2.0 - nearness));
  }

  /** One pass over the words and boosts, for unscored documents whose lift reaches a bar. */
  private final class LiftScan {
    private final int length;
    private final boolean marksAll;
    private final PriorityQueue<Lifted> highest = new PriorityQueue<>(WORST_FIRST);

    /** If it marks all: by segment, those that reach the bar and are not among the highest. */
    private final List<FixedBitSet> contenders = new ArrayList<>();

    private float bar;

    /** Unless it marks all contenders, the bar rises to the last of the highest lifts. */
    LiftScan(float bar, int length, boolean marksAll) {
      this.bar = bar;
      this.length = length;
      this.marksAll = marksAll;
    }

    /** The documents with the highest lifts, in no order. If they are few, no other contends. */
    int[] run(@Nullable DocFilter among) throws IOException {
      TextQuery text = scoring.wordFactor > 0 ? scoring.text(part) : null;
      for (LeafReaderContext leaf : read.reader().leaves()) {
        int maxDoc = leaf.reader().maxDoc();
        if (marksAll) {
          contenders.add(new FixedBitSet(maxDoc));
        }
        FixedBitSet matches = among == null ? null : LiveMatches.of(leaf, among.matches(leaf));
        Bits accepted = matches == null ? leaf.reader().getLiveDocs() : matches;
        IntToDoubleFunction boost = scoring.boostIn(leaf, part);
        boolean boostSuffices = byVector && (float) highestBoost >= bar;
        FixedBitSet withWords = boostSuffices ? new FixedBitSet(maxDoc) : null;
        if (text != null) {
          text.collect(leaf, accepted, collector(leaf, boost, withWords));
        }
        for (int doc = 0; withWords != null && doc < maxDoc; doc++) {
          doc = matches == null ? doc : Math.min(maxDoc, matches.nextSetBit(doc));
          read.step();
          if (doc < maxDoc && (accepted == null || accepted.get(doc)) && !withWords.get(doc)) {
            offer(leaf, doc, Float.NaN, scoring.lift(0, boost.applyAsDouble(doc)));
          }
        }
      }
      for (Lifted lifted : highest) {
        if (text != null && !Float.isNaN(lifted.textScore())) {
          text.remember(lifted.doc(), lifted.textScore());
        }
        if (marksAll) {
          LeafReaderContext leaf = read.leafOf(lifted.doc());
          contenders.get(leaf.ord).clear(lifted.doc() - leaf.docBase);
        }
      }
      return highest.stream().mapToInt(Lifted::doc).toArray();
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
        scorer.setMinCompetitiveScore((float) (needed / scoring.wordFactor));
      }
    }

    private void offer(LeafReaderContext leaf, int inLeaf, float textScore, float lift)
        throws IOException {
      int doc = leaf.docBase + inLeaf;
      if (lift < bar || doc == search.origin || scored.get(doc)) {
        return;
      }
      if (marksAll) {
        contenders.get(leaf.ord).set(inLeaf);
      }
      // Where the lift is the whole score, its ties go by id. Otherwise the vectors decide later.
      BytesRef id = byVector ? null : read.ids().of(doc);
      if (highest.size() == length) {
        Lifted last = highest.element();
        if (lift <= last.lift() && (id == null || id.compareTo(last.id()) > 0)) {
          return;
        }
        highest.remove();
      }
      highest.add(new Lifted(doc, lift, textScore, id));
      if (!marksAll && highest.size() == length) {
        bar = lowest();
      }
    }

    /** The last of the highest lifts, which no other document exceeds. */
    float lowest() {
      return highest.element().lift();
    }
  }
}
