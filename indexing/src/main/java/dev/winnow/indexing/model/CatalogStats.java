package dev.winnow.indexing.model;

/**
 * What a catalog's collections share.
 *
 * @param collections collections in service
 * @param openCollections those of them that have their files open
 * @param damagedCollections collections that could not be opened, or have damaged files
 * @param indexingBytes heap held by writes on their way to a segment
 * @param residentBytes codes and graphs copied off-heap, in the whole process
 * @param mappedFiles in the whole process too
 * @param scrubPasses how often the background scrub has got through every collection
 */
public record CatalogStats(
    int collections,
    int openCollections,
    int damagedCollections,
    long freeDiskBytes,
    long indexingBytes,
    long indexingBudgetBytes,
    long residentBytes,
    long residentBudgetBytes,
    long mappedFiles,
    long scrubPasses) {}
