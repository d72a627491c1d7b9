package dev.winnow.indexing.model;

import dev.winnow.indexing.text.TextAnalyzer;
import dev.winnow.rerank.Effort;
import dev.winnow.rerank.Metric;
import dev.winnow.rerank.format.Precision;
import dev.winnow.rerank.token.TokenVectors;
import java.math.BigDecimal;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.ObjIntConsumer;

/**
 * A collection's settings. All but {@code recall} are fixed when it is created.
 *
 * @param dimensions the length of every vector, 1 to 4,096
 * @param metric how vectors are compared
 * @param bits the size of the in-memory code for each dimension: 1, 2 or 4
 * @param analyzer how text is split into words
 * @param analyzerVersion the version of its rules, which is no setting of the user's
 * @param originals how finely the full vectors are stored
 * @param recall the mean recall that searches aim for
 * @param tokenDimensions the length of every token vector, or zero if records have none
 */
public record CollectionSpec(
    int dimensions,
    Metric metric,
    int bits,
    TextAnalyzer analyzer,
    int analyzerVersion,
    Precision originals,
    double recall,
    int tokenDimensions) {
  public static final int MAX_DIMENSIONS = 4096;

  /** The most token vectors of one record or query, and the most values in all of them. */
  public static final int MAX_TOKEN_ROWS = 4096;

  public static final int MAX_TOKEN_VALUES = MAX_TOKEN_ROWS * 128;
  public static final TextAnalyzer DEFAULT_ANALYZER = TextAnalyzer.UNICODE;

  public CollectionSpec {
    Objects.requireNonNull(metric, "metric");
    Objects.requireNonNull(analyzer, "analyzer");
    Objects.requireNonNull(originals, "originals");
    checkRecall(recall);
    if (dimensions < 1 || dimensions > MAX_DIMENSIONS) {
      throw new InvalidInputException(
          "dimensions is " + dimensions + "; it must be from 1 to " + MAX_DIMENSIONS);
    }
    if (bits != 1 && bits != 2 && bits != 4) {
      throw new InvalidInputException("bits is " + bits + "; it must be 1, 2 or 4");
    }
    if (tokenDimensions < 0 || tokenDimensions > MAX_DIMENSIONS) {
      throw new InvalidInputException(
          "token_dimensions is " + tokenDimensions + "; it must be from 1 to " + MAX_DIMENSIONS);
    }
    if (tokenDimensions > 0 && metric == Metric.EUCLIDEAN) {
      throw new InvalidInputException(
          "token_dimensions needs the cosine or dot metric, not euclidean");
    }
  }

  /** A new collection's settings. */
  public CollectionSpec(
      int dimensions,
      Metric metric,
      int bits,
      TextAnalyzer analyzer,
      Precision originals,
      double recall) {
    this(dimensions, metric, bits, analyzer, TextAnalyzer.VERSION, originals, recall, 0);
  }

  /** A new collection's settings, with the default for each of the others. */
  public CollectionSpec(int dimensions, Metric metric, int bits) {
    this(dimensions, metric, bits, DEFAULT_ANALYZER);
  }

  /** The same with an analyzer. */
  public CollectionSpec(int dimensions, Metric metric, int bits, TextAnalyzer analyzer) {
    this(dimensions, metric, bits, analyzer, Precision.FLOAT32, Effort.DEFAULT_RECALL);
  }

  /** Refuses a recall that is out of range, for a collection or for one search. */
  public static void checkRecall(double recall) {
    InvalidInputException.check(() -> Effort.forRecall(recall));
  }

  /** The heap for one vector's floats. */
  public int vectorBytes() {
    return dimensions * Float.BYTES;
  }

  /** Refuses a query that does not fit the collection's vectors. */
  public void checkQuery(float[] vector) {
    if (vector.length != dimensions) {
      throw new InvalidInputException(
          "vector has %d dimensions, but the collection has %d; use the model that made its records"
              .formatted(vector.length, dimensions));
    }
    InvalidInputException.check(() -> metric.check(vector));
  }

  /**
   * A record's or a query's token vectors, as rows of the collection's length.
   *
   * @throws InvalidInputException if they do not fit the collection
   */
  public TokenVectors checkTokens(TokenVectors given) {
    int values = given.values().length;
    if (tokenDimensions == 0) {
      throw new InvalidInputException(
          "token_vectors needs a collection that was created with token_dimensions");
    }
    if (values == 0) {
      throw new InvalidInputException("token_vectors is empty; give at least one row");
    }
    if (given.dimensions() != 0 && given.dimensions() != tokenDimensions) {
      throw new InvalidInputException(
          "token_vectors has rows of %d dimensions, but the collection's token_dimensions is %d"
              .formatted(given.dimensions(), tokenDimensions));
    }
    if (values % tokenDimensions != 0) {
      throw new InvalidInputException(
          "token_vectors has %d values, which is no whole number of rows of %d"
              .formatted(values, tokenDimensions));
    }
    TokenVectors tokens = new TokenVectors(given.values(), tokenDimensions);
    int maxRows = Math.min(MAX_TOKEN_ROWS, MAX_TOKEN_VALUES / tokenDimensions);
    if (tokens.rows() > maxRows) {
      throw new InvalidInputException(
          "token_vectors has %d rows, and the limit at %d dimensions is %d; split or pool them"
              .formatted(tokens.rows(), tokenDimensions, maxRows));
    }
    forEachRow(tokens, (row, _) -> metric.check(row));
    return tokens;
  }

  /** Checked token vectors as they would be stored. */
  public TokenVectors roundTokens(TokenVectors tokens) {
    if (originals == Precision.FLOAT32) {
      return tokens;
    }
    float[][] rounded = new float[tokens.rows()][];
    forEachRow(tokens, (row, i) -> rounded[i] = originals.round(row));
    return TokenVectors.of(rounded);
  }

  /** A refusal of one vector is reworded to name the row. */
  private static void forEachRow(TokenVectors tokens, ObjIntConsumer<float[]> action) {
    for (int i = 0; i < tokens.rows(); i++) {
      try {
        action.accept(tokens.row(i), i);
      } catch (IllegalArgumentException e) {
        String detail = String.valueOf(e.getMessage());
        throw new InvalidInputException(
            detail.replaceFirst("^vector", "token_vectors[" + i + "]"), e);
      }
    }
  }

  /** Whether the mean of token vectors can stand in for a vector. */
  public boolean derivesVectors() {
    return dimensions == tokenDimensions;
  }

  /**
   * The vector of a record or query that has only these checked token vectors.
   *
   * @throws InvalidInputException if the collection's vectors are of another length
   */
  public float[] meanOfTokens(TokenVectors tokens) {
    if (!derivesVectors()) {
      throw new InvalidInputException(
          "vector is missing, and the mean of token_vectors cannot stand in for it: dimensions is %d and token_dimensions %d"
              .formatted(dimensions, tokenDimensions));
    }
    float[] mean = tokens.mean();
    try {
      metric.check(mean);
    } catch (IllegalArgumentException e) {
      throw new InvalidInputException("the rows of token_vectors cancel out; give a vector too", e);
    }
    return mean;
  }

  public CollectionSpec withRecall(double recall) {
    return new CollectionSpec(
        dimensions, metric, bits, analyzer, analyzerVersion, originals, recall, tokenDimensions);
  }

  public CollectionSpec withTokenDimensions(int tokenDimensions) {
    return new CollectionSpec(
        dimensions, metric, bits, analyzer, analyzerVersion, originals, recall, tokenDimensions);
  }

  /** Each setting as requests, replies and the stored manifest spell it: a string or a number. */
  public Map<String, Object> byName() {
    Map<String, Object> settings = new LinkedHashMap<>();
    settings.put("dimensions", dimensions);
    settings.put("metric", metric.name().toLowerCase(Locale.ROOT));
    settings.put("bits", bits);
    settings.put("analyzer", analyzer.spelling());
    settings.put("originals", originals.name().toLowerCase(Locale.ROOT));
    settings.put("recall", BigDecimal.valueOf(recall));
    if (tokenDimensions > 0) {
      settings.put("token_dimensions", tokenDimensions);
    }
    return settings;
  }

  /** How these differ from the wanted settings, as in "bits 1, not bits 2", if they do. */
  public Optional<String> conflictWith(CollectionSpec wanted, Set<String> ignored) {
    Map<String, Object> ours = byName();
    Map<String, Object> theirs = wanted.byName();
    ours.putIfAbsent("token_dimensions", "none");
    theirs.putIfAbsent("token_dimensions", "none");
    ours.entrySet()
        .removeIf(each -> ignored.contains(each.getKey()) || theirs.entrySet().contains(each));
    theirs.keySet().retainAll(ours.keySet());
    return ours.isEmpty()
        ? Optional.empty()
        : Optional.of(listed(ours) + ", not " + listed(theirs));
  }

  private static String listed(Map<String, Object> settings) {
    List<String> all =
        settings.entrySet().stream().map(each -> each.getKey() + " " + each.getValue()).toList();
    String others = String.join(", ", all.subList(0, all.size() - 1));
    return others.isEmpty() ? all.getLast() : others + " and " + all.getLast();
  }
}
