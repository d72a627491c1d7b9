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
import dev.winnow.indexing.filter.RecordFilter.Size;
import dev.winnow.indexing.filter.RecordFilter.Text;
import dev.winnow.indexing.model.InvalidInputException;
import dev.winnow.indexing.text.TextAnalyzer;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import tools.jackson.databind.JsonNode;

/**
 * Reads one filter. Anything it does not understand is refused, never skipped: a dropped condition
 * would show one tenant another's records.
 */
final class FilterParser {
  private static final String OPERATORS =
      "$eq $ne $in $nin $gt $gte $lt $lte $exists $prefix $all $size $elemMatch $not";
  private static final String ID_OPERATORS = "$eq $ne $in $nin $prefix $not";

  /** Stands for the record's id where a key is expected. No key starts with its sign. */
  private static final String ID = "$id";

  private static final String TEXT_OPERATORS = "$all $any $phrase";

  private int clauses;
  private int textConditions;
  private long textChars;
  private int elementsEntered;

  RecordFilter parse(JsonNode json) {
    return filter(json, 1);
  }

  /** Refuses what an unset variable turns into, anywhere in a filter that has been parsed. */
  static void refuseUnset(JsonNode json, String name) {
    if (json.isNull()
        || (json.isObject() && json.isEmpty())
        || (name.equals("$prefix") && json.asString().isEmpty())) {
      throw new InvalidInputException(
          "filter: %s has %s, which would not restrict; give it a value"
              .formatted(Excerpt.of(name), Excerpt.of(json)));
    }
    if (json.isArray()) {
      json.forEach(element -> refuseUnset(element, name));
    }
    json.forEachEntry((key, value) -> refuseUnset(value, key));
  }

  private RecordFilter filter(JsonNode json, int depth) {
    checkDepth(depth);
    if (!json.isObject()) {
      throw new InvalidInputException(
          "filter: expected an object such as {\"tenant\": \"acme\"}, not " + Excerpt.of(json));
    }
    if (json.isEmpty()) {
      countClause();
    }
    List<RecordFilter> conditions = new ArrayList<>();
    for (Map.Entry<String, JsonNode> property : json.properties()) {
      String name = property.getKey();
      JsonNode operand = property.getValue();
      conditions.add(
          switch (name) {
            case "$and" -> allOf(filters(name, operand, depth));
            case "$or" -> anyOf(filters(name, operand, depth));
            case "$not" -> not(filter(operand, depth + 1));

            case "$text" -> text(operand, depth);
            default -> condition(name, operand, depth);
          });
    }
    return allOf(conditions);
  }

  private List<RecordFilter> filters(String operator, JsonNode array, int depth) {
    if (!array.isArray() || array.isEmpty()) {
      throw new InvalidInputException(
          "filter: %s takes an array of one or more filters, not %s"
              .formatted(operator, Excerpt.of(array)));
    }
    List<RecordFilter> filters = new ArrayList<>();
    for (JsonNode element : array) {
      filters.add(filter(element, depth + 1));
    }
    return filters;
  }

  private RecordFilter condition(String key, JsonNode operand, int depth) {
    boolean isId = key.equals(ID);
    if (key.startsWith("$") && !isId) {
      throw new InvalidInputException(
          "filter: unknown operator %s; use $and, $or, $not, $id or $text here, and %s under a key"
              .formatted(Excerpt.of(key), OPERATORS));
    }
    try {
      if (isId && elementsEntered > 0) {
        throw new InvalidInputException("it is the record's id; move it out of $elemMatch");
      }
      new Key(key).check();
      if (operand.isObject()) {
        return operators(key, operand, depth);
      }
      countClause();
      return oneOf(key, List.of(operand));
    } catch (InvalidInputException e) {
      String place = isId ? ID : Excerpt.of(key);
      throw new InvalidInputException("filter on " + place + ": " + e.getMessage(), e);
    }
  }

