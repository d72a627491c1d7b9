package dev.winnow.indexing.search;

import dev.winnow.indexing.model.InvalidInputException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The bounds on what one read may ask for. */
public final class SearchLimits {
  /** The most hits of one search, and of all the searches in a batch together. */
  public static final int MAX_K = 10_000;

  /** The most hits, skipped ones included, of a search for diversity. Its cost is their square. */
  public static final int MAX_DIVERSE_K = 1_000;

  /** The most candidates that a search may rescore, and the widest graph search. */
  public static final int MAX_CANDIDATES = 100_000;

  /** The most ids in one request. */
  public static final int MAX_IDS = 10_000;

  /** The most searches in a batch. */
  public static final int MAX_BATCH = 256;

  /** The most distinct words in the text of a search. */
  public static final int MAX_WORDS = 1_024;

  /** The most queries that tuning takes. */
  public static final int MAX_TUNING_QUERIES = 10_000;

  /** The longest time limit: a day. */
  public static final int MAX_TIMEOUT_MILLIS = 86_400_000;

  /** The most text, metadata and token vectors that one call returns, in bytes. */
  public static final long MAX_FETCH_BYTES = 128L << 20;

  private SearchLimits() {}

  public static void checkK(int k) {
    checkRange("k", k, MAX_K);
  }

  static void checkDepth(int k, @Nullable Double oversample, @Nullable Integer ef) {
    if (oversample != null && !(oversample >= 1 && k * oversample <= MAX_CANDIDATES)) {
      throw new InvalidInputException(
          "oversample must be at least 1, and k x oversample at most %d, not %d x %s"
              .formatted(MAX_CANDIDATES, k, oversample));
    }
    if (ef != null) {
      checkRange("ef", ef, MAX_CANDIDATES);
    }
  }

  static void checkIds(List<String> ids) {
    if (ids.size() > MAX_IDS) {
      throw new InvalidInputException(
          "ids has %d entries, and the limit is %d; split the request"
              .formatted(ids.size(), MAX_IDS));
    }
  }

  static void checkBatch(List<SearchSpec> searches) {
    if (searches.size() > MAX_BATCH) {
      throw new InvalidInputException(
          "searches has %d entries, and the limit is %d; split the batch"
              .formatted(searches.size(), MAX_BATCH));
    }
    int hits = searches.stream().mapToInt(search -> search.k() * search.groupSize()).sum();
    if (hits > MAX_K) {
      throw new InvalidInputException(
          "k sums to %d over the batch, counting each hit of a group, and the limit is %d; split the batch"
              .formatted(hits, MAX_K));
    }
  }

  static void checkTimeout(@Nullable Long millis) {
    if (millis != null) {
      checkRange("timeout_ms", millis, MAX_TIMEOUT_MILLIS);
    }
  }

  /** Checks the length of a list of records or values. */
  static void checkLimit(int limit) {
    checkRange("limit", limit, MAX_K);
  }

  /** Checks how far into its ranking a search reaches. */
  static void checkPage(int k, int offset, int groupSize, double diversity) {
    checkK(k);
    checkRange("group_size", groupSize, MAX_K);
    checkNumber("diversity", diversity, 1);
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
    if (diversity > 0 && k + offset > MAX_DIVERSE_K) {
      throw new InvalidInputException(
          "with diversity, k + offset must be at most %d, not %d"
              .formatted(MAX_DIVERSE_K, k + offset));
    }
  }

  static void checkNumber(String field, double value, int max) {
    if (!(value >= 0 && value <= max)) {
      throw new InvalidInputException(
          "%s must be a number from 0 to %d, not %s".formatted(field, max, value));
    }
  }

  static void checkRange(String field, long value, long max) {
    if (value < 1 || value > max) {
      throw new InvalidInputException(
          "%s must be an integer from 1 to %d, not %d".formatted(field, max, value));
    }
  }
}
