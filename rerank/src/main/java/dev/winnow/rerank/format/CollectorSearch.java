package dev.winnow.rerank.format;

import dev.winnow.rerank.Effort;
import dev.winnow.rerank.Metric;
import dev.winnow.rerank.NearestQuery;
import dev.winnow.rerank.QueryContext;
import dev.winnow.rerank.ScoredDocs;
import dev.winnow.rerank.internal.disk.ExactScorer;
import dev.winnow.rerank.internal.disk.Originals;
import dev.winnow.rerank.internal.disk.PrefetchedRead;
import dev.winnow.rerank.internal.disk.ReadPlan;
import dev.winnow.rerank.internal.search.SearchedSegment;
import dev.winnow.rerank.internal.search.Shortlists;
import dev.winnow.rerank.internal.search.TopScores;
import dev.winnow.rerank.internal.segment.SegmentVectors;
import dev.winnow.rerank.internal.simd.ShortSort;
import dev.winnow.rerank.prefetch.Backoff;
import dev.winnow.rerank.prefetch.Prefetcher;
import java.io.IOException;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.apache.lucene.index.VectorSimilarityFunction;
import org.apache.lucene.search.AcceptDocs;
import org.apache.lucene.search.KnnCollector;
import org.apache.lucene.search.TaskExecutor;
import org.apache.lucene.util.BitSet;
import org.apache.lucene.util.BitSetIterator;
import org.apache.lucene.util.Bits;
import org.apache.lucene.util.FixedBitSet;

/**
 * Answers Lucene's own vector queries on one segment, with exact scores. They have no place for a
 * recall, a backoff policy or a cap, so they share the defaults.
 */
final class CollectorSearch {
  private static final Backoff BACKOFF = Backoff.adaptive();
  private static final TaskExecutor CALLER = new TaskExecutor(Runnable::run);

  private final SearchedSegment segment;
  private final VectorSimilarityFunction similarity;
  private final float[] target;
  private final Originals originals;
  private final ExactScorer scorer;
  private final QueryContext context = new QueryContext();
  private final Set<Integer> collected = new HashSet<>();

  private CollectorSearch(SearchedSegment segment, float[] target) {
    this.segment = segment;
    this.similarity = segment.vectors().similarity();
    this.target = target;
    this.originals = segment.vectors().newOriginals();
    this.scorer = new ExactScorer(similarity, target);
  }

  static void run(
      SegmentVectors vectors, float[] target, KnnCollector collector, AcceptDocs acceptDocs)
      throws IOException {
    Bits accepted = acceptDocs.bits();
    int size = vectors.layout().size();
    SearchedSegment segment =
        accepted instanceof BitSet matches
            ? new SearchedSegment(
                vectors, 0, dense(matches), null, Math.min(size, matches.cardinality()), -1)
            : new SearchedSegment(vectors, 0, null, accepted, size, -1);
    CollectorSearch search = new CollectorSearch(segment, target);
    // A collector that takes all within a radius, or one doc for each parent, needs more than its k
    // says. That shows in the last of a longer list still being competitive.
    long k = collector.k() + 1L;
    while (search.collect((int) Math.min(k, vectors.layout().size()), collector)
            > collector.minCompetitiveSimilarity()
        && k < vectors.layout().size()) {
      k = Math.max(2 * k, 64);
    }
    // Lucene answers too many visits with a scan of the originals. The search has already fallen
    // back on a scan of the codes if that was cheaper, so it never reports more than that costs.
    long visits = Math.min(search.context.profile().visited(), acceptDocs.cost());
    if (visits > 0) {
      collector.incVisitedCount((int) Math.max(1, Math.min(visits, collector.visitLimit())));
    }
  }

  private static FixedBitSet dense(BitSet docs) throws IOException {
    if (docs instanceof FixedBitSet dense) {
      return dense;
    }
    FixedBitSet copy = new FixedBitSet(docs.length());
    copy.or(new BitSetIterator(docs, 0));
    return copy;
  }

  /**
   * Collects all that a search for {@code k} rescores, since a radius collector raises its bar only
   * by the hits that it refuses. Returns the kth score, if there are so many.
   */
  private float collect(int k, KnnCollector collector) throws IOException {
    NearestQuery query = new NearestQuery(target, k, Effort.forRecall(Effort.DEFAULT_RECALL), null);
    TopScores best = new TopScores(k);
    TopScores all = new TopScores(Integer.MAX_VALUE);
    try (Shortlists shortlists = Shortlists.of(List.of(segment), query, context)) {
      // The segment's doc base is zero, so places are slots.
      for (int[] next = shortlists.first(); next.length > 0; next = shortlists.next(best.nth())) {
        int[] slots = ShortSort.distinct(next);
        int[] docs = new int[slots.length];
        originals.docs(slots, 0, slots.length, 0, docs);
        float[] scores = score(slots);
        best.addAll(docs, scores);
        all.addAll(docs, scores);
      }
    }
    ScoredDocs hits = all.toScoredDocs();
    // Worst first, because a radius collector's bar drifts towards the last scores it refused.
    for (int i = hits.docs().length - 1; i >= 0; i--) {
      if (collected.add(hits.docs()[i])) {
        collector.collect(hits.docs()[i], Metric.toLuceneScore(similarity, hits.scores()[i]));
      }
    }
    return hits.docs().length < k
        ? Float.NEGATIVE_INFINITY
        : Metric.toLuceneScore(similarity, best.nth());
  }

  private float[] score(int[] slots) throws IOException {
    ReadPlan plan = new ReadPlan(slots.length);
    for (int slot : slots) {
      plan.add(originals.file(), originals.offset(slot), originals.vectorBytes());
    }
    float[] scores = new float[slots.length];
    PrefetchedRead.run(
        plan,
        Prefetcher.SHARED,
        BACKOFF,
        CALLER,
        context,
        (from, to) -> scorer.score(originals, slots, from, to, scores));
    return scores;
  }
}
