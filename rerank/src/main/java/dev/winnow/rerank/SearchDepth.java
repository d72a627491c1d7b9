package dev.winnow.rerank;

import dev.winnow.rerank.internal.code.Quantizer;
import org.jspecify.annotations.Nullable;

/**
 * A fixed depth for a search, whatever it meets. An {@link Effort} adapts to the data instead.
 *
 * @param k how many hits are wanted; the candidates always have room for this many copies of one
 *     vector
 * @param candidates how many vectors are read from disk and rescored
 * @param ef how many the graph search keeps in view; raised to {@code candidates} if lower
 */
public record SearchDepth(int k, int candidates, int ef) implements SearchRule {
  /** The most candidates that a default asks for. */
  private static final int MAX_DEFAULT_CANDIDATES = 100_000;

  /** Width costs RAM reads only, so a small k gets more of it than its candidates need. */
  private static final int MIN_DEFAULT_EF = 160;

  public SearchDepth {
    if (k < 1 || candidates < k) {
      throw new IllegalArgumentException(
          "k must be from 1 to the number of candidates, " + candidates + ", not " + k);
    }
    ef = Math.max(ef, candidates);
  }

  /** The depth for {@code k} hits, with defaults for what is null. */
  public static SearchDepth of(
      int k, @Nullable Double oversample, @Nullable Integer ef, int dimensions, int bits) {
    if (oversample != null && !(oversample >= 1)) {
      throw new IllegalArgumentException("oversample must be at least 1, not " + oversample);
    }
    // The allowance keeps 10 x 1.1 at 11.
    int candidates =
        oversample == null
            ? defaultCandidates(k, dimensions, bits)
            : (int) Math.ceil(k * oversample - 1e-6);
    return new SearchDepth(k, candidates, ef == null ? MIN_DEFAULT_EF : ef);
  }

  /**
   * Twice the candidates, as a default depth needs under a filter. The records that pass may all be
   * far from the query, where scores lie closer together and the codes confuse more of them.
   */
  public SearchDepth forFilter() {
    int doubled = (int) Math.min(2L * candidates, MAX_DEFAULT_CANDIDATES);
    return new SearchDepth(k, Math.max(candidates, doubled), ef);
  }

  /**
   * The surplus over k follows the codes' error, which falls with the dimensions and by about two
   * thirds with each further bit. Ten is added to k because a short list is spoilt by a single
   * miss. The factor is set for a recall of 0.98 on 384-d sentence embeddings.
   */
  private static int defaultCandidates(int k, int dimensions, int bits) {
    double error;
    if (dimensions <= Quantizer.MAX_UNQUANTIZED_DIMENSIONS) {
      error = 0.1;
    } else {
      double shortness = 384.0 / dimensions;
      error = Math.max(0.6, Math.max(shortness, Math.sqrt(shortness))) * Math.pow(0.4, bits - 1);
    }
    double candidates = Math.ceil((k + 10.0) * (1 + 3.5 * error));
    return Math.max(k, (int) Math.min(candidates, MAX_DEFAULT_CANDIDATES));
  }
}
