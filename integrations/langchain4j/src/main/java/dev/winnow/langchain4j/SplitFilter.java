package dev.winnow.langchain4j;

import static dev.winnow.langchain4j.MetadataCodec.encodeValue;

import dev.langchain4j.data.document.Metadata;
import dev.langchain4j.store.embedding.filter.Filter;
import dev.langchain4j.store.embedding.filter.comparison.IsEqualTo;
import dev.langchain4j.store.embedding.filter.comparison.IsGreaterThan;
import dev.langchain4j.store.embedding.filter.comparison.IsGreaterThanOrEqualTo;
import dev.langchain4j.store.embedding.filter.comparison.IsIn;
import dev.langchain4j.store.embedding.filter.comparison.IsLessThan;
import dev.langchain4j.store.embedding.filter.comparison.IsLessThanOrEqualTo;
import dev.langchain4j.store.embedding.filter.comparison.IsNotEqualTo;
import dev.langchain4j.store.embedding.filter.comparison.IsNotIn;
import dev.langchain4j.store.embedding.filter.logical.And;
import dev.langchain4j.store.embedding.filter.logical.Not;
import dev.langchain4j.store.embedding.filter.logical.Or;
import dev.winnow.client.StoredRecord;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A LangChain4j filter as two parts that must both hold: what the server can apply, and the rest
 * (substrings, the order of strings, a caller's own filter classes), which is checked here.
 */
final class SplitFilter {
  private final List<Filter> local = new ArrayList<>();
  private final List<dev.winnow.client.Filter> remote = new ArrayList<>();

  SplitFilter(@Nullable Filter filter) {
    List<Filter> all = filter == null ? List.of() : conjuncts(filter).toList();
    for (Filter part : all) {
      translate(part).ifPresentOrElse(remote::add, () -> local.add(part));
    }
    narrowRanges();
  }

  Optional<dev.winnow.client.Filter> remote() {
    return remote.isEmpty() ? Optional.empty() : Optional.of(dev.winnow.client.Filter.and(remote));
  }

  boolean hasLocalPart() {
    return !local.isEmpty();
  }

  /** For a record that the server has already filtered. */
  boolean passesLocalPart(StoredRecord record) {
    Metadata metadata = MetadataCodec.decode(record.metadata());
    return local.stream().allMatch(part -> test(part, metadata));
  }

  /** Has the server narrow a range of strings, such as of dates, to what its bounds start with. */
  private void narrowRanges() {
    Map<String, String> lower = new HashMap<>();
    Map<String, String> upper = new HashMap<>();
    for (Filter part : local) {
      switch (part) {
        case IsGreaterThan f when f.comparisonValue() instanceof String s -> lower.put(f.key(), s);
        case IsGreaterThanOrEqualTo f when f.comparisonValue() instanceof String s ->
            lower.put(f.key(), s);
        case IsLessThan f when f.comparisonValue() instanceof String s -> upper.put(f.key(), s);
        case IsLessThanOrEqualTo f when f.comparisonValue() instanceof String s ->
            upper.put(f.key(), s);
        default -> {}
      }
    }
    lower.forEach(
        (key, from) -> {
          String prefix = commonPrefix(from, upper.getOrDefault(key, ""));
          if (!prefix.isEmpty()) {
            condition(key, "$prefix", prefix).ifPresent(remote::add);
          }
        });
  }

  private static String commonPrefix(String a, String b) {
    int[] points = a.codePoints().toArray();
    int differs = Arrays.mismatch(points, b.codePoints().toArray());
    return differs < 0 ? a : new String(points, 0, differs);
  }

  private static boolean test(Filter filter, Metadata metadata) {
    return switch (filter) {
      case And and -> test(and.left(), metadata) && test(and.right(), metadata);
      case Or or -> test(or.left(), metadata) || test(or.right(), metadata);
      case Not not -> !test(not.expression(), metadata);
      default -> compare(filter, metadata);
    };
  }

  /**
   * LangChain4j throws at a value of another type; to the server that is just a different value.
   */
  private static boolean compare(Filter comparison, Metadata metadata) {
    try {
      return comparison.test(metadata);
    } catch (IllegalArgumentException e) {
      if (!comparison.getClass().getPackage().equals(IsIn.class.getPackage())) {
        throw e;
      }
      return comparison instanceof IsNotEqualTo || comparison instanceof IsNotIn;
    }
  }

  private static Optional<dev.winnow.client.Filter> translate(Filter filter) {
    return switch (filter) {
      case And and -> translateAll(conjuncts(and)).map(dev.winnow.client.Filter::and);
      case Or or -> translateAll(disjuncts(or)).map(dev.winnow.client.Filter::or);
      case Not not -> translate(not.expression()).map(dev.winnow.client.Filter::not);
      case IsEqualTo f -> condition(f.key(), "$eq", encodeValue(f.comparisonValue()));
      case IsNotEqualTo f ->
          condition(f.key(), "$eq", encodeValue(f.comparisonValue()))
              .map(dev.winnow.client.Filter::not);
      case IsIn f -> condition(f.key(), "$in", encodeValues(f.comparisonValues()));
      case IsNotIn f ->
          condition(f.key(), "$in", encodeValues(f.comparisonValues()))
              .map(dev.winnow.client.Filter::not);
      case IsGreaterThan f -> range(f.key(), "$gt", f.comparisonValue());
      case IsGreaterThanOrEqualTo f -> range(f.key(), "$gte", f.comparisonValue());
      case IsLessThan f -> range(f.key(), "$lt", f.comparisonValue());
      case IsLessThanOrEqualTo f -> range(f.key(), "$lte", f.comparisonValue());
      default -> Optional.empty();
    };
  }

  private static Optional<List<dev.winnow.client.Filter>> translateAll(Stream<Filter> filters) {
    var parts = filters.map(SplitFilter::translate).toList();
    return parts.stream().allMatch(Optional::isPresent)
        ? Optional.of(parts.stream().map(Optional::orElseThrow).toList())
        : Optional.empty();
  }

  private static Optional<dev.winnow.client.Filter> range(String key, String op, Object bound) {
    return bound instanceof Number number && Double.isFinite(number.doubleValue())
        ? condition(key, op, bound)
        : Optional.empty();
  }

  private static Optional<dev.winnow.client.Filter> condition(String key, String op, Object value) {
    List<dev.winnow.client.Filter> each =
        MetadataCodec.spellings(key).stream()
            .map(spelling -> dev.winnow.client.Filter.of(Map.of(spelling, Map.of(op, value))))
            .toList();
    return Optional.of(each.size() == 1 ? each.getFirst() : dev.winnow.client.Filter.or(each));
  }

  private static List<Object> encodeValues(Collection<?> values) {
    return values.stream().map(MetadataCodec::encodeValue).toList();
  }

  // LangChain4j nests a chain of conditions in pairs, which would soon pass the server's depth.
  private static Stream<Filter> conjuncts(Filter filter) {
    return filter instanceof And and
        ? Stream.concat(conjuncts(and.left()), conjuncts(and.right()))
        : Stream.of(filter);
  }

  private static Stream<Filter> disjuncts(Filter filter) {
    return filter instanceof Or or
        ? Stream.concat(disjuncts(or.left()), disjuncts(or.right()))
        : Stream.of(filter);
  }
}
