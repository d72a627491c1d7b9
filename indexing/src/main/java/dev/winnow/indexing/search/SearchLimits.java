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

  static void checkNumber(String field, double value, int max) {
    if (!(value >= 0 && value <= max)) {
      throw new InvalidInputException(
          "%s must be a number from 0 to %d, not %s".formatted(field, max, value));
    }
  }

  /** Null passes, as a field that was not given. */
  public static void checkRange(String field, @Nullable Number value, long max) {
    if (value != null && (value.longValue() < 1 || value.longValue() > max)) {
      throw new InvalidInputException(
          "%s must be an integer from 1 to %d, not %d".formatted(field, max, value.longValue()));
    }
  }
}
