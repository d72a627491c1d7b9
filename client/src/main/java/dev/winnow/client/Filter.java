package dev.winnow.client;

import java.util.Collection;
import java.util.List;
import java.util.Map;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.node.ObjectNode;

/**
 * A condition on records' metadata, text or ids. Keys reach into nested objects with dots, and also
 * match keys that have a dot in them. Values are strings, numbers and booleans; bounds are numbers,
 * or instants such as {@link java.time.Instant}.
 */
public final class Filter extends Request {
  private Filter(ObjectNode body) {
    super(body);
  }

  /** A filter in the server's own spelling, such as {@code {"year": {"$gte": 2020}}}. */
  public static Filter parse(String json) {
    try {
      if (WireJson.parseStrictly(json) instanceof ObjectNode object) {
        return new Filter(object);
      }
    } catch (JacksonException e) {
      throw new IllegalArgumentException(
          "the filter is not valid JSON: " + e.getOriginalMessage(), e);
    }
    throw new IllegalArgumentException("a filter must be a JSON object, but was: " + json);
  }

  /** A filter in the server's own spelling, as maps and lists. */
  public static Filter of(Map<String, ?> filter) {
    return new Filter((ObjectNode) WireJson.tree(filter));
  }

  public static Filter eq(String key, Object value) {
    return compare(key, "$eq", value);
  }

  /** Also matches records that lack the key. */
  public static Filter ne(String key, Object value) {
    return compare(key, "$ne", value);
  }

  public static Filter gt(String key, Object bound) {
    return compare(key, "$gt", bound);
  }

  public static Filter gte(String key, Object bound) {
    return compare(key, "$gte", bound);
  }

  public static Filter lt(String key, Object bound) {
    return compare(key, "$lt", bound);
  }

  public static Filter lte(String key, Object bound) {
    return compare(key, "$lte", bound);
  }

  public static Filter in(String key, Collection<?> values) {
    return compare(key, "$in", values);
  }

  /** Also matches records that lack the key. */
  public static Filter notIn(String key, Collection<?> values) {
    return compare(key, "$nin", values);
  }

  /** Matches records in which the key has a value other than null. */
  public static Filter exists(String key) {
    return compare(key, "$exists", true);
  }

  /** Matches records in which the key has a string that starts so. */
  public static Filter prefix(String key, String prefix) {
    return compare(key, "$prefix", prefix);
  }

  /** Matches records in which the key's array has every one of the values. */
  public static Filter containsAll(String key, Collection<?> values) {
    return compare(key, "$all", values);
  }

  /** Matches records in which the key has an array of this length. */
  public static Filter size(String key, int length) {
    return compare(key, "$size", length);
  }

  /**
   * Matches records in which one element of the key's array meets the whole condition. That is a
   * filter on the keys of an object, or for plain values bare operators, as in {@code
   * Filter.of(Map.of("$gt", 2, "$lt", 5))}.
   */
  public static Filter elemMatch(String key, Filter condition) {
    return compare(key, "$elemMatch", condition.body);
  }

  /** Matches the records with these ids. To other conditions, {@code id} is a metadata key. */
  public static Filter idIn(Collection<String> ids) {
    return new Filter(WireJson.of("$id", WireJson.of("$in", ids)));
  }

  /** Matches the records whose id starts so. */
  public static Filter idPrefix(String prefix) {
    return new Filter(WireJson.of("$id", WireJson.of("$prefix", prefix)));
  }

  /** Matches the records whose text has every one of these words. */
  public static Filter allWords(String words) {
    return text("$all", words);
  }

  /** Matches the records whose text has at least one of these words. */
  public static Filter anyWord(String words) {
    return text("$any", words);
  }

  /** Matches the records whose text has these words side by side. */
  public static Filter phrase(String words) {
    return text("$phrase", words);
  }

  public static Filter and(Filter... all) {
    return and(List.of(all));
  }

  public static Filter and(List<Filter> all) {
    return new Filter(WireJson.of("$and", WireJson.array(all)));
  }

  public static Filter or(Filter... any) {
    return or(List.of(any));
  }

  public static Filter or(List<Filter> any) {
    return new Filter(WireJson.of("$or", WireJson.array(any)));
  }

  public static Filter not(Filter filter) {
    return new Filter(WireJson.of("$not", filter.body));
  }

  private static Filter text(String operator, String words) {
    return new Filter(WireJson.of("$text", WireJson.of(operator, words)));
  }

  private static Filter compare(String key, String operator, Object value) {
    if (key.startsWith("$")) {
      throw new IllegalArgumentException(
          "a filter cannot name a metadata key that starts with $, such as " + key);
    }
    return new Filter(WireJson.of(key, WireJson.of(operator, value)));
  }
}
