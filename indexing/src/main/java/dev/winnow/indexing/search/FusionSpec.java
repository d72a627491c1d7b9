package dev.winnow.indexing.search;

import dev.winnow.indexing.model.InvalidInputException;
import org.jspecify.annotations.Nullable;

/**
 * How a hybrid search joins its two halves.
 *
 * @param constant under {@link Method#RANK}, a record at rank r (from 1) of a ranking earns that
 *     ranking's weight / (constant + r)
 * @param depth how many of each ranking are fused, whatever the page; null for as many as it needs
 */
public record FusionSpec(
    Method method,
    double vectorWeight,
    double textWeight,
    double constant,
    @Nullable Integer depth) {

  /** What is added up. */
  public enum Method {
    /** The two scores, on scales that mean the same for every query. */
    SCORE,
    /** The reciprocals of the two ranks. */
    RANK
  }

  /** The largest weight or constant. */
  public static final int MAX_NUMBER = 10_000;

  public static final FusionSpec DEFAULT = new FusionSpec(Method.SCORE, 1, 1, 60, null);

  /** Throws {@link InvalidInputException}, naming the field, if one is out of range. */
  public FusionSpec {
    SearchLimits.checkNumber("fusion.vector", vectorWeight, MAX_NUMBER);
    SearchLimits.checkNumber("fusion.text", textWeight, MAX_NUMBER);
    SearchLimits.checkNumber("fusion.constant", constant, MAX_NUMBER);
    if (vectorWeight == 0 && textWeight == 0) {
      throw new InvalidInputException("fusion.vector and fusion.text are both 0; raise either");
    }
    SearchLimits.checkRange("fusion.depth", depth, SearchLimits.MAX_K);
  }

  /**
   * The vector's part of a fused score of 1. The words have the rest. A text of average length that
   * has each word once earns 0.45 of what BM25 could give, so doubled it matches a perfect vector.
   * From 1.5 to 3, judged queries rank about equally well.
   */
  double vectorShare() {
    return vectorWeight / (vectorWeight + 2 * textWeight);
  }
}
