package dev.winnow.indexing.request;

import dev.winnow.indexing.filter.MetadataFields;
import dev.winnow.indexing.filter.RecordFilter;
import dev.winnow.indexing.input.InvalidInputException;
import dev.winnow.indexing.record.RecordPart;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * One search, checked as far as it can be without its collection. Build it with {@link #builder}.
 *
 * @param vector the query, which the caller must not change during the search
 * @param id in place of a vector: search near this record and leave it out
 * @param text words to rank by BM25; beside a vector or an id, the two rankings are fused
 * @param k hits wanted
 * @param oversample k times this many candidates are rescored; null for the collection's default
 * @param ef the graph search's width; null for the collection's default
 * @param exact scan the full vectors instead of searching the codes
 * @param minScore drop hits whose exact score is lower
 * @param groupBy a metadata key: return the best hit of each of k groups
 * @param timeoutMillis fail with {@link SearchTimeoutException} after this long
 */
@SuppressWarnings("ArrayRecordComponent") // Boxing thousands of floats is not an option.
public record SearchSpec(
    float @Nullable [] vector,
    @Nullable String id,
    @Nullable String text,
    int k,
    @Nullable Double oversample,
    @Nullable Integer ef,
    boolean exact,
    RecordFilter filter,
    @Nullable Double minScore,
    Set<RecordPart> include,
    @Nullable String groupBy,
    PrefetchMode prefetch,
    @Nullable Long timeoutMillis) {

  /** The hits returned when {@code k} is not given. */
  public static final int DEFAULT_K = 10;

  /** Throws {@link IllegalArgumentException}, naming the field, if the parts do not fit. */
  public SearchSpec {
    if (vector != null && id != null) {
      throw new InvalidInputException("give vector or id, not both");
    }
    if (vector == null && id == null && text == null) {
      throw new InvalidInputException("a search needs a vector, an id or text");
    }
    SearchLimits.checkK(k);
    SearchLimits.checkDepth(k, oversample, ef);
    if (minScore != null && text != null) {
      throw new InvalidInputException(
          "min_score applies to exact vector scores, so it cannot go with text; remove either");
    }
    if (minScore != null && !Double.isFinite(minScore)) {
      throw new InvalidInputException("min_score must be a finite number, not " + minScore);
    }
    if (groupBy != null) {
      MetadataFields.checkKey("group_by", groupBy);
    }
    SearchLimits.checkTimeout(timeoutMillis);
    include = Set.copyOf(include);
  }

  public static Builder builder() {
    return new Builder();
  }

  /** Collects the parts of a request. Null means the default. Not thread-safe. */
  public static final class Builder {
    private float @Nullable [] vector;
    private @Nullable String id;
    private @Nullable String text;
    private int k = DEFAULT_K;
    private @Nullable Double oversample;
    private @Nullable Integer ef;
    private boolean exact;
    private RecordFilter filter = RecordFilter.ALL;
    private @Nullable Double minScore;
    private Set<RecordPart> include = Set.of();
    private @Nullable String groupBy;
    private PrefetchMode prefetch = PrefetchMode.ADAPTIVE;
    private @Nullable Long timeoutMillis;

    private Builder() {}

    public Builder vector(float @Nullable [] vector) {
      this.vector = vector;
      return this;
    }

    public Builder id(@Nullable String id) {
      this.id = id;
      return this;
    }

    public Builder text(@Nullable String text) {
      this.text = text;
      return this;
    }

    public Builder k(int k) {
      this.k = k;
      return this;
    }

    public Builder oversample(@Nullable Double oversample) {
      this.oversample = oversample;
      return this;
    }

    public Builder ef(@Nullable Integer ef) {
      this.ef = ef;
      return this;
    }

    public Builder exact(boolean exact) {
      this.exact = exact;
      return this;
    }

    public Builder filter(@Nullable RecordFilter filter) {
      this.filter = filter == null ? RecordFilter.ALL : filter;
      return this;
    }

    public Builder minScore(@Nullable Double minScore) {
      this.minScore = minScore;
      return this;
    }

    public Builder include(Set<RecordPart> include) {
      this.include = include;
      return this;
    }

    public Builder groupBy(@Nullable String groupBy) {
      this.groupBy = groupBy;
      return this;
    }

    public Builder prefetch(PrefetchMode prefetch) {
      this.prefetch = prefetch;
      return this;
    }

    public Builder timeoutMillis(@Nullable Long timeoutMillis) {
      this.timeoutMillis = timeoutMillis;
      return this;
    }

    /** Throws {@link IllegalArgumentException}, naming the field, if the parts do not fit. */
    public SearchSpec build() {
      return new SearchSpec(
          vector,
          id,
          text,
          k,
          oversample,
          ef,
          exact,
          filter,
          minScore,
          include,
          groupBy,
          prefetch,
          timeoutMillis);
    }
  }
}
