package dev.winnow.client;

import java.time.Instant;

/** What the server's last background check of a collection's recall found, over so many queries. */
public record RecallMeasurement(int k, double recall, int queries, Instant at) {}
