package dev.winnow.indexing.search;

import static dev.winnow.indexing.record.DocumentLayout.VECTOR;

import dev.winnow.rerank.DocFilter;
import dev.winnow.rerank.NearestQuery;
import dev.winnow.rerank.QueryContext;
import dev.winnow.rerank.ScoredDocs;
import dev.winnow.rerank.SearchDepth;
import dev.winnow.rerank.SearchRule;
import dev.winnow.rerank.rescore.NearestSearch;
import dev.winnow.rerank.rescore.Rescorer;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The first two steps of every search by vector: finds candidates among the codes in RAM, then
 * rescores them on their full vectors from disk. For one read, whose caller it charges.
 */
final class NearestVectors {
  /**
   * What to find.
   *
   * @param filter the documents that qualify, or null for all
   * @param hits how many are wanted; fewer are found only if no more qualify
   * @param leaveOut a document that must not be found, or -1
   * @param rule how far to search the codes, or null to scan the full vectors
   * @param work where the work is counted
   */
  @SuppressWarnings("ArrayRecordComponent") // Never compared.
  record Query(
      float[] vector,
      @Nullable DocFilter filter,
      int hits,
      int leaveOut,
      @Nullable SearchRule rule,
      PrefetchMode prefetch,
      QueryContext work) {}

  /** Roughly what a candidate takes while its read is planned and it is scored. */
  private static final long CANDIDATE_BYTES = 64;

  /** A place in the beam, or a node that a walk has visited and keeps. */
  private static final long NODE_BYTES = 24;

  private static final long VISITS_PER_PLACE = 12;

  private final ReadContext read;

  /** Each step frees its working arrays before the next, so only the largest is charged. */
  private long reservedBytes;

  NearestVectors(ReadContext read) {
    this.read = read;
  }

  /** The nearest documents, with their exact scores. */
  Ranking find(Query query) throws IOException {
    if (query.rule() == null) {
      Rescorer rescorer = read.fetcher(query.prefetch()).vectors();
      return best(
          query,
          rescorer.scan(
              read.searcher(),
              VECTOR,
              query.vector(),
              wanted(query),
              query.filter(),
              query.work()));
    }
    NearestQuery nearest = nearest(query);
    reserve(depthBytes(nearest));
    return best(query, read.nearestSearch(query.prefetch()).find(nearest, query.work()));
  }

  /**
   * What {@link #find} gives for each query. A page that several want is requested once, and the
   * shared reads are divided among their tallies.
   */
  List<Ranking> findAll(List<Query> queries) throws IOException {
    Ranking[] found = new Ranking[queries.size()];
    for (PrefetchMode mode : PrefetchMode.values()) {
      List<Integer> together = new ArrayList<>();
      for (int i = 0; i < found.length; i++) {
        Query query = queries.get(i);
        if (query.prefetch() == mode && query.rule() == null) {
          found[i] = find(query);
        } else if (query.prefetch() == mode) {
          together.add(i);
        }
      }
      List<NearestQuery> batch = together.stream().map(i -> nearest(queries.get(i))).toList();
      reserve(batchBytes(batch));
      List<ScoredDocs> scored =
          read.nearestSearch(mode)
              .findAll(batch, together.stream().map(i -> queries.get(i).work()).toList());
      for (int i = 0; i < together.size(); i++) {
        found[together.get(i)] = best(queries.get(together.get(i)), scored.get(i));
      }
    }
    return List.of(found);
  }

  /**
   * The heap for a fixed depth. An adaptive search's lists grow with k, which is charged already.
   */
  private long depthBytes(NearestQuery query) {
    if (!(query.rule() instanceof SearchDepth depth)) {
      return 0;
    }
    int docs = read.reader().maxDoc();
    return CANDIDATE_BYTES * Math.min(depth.candidates(), docs)
        + NODE_BYTES * (Math.min(depth.ef(), docs) + Math.min(VISITS_PER_PLACE * depth.ef(), docs));
  }

  /** The most that the searches under way at one time take, each with a bit for every document. */
  private long batchBytes(List<NearestQuery> batch) {
    return batch.stream()
        .map(query -> depthBytes(query) + read.reader().maxDoc() / Byte.SIZE)
        .sorted(Comparator.reverseOrder())
        .limit(NearestSearch.MAX_TOGETHER)
        .mapToLong(Long::longValue)
        .sum();
  }

  private void reserve(long bytes) {
    if (bytes > reservedBytes) {
      read.reserve(bytes - reservedBytes);
      reservedBytes = bytes;
    }
  }

  /** The document to leave out is searched like any other, since its links lead to the answer. */
  private static int wanted(Query query) {
    return query.leaveOut() < 0 ? query.hits() : query.hits() + 1;
  }

  private static NearestQuery nearest(Query query) {
    SearchRule rule = Objects.requireNonNull(query.rule());
    if (query.leaveOut() >= 0 && rule instanceof SearchDepth depth) {
      rule = new SearchDepth(depth.k() + 1, depth.candidates() + 1, depth.ef());
    }
    return new NearestQuery(query.vector(), wanted(query), rule, query.filter());
  }

  private Ranking best(Query query, ScoredDocs rescored) throws IOException {
    return Ranking.best(rescored, query.hits(), query.leaveOut(), read.ids());
  }
}
