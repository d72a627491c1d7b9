package dev.winnow.server;

import static dev.winnow.indexing.search.SearchLimits.MAX_K;

import dev.winnow.indexing.filter.KeyNumbers;
import dev.winnow.indexing.filter.RecordFilter;
import dev.winnow.indexing.search.Boost;
import dev.winnow.indexing.search.FusionSpec;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import tools.jackson.core.JsonToken;

/** Parses the objects inside a search: its {@code fusion}, and each term of its {@code boost}. */
final class RankingFields {
  static final List<String> FUSION = List.of("method", "vector", "text", "constant", "depth");
  static final List<String> BOOST =
      List.of("filter", "key", "half_life", "origin", "pivot", "weight");

  private static final Pattern DURATION = Pattern.compile("(\\d{1,12}(?:\\.\\d{1,9})?)([a-z]+)");
  private static final Map<String, Double> UNIT_SECONDS =
      Map.of("ms", 0.001, "s", 1.0, "m", 60.0, "h", 3_600.0, "d", 86_400.0, "w", 604_800.0);

  private RankingFields() {}

  static FusionSpec fusion(JsonInput in) {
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

  static Boost boost(JsonInput in) {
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
        "beside its weight, a term has a filter; or key, half_life and perhaps origin; or key and pivot");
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
