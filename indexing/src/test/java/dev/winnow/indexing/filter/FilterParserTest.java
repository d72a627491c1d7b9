package dev.winnow.indexing.filter;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.winnow.indexing.model.InvalidInputException;
import java.io.IOException;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.lucene.util.UnicodeUtil;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;

class FilterParserTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          []                                  | expected an object
          'tenant = acme'                     | expected an object
          null                                | expected an object
          {'$nor': [{'a': 1}]}                | unknown operator "$nor"
          {'$eq': 1}                          | unknown operator "$eq"
          {'a': {'$regex': 'x'}}              | filter on "a": unknown operator "$regex"
          {'a': {'$gt': 1, 'lt': 2}}          | unknown operator "lt"
          {'a': {'b': 1}}                     | write "a.b"
          {'a': {}}                           | expected an object with one of
          {'a': [1, 2]}                       | list them in $in
          {'a': {'$eq': {'b': 1}}}            | cannot compare with an object
          {'a': {'$in': 1}}                   | $in takes an array, not 1
          {'a': {'$nin': [[1]]}}              | cannot compare with an array
          {'a': {'$gt': 'apple'}}             | ISO 8601 time such as
          {'a': {'$gt': '5'}}                 | not "5"
          {'a': {'$gte': '2025-02-30'}}       | not "2025-02-30"
          {'a': {'$lt': true}}                | $lt takes a number
          {'a': {'$lte': null}}               | $lte takes a number
          {'a': {'$gt': 1e400}}               | not finite
          {'a': {'$exists': 1}}               | true or false, not 1
          {'a': {'$not': 1}}                  | expected an object with one of
          {'$and': []}                        | one or more filters
          {'$or': {'a': 1}}                   | one or more filters
          {'$or': [1]}                        | expected an object
          {'$not': []}                        | expected an object
          {'$schema': 'x'}                    | unknown operator "$schema"
          {'$id': null}                       | filter on $id: an id is a string or an integer
          {'$id': ['a']}                      | list several in $in
          {'$id': {'$in': [1.5]}}             | not 1.5
          {'$id': {'$gt': 'a'}}               | unknown operator "$gt"
          {'$id': {}}                         | expected an object with one of
          {'$id': '\\ud800'}                  | half a surrogate pair
          {'a': {'$prefix': 1}}               | $prefix takes a string
          {'a': {'$prefix': '\\ud83d'}}       | half a surrogate pair
          {'a': {'$all': 'x'}}                | $all takes an array
          {'a': {'$all': [['x']]}}            | cannot compare with an array
          {'a': {'$size': -1}}                | $size takes a whole number
          {'a': {'$size': 1.5}}               | not 1.5
          {'a': {'$size': 3000000000}}        | from 0 to 2147483647
          {'a': {'$size': {'$gt': 1}}}        | not an object
          {'a': {'$elemMatch': {}}}           | $elemMatch takes conditions
          {'a': {'$elemMatch': 1}}            | $elemMatch takes conditions
          {'a': {'$elemMatch': {'b': 1, '$gt': 1}}} | unknown operator "$gt"
          {'a': {'$elemMatch': {'$gt': 1, 'b': 1}}} | unknown operator "b"
          {'a': {'$elemMatch': {'$id': 'x'}}} | move it out of $elemMatch
          {'a': '\\ud800'}                    | half a surrogate pair
          {'\udc00': 1}                       | half a surrogate pair
          """)
  void refusesWhatItDoesNotUnderstand(String json, String message) {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> JsonText.filter(json))
        .withMessageContaining(message);
  }

  @Test
  void knowsEverySpellingOfTheEmptyFilter() {
    for (String json :
        List.of("{}", "{'$and': [{}, {}]}", "{'$or': [{'a': 1}, {}]}", "{'$not': {'$not': {}}}")) {
      assertThat(RecordFilter.isEmpty(JsonText.filter(json))).as(json).isTrue();
    }
    assertThat(RecordFilter.isEmpty(JsonText.filter("{'$not': {}}"))).isFalse();
    assertThat(RecordFilter.isEmpty(JsonText.filter("{'a': {'$in': []}}"))).isFalse();
  }

  @Test
  void limitsAreReachedAndNotPassed() {
    assertThat(JsonText.filter(nested(32))).isEqualTo(JsonText.filter("{'a': 1}"));
    assertThatIllegalArgumentException()
        .isThrownBy(() -> JsonText.filter(nested(33)))
        .withMessageContaining("more than 32 deep");
    assertThatIllegalArgumentException()
        .isThrownBy(
            () -> JsonText.filter("{'a':" + "{'$not':".repeat(40) + "{'$eq':1}" + "}".repeat(41)))
        .withMessageContaining("more than 32 deep");

    assertThatIllegalArgumentException()
        .isThrownBy(
            () ->
                JsonText.filter(
                    "{'a':" + "{'$elemMatch':".repeat(40) + "{'$eq':1}" + "}".repeat(41)))
        .withMessageContaining("more than 32 deep");

    assertThat(JsonText.filter(in(1024).replace("$in", "$all")))
        .isInstanceOf(RecordFilter.And.class);
    assertThatIllegalArgumentException()
        .isThrownBy(() -> JsonText.filter(in(1025).replace("$in", "$all")))
        .withMessageContaining("more than 1024 clauses");
    assertThat(JsonText.filter(clauses(1024))).isInstanceOf(RecordFilter.Or.class);
    assertThatIllegalArgumentException()
        .isThrownBy(() -> JsonText.filter(clauses(1025)))
        .withMessageContaining("more than 1024 clauses");

    assertThat(((RecordFilter.In) JsonText.filter(in(65_536))).values().size()).isEqualTo(65_536);
    assertThatIllegalArgumentException()
        .isThrownBy(() -> JsonText.filter(in(65_537)))
        .withMessageContaining("65537 values, and the limit is 65536");
  }

  @Test
  void mutatedFiltersAreEvaluatedOrRefusedWithAShortMessage() throws IOException {
    List<String> seeds =
        List.of(
            "{'a': 1, 'b.c': {'$gte': 2.5, '$lt': 9007199254740993}}",
            "{'$or': [{'t': {'$lt': '2025-03-01T01:00:00.5+02:00'}}, {'a': {'$in': [1, 'x', null]}}]}",
            "{'$not': {'$and': [{'a': {'$exists': true}}, {'b': {'$not': {'$nin': [false]}}}]}}",
            "{'$id': {'$prefix': 'r'}, 'a': {'$size': 2, '$all': [1], '$elemMatch': {'$gt': 0}}}");
    List<String> pieces =
        List.of(
            "{",
            "}",
            "[",
            "]",
            "'",
            ",",
            ":",
            "$",
            ".",
            "-",
            "9",
            "e999",
            "null",
            "{}",
            "[]",
            "''",
            "\\u0000",
            "\\ud800",
            "'$not':",
            "'$in':",
            "'$or':[{}],",
            "'a':1,",
            "x".repeat(2000));
    Random random = new Random(41);
    int parsed = 0;
    int refused = 0;
    try (var index = new MetadataIndex("{'a': [1, 'x'], 'b': {'c': 3}, 't': '2025-01-01'}", "{}")) {
      for (int round = 0; round < 30_000; round++) {
        StringBuilder text = new StringBuilder(seeds.get(random.nextInt(seeds.size())));
        for (int edits = 1 + random.nextInt(3); edits > 0; edits--) {
          int at = random.nextInt(text.length());
          String piece = random.nextInt(4) == 0 ? "" : pieces.get(random.nextInt(pieces.size()));
          text.replace(at, at + random.nextInt(4), piece);
        }
        JsonNode json;
        try {
          json = JsonText.tree(text.toString());
        } catch (JacksonException notJson) {
          continue;
        }
        RecordFilter filter;
        try {
          filter = RecordFilter.parse(json);
        } catch (IllegalArgumentException e) {
          assertThat(e).as("%s", text).isExactlyInstanceOf(InvalidInputException.class);
          assertThat(e.getMessage()).startsWith("filter").hasSizeLessThan(500);
          assertThat(UnicodeUtil.validUTF16String(e.getMessage())).isTrue();
          refused++;
          continue;
        }
        assertThat(
                index.matching(filter).size() + index.matching(new RecordFilter.Not(filter)).size())
            .isEqualTo(2);
        parsed++;
      }
    }
    assertThat(parsed).isGreaterThan(500);
    assertThat(refused).isGreaterThan(500);
  }

  private static String nested(int depth) {
    return "{'$and': [".repeat(depth - 1) + "{'a': 1}" + "]}".repeat(depth - 1);
  }

  static String clauses(int count) {
    return IntStream.range(0, count)
        .mapToObj(i -> "{'k" + i + "': {'$gte': 0}}")
        .collect(Collectors.joining(",", "{'$or': [", "]}"));
  }

  static String in(int count) {
    return IntStream.range(0, count)
        .mapToObj(Integer::toString)
        .collect(Collectors.joining(",", "{'n': {'$in': [", "]}}"));
  }
}
