package dev.winnow.indexing.search;

import dev.winnow.indexing.input.InvalidInputException;
import dev.winnow.rerank.Metric;

/** What a collection's vectors are like, and so which queries fit. */
public record VectorSpace(int dimensions, Metric metric, int bits) {
  /** The heap for one vector's floats. */
  public int vectorBytes() {
    return dimensions * Float.BYTES;
  }

  public void checkQuery(float[] vector) {
    if (vector.length != dimensions) {
      throw new InvalidInputException(
          "vector has %d dimensions, but the collection has %d; use the model that made its records"
              .formatted(vector.length, dimensions));
    }
    InvalidInputException.check(() -> metric.check(vector));
  }
}
