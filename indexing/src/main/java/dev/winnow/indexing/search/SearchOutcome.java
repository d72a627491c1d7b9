package dev.winnow.indexing.search;

import java.util.List;

/** The hits of one search, best first, and what they cost. */
public record SearchOutcome(List<ScoredRecord> hits, SearchProfile profile) {}
