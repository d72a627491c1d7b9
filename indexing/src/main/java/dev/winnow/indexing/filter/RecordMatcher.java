package dev.winnow.indexing.filter;

import dev.winnow.indexing.filter.RecordFilter.And;
import dev.winnow.indexing.filter.RecordFilter.AnyElement;
import dev.winnow.indexing.filter.RecordFilter.AnyObject;
import dev.winnow.indexing.filter.RecordFilter.Bound;
import dev.winnow.indexing.filter.RecordFilter.Exists;
import dev.winnow.indexing.filter.RecordFilter.IdIn;
import dev.winnow.indexing.filter.RecordFilter.IdPrefix;
import dev.winnow.indexing.filter.RecordFilter.In;
import dev.winnow.indexing.filter.RecordFilter.Not;
import dev.winnow.indexing.filter.RecordFilter.Or;
import dev.winnow.indexing.filter.RecordFilter.Prefix;
import dev.winnow.indexing.filter.RecordFilter.Range;
import dev.winnow.indexing.filter.RecordFilter.SingleValued;
import dev.winnow.indexing.filter.RecordFilter.Size;
import java.util.List;
import java.util.function.Predicate;
import org.apache.lucene.util.BytesRef;
import org.apache.lucene.util.StringHelper;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/**
 * Evaluates filters on one stored record, where the index cannot decide.
 *
 * @param subject the metadata, or an element of an array in it
 * @param isElement whether the subject stands for the value of every key
 * @param yieldOrAbort called before each condition on a key, and may wait or throw
 */
record RecordMatcher(
    BytesRef id,
    Predicate<RecordFilter.Text> hasText,
    JsonNode subject,
    boolean isElement,
    Runnable yieldOrAbort) {

  boolean matches(RecordFilter filter) {
    return switch (filter) {
      case And(List<RecordFilter> clauses) -> clauses.stream().allMatch(this::matches);
      case Or(List<RecordFilter> clauses) -> clauses.stream().anyMatch(this::matches);
      case Not(RecordFilter clause) -> !matches(clause);
      case IdIn(TermSet ids) -> ids.contains(id);
      case IdPrefix(String prefix) -> StringHelper.startsWith(id, new BytesRef(prefix));
      case RecordFilter.Text text -> hasText.test(text);
      case Exists(String key) -> anyGiven(key, node -> !node.isNull());
      case SingleValued(String key) -> MetadataValues.single(subject, key) != null;
      case In(String key, TermSet values) ->
          anyScalar(key, node -> values.contains(new BytesRef(Value.of(node).bytes())));
      case Prefix(String key, String prefix) ->
          anyScalar(key, node -> node.isString() && node.stringValue().startsWith(prefix));
      case Range(String key, Bound lower, Bound upper) ->
          anyBeyond(key, lower, 1) && anyBeyond(key, upper, -1);
      case Size(String key, int length) ->
          anyGiven(key, node -> node.isArray() && node.size() == length);
      case AnyElement(String key, RecordFilter condition) ->
          anyElement(key, node -> within(node, true).matches(condition));
      case AnyObject(String key, RecordFilter condition) ->
          anyElement(key, node -> node.isObject() && within(node, false).matches(condition));
    };
  }

  private RecordMatcher within(JsonNode element, boolean asValue) {
    return new RecordMatcher(id, hasText, element, asValue, yieldOrAbort);
  }

  private boolean anyGiven(String key, Predicate<JsonNode> test) {
    yieldOrAbort.run();
    return isElement
        ? test.test(subject)
        : MetadataValues.asGiven(subject, key).stream().anyMatch(test);
  }

  private boolean anyScalar(String key, Predicate<JsonNode> test) {
    yieldOrAbort.run();
    return isElement
        ? MetadataValues.isScalar(subject) && test.test(subject)
        : MetadataValues.at(subject, key).stream().anyMatch(test);
  }

  private boolean anyElement(String key, Predicate<JsonNode> test) {
    return anyGiven(key, node -> node.isArray() && node.valueStream().anyMatch(test));
  }

  /** Whether a value lies above the bound, for a side of 1, or below it, for -1. */
  private boolean anyBeyond(String key, @Nullable Bound bound, int side) {
    return bound == null
        || anyScalar(
            key,
            node -> {
              Value value = Value.ordered(node);
              return value != null
                  && value.isInstant() == bound.value().isInstant()
                  && side * Integer.signum(value.compareTo(bound.value()))
                      >= (bound.inclusive() ? 0 : 1);
            });
  }
}
