package dev.winnow.indexing.search;

import java.time.Instant;

/**
 * The recall that the last calibration found for searches without settings of their own.
 *
 * @param k the number of hits that it is for
 * @param queries how many it is the mean of
 */
public record MeasuredRecall(
    int k, double recall, int queries, Instant at, Calibration.Source source) {}
