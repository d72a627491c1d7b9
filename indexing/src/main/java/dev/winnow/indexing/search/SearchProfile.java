package dev.winnow.indexing.search;

/**
 * The work that a search did. It is always counted.
 *
 * @param candidates vectors scored exactly
 * @param visited codes scored to find the candidates
 * @param pages distinct pages of full vectors that were needed
 * @param runs stretches of adjacent pages among them
 * @param prefetchedPages pages of full vectors requested ahead of reading
 * @param wastedPages pages requested and then not read
 * @param stalls reads that were seen to wait for the disk
 * @param searchNanos time spent filtering and finding candidates
 * @param rescoreNanos time spent reading and scoring full vectors
 * @param fetchNanos time spent reading ids and the included parts
 * @param rounds batches in which the full vectors were read
 * @param capped whether a cap stopped the search while it was still unsure
 */
public record SearchProfile(
    long candidates,
    long visited,
    long pages,
    long runs,
    long prefetchedPages,
    long wastedPages,
    long stalls,
    long searchNanos,
    long rescoreNanos,
    long fetchNanos,
    int rounds,
    boolean capped) {}
