package dev.winnow.indexing.search;

import java.util.List;

/**
 * Exact scores for another system's candidates.
 *
 * @param hits the best of the stored ids, best first
 * @param missing the ids that are not stored, in the order given
 */
public record RerankOutcome(List<ScoredRecord> hits, List<String> missing, SearchProfile profile) {}
