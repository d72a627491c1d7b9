package dev.winnow.rerank.rescore;

import dev.winnow.rerank.DocFilter;
import dev.winnow.rerank.Profile;
import dev.winnow.rerank.QueryContext;
import dev.winnow.rerank.ScoredDocs;
import dev.winnow.rerank.Shortlist;
import dev.winnow.rerank.internal.disk.Originals;
import dev.winnow.rerank.internal.disk.PrefetchedRead;
import dev.winnow.rerank.internal.disk.ReadPlan;
import dev.winnow.rerank.internal.search.TopScores;
import dev.winnow.rerank.internal.simd.ShortSort;
import dev.winnow.rerank.prefetch.Backoff;
import dev.winnow.rerank.prefetch.Prefetcher;
import dev.winnow.rerank.rescore.VectorReads.Scoring;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import org.apache.lucene.index.CorruptIndexException;
import org.apache.lucene.index.LeafReaderContext;
import org.apache.lucene.search.IndexSearcher;
import org.apache.lucene.util.Bits;
import org.jspecify.annotations.Nullable;

/**
 * Scores documents exactly, reading their vectors as one prefetched batch. It takes float fields in
 * Winnow's format and in Lucene's own. Thread-safe, and cheap to make.
 *
 * <p>Each vector in Winnow's format is verified as it is read. A damaged one fails the call with a
 * {@link CorruptIndexException} that names the file.
 *
 * <p>The caller holds the searcher's reader open during a call; nothing outlives the call. A batch
 * past the {@link Prefetcher}'s hand-off size is advised on the searcher's executor.
 */
public final class Rescorer {
  /** Documents that a scan reads as one batch. */
  private static final int SCAN_BATCH = 2048;

  private final Prefetcher prefetcher;
  private final Backoff backoff;

  public Rescorer(Prefetcher prefetcher, Backoff backoff) {
    this.prefetcher = prefetcher;
    this.backoff = backoff;
  }

  /** Scores a whole shortlist. Documents without a vector are left out. */
  public ScoredDocs rescore(
      IndexSearcher searcher, String field, Shortlist shortlist, QueryContext context)
      throws IOException {
    long start = System.nanoTime();
    VectorReads reads = new VectorReads(searcher.getIndexReader(), field);
    int[] places = reads.places(shortlist.docs());
    Scoring scoring = reads.new Scoring(shortlist.query(), places);
    score(searcher, reads, List.of(scoring), start, context);
    float[] scores = new float[places.length];
    for (int i = 0; i < places.length; i++) {
      int at = Arrays.binarySearch(scoring.places, places[i]);
      scores[i] = at < 0 ? Float.NaN : scoring.scores[at];
    }
    TopScores all = new TopScores(places.length);
    all.addAll(shortlist.docs(), scores);
    return all.toScoredDocs();
  }

  /**
   * Works out and verifies some queries' scores. A page that several want is requested once.
   *
   * @param start when the caller began to put the batch together, in nanoseconds
   */
  void score(
      IndexSearcher searcher,
      VectorReads reads,
      List<Scoring> batch,
      long start,
      QueryContext context)
      throws IOException {
    int[] places =
        batch.size() == 1
            ? batch.getFirst().places
            : ShortSort.distinct(
                batch.stream().flatMapToInt(scoring -> Arrays.stream(scoring.places)).toArray());
    read(
        searcher,
        reads.plan(places),
        context,
        (_, to) -> {
          for (Scoring scoring : batch) {
            scoring.scoreThrough(places[to - 1]);
          }
        });
    long candidates = 0;
    for (Scoring scoring : batch) {
      scoring.verify();
      candidates += scoring.places.length;
    }
    context.add(Profile.ofRescoring(candidates, System.nanoTime() - start));
  }

  /** Scores every live, matching document. Returns the best {@code n} and any tied with the nth. */
  public ScoredDocs scan(
      IndexSearcher searcher,
      String field,
      float[] query,
      int n,
      @Nullable DocFilter filter,
      QueryContext context)
      throws IOException {
    return scan(searcher, searcher.getIndexReader().leaves(), field, query, n, filter, context);
  }

  /** The same for some of the searcher's leaves. */
  public ScoredDocs scan(
      IndexSearcher searcher,
      List<LeafReaderContext> leaves,
      String field,
      float[] query,
      int n,
      @Nullable DocFilter filter,
      QueryContext context)
      throws IOException {
    if (n < 1) {
      throw new IllegalArgumentException("n must be at least 1, not " + n);
    }
    TopScores ranking = new TopScores(n);
    VectorReads reads = new VectorReads(searcher.getIndexReader(), field);
    for (LeafReaderContext leaf : leaves) {
      Originals originals = reads.originals(leaf.ord);
      if (originals == null) {
        continue;
      }
      Bits matches = filter == null ? null : filter.matches(leaf);
      Bits live = leaf.reader().getLiveDocs();
      int[] places = new int[SCAN_BATCH];
      int slot = 0;
      while (slot < originals.size()) {
        long start = System.nanoTime();
        int count = 0;
        for (; slot < originals.size() && count < SCAN_BATCH; slot++) {
          int doc = originals.doc(slot);
          if ((matches == null || matches.get(doc)) && (live == null || live.get(doc))) {
            places[count++] = leaf.docBase + slot;
          }
        }
        Scoring scoring = reads.new Scoring(query, Arrays.copyOf(places, count));
        score(searcher, reads, List.of(scoring), start, context);
        ranking.addAll(scoring.docs, scoring.scores);
      }
    }
    return ranking.toScoredDocs();
  }

  /**
   * The vectors of {@code docs}, in that order, exactly as they were stored.
   *
   * @throws IllegalArgumentException if one of them has none
   */
  public float[][] readVerified(
      IndexSearcher searcher, String field, int[] docs, QueryContext context) throws IOException {
    VectorReads reads = new VectorReads(searcher.getIndexReader(), field);
    int[] wanted = reads.places(docs);
    if (Arrays.stream(wanted).anyMatch(place -> place < 0)) {
      throw new IllegalArgumentException("a document has no vector in field \"" + field + "\"");
    }
    int[] places = ShortSort.distinct(wanted);
    float[][] vectors = new float[places.length][];
    read(
        searcher,
        reads.plan(places),
        context,
        (from, to) -> {
          for (int read = from; read < to; read++) {
            vectors[read] = reads.copy(places[read]);
          }
        });
    // A doc that is named twice must not get one array twice.
    boolean repeats = places.length < wanted.length;
    return Arrays.stream(wanted)
        .mapToObj(place -> vectors[Arrays.binarySearch(places, place)])
        .map(vector -> repeats ? vector.clone() : vector)
        .toArray(float[][]::new);
  }

  private void read(
      IndexSearcher searcher, ReadPlan plan, QueryContext context, PrefetchedRead.Reader reader)
      throws IOException {
    PrefetchedRead.run(plan, prefetcher, backoff, searcher.getTaskExecutor(), context, reader);
  }
}
