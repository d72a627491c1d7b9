package dev.winnow.indexing.model;

import dev.winnow.indexing.text.TextAnalyzer;
import dev.winnow.rerank.Effort;
import dev.winnow.rerank.Metric;
import dev.winnow.rerank.format.Precision;
import java.math.BigDecimal;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;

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
 */
public record CollectionSpec(
    int dimensions,
    Metric metric,
    int bits,
    TextAnalyzer analyzer,
    int analyzerVersion,
    Precision originals,
    double recall) {
  public static final int MAX_DIMENSIONS = 4096;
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
  }

  /** A new collection's settings. */
  public CollectionSpec(
      int dimensions,
      Metric metric,
      int bits,
      TextAnalyzer analyzer,
      Precision originals,
      double recall) {
    this(dimensions, metric, bits, analyzer, TextAnalyzer.VERSION, originals, recall);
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

  public CollectionSpec withRecall(double recall) {
    return new CollectionSpec(
        dimensions, metric, bits, analyzer, analyzerVersion, originals, recall);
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
    return settings;
  }

  /** How these differ from the wanted settings, as in "bits 1, not bits 2", if they do. */
  public Optional<String> conflictWith(CollectionSpec wanted, Set<String> ignored) {
    Map<String, Object> ours = byName();
    Map<String, Object> theirs = wanted.byName();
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
