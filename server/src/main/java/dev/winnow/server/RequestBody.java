package dev.winnow.server;

import static dev.winnow.indexing.search.SearchLimits.MAX_BATCH;
import static dev.winnow.indexing.search.SearchLimits.MAX_CANDIDATES;
import static dev.winnow.indexing.search.SearchLimits.MAX_IDS;
import static dev.winnow.indexing.search.SearchLimits.MAX_K;
import static dev.winnow.indexing.search.SearchLimits.MAX_TIMEOUT_MILLIS;
import static dev.winnow.indexing.search.SearchLimits.MAX_TUNING_QUERIES;

import dev.winnow.indexing.filter.KeyNumbers;
import dev.winnow.indexing.filter.RecordFilter;
import dev.winnow.indexing.record.RecordPart;
import dev.winnow.indexing.record.VectorEncoding;
import dev.winnow.indexing.search.Boost;
import dev.winnow.indexing.search.FusionSpec;
import dev.winnow.indexing.search.PrefetchMode;
import dev.winnow.indexing.search.SearchSpec;
import dev.winnow.indexing.tune.TuneSpec;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JsonToken;
import tools.jackson.databind.node.JsonNodeFactory;
import tools.jackson.databind.node.ObjectNode;

/**
 * The fields of a JSON request. A field has one meaning in the whole API, so there is one parser,
 * and each route names the fields that it takes. A null counts as left out.
 */
