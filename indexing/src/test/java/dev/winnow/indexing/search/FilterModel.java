package dev.winnow.indexing.search;

import java.math.BigDecimal;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.time.format.DateTimeParseException;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.function.IntPredicate;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.StringNode;

/** Makes random metadata and filters, and evaluates one on the other in the plainest way. */
final class FilterModel {
  private static final List<String> KEYS = List.of("a", "b", "c");
  private static final List<String> NAMES = List.of("a", "b", "c", "a.b");
  private static final String LONG = "acme" + "-".repeat(130);
  private static final List<String> PREFIXES =
      List.of("''", "'acme'", "'acme-'", "'2025'", "'" + LONG + "e'");
  private static final List<String> ORDERED =
      List.of(
          "0",
          "-1",
          "2",
          "2.5",
          "3",
          "3.0",
          "9007199254740992",
          "9007199254740993",
          "9.007199254740992e15",
          "-9223372036854775808",
          "1e300",
          "'2025-03-01T00:00:00Z'",
          "'2025-03-01T02:00:00+02:00'",
          "'2025-03-01T01:00:00+02:00'",
          "'1960-01-01T00:00:00.5Z'");
  private static final List<String> UNORDERED =
      List.of(
          "null",
          "true",
          "false",
          "''",
          "'3'",
          "'acme'",
          "'Acme'",
          "'acme-eu'",
          "'" + LONG + "eu'");

  private final Random random;

  FilterModel(Random random) {
    this.random = random;
  }

  String metadata() {
    return object(2 + random.nextInt(2));
  }

  String key() {
    return pick(KEYS) + (random.nextInt(4) == 0 ? "." + pick(KEYS) : "");
  }

  String filter() {
    return switch (random.nextInt(8)) {
      case 0 -> "{'$id': %s}".formatted(idOperators());
      case 1 ->
          "{'%s': [{'$id': %s}, %s]}"
              .formatted(pick(List.of("$and", "$or")), idOperators(), filter(1));
      default -> filter(2);
    };
  }

  private String idOperators() {
    Supplier<String> id = () -> "'r" + random.nextInt(25) + "'";
    return switch (random.nextInt(3)) {
      case 0 -> "{'%s': %s}".formatted(pick(List.of("$eq", "$ne")), id.get());
      case 1 -> "{'%s': %s}".formatted(pick(List.of("$in", "$nin")), array(0, id));
      default -> "{'$prefix': %s}".formatted(id.get());
    };
  }

  private String filter(int depth) {
    return switch (random.nextInt(depth == 0 ? 5 : 8)) {
      case 0 -> "{'%s': %s}".formatted(key(), scalar());
      case 1, 2, 3, 4 -> "{'%s': %s}".formatted(key(), operators());
      case 5 -> "{'$not': %s}".formatted(filter(depth - 1));
      default ->
          "{'%s': %s}".formatted(pick(List.of("$and", "$or")), array(1, () -> filter(depth - 1)));
    };
  }

  private String operators() {
    String lower = "'%s': %s".formatted(pick(List.of("$gt", "$gte")), pick(ORDERED));
    String upper = "'%s': %s".formatted(pick(List.of("$lt", "$lte")), pick(ORDERED));
    return switch (random.nextInt(14)) {
      case 0 -> "{'%s': %s}".formatted(pick(List.of("$eq", "$ne")), scalar());
      case 1 -> "{'%s': %s}".formatted(pick(List.of("$in", "$nin")), array(0, this::scalar));
      case 2 -> "{'$exists': " + random.nextBoolean() + "}";
      case 3 -> "{'$not': " + operators() + "}";
      case 4 -> "{" + lower + "}";
      case 5 -> "{" + upper + "}";
      case 6 -> "{'$prefix': %s}".formatted(pick(PREFIXES));
      case 7 -> "{'$all': %s}".formatted(array(0, this::scalar));
      case 8 -> "{'$size': %d}".formatted(random.nextInt(4));
      case 9, 10 -> "{'$elemMatch': %s}".formatted(operators());
      case 11 -> "{'$elemMatch': %s}".formatted(filter(1));
      case 12 -> "{%s, '$not': %s}".formatted(lower, operators());
      default -> "{" + lower + ", " + upper + "}";
    };
  }

  private String object(int depth) {
    return NAMES.stream()
        .filter(name -> random.nextInt(name.contains(".") ? 2 : 4) > 0)
        .map(key -> "'" + key + "': " + value(depth))
        .collect(Collectors.joining(", ", "{", "}"));
  }

  private String value(int depth) {
    return switch (depth == 0 ? 3 : random.nextInt(6)) {
      case 0 -> object(depth - 1);
      case 1, 2 -> array(0, () -> value(depth - 1));
      default -> scalar();
    };
  }

  private String array(int atLeast, Supplier<String> element) {
    return Stream.generate(element)
        .limit(random.nextInt(atLeast, 4))
        .collect(Collectors.joining(", ", "[", "]"));
  }

  private String scalar() {
    return pick(random.nextInt(3) == 0 ? UNORDERED : ORDERED);
  }

  private String pick(List<String> choices) {
    return choices.get(random.nextInt(choices.size()));
  }

