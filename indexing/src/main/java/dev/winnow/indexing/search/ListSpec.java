package dev.winnow.indexing.search;

import dev.winnow.indexing.filter.RecordFilter;
import dev.winnow.indexing.filter.Unicode;
import dev.winnow.indexing.model.InvalidInputException;
import dev.winnow.indexing.record.RecordPart;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Asks for one page of records, by id in UTF-8 order.
 *
 * @param after the page starts behind this id, which need not be stored; null for the first page
 */
public record ListSpec(
    RecordFilter filter, int limit, @Nullable String after, Set<RecordPart> include) {

  /** The page's size when none is given. */
  public static final int DEFAULT_LIMIT = 100;

  /** Throws {@link InvalidInputException}, naming the field, if one is out of range. */
  public ListSpec {
    SearchLimits.checkLimit(limit);
    if (after != null) {
      Unicode.check("after", after);
    }
    include = Set.copyOf(include);
  }
}
