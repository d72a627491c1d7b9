package dev.winnow.indexing.model;

/**
 * A collection's size and activity. Totals count from when it was opened.
 *
 * @param count records that searches see
 * @param deleted replaced or deleted records whose bytes a merge has yet to drop
 * @param ramBytes what should stay in RAM: codes, graphs and ids
 * @param residentBytes how much of {@code ramBytes} is in RAM now
 * @param diskBytes all of the collection's files, the log included
 * @param logBytes what a restart would replay
 * @param mergesRunning merges under way
 * @param merges merges finished
 * @param commits commits that emptied the log
 * @param logSyncs syncs of the log, each of which covers a group of writes
 */
public record CollectionStats(
    long count,
    long deleted,
    int segments,
    long ramBytes,
    long residentBytes,
    long diskBytes,
    long logBytes,
    int mergesRunning,
    long merges,
    long commits,
    long logSyncs,
    boolean prefetchEager) {}