  static boolean matches(JsonNode filter, String id, JsonNode metadata) {
    return filter
        .propertyStream()
        .allMatch(
            property -> {
              JsonNode operand = property.getValue();
              return switch (property.getKey()) {
                case "$and" -> operand.valueStream().allMatch(f -> matches(f, id, metadata));
                case "$or" -> operand.valueStream().anyMatch(f -> matches(f, id, metadata));
                case "$not" -> !matches(operand, id, metadata);
                case "$id" -> holds(operand, List.of(), List.of(StringNode.valueOf(id)));
                default -> {
                  List<JsonNode> given = new ArrayList<>();
                  collect(metadata, "", property.getKey(), given);
                  List<JsonNode> values = given.stream().flatMap(FilterModel::opened).toList();
                  yield operand.isObject() ? holds(operand, given, values) : has(values, operand);
                }
              };
            });
  }

  /** The one value that the key has outside arrays, if it has no other; else null. */
  static JsonNode groupOf(JsonNode metadata, String key) {
    List<JsonNode> given = new ArrayList<>();
    collect(metadata, "", key, given);
    JsonNode direct =
        metadata.hasNonNull(key) ? metadata.get(key) : metadata.at("/" + key.replace('.', '/'));
    boolean scalar = direct.isNumber() || direct.isString() || direct.isBoolean();
    return scalar && given.size() == 1 ? direct : null;
  }

  /** Spells out the path of everything in the metadata, and keeps what has the wanted one. */
  private static void collect(JsonNode node, String above, String wanted, List<JsonNode> given) {
    if (node.isArray()) {
      node.forEach(element -> collect(element, above, wanted, given));
    }
    for (var property : node.properties()) {
      String path = above + property.getKey();
      if (path.equals(wanted) && !property.getValue().isNull()) {
        given.add(property.getValue());
      }
      collect(property.getValue(), path + ".", wanted, given);
    }
  }

  private static Stream<JsonNode> opened(JsonNode node) {
    return node.isArray()
        ? Stream.concat(Stream.of(node), node.valueStream().flatMap(FilterModel::opened))
        : Stream.of(node).filter(value -> !value.isNull());
  }

  private static boolean holds(JsonNode operators, List<JsonNode> given, List<JsonNode> values) {
    List<JsonNode> arrays = given.stream().filter(JsonNode::isArray).toList();
    return operators
        .propertyStream()
        .allMatch(
            property -> {
              JsonNode operand = property.getValue();
              return switch (property.getKey()) {
                case "$eq" -> has(values, operand);
                case "$ne" -> !has(values, operand);
                case "$in" -> operand.valueStream().anyMatch(one -> has(values, one));
                case "$nin" -> operand.valueStream().noneMatch(one -> has(values, one));
                case "$all" ->
                    !operand.isEmpty() && operand.valueStream().allMatch(one -> has(values, one));
                case "$exists" -> values.isEmpty() != operand.booleanValue();
                case "$not" -> !holds(operand, given, values);
                case "$gt" -> compares(values, operand, order -> order > 0);
                case "$gte" -> compares(values, operand, order -> order >= 0);
                case "$lt" -> compares(values, operand, order -> order < 0);
                case "$lte" -> compares(values, operand, order -> order <= 0);
                case "$prefix" ->
                    values.stream()
                        .anyMatch(v -> v.isString() && v.asString().startsWith(operand.asString()));
                case "$size" -> arrays.stream().anyMatch(a -> a.size() == operand.intValue());
                case "$elemMatch" ->
                    arrays.stream().flatMap(JsonNode::valueStream).anyMatch(e -> meets(e, operand));
                default -> throw new AssertionError(property.getKey());
              };
            });
  }

  private static boolean meets(JsonNode element, JsonNode conditions) {
    if (conditions.toString().matches("(\\{\"\\$not\":)*\\{\"(\\$and|\\$or|[a-c]).*")) {
      return element.isObject() && matches(conditions, "", element);
    }
    List<JsonNode> alone = element.isNull() ? List.of() : List.of(element);
    return holds(conditions, alone, alone);
  }

  private static boolean has(List<JsonNode> values, JsonNode wanted) {
    return wanted.isNull() ? values.isEmpty() : values.stream().anyMatch(v -> same(v, wanted));
  }

  static boolean same(JsonNode a, JsonNode b) {
    return (a.isNumber() && b.isNumber()) ? exact(a).compareTo(exact(b)) == 0 : a.equals(b);
  }

  private static boolean compares(List<JsonNode> values, JsonNode bound, IntPredicate wanted) {
    return values.stream()
        .anyMatch(
            value ->
                bound.isNumber()
                    ? value.isNumber() && wanted.test(exact(value).compareTo(exact(bound)))
                    : instant(value) != null
                        && wanted.test(instant(value).compareTo(instant(bound))));
  }

  private static BigDecimal exact(JsonNode number) {
    return number.isIntegralNumber() ? number.decimalValue() : new BigDecimal(number.doubleValue());
  }

  private static Instant instant(JsonNode node) {
    try {
      return node.isString() ? OffsetDateTime.parse(node.stringValue()).toInstant() : null;
    } catch (DateTimeParseException notAnInstant) {
      return null;
    }
  }
}
