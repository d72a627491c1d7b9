package dev.winnow.rerank.rescore;

import dev.winnow.rerank.DocFilter;
import dev.winnow.rerank.Profile;
import dev.winnow.rerank.QueryContext;
import dev.winnow.rerank.ScoredDocs;
import dev.winnow.rerank.Shortlist;
import dev.winnow.rerank.internal.disk.ExactScorer;
import dev.winnow.rerank.internal.disk.Originals;
import dev.winnow.rerank.internal.disk.PrefetchedRead;
import dev.winnow.rerank.internal.disk.ReadPlan;
import dev.winnow.rerank.prefetch.Backoff;
import dev.winnow.rerank.prefetch.Prefetcher;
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
    TopScores all = new TopScores(shortlist.docs().length);
    all.addAll(shortlist.docs(), score(searcher, field, List.of(shortlist), context)[0]);
    return all.toScoredDocs();
  }

  /**
   * Each shortlist's scores in the order of its docs, with NaN for a doc without a vector. A page
   * that several want is requested once.
   */
  float[][] score(
      IndexSearcher searcher, String field, List<Shortlist> shortlists, QueryContext context)
      throws IOException {
    long start = System.nanoTime();
    int total = 0;
    for (Shortlist shortlist : shortlists) {
      total = Math.addExact(total, shortlist.docs().length);
    }
    int[] docs = new int[total];
    int[] owners = new int[total];
    for (int owner = 0, at = 0; owner < shortlists.size(); owner++) {
      int[] own = shortlists.get(owner).docs();
      System.arraycopy(own, 0, docs, at, own.length);
      Arrays.fill(owners, at, at + own.length, owner);
      at += own.length;
    }
    VectorReads batch = new VectorReads(searcher.getIndexReader(), field);
    ReadPlan plan = batch.plan(docs);
    ExactScorer[] scorers = new ExactScorer[batch.reads() == 0 ? 0 : shortlists.size()];
    Arrays.setAll(scorers, owner -> batch.newScorer(shortlists.get(owner).query()));
    float[] scores = new float[batch.reads()];
    read(
        searcher,
        plan,
        context,
        (from, to) -> {
          int first = from;
          while (first < to) {
            int owner = owners[batch.request(first)];
            int end = first + 1;
            while (end < to && owners[batch.request(end)] == owner) {
              end++;
            }
            batch.score(scorers[owner], first, end, scores);
            first = end;
          }
        });
    for (ExactScorer scorer : scorers) {
      scorer.verify();
    }
    float[] byRequest = new float[total];
    Arrays.fill(byRequest, Float.NaN);
    for (int read = 0; read < scores.length; read++) {
      byRequest[batch.request(read)] = scores[read];
    }
    float[][] results = new float[shortlists.size()][];
    for (int owner = 0, at = 0; owner < results.length; at += results[owner++].length) {
      results[owner] = Arrays.copyOfRange(byRequest, at, at + shortlists.get(owner).docs().length);
    }
    count(scores.length, start, context);
    return results;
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
    VectorReads batch = new VectorReads(searcher.getIndexReader(), field);
    for (LeafReaderContext leaf : leaves) {
      Originals originals = batch.originals(leaf.ord);
      if (originals == null) {
        continue;
      }
      Bits matches = filter == null ? null : filter.matches(leaf);
      Bits live = leaf.reader().getLiveDocs();
      int[] docs = new int[SCAN_BATCH];
      int slot = 0;
      while (slot < originals.size()) {
        long start = System.nanoTime();
        int count = 0;
        for (; slot < originals.size() && count < SCAN_BATCH; slot++) {
          int doc = originals.doc(slot);
          if ((matches == null || matches.get(doc)) && (live == null || live.get(doc))) {
            docs[count++] = leaf.docBase + doc;
          }
        }
        if (count > 0) {
          ReadPlan plan = batch.plan(Arrays.copyOf(docs, count));
          ExactScorer scorer = batch.newScorer(query);
          float[] scores = new float[count];
          read(searcher, plan, context, (from, to) -> batch.score(scorer, from, to, scores));
          scorer.verify();
          for (int read = 0; read < count; read++) {
            ranking.add(docs[batch.request(read)], scores[read]);
          }
        }
        count(count, start, context);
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
    VectorReads batch = new VectorReads(searcher.getIndexReader(), field);
    ReadPlan plan = batch.plan(docs);
    if (batch.reads() < docs.length) {
      throw new IllegalArgumentException("a document has no vector in field \"" + field + "\"");
    }

    float[][] vectors = new float[docs.length][];
    read(
        searcher,
        plan,
        context,
        (from, to) -> {
          for (int read = from; read < to; read++) {
            vectors[batch.request(read)] = batch.copy(read);
          }
        });
    return vectors;
  }

  private void read(
      IndexSearcher searcher, ReadPlan plan, QueryContext context, PrefetchedRead.Reader reader)
      throws IOException {
    PrefetchedRead.run(plan, prefetcher, backoff, searcher.getTaskExecutor(), context, reader);
  }

  private static void count(int candidates, long startNanos, QueryContext context) {
    context.add(Profile.ofRescoring(candidates, System.nanoTime() - startNanos));
  }
}
