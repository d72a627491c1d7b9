package dev.winnow.indexing.search;

import dev.winnow.indexing.filter.MetadataFields;
import dev.winnow.indexing.filter.RecordFilter;
import dev.winnow.indexing.model.InvalidInputException;

/** Asks for the commonest values of a metadata key among the records that match a filter. */
public record FacetSpec(String key, RecordFilter filter, int limit) {
  /** How many values are returned when no limit is given. */
  public static final int DEFAULT_LIMIT = 100;

  /** Throws {@link InvalidInputException}, naming the field, if one is out of range. */
  public FacetSpec {
    MetadataFields.checkKey("key", key);
    SearchLimits.checkLimit(limit);
  }
}
