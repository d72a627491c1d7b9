package dev.winnow.indexing.search;

import java.time.Instant;

/**
 * The recall that searches without settings of their own had at the last background check.
 *
 * @param k the number of hits that it is for
 * @param queries how many it is the mean of
 */
public record MeasuredRecall(int k, double recall, int queries, Instant at) {}
