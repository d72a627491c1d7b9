package dev.winnow.indexing.tune;

import dev.winnow.indexing.filter.RecordFilter;
import dev.winnow.indexing.model.InvalidInputException;
import dev.winnow.indexing.search.SearchLimits;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Asks for the cheapest effort that reaches a recall.
 *
 * @param target the share of the true k nearest that searches should find, above 0 and at most 1;
 *     null for the collection's recall
 * @param queries the user's own queries; if empty, stored records are sampled, and each is left out
 *     of its own result
 * @param filter applied to every query; {@link RecordFilter#ALL} for none
 * @param apply whether to make the target the collection's recall, and keep the calibration
 */
public record TuneSpec(
    int k, @Nullable Double target, List<float[]> queries, RecordFilter filter, boolean apply) {

  /** Throws {@link IllegalArgumentException}, naming the field, if one is out of range. */
  public TuneSpec {
    SearchLimits.checkRange("k", k, SearchLimits.MAX_K);
    if (apply && !RecordFilter.isEmpty(filter)) {
      throw new InvalidInputException(
          "apply cannot go with filter, since the calibration would then hold for all searches;"
              + " leave one of them out");
    }
    if (target != null && !(target > 0 && target <= 1)) {
      throw new InvalidInputException(
          "target must be a recall above 0 and at most 1, such as 0.97, not " + target);
    }
    if (queries.size() > SearchLimits.MAX_TUNING_QUERIES) {
      throw new InvalidInputException(
          "queries has %d vectors, and the limit is %d; a few hundred are enough"
              .formatted(queries.size(), SearchLimits.MAX_TUNING_QUERIES));
    }
    queries = List.copyOf(queries);
  }
}
