package dev.winnow.indexing.search;

import static dev.winnow.indexing.search.SearchLimits.MAX_CANDIDATES;
import static dev.winnow.indexing.search.SearchLimits.MAX_K;

import dev.winnow.indexing.filter.MetadataFields;
import dev.winnow.indexing.filter.RecordFilter;
import dev.winnow.indexing.model.CollectionSpec;
import dev.winnow.indexing.model.InvalidInputException;
import dev.winnow.indexing.record.RecordPart;
import dev.winnow.rerank.token.TokenVectors;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * One search, checked as far as it can be without its collection. Build it with {@link #builder}.
 *
 * @param vector the query, which the caller must not change during the search
 * @param id in place of a vector: search near this record and leave it out
 * @param text words to rank by BM25; beside a vector or an id, the two rankings are fused
 * @param tokens token vectors, whose MaxSim takes the place of the vector's score
 * @param tokenDepth how many of the best without them are compared; null for what the recall needs
 * @param ids the candidates of a rerank, of which a repeated one counts once; null to search
 * @param k hits wanted, or groups
 * @param offset how many hits, or groups, to skip first
 * @param recall the recall to aim for; null for the collection's
 * @param oversample k times this many candidates are rescored; null for the collection's default
 * @param ef the graph search's width; null for the collection's default
 * @param exact scan the full vectors instead of searching the codes
 * @param minScore drop hits whose score is lower
 * @param groupBy a metadata key: return the best hits of each of k groups
 * @param groupSize the most hits of one group
 * @param diversity from 0 to 1, how much to prefer hits that are unlike those before them
 * @param fusion how a hybrid search joins its rankings; null for the default
 * @param boost terms that are added to the score
 * @param timeoutMillis fail with {@link SearchTimeoutException} after this long
 */
@SuppressWarnings("ArrayRecordComponent") // Boxing thousands of floats is not an option.
public record SearchSpec(
    float @Nullable [] vector,
    @Nullable String id,
    @Nullable String text,
    @Nullable TokenVectors tokens,
    @Nullable Integer tokenDepth,
    @Nullable List<String> ids,
    int k,
    int offset,
    @Nullable Double recall,
    @Nullable Double oversample,
    @Nullable Integer ef,
    boolean exact,
    RecordFilter filter,
    @Nullable Double minScore,
    Set<RecordPart> include,
    @Nullable String groupBy,
    int groupSize,
    double diversity,
    @Nullable FusionSpec fusion,
    List<Boost> boost,
    PrefetchMode prefetch,
    @Nullable Long timeoutMillis) {

  /** The hits returned when {@code k} is not given. */
  public static final int DEFAULT_K = 10;

  /** Throws {@link IllegalArgumentException}, naming the field, if the parts do not fit. */
  public SearchSpec {
    if (vector != null && id != null) {
      throw new InvalidInputException("give vector or id, not both");
    }
    boolean byNearness = vector != null || id != null || tokens != null;
    if (!byNearness && text == null) {
      throw new InvalidInputException("a search needs a vector, an id or text, or token_vectors");
    }
    SearchLimits.checkRange("token_depth", tokenDepth, MAX_K);
    if (tokenDepth != null && tokens == null) {
      throw new InvalidInputException("token_depth needs token_vectors");
    }
    SearchLimits.checkRange("k", k, MAX_K);
    SearchLimits.checkRange("group_size", groupSize, MAX_K);
    SearchLimits.checkNumber("diversity", diversity, 1);
    if (offset < 0 || offset > MAX_K - k) {
      throw new InvalidInputException(
          "offset must be at least 0, and k + offset at most %d, not %d + %d; to page through all records, use list"
              .formatted(MAX_K, k, offset));
    }
    if ((k + offset) * groupSize > MAX_K) {
      throw new InvalidInputException(
          "(k + offset) x group_size must be at most %d, not %d x %d"
              .formatted(MAX_K, k + offset, groupSize));
    }
    if (diversity > 0 && k + offset > SearchLimits.MAX_DIVERSE_K) {
      throw new InvalidInputException(
          "with diversity, k + offset must be at most %d, not %d"
              .formatted(SearchLimits.MAX_DIVERSE_K, k + offset));
    }
    if (oversample != null && !(oversample >= 1 && k * oversample <= MAX_CANDIDATES)) {
      throw new InvalidInputException(
          "oversample must be at least 1, and k x oversample at most %d, not %d x %s"
              .formatted(MAX_CANDIDATES, k, oversample));
    }
    SearchLimits.checkRange("ef", ef, MAX_CANDIDATES);
    if (recall != null) {
      CollectionSpec.checkRecall(recall);
      if (oversample != null || ef != null || exact) {
        throw new InvalidInputException(
            "recall lets the search choose how far to go, so it cannot go with oversample, ef or"
                + " exact; remove either");
      }
    }
    if (fusion != null && (text == null || !byNearness)) {
      throw new InvalidInputException(
          "fusion joins two rankings, so it needs text beside a vector or an id");
    }
    if (groupSize > 1 && groupBy == null) {
      throw new InvalidInputException("group_size needs group_by, the key that makes the groups");
    }
    boolean byRank = fusion != null && fusion.method() == FusionSpec.Method.RANK;
    if (minScore != null && (byRank || !byNearness)) {
      throw new InvalidInputException(
          "min_score needs a score that means the same for every query, so it cannot go with text"
              + " alone or with fusion by rank");
    }
    if (ids != null) {
      SearchLimits.checkIds(ids);
      if (oversample != null || ef != null || exact || (fusion != null && fusion.depth() != null)) {
        throw new InvalidInputException(
            "all of ids are scored exactly, so they cannot go with oversample, ef, exact or"
                + " fusion.depth");
      }
    }
    if (boost.size() > Boost.MAX_TERMS) {
      throw new InvalidInputException(
          "boost has %d terms, and the limit is %d".formatted(boost.size(), Boost.MAX_TERMS));
    }
    if (minScore != null && !Double.isFinite(minScore)) {
      throw new InvalidInputException("min_score must be a finite number, not " + minScore);
    }
    if (groupBy != null) {
      MetadataFields.checkKey("group_by", groupBy);
    }
    SearchLimits.checkRange("timeout_ms", timeoutMillis, SearchLimits.MAX_TIMEOUT_MILLIS);
    include = Set.copyOf(include);
    boost = List.copyOf(boost);
  }

  /** How many hits, or groups, there are up to the end of the page. */
  public int pageEnd() {
    return offset + k;
  }

  /** Whether it ranks both by vector and by words. */
  public boolean isHybrid() {
    return text != null && (vector != null || id != null || tokens != null);
  }

  /** Whether the score is more than that of the vector alone, or of the words alone. */
  boolean hasParts() {
    return isHybrid() || !boost.isEmpty() || tokens != null;
  }

  /** Whether words or boosts add to the score. */
  boolean sumsScores() {
    return text != null || !boost.isEmpty();
  }

  /** Whether the candidates are the best of each ranking, as opposed to the best by their sum. */
  boolean joinsTwoLists() {
    return fusionOrDefault().depth() != null || isFusedByRank();
  }

  boolean ranksBySum() {
    return sumsScores() && !joinsTwoLists();
  }

  /** Whether the hits are just the nearest vectors. */
  boolean isByVectorAlone() {
    return !sumsScores() && !isListed() && groupBy == null;
  }

  /** Whether one list holds all the candidates. */
  boolean isListed() {
    return ids != null || tokens != null || joinsTwoLists();
  }

  /** The records that may be hits. */
  RecordFilter eligible() {
    return groupBy == null
        ? filter
        : new RecordFilter.And(List.of(filter, new RecordFilter.SingleValued(groupBy)));
  }

  /** Whether the request says which candidates to rank, or how many. */
  boolean fixesCandidates() {
    return ids != null || tokenDepth != null || fusionOrDefault().depth() != null;
  }

  FusionSpec fusionOrDefault() {
    return fusion == null ? FusionSpec.DEFAULT : fusion;
  }

  boolean isFusedByRank() {
    return fusionOrDefault().method() == FusionSpec.Method.RANK;
  }

  boolean isFusedByScore() {
    return isHybrid() && !isFusedByRank();
  }

  public static Builder builder() {
    return new Builder();
  }

  /** Collects the parts of a request. Null means the default. Not thread-safe. */
  public static final class Builder {
    private float @Nullable [] vector;
    private @Nullable String id;
    private @Nullable String text;
    private @Nullable TokenVectors tokens;
    private @Nullable Integer tokenDepth;
    private @Nullable List<String> ids;
    private @Nullable Integer k;
    private int offset;
    private @Nullable Double recall;
    private @Nullable Double oversample;
    private @Nullable Integer ef;
    private boolean exact;
    private RecordFilter filter = RecordFilter.ALL;
    private @Nullable Double minScore;
    private Set<RecordPart> include = Set.of();
    private @Nullable String groupBy;
    private int groupSize = 1;
    private double diversity;
    private @Nullable FusionSpec fusion;
    private List<Boost> boost = List.of();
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

    public Builder tokens(@Nullable TokenVectors tokens) {
      this.tokens = tokens;
      return this;
    }

    public Builder tokenDepth(@Nullable Integer tokenDepth) {
      this.tokenDepth = tokenDepth;
      return this;
    }

    /** Makes it a rerank, which returns all of its candidates unless k is given. */
    public Builder ids(@Nullable List<String> ids) {
      this.ids = ids;
      return this;
    }

    public Builder k(int k) {
      this.k = k;
      return this;
    }

    public Builder offset(int offset) {
      this.offset = offset;
      return this;
    }

    public Builder recall(@Nullable Double recall) {
      this.recall = recall;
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

    public Builder groupSize(int groupSize) {
      this.groupSize = groupSize;
      return this;
    }

    public Builder diversity(double diversity) {
      this.diversity = diversity;
      return this;
    }

    public Builder fusion(@Nullable FusionSpec fusion) {
      this.fusion = fusion;
      return this;
    }

    public Builder boost(List<Boost> boost) {
      this.boost = boost;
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
      int places = MAX_K / Math.max(1, groupSize);
      int usualK = ids == null ? DEFAULT_K : Math.max(1, Math.min(ids.size(), places) - offset);
      return new SearchSpec(
          vector,
          id,
          text,
          tokens,
          tokenDepth,
          ids,
          k == null ? usualK : k,
          offset,
          recall,
          oversample,
          ef,
          exact,
          filter,
          minScore,
          include,
          groupBy,
          groupSize,
          diversity,
          fusion,
          boost,
          prefetch,
          timeoutMillis);
    }
  }
}
