package dev.winnow.indexing.model;

import dev.winnow.indexing.input.InvalidInputException;
import dev.winnow.rerank.Metric;
import java.util.Objects;

/**
 * What is fixed when a collection is created.
 *
 * @param dimensions the length of every vector, 1 to 4,096
 * @param metric how vectors are compared
 * @param bits the size of the in-memory code for each dimension: 1, 2 or 4
 */
public record CollectionSpec(int dimensions, Metric metric, int bits) {
  public static final int MAX_DIMENSIONS = 4096;

  public CollectionSpec {
    Objects.requireNonNull(metric, "metric");
    if (dimensions < 1 || dimensions > MAX_DIMENSIONS) {
      throw new InvalidInputException(
          "dimensions is " + dimensions + "; it must be from 1 to " + MAX_DIMENSIONS);
    }
    if (bits != 1 && bits != 2 && bits != 4) {
      throw new InvalidInputException("bits is " + bits + "; it must be 1, 2 or 4");
    }
  }
}
