package dev.winnow.indexing.model;

/**
 * A collection's size and activity. Totals count from when it was opened.
 *
 * @param count records that searches see
 * @param deleted replaced or deleted records whose bytes a merge has yet to drop
 * @param awaitingGraph records that searches scan until a merge has given them a graph; 0 while the
 *     collection is closed for lack of use
 * @param ramBytes what should stay in RAM: codes, graphs and ids
 * @param residentBytes how much of {@code ramBytes} is in RAM now
 * @param diskBytes all of the collection's files, the log included
 * @param logBytes what a restart would replay
 * @param mergesRunning merges under way
 * @param mergesBlocked whether no merge runs because disk or memory is short
 * @param merges merges finished
 * @param commits commits that emptied the log
 * @param logSyncs syncs of the log, each of which covers a group of writes
 */
public record CollectionStats(
    long count,
    long deleted,
    int segments,
    long awaitingGraph,
    long ramBytes,
    long residentBytes,
    long diskBytes,
    long logBytes,
    int mergesRunning,
    boolean mergesBlocked,
    long merges,
    long commits,
    long logSyncs,
    boolean prefetchEager) {}
