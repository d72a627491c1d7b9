package dev.winnow.indexing.filter;

import dev.winnow.indexing.text.TextAnalyzer;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.lucene.util.BytesRef;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.JsonNodeFactory;
import tools.jackson.databind.node.ObjectNode;

/**
 * Shows that a filter restricts, by building a record that it rejects.
 *
 * <p>Records are proposed from the filter's own conditions and judged by {@link RecordMatcher}, so
 * a filter that is always true never passes, however it is spelled. The general problem is
 * satisfiability, so the search is bounded, and a filter that exhausts it is refused too.
 *
 * <p>A proposal is metadata with an array of values under each key, the id under {@code $id}, and
 * the pieces of the text under {@code $text}.
 */
final class Counterexamples {
  private static final int MAX_PROPOSALS = 32;
  private static final int MAX_ARRAY_LENGTH = 1_024;
  private static final String ID = "$id";
  private static final String TEXT = "$text";

  /** A noncharacter, which no filter is likely to name. */
  private static final String OTHER_ID = "\uffff";

  private static final JsonNodeFactory JSON = JsonNodeFactory.instance;

  private Counterexamples() {}

  static boolean existFor(RecordFilter filter) {
    return propose(filter, false).stream().anyMatch(record -> rejects(filter, record));
  }

  /** A token serves many collections, so a record with text must fail under every analyzer. */
  private static boolean rejects(RecordFilter filter, ObjectNode record) {
    BytesRef id = new BytesRef(record.path(ID).path(0).asString(OTHER_ID));
    if (id.length == 0) {
      return false;
    }
    if (!record.has(TEXT)) {
      return !new RecordMatcher(id, _ -> false, record, false, () -> {}).matches(filter);
    }
    String text = String.join(" ", record.get(TEXT).valueStream().map(JsonNode::asString).toList());
    return Stream.of(TextAnalyzer.values())
        .map(analyzer -> new TextConditions(analyzer, TextAnalyzer.VERSION))
        .map(
            words ->
                new RecordMatcher(
                    id, on -> words.holds(on, text, () -> {}), record, false, () -> {}))
        .noneMatch(matcher -> matcher.matches(filter));
  }

  /** Records for which the filter may have this outcome. */
  private static List<ObjectNode> propose(RecordFilter filter, boolean outcome) {
    return switch (filter) {
      case RecordFilter.Not not -> propose(not.clause(), !outcome);
      case RecordFilter.And and -> propose(and.clauses(), outcome, outcome);
      case RecordFilter.Or or -> propose(or.clauses(), outcome, !outcome);
      // No condition holds for a record that has nothing.
      case RecordFilter _ when !outcome -> List.of(JSON.objectNode());
      case RecordFilter.IdIn in ->
          under(ID, first(in.ids()).map(id -> JSON.arrayNode().add(id.utf8ToString())));
      case RecordFilter.IdPrefix id ->
          under(ID, Stream.of(JSON.arrayNode().add(id.prefix() + OTHER_ID)));
      case RecordFilter.Text text -> under(TEXT, Stream.of(JSON.arrayNode().add(text.words())));
      case RecordFilter.OnKey on -> under(on.key(), arraysThatMeet(on));
    };
  }

  private static List<ObjectNode> propose(
      List<RecordFilter> clauses, boolean outcome, boolean ofEveryClause) {
    if (!ofEveryClause) {
      return clauses.stream()
          .flatMap(clause -> propose(clause, outcome).stream())
          .limit(MAX_PROPOSALS)
          .toList();
    }
    List<ObjectNode> records = List.of(JSON.objectNode());
    for (RecordFilter clause : clauses) {
      List<ObjectNode> additions = propose(clause, outcome);
      records =
          records.stream()
              .flatMap(record -> additions.stream().map(addition -> union(record, addition)))
              .limit(MAX_PROPOSALS)
              .toList();
    }
    return records;
  }

  private static Stream<? extends JsonNode> arraysThatMeet(RecordFilter.OnKey condition) {
    ArrayNode array = JSON.arrayNode();
    return switch (condition) {
      case RecordFilter.Exists _, RecordFilter.SingleValued _ -> Stream.of(array);
      case RecordFilter.In in ->
          first(in.values())
              .map(bytes -> Value.ofBytes(BytesRef.deepCopyOf(bytes).bytes))
              .map(value -> JSON.arrayNode().add(value.toNode()));
      case RecordFilter.Prefix prefix -> Stream.of(array.add(prefix.prefix() + OTHER_ID));
      case RecordFilter.Size size ->
          Stream.of(padded(array, Math.min(size.length(), MAX_ARRAY_LENGTH)));
      case RecordFilter.Range(_, var lower, var upper) -> {
        if (lower != null) {
          array.addPOJO(lower.inclusive() ? lower.value() : lower.value().adjacent(1));
        }
        if (upper != null) {
          array.addPOJO(upper.inclusive() ? upper.value() : upper.value().adjacent(-1));
        }
        yield Stream.of(array);
      }
      case RecordFilter.AnyElement any ->
          propose(any.condition(), true).stream()
              .map(record -> Objects.requireNonNullElse(record.get(any.key()), padded(array, 1)));
      case RecordFilter.AnyObject any ->
          propose(any.condition(), true).stream().map(element -> JSON.arrayNode().add(element));
    };
  }

  /** A record with the values of both. Nulls only fill an array up to its length. */
  private static ObjectNode union(ObjectNode a, ObjectNode b) {
    ObjectNode both = JSON.objectNode().setAll(a);
    b.forEachEntry(
        (key, array) -> {
          List<JsonNode> values = new ArrayList<>(a.path(key).values());
          values.addAll(array.values());
          values.removeIf(JsonNode::isNull);
          int length = Math.max(a.path(key).size(), array.size());
          both.set(key, padded(JSON.arrayNode().addAll(values), length));
        });
    return both;
  }

  private static ArrayNode padded(ArrayNode array, int length) {
    while (array.size() < length) {
      array.addNull();
    }
    return array;
  }

  private static Stream<BytesRef> first(TermSet terms) {
    return IntStream.range(0, Math.min(terms.size(), MAX_PROPOSALS)).mapToObj(terms::get);
  }

  private static List<ObjectNode> under(String key, Stream<? extends JsonNode> arrays) {
    return arrays.map(array -> JSON.objectNode().set(key, array)).toList();
  }
}