  private RecordFilter operators(String key, JsonNode operators, int depth) {
    boolean isId = key.equals(ID);
    checkOperators(operators, isId ? ID_OPERATORS : OPERATORS, depth);
    List<RecordFilter> conditions = new ArrayList<>();
    List<Bound> lower = new ArrayList<>();
    List<Bound> upper = new ArrayList<>();
    for (Map.Entry<String, JsonNode> property : operators.properties()) {
      String operator = property.getKey();
      JsonNode operand = property.getValue();
      if (!operator.equals("$not")) {
        countClause();
      }
      if (isId && !List.of(ID_OPERATORS.split(" ")).contains(operator)) {
        throw unknownOperator(operator, "use one of " + ID_OPERATORS);
      }
      switch (operator) {
        case "$eq" -> conditions.add(oneOf(key, List.of(operand)));
        case "$ne" -> conditions.add(not(oneOf(key, List.of(operand))));
        case "$in" -> conditions.add(oneOf(key, list(operator, operand)));
        case "$nin" -> conditions.add(not(oneOf(key, list(operator, operand))));
        case "$gt", "$gte" -> lower.add(bound(operator, operand));
        case "$lt", "$lte" -> upper.add(bound(operator, operand));
        case "$exists" -> conditions.add(exists(key, operand));
        case "$prefix" ->
            conditions.add(isId ? new IdPrefix(prefix(operand)) : new Prefix(key, prefix(operand)));
        case "$all" -> conditions.add(eachOf(key, list(operator, operand)));
        case "$size" -> conditions.add(new Size(key, length(operand)));
        case "$elemMatch" -> conditions.add(anyElement(key, operand, depth + 1));
        case "$not" -> conditions.add(not(operators(key, operand, depth + 1)));
        default ->
            throw unknownOperator(
                operator,
                operator.startsWith("$")
                    ? "use one of " + OPERATORS
                    : "for a nested key write " + Excerpt.of(key + "." + operator));
      }
    }
    while (!lower.isEmpty() || !upper.isEmpty()) {
      conditions.add(
          new Range(
              key,
              lower.isEmpty() ? null : lower.removeLast(),
              upper.isEmpty() ? null : upper.removeLast()));
    }
    return allOf(conditions);
  }

  private static void checkOperators(JsonNode operators, String known, int depth) {
    checkDepth(depth);
    if (!operators.isObject() || operators.isEmpty()) {
      throw new InvalidInputException(
          "expected an object with one of %s, not %s".formatted(known, Excerpt.of(operators)));
    }
  }

  private RecordFilter anyElement(String key, JsonNode operand, int depth) {
    if (!operand.isObject() || operand.isEmpty()) {
      throw new InvalidInputException(
          "$elemMatch takes conditions such as {\"user\": \"ann\"} or {\"$gt\": 2}, not "
              + Excerpt.of(operand));
    }
    if (startsWithOperator(operand)) {
      return new AnyElement(key, operators(key, operand, depth));
    }
    elementsEntered++;
    RecordFilter condition = filter(operand, depth);
    elementsEntered--;
    return new AnyObject(key, condition);
  }

  /** Tells conditions on an element itself from conditions on its keys. */
  private static boolean startsWithOperator(JsonNode conditions) {
    String first = conditions.propertyNames().stream().findFirst().orElse("");
    return switch (first) {
      case "$not" -> startsWithOperator(conditions.get(first));
      case "$and", "$or", "$id", "$text" -> false;
      default -> first.startsWith("$");
    };
  }

  private RecordFilter text(JsonNode operators, int depth) {
    List<Text> conditions = new ArrayList<>();
    try {
      if (elementsEntered > 0) {
        throw new InvalidInputException("it is the record's text; move it out of $elemMatch");
      }
      checkOperators(operators, TEXT_OPERATORS, depth);
      operators.forEachEntry((operator, words) -> conditions.add(textCondition(operator, words)));
    } catch (InvalidInputException e) {
      throw new InvalidInputException("filter on $text: " + e.getMessage(), e);
    }
    // The collection's analyzer is not known yet. The default one refuses the same texts but for
    // rare symbols, and does so even where no segment will ever evaluate the filter.
    conditions.forEach(new TextConditions(TextAnalyzer.UNICODE, TextAnalyzer.VERSION)::words);
    return allOf(new ArrayList<>(conditions));
  }

  private Text textCondition(String operator, JsonNode operand) {
    Text.Match match =
        switch (operator) {
          case "$all" -> Text.Match.ALL;
          case "$any" -> Text.Match.ANY;
          case "$phrase" -> Text.Match.PHRASE;
          default -> throw unknownOperator(operator, "use one of " + TEXT_OPERATORS);
        };
    if (!operand.isString()) {
      throw new InvalidInputException(
          "%s takes words in one string, such as \"red fox\", not %s"
              .formatted(operator, Excerpt.of(operand)));
    }
    String words = operand.stringValue();
    Unicode.check(operator, words);
    countClause();
    textChars += words.length();
    if (++textConditions > RecordFilter.MAX_TEXT_CONDITIONS
        || textChars > RecordFilter.MAX_TEXT_CHARS) {
      throw new InvalidInputException(
          "a filter may have %d such conditions, of %d characters in all; shorten it"
              .formatted(RecordFilter.MAX_TEXT_CONDITIONS, RecordFilter.MAX_TEXT_CHARS));
    }
    return new Text(match, words);
  }

  /** As wherever an id is given, an integer means its decimal spelling. */
  private static RecordFilter ids(Iterable<JsonNode> operands) {
    List<byte[]> ids = new ArrayList<>();
    for (JsonNode operand : operands) {
      if (!operand.isString() && !operand.isIntegralNumber()) {
        throw new InvalidInputException(
            "an id is a string or an integer, not %s; list several in $in"
                .formatted(Excerpt.of(operand)));
      }
      String id = operand.asString();
      Unicode.check("the id", id);
      ids.add(id.getBytes(StandardCharsets.UTF_8));
    }
    return new IdIn(new TermSet(ids));
  }

