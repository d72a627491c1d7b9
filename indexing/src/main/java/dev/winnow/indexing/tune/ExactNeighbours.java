package dev.winnow.indexing.tune;

import dev.winnow.indexing.model.CollectionSpec;
import dev.winnow.indexing.search.PrefetchMode;
import dev.winnow.indexing.search.ReadContext;
import dev.winnow.rerank.Metric;
import dev.winnow.rerank.ScoredDocs;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.apache.lucene.util.VectorUtil;
import org.apache.lucene.util.hnsw.NeighborQueue;

/**
 * Exact search for many queries in one pass over the vectors. A collection may be far larger than
 * RAM, so a scan for each query would read it from disk hundreds of times.
 */
final class ExactNeighbours {
  /** A block of vectors stays in the processor's cache while every query is scored against it. */
  private static final int BLOCK_BYTES = 512 * 1024;

  /**
   * A query for tuning.
   *
   * @param origin the document that it was taken from and that it must not find, or -1
   */
  @SuppressWarnings("ArrayRecordComponent") // Never compared.
  record Query(float[] vector, int origin) {}

  /** A query and its right answer, best first. */
  record Answer(Query query, ScoredDocs best) {
    /** The share of the best k that a search found. A hit that ties with the kth is right. */
    double recallOf(ScoredDocs found, int k) {
      int hits = Math.min(k, best.scores().length);
      float[] scores = found.scores();
      int right = 0;
      while (right < Math.min(hits, scores.length) && scores[right] >= best.scores()[hits - 1]) {
        right++;
      }
      return (double) right / hits;
    }
  }

  private ExactNeighbours() {}

  /** The answers among {@code docs}, without those of queries that have nothing to find. */
  static List<Answer> find(ReadContext read, List<Query> queries, int[] docs, int k)
      throws IOException {
    CollectionSpec settings = read.settings();
    List<NeighborQueue> nearest = queries.stream().map(_ -> new NeighborQueue(k, false)).toList();
    int blockSize = Math.min(4096, BLOCK_BYTES / (Float.BYTES * settings.dimensions()));
    for (int from = 0; from < docs.length; from += blockSize) {
      int[] block = Arrays.copyOfRange(docs, from, Math.min(docs.length, from + blockSize));
      float[][] vectors = read.vectors(block, PrefetchMode.ALWAYS);
      if (settings.metric() == Metric.COSINE) {
        Arrays.stream(vectors).forEach(VectorUtil::l2normalize);
      }
      for (int q = 0; q < queries.size(); q++) {
        collect(settings.metric(), queries.get(q), block, vectors, nearest.get(q));
      }
    }
    List<Answer> answers = new ArrayList<>();
    for (int q = 0; q < queries.size(); q++) {
      int[] best = nearest.get(q).nodes();
      if (best.length > 0) {
        // Scored again the way a search scores, or rounding could put a true neighbour just below
        // the lowest score that counts as one.
        Query query = queries.get(q);
        answers.add(
            new Answer(
                query, read.rescore(query.vector(), best, PrefetchMode.ALWAYS, read.newContext())));
      }
    }
    return answers;
  }

  private static void collect(
      Metric metric, Query query, int[] docs, float[][] vectors, NeighborQueue nearest) {
    for (int i = 0; i < docs.length; i++) {
      if (docs[i] != query.origin()) {
        nearest.insertWithOverflow(
            docs[i],
            metric == Metric.EUCLIDEAN
                ? -VectorUtil.squareDistance(query.vector(), vectors[i])
                : VectorUtil.dotProduct(query.vector(), vectors[i]));
      }
    }
  }
}
