package dev.winnow.client;

import java.time.Instant;

/**
 * What the server's last calibration of a collection found, over so many queries.
 *
 * @param source where those came from: {@code queries}, {@code records} or {@code tune}
 */
public record RecallMeasurement(int k, double recall, int queries, Instant at, String source) {}
