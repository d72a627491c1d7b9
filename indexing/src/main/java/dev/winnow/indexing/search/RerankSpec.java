package dev.winnow.indexing.search;

import dev.winnow.indexing.record.RecordPart;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Asks for the exact scores of another system's candidates.
 *
 * @param ids the candidates; one that is repeated counts once
 * @param k hits wanted, or null for all
 * @param timeoutMillis fail with {@link SearchTimeoutException} after this long
 */
@SuppressWarnings("ArrayRecordComponent") // Boxing thousands of floats is not an option.
public record RerankSpec(
    float[] vector,
    List<String> ids,
    @Nullable Integer k,
    Set<RecordPart> include,
    PrefetchMode prefetch,
    @Nullable Long timeoutMillis) {

  /** Throws {@link IllegalArgumentException}, naming the field, if one is out of range. */
  public RerankSpec {
    SearchLimits.checkIds(ids);
    if (k != null) {
      SearchLimits.checkK(k);
    }
    SearchLimits.checkTimeout(timeoutMillis);
    ids = List.copyOf(ids);
    include = Set.copyOf(include);
  }
}
