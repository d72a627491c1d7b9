package dev.winnow.indexing.search;

import dev.winnow.indexing.input.InvalidInputException;
import dev.winnow.indexing.request.SearchDefaults;
import dev.winnow.indexing.request.SearchLimits;
import dev.winnow.rerank.Metric;
import dev.winnow.rerank.SearchDepth;
import org.jspecify.annotations.Nullable;

/** What a collection's vectors are like, and so which queries fit and how deep to search. */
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

  /** The depth for some hits: what the request gives, else what was tuned, else the built-in. */
  public SearchDepth depth(
      int hits, @Nullable Double oversample, @Nullable Integer ef, @Nullable SearchDefaults tuned) {
    if (tuned != null) {
      double scale = tuned.scaleFor(hits);
      if (oversample == null) {
        oversample = Math.max(1, tuned.oversample() * tuned.k() * scale / hits);
      }
      if (ef == null) {
        ef = (int) Math.min(Math.ceil(tuned.ef() * scale), SearchLimits.MAX_CANDIDATES);
      }
    }
    if (oversample != null) {
      oversample = Math.min(oversample, (double) SearchLimits.MAX_CANDIDATES / hits);
    }
    return SearchDepth.of(hits, oversample, ef, dimensions, bits);
  }
}
