package dev.winnow.indexing.search;

import dev.winnow.indexing.record.Ids;
import dev.winnow.rerank.ScoredDocs;
import java.io.IOException;
import java.util.Comparator;
import java.util.Objects;
import java.util.PriorityQueue;
import org.apache.lucene.index.LeafReaderContext;
import org.apache.lucene.search.Scorable;
import org.apache.lucene.search.ScoreMode;
import org.apache.lucene.search.SimpleCollector;
import org.apache.lucene.util.BytesRef;
import org.jspecify.annotations.Nullable;

/**
 * Collects the n best scores, and among equal ones the first by id. Lucene's collector would keep
 * the first by document number, so a longer list would not start with the shorter one once ties
 * were put in id order, and pages would overlap.
 */
final class BestTexts extends SimpleCollector {
  private record Scored(int doc, float score, BytesRef id) {}

  private static final Comparator<Scored> WORST_FIRST =
      Comparator.comparingDouble(Scored::score)
          .thenComparing(Scored::id, Comparator.reverseOrder());

  private final int n;
  private final Ids ids;
  private final PriorityQueue<Scored> best = new PriorityQueue<>(WORST_FIRST);
  private @Nullable Scorable scorer;
  private int docBase;

  /** Nothing below this can enter, which lets the scorer skip blocks. */
  private float floor;

  BestTexts(int n, Ids ids) {
    this.n = n;
    this.ids = ids;
  }

  @Override
  public ScoreMode scoreMode() {
    return ScoreMode.TOP_SCORES;
  }

  @Override
  protected void doSetNextReader(LeafReaderContext leaf) {
    docBase = leaf.docBase;
  }

  @Override
  public void setScorer(Scorable scorer) throws IOException {
    this.scorer = scorer;
    scorer.setMinCompetitiveScore(floor);
  }

  @Override
  public void collect(int doc) throws IOException {
    Scorable current = Objects.requireNonNull(scorer);
    float score = current.score();
    if (score < floor) {
      return;
    }
    Scored scored = new Scored(docBase + doc, score, ids.of(docBase + doc));
    if (best.size() == n) {
      if (WORST_FIRST.compare(scored, best.element()) < 0) {
        return;
      }
      best.remove();
    }
    best.add(scored);
    if (best.size() == n && best.element().score() > floor) {
      floor = best.element().score();
      current.setMinCompetitiveScore(floor);
    }
  }

  /** What was collected, best first. Call it once. */
  ScoredDocs drain() {
    int[] docs = new int[best.size()];
    float[] scores = new float[docs.length];
    for (int i = docs.length - 1; i >= 0; i--) {
      docs[i] = best.element().doc();
      scores[i] = best.remove().score();
    }
    return new ScoredDocs(docs, scores);
  }
}
