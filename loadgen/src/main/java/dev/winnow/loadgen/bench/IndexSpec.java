package dev.winnow.loadgen.bench;

import dev.winnow.rerank.Metric;

/**
 * The shape of an index.
 *
 * @param metric what "nearest" means
 * @param bits the bits of each dimension's code: 1, 2 or 4
 * @param segments into how many equal segments the vectors are split
 */
public record IndexSpec(Metric metric, int bits, int segments) {}
