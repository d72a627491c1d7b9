package dev.winnow.indexing.search;

import dev.winnow.indexing.record.FetchedRecord;
import java.util.List;

/** The records that are stored and the ids that are not, each once and in the order asked for. */
public record GetOutcome(List<FetchedRecord> records, List<String> missing) {}
