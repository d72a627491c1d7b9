package dev.winnow.indexing.model;

/**
 * What a catalog's collections share.
 *
 * @param collections collections in service
 * @param unavailableCollections collections that could not be opened
 * @param indexingBytes heap held by writes on their way to a segment
 * @param residentBytes codes and graphs copied off-heap, in the whole process
 */
public record CatalogStats(
    int collections,
    int unavailableCollections,
    long freeDiskBytes,
    long indexingBytes,
    long indexingBudgetBytes,
    long residentBytes,
    long residentBudgetBytes) {}
