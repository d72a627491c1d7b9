package dev.winnow.server;

import static dev.winnow.indexing.search.SearchLimits.MAX_BATCH;
import static dev.winnow.indexing.search.SearchLimits.MAX_CANDIDATES;
import static dev.winnow.indexing.search.SearchLimits.MAX_IDS;
import static dev.winnow.indexing.search.SearchLimits.MAX_K;
import static dev.winnow.indexing.search.SearchLimits.MAX_TIMEOUT_MILLIS;
import static dev.winnow.indexing.search.SearchLimits.MAX_TUNING_QUERIES;

import dev.winnow.indexing.filter.RecordFilter;
import dev.winnow.indexing.model.CollectionSpec;
import dev.winnow.indexing.record.RecordPart;
import dev.winnow.indexing.record.VectorEncoding;
import dev.winnow.indexing.search.FusionSpec;
import dev.winnow.indexing.search.PrefetchMode;
import dev.winnow.indexing.search.RerankSpec;
import dev.winnow.indexing.search.SearchSpec;
import dev.winnow.indexing.text.TextAnalyzer;
import dev.winnow.indexing.tune.TuneSpec;
import dev.winnow.rerank.Effort;
import dev.winnow.rerank.Metric;
import dev.winnow.rerank.format.Precision;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The shape of each JSON request, as a {@link JsonInput.Shape}. */
final class Requests {
  static final List<String> SETTINGS_FIELDS =
      List.of("dimensions", "metric", "bits", "analyzer", "originals", "recall");
  static final List<String> CHANGE_FIELDS = List.of("recall");
  static final List<String> SEARCH_FIELDS =
      List.of(
          "vector",
          "k",
          "offset",
          "id",
          "text",
          "filter",
          "include",
          "recall",
          "oversample",
          "ef",
          "exact",
          "min_score",
          "group_by",
          "group_size",
          "diversity",
          "fusion",
          "vector_format",
          "prefetch",
          "timeout_ms",
          "profile");
  static final List<String> FUSION_FIELDS = List.of("vector", "text", "constant", "depth");

  static final List<String> RERANK_FIELDS =
      List.of(
          "vector", "ids", "k", "include", "vector_format", "prefetch", "timeout_ms", "profile");
  static final List<String> TUNE_FIELDS = List.of("k", "target", "queries", "filter", "apply");

  static final List<String> DELETE_FIELDS = List.of("ids", "filter", "all");

  /**
   * A search; {@code filter} is the start of the filter as it was spelled, for the slow-query log.
   */
  record Search(
      SearchSpec request, VectorEncoding encoding, boolean profile, @Nullable String filter) {}

  record Rerank(RerankSpec request, VectorEncoding encoding, boolean profile) {}

  sealed interface Delete {
    record Ids(List<String> ids) implements Delete {}

    record Matching(RecordFilter filter) implements Delete {}

    record All() implements Delete {}
  }

  /** A collection's settings; those named in {@code leftOut} hold only if it is new. */
  record Settings(CollectionSpec spec, Set<String> leftOut) {}

  private Requests() {}

  /** Refuses any field, since its sender would expect it to narrow what is about to be done. */
  static boolean nothing(JsonInput in) {
    return in.nextField(List.of()) == null;
  }