  private static String prefix(JsonNode operand) {
    if (!operand.isString()) {
      throw new InvalidInputException("$prefix takes a string, not " + Excerpt.of(operand));
    }
    Unicode.check("the prefix", operand.stringValue());
    return operand.stringValue();
  }

  private static int length(JsonNode operand) {
    double length = operand.isNumber() ? operand.numberValue().doubleValue() : -1;
    if (length < 0 || length != (int) length) {
      throw new InvalidInputException(
          "$size takes a whole number from 0 to %d, not %s"
              .formatted(Integer.MAX_VALUE, Excerpt.of(operand)));
    }
    return (int) length;
  }

  /** An empty list matches nothing, as in MongoDB, so that it cannot widen a delete. */
  private RecordFilter eachOf(String key, JsonNode operands) {
    List<RecordFilter> conditions = new ArrayList<>();
    for (JsonNode operand : operands) {
      if (!conditions.isEmpty()) {
        countClause();
      }
      conditions.add(oneOf(key, List.of(operand)));
    }
    return conditions.isEmpty() ? oneOf(key, operands) : allOf(conditions);
  }

  private static InvalidInputException unknownOperator(String operator, String remedy) {
    return new InvalidInputException("unknown operator " + Excerpt.of(operator) + "; " + remedy);
  }

  private static JsonNode list(String operator, JsonNode operand) {
    if (!operand.isArray()) {
      throw new InvalidInputException(operator + " takes an array, not " + Excerpt.of(operand));
    }
    if (operand.size() > RecordFilter.MAX_IN_VALUES) {
      throw new InvalidInputException(
          "%s has %d values, and the limit is %d; split the request"
              .formatted(operator, operand.size(), RecordFilter.MAX_IN_VALUES));
    }
    return operand;
  }

  private static RecordFilter oneOf(String key, Iterable<JsonNode> operands) {
    if (key.equals(ID)) {
      return ids(operands);
    }
    List<Value> values = new ArrayList<>();
    boolean orMissing = false;
    for (JsonNode operand : operands) {
      if (operand.isNull()) {
        orMissing = true;
      } else if (operand.isContainer()) {
        throw new InvalidInputException(
            "cannot compare with %s; give a string, number, boolean or null, or list them in $in"
                .formatted(Excerpt.of(operand)));
      } else {
        values.add(Value.of(operand));
      }
    }
    RecordFilter in = new In(key, values);
    if (!orMissing) {
      return in;
    }
    RecordFilter missing = new Not(new Exists(key));
    return values.isEmpty() ? missing : new Or(List.of(missing, in));
  }

  private static Bound bound(String operator, JsonNode operand) {
    boolean inclusive = operator.endsWith("e");
    Value value = Value.ordered(operand);
    if (value == null || (operand.isString() && Instants.isOnlyDigits(operand.stringValue()))) {
      throw new InvalidInputException(
          "%s takes a number or an ISO 8601 time such as \"2025-03-01T12:00:00Z\", not %s"
              .formatted(operator, Excerpt.of(operand)));
    }
    return new Bound(value, inclusive);
  }

  private static RecordFilter exists(String key, JsonNode operand) {
    if (!operand.isBoolean()) {
      throw new InvalidInputException("$exists takes true or false, not " + Excerpt.of(operand));
    }
    return operand.booleanValue() ? new Exists(key) : new Not(new Exists(key));
  }

  private static RecordFilter allOf(List<RecordFilter> filters) {
    filters.removeIf(RecordFilter::isEmpty);
    return filters.size() == 1 ? filters.getFirst() : new And(filters);
  }

  private static RecordFilter anyOf(List<RecordFilter> filters) {
    if (filters.stream().anyMatch(RecordFilter::isEmpty)) {
      return RecordFilter.ALL;
    }
    return filters.size() == 1 ? filters.getFirst() : new Or(filters);
  }

  private static RecordFilter not(RecordFilter filter) {
    return filter instanceof Not(RecordFilter clause) ? clause : new Not(filter);
  }

  private void countClause() {
    if (++clauses > RecordFilter.MAX_CLAUSES) {
      throw new InvalidInputException(
          "the filter has more than %d clauses; use $in for many values of one key"
              .formatted(RecordFilter.MAX_CLAUSES));
    }
  }

  private static void checkDepth(int depth) {
    if (depth > RecordFilter.MAX_DEPTH) {
      throw new InvalidInputException(
          "the filter is nested more than " + RecordFilter.MAX_DEPTH + " deep; flatten it");
    }
  }
}
