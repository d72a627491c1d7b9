package dev.winnow.server;

import dev.winnow.indexing.model.CollectionSpec;
import dev.winnow.indexing.text.TextAnalyzer;
import dev.winnow.rerank.Effort;
import dev.winnow.rerank.Metric;
import dev.winnow.rerank.format.Precision;
import dev.winnow.rerank.format.Winnow1VectorsFormat;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The settings that a request gives; those named in {@code leftOut} hold only for a new collection.
 */
record SettingsBody(CollectionSpec spec, Set<String> leftOut) {
  static final List<String> FIELDS =
      List.of(
          "dimensions", "metric", "bits", "analyzer", "originals", "recall", "token_dimensions");

  static SettingsBody read(JsonInput in) {
    Integer dimensions = null;
    Metric metric = Metric.COSINE;
    Integer bits = null;
    int tokenDimensions = 0;
    TextAnalyzer analyzer = CollectionSpec.DEFAULT_ANALYZER;
    Precision originals = Precision.FLOAT32;
    double recall = Effort.DEFAULT_RECALL;
    Set<String> leftOut = new HashSet<>(FIELDS);

    for (String field; (field = in.nextField(FIELDS)) != null; ) {
      leftOut.remove(field);
      switch (field) {
        case "dimensions" -> dimensions = in.integer(1, CollectionSpec.MAX_DIMENSIONS);
        case "metric" -> metric = in.choice(Metric.values());
        case "bits" -> bits = bits(in);
        case "token_dimensions" -> tokenDimensions = in.integer(1, CollectionSpec.MAX_DIMENSIONS);
        case "analyzer" -> analyzer = in.choice(TextAnalyzer.values());
        case "originals" -> originals = in.choice(Precision.values());
        case "recall" -> recall = in.number();
        default -> throw in.unknownField(FIELDS);
      }
    }
    int width = required("dimensions", dimensions);
    int codeBits = bits == null ? Winnow1VectorsFormat.defaultBits(width) : bits;
    return new SettingsBody(
        new CollectionSpec(width, metric, codeBits, analyzer, originals, recall)
            .withTokenDimensions(tokenDimensions),
        leftOut);
  }

  /** The one setting that can be changed once a collection exists. */
  static double readRecall(JsonInput in) {
    Double recall = null;
    for (String field; (field = in.nextField()) != null; ) {
      if (field.equals("recall")) {
        recall = in.number();
      } else if (FIELDS.contains(field)) {
        throw Problem.invalid(
            field + " is fixed when a collection is created; copy it to a new one to change that");
      } else {
        throw in.unknownField(List.of("recall"));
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

  private static <T> T required(String field, @Nullable T value) {
    if (value == null) {
      throw Problem.invalid(field + " is required");
    }
    return value;
  }
}
