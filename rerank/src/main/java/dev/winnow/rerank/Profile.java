package dev.winnow.rerank;

import java.util.function.LongUnaryOperator;

/**
 * The work that a query did.
 *
 * @param candidates vectors rescored
 * @param visited codes scored by the candidate search
 * @param pages distinct pages that hold the candidates
 * @param runs stretches of adjacent pages among them
 * @param prefetchedPages pages that the kernel was asked to read ahead
 * @param wastedPages prefetched pages that were never used
 * @param stalls times that rescoring waited for the disk
 * @param searchNanos time in the candidate search
 * @param rescoreNanos time in planning, prefetching and rescoring
 * @param rounds batches of full vectors, each read after the one before was scored
 * @param capped whether a cap on visits, reads or rounds stopped a search that was still unsure
 */
public record Profile(
    long candidates,
    long visited,
    long pages,
    long runs,
    long prefetchedPages,
    long wastedPages,
    long stalls,
    long searchNanos,
    long rescoreNanos,
    int rounds,
    boolean capped) {

  /** No work. */
  public static final Profile NONE = ofSearch(0, 0);

  /** Counts one more round. */
  public static final Profile ROUND = new Profile(0, 0, 0, 0, 0, 0, 0, 0, 0, 1, false);

  /** Marks a search as capped. */
  public static final Profile CAPPED = new Profile(0, 0, 0, 0, 0, 0, 0, 0, 0, 0, true);

  /** The work of a candidate search. */
  public static Profile ofSearch(long visited, long nanos) {
    return new Profile(0, visited, 0, 0, 0, 0, 0, nanos, 0, 0, false);
  }

  /** The work of scoring vectors exactly, apart from their pages. */
  public static Profile ofRescoring(long candidates, long nanos) {
    return new Profile(candidates, 0, 0, 0, 0, 0, 0, 0, nanos, 0, false);
  }

  /** The pages of a batch of reads. */
  public static Profile ofPages(long pages, long runs, long prefetched, long wasted, long stalls) {
    return new Profile(0, 0, pages, runs, prefetched, wasted, stalls, 0, 0, 0, false);
  }

  /** The part that falls to items {@code from} to {@code to} of so many. The parts add up. */
  public Profile share(long from, long to, long items) {
    LongUnaryOperator part = whole -> whole * to / items - whole * from / items;
    return new Profile(
        part.applyAsLong(candidates),
        part.applyAsLong(visited),
        part.applyAsLong(pages),
        part.applyAsLong(runs),
        part.applyAsLong(prefetchedPages),
        part.applyAsLong(wastedPages),
        part.applyAsLong(stalls),
        part.applyAsLong(searchNanos),
        part.applyAsLong(rescoreNanos),
        rounds,
        capped);
  }

  /** The work of both. */
  public Profile plus(Profile other) {
    return new Profile(
        candidates + other.candidates,
        visited + other.visited,
        pages + other.pages,
        runs + other.runs,
        prefetchedPages + other.prefetchedPages,
        wastedPages + other.wastedPages,
        stalls + other.stalls,
        searchNanos + other.searchNanos,
        rescoreNanos + other.rescoreNanos,
        rounds + other.rounds,
        capped || other.capped);
  }
}
