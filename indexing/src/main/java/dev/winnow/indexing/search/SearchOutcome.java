package dev.winnow.indexing.search;

import dev.winnow.rerank.Profile;
import java.util.List;

/**
 * The hits of one search or rerank, best first, and what they cost.
 *
 * @param missing the ids given to a rerank that are not stored, in the order given
 * @param fetchNanos time spent reading the hits' ids and included parts
 */
public record SearchOutcome(
    List<ScoredRecord> hits, List<String> missing, Profile profile, long fetchNanos) {}