  static Settings settings(JsonInput in) {
    Integer dimensions = null;
    Metric metric = Metric.COSINE;
    int bits = 1;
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
        case "analyzer" -> analyzer = in.choice(TextAnalyzer.values());
        case "originals" -> originals = in.choice(Precision.values());
        case "recall" -> recall = in.number();
        default -> throw in.unknownField(SETTINGS_FIELDS);
      }
    }
    return new Settings(
        new CollectionSpec(
            required("dimensions", dimensions), metric, bits, analyzer, originals, recall),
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

  static Search search(JsonInput in) {
    in.requireObject();
    SearchSpec.Builder search = SearchSpec.builder();
    VectorEncoding encoding = VectorEncoding.ARRAY;
    boolean profile = false;
    String filter = null;
    for (String field; (field = in.nextField(SEARCH_FIELDS)) != null; ) {
      switch (field) {
        case "vector" -> search.vector(VectorReader.read(in));
        case "k" -> search.k(in.integer(1, MAX_K));
        case "offset" -> search.offset(in.integer(0, MAX_K - 1));
        case "id" -> search.id(in.id());
        case "text" -> search.text(in.string());
        case "filter" -> {
          search.filter(in.filter());
          filter = in.filterExcerpt();
        }
        case "include" -> search.include(include(in));
        case "recall" -> search.recall(in.number());
        case "oversample" -> search.oversample(in.number());
        case "ef" -> search.ef(in.integer(1, MAX_CANDIDATES));
        case "exact" -> search.exact(in.bool());
        case "min_score" -> search.minScore(in.number());
        case "group_by" -> search.groupBy(in.string());
        case "group_size" -> search.groupSize(in.integer(1, MAX_K));
        case "diversity" -> search.diversity(in.number());
        case "fusion" -> search.fusion(fusion(in));
        case "vector_format" -> encoding = in.choice(VectorEncoding.values());
        case "prefetch" -> search.prefetch(in.choice(PrefetchMode.values()));
        case "timeout_ms" -> search.timeoutMillis(timeout(in));
        case "profile" -> profile = in.bool();
        default -> throw in.unknownField(SEARCH_FIELDS);
      }
    }
    return new Search(search.build(), encoding, profile, filter);
  }

  private static FusionSpec fusion(JsonInput in) {
    in.requireObject();
    double vector = FusionSpec.DEFAULT.vectorWeight();
    double text = FusionSpec.DEFAULT.textWeight();
    double constant = FusionSpec.DEFAULT.constant();
    Integer depth = null;
    try {
      for (String field; (field = in.nextField(FUSION_FIELDS)) != null; ) {
        switch (field) {
          case "vector" -> vector = in.number();
          case "text" -> text = in.number();
          case "constant" -> constant = in.number();
          case "depth" -> depth = in.integer(1, MAX_K);
          default -> throw in.unknownField(FUSION_FIELDS);
        }
      }
    } catch (Problem e) {
      // A search has a vector and a text of its own, so the name alone would mislead.
      throw Problem.invalid("fusion: " + e.getMessage());
    }
    return new FusionSpec(vector, text, constant, depth);
  }

  static List<Search> batch(JsonInput in) {
    return required("searches", in.only("searches", () -> in.list(MAX_BATCH, () -> search(in))));
  }

  static Rerank rerank(JsonInput in) {
    float[] vector = null;
    List<String> ids = null;
    Integer k = null;
    Set<RecordPart> include = Set.of();
    PrefetchMode prefetch = PrefetchMode.ADAPTIVE;
    Long timeout = null;
    VectorEncoding encoding = VectorEncoding.ARRAY;
    boolean profile = false;
    for (String field; (field = in.nextField(RERANK_FIELDS)) != null; ) {
      switch (field) {
        case "vector" -> vector = VectorReader.read(in);
        case "ids" -> ids = in.list(MAX_IDS, in::id);
        case "k" -> k = in.integer(1, MAX_K);
        case "include" -> include = include(in);
        case "vector_format" -> encoding = in.choice(VectorEncoding.values());
        case "prefetch" -> prefetch = in.choice(PrefetchMode.values());
        case "timeout_ms" -> timeout = timeout(in);
        case "profile" -> profile = in.bool();
        default -> throw in.unknownField(RERANK_FIELDS);
      }
    }
    return new Rerank(
        new RerankSpec(
            required("vector", vector), required("ids", ids), k, include, prefetch, timeout),
        encoding,
        profile);
  }

  static TuneSpec tune(JsonInput in) {
    int k = SearchSpec.DEFAULT_K;
    double target = TuneSpec.DEFAULT_TARGET;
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

  static Delete delete(JsonInput in) {
    Delete delete = null;
    boolean nullFilter = false;
    for (String field; (field = in.nextField()) != null; ) {
      if (in.isNull() && DELETE_FIELDS.contains(field)) {
        nullFilter |= field.equals("filter");
        continue;
      }
      Delete given = deleteBy(field, in);
      if (delete != null) {
        throw Problem.invalid("give only one of ids, filter and all");
      }
      delete = given;
    }
    // A null filter is probably a caller's bug, and ignoring it would widen the request.
    if (nullFilter && delete instanceof Delete.All) {
      throw Problem.invalid("filter is null beside all; remove it to delete every record");
    }
    return required("one of ids, filter and \"all\": true", delete);
  }

  private static Delete deleteBy(String field, JsonInput in) {
    return switch (field) {
      case "ids" -> new Delete.Ids(in.list(MAX_IDS, in::id));
      case "filter" -> new Delete.Matching(in.filter());
      case "all" -> {
        if (!in.bool()) {
          throw in.mismatch("true, or left out");
        }
        yield new Delete.All();
      }
      default -> throw in.unknownField(DELETE_FIELDS);
    };
  }

  static Set<RecordPart> include(JsonInput in) {
    return Set.copyOf(in.list(16, () -> in.choice(RecordPart.values())));
  }

  private static long timeout(JsonInput in) {
    return in.integer(1, MAX_TIMEOUT_MILLIS);
  }

  static <T> T required(String field, @Nullable T value) {
    if (value == null) {
      throw Problem.invalid(field + " is required");
    }
    return value;
  }
}
