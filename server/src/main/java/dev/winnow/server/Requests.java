package dev.winnow.server;

import static dev.winnow.indexing.search.SearchLimits.MAX_K;
import static dev.winnow.indexing.search.SearchLimits.MAX_TUNING_QUERIES;

import dev.winnow.indexing.filter.RecordFilter;
import dev.winnow.indexing.model.CollectionSpec;
import dev.winnow.indexing.search.SearchSpec;
import dev.winnow.indexing.text.TextAnalyzer;
import dev.winnow.indexing.tune.TuneSpec;
import dev.winnow.rerank.Effort;
import dev.winnow.rerank.Metric;
import dev.winnow.rerank.format.Precision;
import dev.winnow.rerank.format.Winnow1VectorsFormat;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Parses a collection's settings and a tuning request, which {@link RequestBody} does not. */
final class Requests {
  static final List<String> SETTINGS_FIELDS =
      List.of(
          "dimensions", "metric", "bits", "analyzer", "originals", "recall", "token_dimensions");
  static final List<String> CHANGE_FIELDS = List.of("recall");
  static final List<String> TUNE_FIELDS = List.of("k", "target", "queries", "filter", "apply");

  /** A collection's settings; those named in {@code leftOut} hold only if it is new. */
  record Settings(CollectionSpec spec, Set<String> leftOut) {}

  private Requests() {}

  static Settings settings(JsonInput in) {
    Integer dimensions = null;
    Metric metric = Metric.COSINE;
    Integer bits = null;
    int tokenDimensions = 0;
    TextAnalyzer analyzer = CollectionSpec.DEFAULT_ANALYZER;
    Precision originals = Precision.FLOAT32;
    double recall = Effort.DEFAULT_RECALL;
    Set<String> leftOut = new HashSet<>(SETTINGS_FIELDS);

    for (String field; (field = in.nextField(SETTINGS_FIELDS)) != null; ) {
      leftOut.remove(field);
      switch (field) {
        case "dimensions" -> dimensions = in.integer(1, CollectionSpec.MAX_DIMENSIONS);
        case "metric" -> metric = in.choice(Metric.values());
        case "bits" -> bits = bits(in);
        case "token_dimensions" -> tokenDimensions = in.integer(1, CollectionSpec.MAX_DIMENSIONS);
        case "analyzer" -> analyzer = in.choice(TextAnalyzer.values());
        case "originals" -> originals = in.choice(Precision.values());
        case "recall" -> recall = in.number();
        default -> throw in.unknownField(SETTINGS_FIELDS);
      }
    }
    int width = required("dimensions", dimensions);
    int codeBits = bits == null ? Winnow1VectorsFormat.defaultBits(width) : bits;
    return new Settings(
        new CollectionSpec(width, metric, codeBits, analyzer, originals, recall)
            .withTokenDimensions(tokenDimensions),
        leftOut);
  }

  /** The one setting that can be changed once a collection exists. */
  static double recall(JsonInput in) {
    in.requireObject();
    Double recall = null;
    for (String field; (field = in.nextField()) != null; ) {
      if (field.equals("recall")) {
        recall = in.number();
      } else if (SETTINGS_FIELDS.contains(field)) {
        throw Problem.invalid(
            field + " is fixed when a collection is created; copy it to a new one to change that");
      } else {
        throw in.unknownField(CHANGE_FIELDS);
      }
    }
    return required("recall", recall);
  }

  private static int bits(JsonInput in) {
    if (!Set.of("1", "2", "4").contains(in.value())) {
      throw in.mismatch("1, 2 or 4");
    }
    return in.integer(1, 4);
  }

  static TuneSpec tune(JsonInput in) {
    int k = SearchSpec.DEFAULT_K;
    Double target = null;
    List<float[]> queries = List.of();
    RecordFilter filter = RecordFilter.ALL;
    boolean apply = false;
    for (String field; (field = in.nextField(TUNE_FIELDS)) != null; ) {
      switch (field) {
        case "k" -> k = in.integer(1, MAX_K);
        case "target" -> target = in.number();
        case "queries" -> {
          queries = in.list(MAX_TUNING_QUERIES, () -> VectorReader.read(in));
          if (queries.isEmpty()) {
            throw Problem.invalid("queries is empty; leave it out to sample stored records");
          }
        }
        case "filter" -> filter = in.filter();
        case "apply" -> apply = in.bool();
        default -> throw in.unknownField(TUNE_FIELDS);
      }
    }
    return new TuneSpec(k, target, queries, filter, apply);
  }

  private static <T> T required(String field, @Nullable T value) {
    if (value == null) {
      throw Problem.invalid(field + " is required");
    }
    return value;
  }
}
