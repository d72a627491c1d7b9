package dev.winnow.indexing.search;

import dev.winnow.indexing.record.FetchedRecord;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One page of records.
 *
 * @param next what the next page starts after, or null if this is the last
 */
public record ListOutcome(List<FetchedRecord> records, @Nullable String next) {}
