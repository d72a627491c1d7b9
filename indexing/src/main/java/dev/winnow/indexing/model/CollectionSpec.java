package dev.winnow.indexing.model;

import dev.winnow.indexing.input.InvalidInputException;
import dev.winnow.indexing.text.TextAnalyzer;
import dev.winnow.rerank.Metric;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;

/**
 * What is fixed when a collection is created.
 *
 * @param dimensions the length of every vector, 1 to 4,096
 * @param metric how vectors are compared
 * @param bits the size of the in-memory code for each dimension: 1, 2 or 4
 * @param analyzer how text is split into words
 */
public record CollectionSpec(int dimensions, Metric metric, int bits, TextAnalyzer analyzer) {
  public static final int MAX_DIMENSIONS = 4096;
  public static final TextAnalyzer DEFAULT_ANALYZER = TextAnalyzer.UNICODE;

  public CollectionSpec {
    Objects.requireNonNull(metric, "metric");
    Objects.requireNonNull(analyzer, "analyzer");
    if (dimensions < 1 || dimensions > MAX_DIMENSIONS) {
      throw new InvalidInputException(
          "dimensions is " + dimensions + "; it must be from 1 to " + MAX_DIMENSIONS);
    }
    if (bits != 1 && bits != 2 && bits != 4) {
      throw new InvalidInputException("bits is " + bits + "; it must be 1, 2 or 4");
    }
  }

  /** A new collection's settings, with the default for each of the others. */
  public CollectionSpec(int dimensions, Metric metric, int bits) {
    this(dimensions, metric, bits, DEFAULT_ANALYZER);
  }

  /** Each setting as requests, replies and the stored manifest spell it: a string or a number. */
  public Map<String, Object> byName() {
    Map<String, Object> settings = new LinkedHashMap<>();
    settings.put("dimensions", dimensions);
    settings.put("metric", metric.name().toLowerCase(Locale.ROOT));
    settings.put("bits", bits);
    settings.put("analyzer", analyzer.spelling());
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