final class RequestBody {
  static final List<String> SEARCH =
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
          "boost",
          "token_vectors",
          "token_depth",
          "vector_format",
          "prefetch",
          "timeout_ms",
          "profile");
  static final List<String> BATCH = List.of("searches");

  /** An entry of a batch is a rerank if it has ids. */
  private static final List<String> SEARCH_OR_RERANK =
      Stream.concat(SEARCH.stream(), Stream.of("ids")).toList();

  /** All but what says how far to search. */
  static final List<String> RERANK =
      SEARCH_OR_RERANK.stream()
          .filter(field -> !Set.of("oversample", "ef", "exact").contains(field))
          .toList();

  static final List<String> TUNE = List.of("k", "target", "queries", "filter", "apply");
  static final List<String> GET_IDS = List.of("ids", "include", "vector_format");
  static final List<String> COUNT = List.of("filter");
  static final List<String> LIST = List.of("filter", "limit", "after", "include", "vector_format");
  static final List<String> FACET = List.of("key", "filter", "limit");
  static final List<String> EXPORT = List.of("filter", "vector_format");
  static final List<String> DELETE_RECORDS = List.of("ids", "filter", "all");
  static final List<String> REPLACE = List.of("filter", "records");
  static final List<String> UPDATE = List.of("filter", "metadata");
  static final List<String> CHECK = List.of("repair");
  static final List<String> ALIAS = List.of("collection");

  /** Any field is refused, since its sender would expect it to narrow what is about to be done. */
  static final List<String> EMPTY = List.of();

  static final List<String> FUSION = List.of("method", "vector", "text", "constant", "depth");
  static final List<String> BOOST =
      List.of("filter", "key", "half_life", "origin", "pivot", "weight");
  private static final Pattern DURATION = Pattern.compile("(\\d{1,12}(?:\\.\\d{1,9})?)([a-z]+)");
  private static final Map<String, Double> UNIT_SECONDS =
      Map.of("ms", 0.001, "s", 1.0, "m", 60.0, "h", 3_600.0, "d", 86_400.0, "w", 604_800.0);

  RecordFilter filter = RecordFilter.ALL;

  /** The start of the filter as it was spelled, for the slow-query log. */
  @Nullable String filterExcerpt;

  boolean filterIsNull;
  Set<RecordPart> include = RecordPart.ALL;
  VectorEncoding encoding = VectorEncoding.ARRAY;
  List<String> ids = List.of();
  List<RequestBody> searches = List.of();
  List<BulkRecords.Accepted> records = List.of();
  ObjectNode metadata = JsonNodeFactory.instance.objectNode();
  int limit = 100;
  @Nullable String after;
  String key = "";
  String collection = "";
  boolean profile;
  boolean repair;
  private int k = SearchSpec.DEFAULT_K;
  private @Nullable Double target;
  private List<float[]> queries = List.of();
  private boolean apply;

  private final Set<String> given = new HashSet<>();
  private final SearchSpec.Builder search = SearchSpec.builder();
  private @Nullable SearchSpec spec;

  /** Reads the object that the parser stands on, which may have these fields and no others. */
  RequestBody(JsonInput in, List<String> fields) {
    in.requireObject();
    Consumer<String> nulls = field -> filterIsNull |= field.equals("filter");
    for (String field; (field = in.nextField(fields, nulls)) != null; ) {
      given.add(field);
      read(field, in);
    }
  }

  private void read(String field, JsonInput in) {
    switch (field) {
      case "vector" -> search.vector(VectorReader.read(in));
      case "k" -> {
        k = in.integer(1, MAX_K);
        search.k(k);
      }
      case "offset" -> search.offset(in.integer(0, MAX_K - 1));
      case "id" -> search.id(in.id());
      case "text" -> search.text(in.string());
      case "token_vectors" -> search.tokens(VectorReader.readTokens(in));
      case "token_depth" -> search.tokenDepth(in.integer(1, MAX_K));
      case "recall" -> search.recall(in.number());
      case "oversample" -> search.oversample(in.number());
      case "ef" -> search.ef(in.integer(1, MAX_CANDIDATES));
      case "exact" -> search.exact(in.bool());
      case "min_score" -> search.minScore(in.number());
      case "group_by" -> search.groupBy(in.string());
      case "group_size" -> search.groupSize(in.integer(1, MAX_K));
      case "diversity" -> search.diversity(in.number());
      case "fusion" -> search.fusion(fusion(in));
      case "boost" -> search.boost(in.list(Boost.MAX_TERMS, () -> boost(in)));
      case "prefetch" -> search.prefetch(in.choice(PrefetchMode.values()));
      case "timeout_ms" -> search.timeoutMillis((long) in.integer(1, MAX_TIMEOUT_MILLIS));
      case "filter" -> {
        filter = in.filter();
        filterExcerpt = in.filterExcerpt();
      }
      case "include" -> include = Set.copyOf(in.list(16, () -> in.choice(RecordPart.values())));
      case "vector_format" -> encoding = in.choice(VectorEncoding.values());
      case "profile" -> profile = in.bool();
      case "searches" -> searches = in.list(MAX_BATCH, () -> searchOfBatch(in));
      case "ids" -> ids = in.list(MAX_IDS, in::id);
      case "limit" -> limit = in.integer(1, MAX_K);
      case "after" -> after = in.id();
      case "key" -> key = in.string();
      case "records" -> records = in.list(MAX_IDS, () -> BulkRecords.readUpsert(in));
      case "metadata" -> metadata = in.object();
      case "collection" -> collection = in.string();
      case "repair" -> repair = in.bool();
      case "target" -> target = in.number();
      case "queries" -> queries = in.list(MAX_TUNING_QUERIES, () -> VectorReader.read(in));
      case "apply" -> apply = in.bool();
      case "all" -> {
        if (!in.bool()) {
          throw in.mismatch("true, or left out");
        }
      }
      default -> throw new IllegalStateException("no parser for the field " + field);
    }
  }

  /** Checks the search while the list is being read, so that a refusal names its position. */
  private static RequestBody searchOfBatch(JsonInput in) {
    var body = new RequestBody(in, SEARCH_OR_RERANK);
    var _ = body.spec();
    return body;
  }

  boolean has(String field) {
    return given.contains(field);
  }

  /** Throws a 400 unless each of these fields was given. */
  void require(String... fields) {
    for (String field : fields) {
      if (!has(field)) {
        throw Problem.invalid(field + " is required");
      }
    }
  }

  /** The search that the fields describe; a 400 if they do not fit together. */
  SearchSpec spec() {
    if (spec == null) {
      search.ids(has("ids") ? ids : null);
      spec = search.filter(filter).include(has("include") ? include : Set.of()).build();
    }
    return spec;
  }

  TuneSpec tuneSpec() {
    if (has("queries") && queries.isEmpty()) {
      throw Problem.invalid("queries is empty; leave it out to sample stored records");
    }
    return new TuneSpec(k, target, queries, filter, apply);
  }

  private static FusionSpec fusion(JsonInput in) {
    in.requireObject();
    FusionSpec.Method method = null;
    double vector = FusionSpec.DEFAULT.vectorWeight();
    double text = FusionSpec.DEFAULT.textWeight();
    Double constant = null;
    Integer depth = null;
    try {
      for (String field; (field = in.nextField(FUSION)) != null; ) {
        switch (field) {
          case "method" -> method = in.choice(FusionSpec.Method.values());
          case "vector" -> vector = in.number();
          case "text" -> text = in.number();
          case "constant" -> constant = in.number();
          case "depth" -> depth = in.integer(1, MAX_K);
          default -> throw in.unknownField(FUSION);
        }
      }
    } catch (Problem e) {
      // A search has a vector and a text of its own, so the name alone would mislead.
      throw Problem.invalid("fusion: " + e.getMessage());
    }
    if (constant == null) {
      method = Objects.requireNonNullElse(method, FusionSpec.DEFAULT.method());
      return new FusionSpec(method, vector, text, FusionSpec.DEFAULT.constant(), depth);
    }
    if (method == FusionSpec.Method.SCORE) {
      throw Problem.invalid("fusion.constant belongs to the method rank; remove either");
    }
    return new FusionSpec(FusionSpec.Method.RANK, vector, text, constant, depth);
  }

  private static Boost boost(JsonInput in) {
    in.requireObject();
    RecordFilter filter = RecordFilter.ALL;
    String key = "";
    double halfLife = 0;
    double origin = System.currentTimeMillis() / 1e3;
    double pivot = 0;
    double weight = 0;
    Set<String> given = new HashSet<>();
    for (String field; (field = in.nextField(BOOST)) != null; ) {
      given.add(field);
      switch (field) {
        case "filter" -> filter = in.filter();
        case "key" -> key = in.string();
        case "half_life" -> halfLife = isString(in) ? duration(in) : in.number();
        case "origin" -> origin = isString(in) ? instant(in) : in.number();
        case "pivot" -> pivot = in.number();
        case "weight" -> weight = in.number();
        default -> throw in.unknownField(BOOST);
      }
    }
    if (!given.remove("weight")) {
      throw Problem.invalid("weight is required");
    } else if (given.equals(Set.of("filter"))) {
      return new Boost.Matching(filter, weight);
    } else if (given.equals(Set.of("key", "pivot"))) {
      return new Boost.Saturation(key, pivot, weight);
    }
    given.remove("origin");
    if (given.equals(Set.of("key", "half_life"))) {
      return new Boost.Decay(key, origin, halfLife, weight);
    }
    throw Problem.invalid(
        "beside its weight, a term has a filter; or key, half_life and perhaps origin; or key and"
            + " pivot");
  }

  private static boolean isString(JsonInput in) {
    return in.parser().hasToken(JsonToken.VALUE_STRING);
  }

  private static double duration(JsonInput in) {
    Matcher parts = DURATION.matcher(in.string());
    Double unit = parts.matches() ? UNIT_SECONDS.get(parts.group(2)) : null;
    if (unit == null) {
      throw in.mismatch("a number, or a duration such as \"30d\" in ms, s, m, h, d or w");
    }
    return Double.parseDouble(parts.group(1)) * unit;
  }

  private static double instant(JsonInput in) {
    Double seconds = KeyNumbers.secondsOf(in.string());
    if (seconds == null) {
      throw in.mismatch("a number, or an instant such as \"2026-01-01T12:00:00Z\"");
    }
    return seconds;
  }
}
