package dev.winnow.indexing.filter;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.io.IOException;
import java.math.BigDecimal;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.apache.lucene.document.Document;
import org.apache.lucene.document.Field;
import org.apache.lucene.util.BytesRef;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

class FilterMatchingTest {
  @Test
  void integersAndDecimalsLieInTheirExactOrder() {
    List<JsonNode> numbers = new ArrayList<>();
    Random random = new Random(7);
    for (int i = 0; i < 150; i++) {
      long integer = i < 2 ? Long.MAX_VALUE - i : random.nextLong() >> random.nextInt(64);
      for (Object number :
          List.<Object>of(
              integer,
              integer + 1,
              (double) integer,
              Math.nextUp((double) integer),
              integer / 7.0)) {
        numbers.add(JsonText.tree(number.toString()));
      }
    }
    for (String edge : List.of("18446744073709551615", "18446744073709551614", "-0.0", "5e-324")) {
      numbers.add(JsonText.tree(edge));
    }
    List<Value> values = numbers.stream().map(Value::of).toList();
    List<BigDecimal> exact =
        numbers.stream()
            .map(n -> n.isDouble() ? new BigDecimal(n.doubleValue()) : n.decimalValue())
            .toList();
    for (int a = 0; a < numbers.size(); a++) {
      for (int b = 0; b < a; b++) {
        int order = Integer.signum(values.get(a).compareTo(values.get(b)));
        if (order != exact.get(a).compareTo(exact.get(b))) {
          throw new AssertionError(numbers.get(a) + " against " + numbers.get(b) + ": " + order);
        }
      }
    }
  }

  @Test
  void typesDoNotMix() throws IOException {
    try (var index = new MetadataIndex("{'a': 1}", "{'a': '1'}", "{'a': true}", "{'a': 'true'}")) {
      assertThat(index.matching("{'a': 1.0}")).containsExactly(0);
      assertThat(index.matching("{'a': '1'}")).containsExactly(1);
      assertThat(index.matching("{'a': true}")).containsExactly(2);
      assertThat(index.matching("{'a': {'$gte': 0}}")).containsExactly(0);
      assertThat(index.matching("{'a': {'$gte': '0001-01-01'}}")).isEmpty();
    }
  }

  @Test
  void instantsCompareAsInstantsAndEqualAsText() throws IOException {
    try (var index =
        new MetadataIndex(
            "{'t': '2025-03-01'}",
            "{'t': '2025-03-01T02:00+0200'}",
            "{'t': '2025-03-01 00:00:00.000000001'}",
            "{'t': '1969-12-31T23:59:59.5Z'}",
            "{'t': '2025-13-01'}",
            "{'t': 1740787200}")) {
      assertThat(index.matching("{'t': {'$gte': '2025-03-01T00:00:00Z', '$lte': '2025-03-01'}}"))
          .containsExactly(0, 1);
      assertThat(index.matching("{'t': {'$gt': '2025-02-28T19:00:00-05'}}")).containsExactly(2);
      assertThat(index.matching("{'t': {'$lt': '1970-01-01'}}")).containsExactly(3);
      assertThat(index.matching("{'t': '2025-03-01'}")).containsExactly(0);
    }
  }

  private static final String[] ONE_INSTANT = {
    "{'t': '2025-06-01T10:00:00Z'}",
    "{'t': '20250601T100000Z'}",
    "{'t': '20250601T1200+0200'}",
    "{'t': '2025-06-01 12:00:00 +0200'}",
    "{'t': '2025-06-01 10:00:00 UTC'}",
    "{'t': '2025-06-01 12:00:00 +0200 CEST'}",
    "{'t': '2025-06-01T12:00:00+02:00[Europe/Paris]'}",
    "{'t': '2025-06-01T12:00[Europe/Paris]'}",
    "{'t': ['2020-01-01', '20250601T100000Z']}",
    "{'t': '20250601'}",
    "{'t': '20251301'}",
    "{'t': '20250601100000'}",
    "{'t': '2025-06-01 10:00:00 CST'}",
    "{'u': '20250601T100000Z'}"
  };

  @Test
  void everySpellingOfAnInstantIsInItsRanges() throws IOException {
    try (var index = new MetadataIndex(ONE_INSTANT)) {
      assertSpellingsMatch(index);
    }
    assertThatIllegalArgumentException()
        .isThrownBy(() -> JsonText.filter("{'order': {'$gt': '20250601'}}"));
  }

  @Test
  void instantsThatAnEarlierFormatIndexedAsStringsAreInRangesToo() throws IOException {
    int[] next = {0};
    Consumer<Document> asFormatTwo =
        document -> {
          // The first record's spelling was always a point, and the others' were not.
          JsonNode metadata = JsonText.tree(ONE_INSTANT[next[0]]);
          if (next[0]++ > 0 && metadata.path("t").isString()) {
            Key key = new Key("t");
            PackedTerms terms = new PackedTerms();
            terms.add(key.term(Key.Mark.EXISTS));
            terms.add(key.term(Value.of(metadata.get("t"))));
            ((Field) document.getField(MetadataFields.TERMS)).setTokenStream(terms);
            document.removeFields("metadata.instants");
          }
        };
    try (var index = new MetadataIndex(asFormatTwo, ONE_INSTANT)) {
      assertSpellingsMatch(index);
    }
  }

  private static void assertSpellingsMatch(MetadataIndex index) throws IOException {
    KeyNumbers seconds = KeyNumbers.of(index.leaf().reader(), "t", true, _ -> {}, () -> {});
    assertThat(IntStream.rangeClosed(0, 8).mapToObj(seconds::get))
        .as("what a boost reads")
        .containsOnly((double) Instant.parse("2025-06-01T10:00:00Z").getEpochSecond());
    String at = "{'$gte': '20250601T100000Z', '$lte': '2025-06-01 10:00 UTC'}";
    Map<String, List<Integer>> expected =
        Map.of(
            "{'t': " + at + "}",
            List.of(0, 1, 2, 3, 4, 5, 6, 7, 8),
            "{'t': {'$elemMatch': " + at + "}}",
            List.of(8),
            "{'t': {'$lt': '2025-06-01T10:00Z'}}",
            List.of(8, 9),
            "{'t': {'$not': {'$gte': '2025-06-01'}}}",
            List.of(10, 11, 12, 13),
            "{'t': {'$gt': 0}}",
            List.of());
    for (String json : expected.keySet()) {
      assertThat(index.matching(json)).as(json).isEqualTo(expected.get(json));
      for (int doc = 0; doc < ONE_INSTANT.length; doc++) {
        var record =
            new RecordMatcher(
                new BytesRef(), _ -> false, JsonText.tree(ONE_INSTANT[doc]), false, () -> {});
        assertThat(record.matches(JsonText.filter(json)))
            .isEqualTo(expected.get(json).contains(doc));
      }
    }
  }

  @Test
  void anArrayMatchesWhenAnElementDoes() throws IOException {
    try (var index =
        new MetadataIndex(
            "{'a': [1, 10]}", "{'a': 3}", "{'a': [[7]]}", "{'a': [{'b': 1}, {'b': 9}]}", "{}")) {
      assertThat(index.matching("{'a': 10}")).containsExactly(0);
      assertThat(index.matching("{'a': 7}")).containsExactly(2);
      assertThat(index.matching("{'a': {'$ne': 1}}")).containsExactly(1, 2, 3, 4);
      assertThat(index.matching("{'a': {'$gt': 2, '$lt': 5}}")).containsExactly(0, 1);
      assertThat(index.matching("{'a.b': {'$gt': 2, '$lt': 5}}")).containsExactly(3);
      assertThat(index.matching(new RecordFilter.SingleValued("a"))).containsExactly(1);
      assertThat(index.matching(new RecordFilter.SingleValued("a.b"))).isEmpty();
    }
  }

  @Test
  void nullCountsAsMissing() throws IOException {
    try (var index = new MetadataIndex("{'a': null}", "{}", "{'a': []}", "{'a': {}}", "{'a': 0}")) {
      assertThat(index.matching("{'a': null}")).containsExactly(0, 1);
      assertThat(index.matching("{'a': {'$exists': true}}")).containsExactly(2, 3, 4);
      assertThat(index.matching("{'a': {'$in': [null, 0]}}")).containsExactly(0, 1, 4);
      assertThat(index.matching("{'a': {'$nin': [null, 0]}}")).containsExactly(2, 3);
      assertThat(index.matching("{'a': {'$nin': []}}")).hasSize(5);
    }
  }

  @Test
  void keysAndValuesCannotRunIntoEachOther() throws IOException {
    String longKey = "k".repeat(200);
    try (var index =
        new MetadataIndex(
            "{'a': 'sb'}",
            "{'as': 'b'}",
            "{'a\\u0000': ''}",
            "{'': {'': 1}}",
            "{'" + longKey + "1': 1}",
            "{'" + longKey + "2': 1}")) {
      assertThat(index.matching("{'a': 'sb'}")).containsExactly(0);
      assertThat(index.matching("{'a': {'$exists': true}}")).containsExactly(0);
      assertThat(index.matching("{'a\\u0000': ''}")).containsExactly(2);
      assertThat(index.matching("{'.': 1}")).containsExactly(3);
      assertThat(index.matching("{'" + longKey + "2': {'$gt': 0}}")).containsExactly(5);
    }
  }

  @Test
  void theLargestFiltersAreEvaluated() throws IOException {
    String[] documents =
        IntStream.range(0, 1500)
            .mapToObj(i -> "{'k" + i + "': 1, 'n': " + 100 * i + "}")
            .toArray(String[]::new);
    try (var index = new MetadataIndex(documents)) {
      assertThat(index.matching(FilterParserTest.clauses(1024))).hasSize(1024);
      assertThat(index.matching(FilterParserTest.in(65_536))).hasSize(656);
    }
  }

  @Test
  void metadataThatCouldNotBeFoundAgainIsRefused() {
    assertRefused("[1]", "must be an object");
    assertRefused("{'a': ['x\\ud83d']}", "\"a\": the string has half a surrogate pair");
    assertRefused("{'\ude00': 1}", "half a surrogate pair");
    assertRefused("{'a': -1e999}", "not finite");
    assertRefused("{'" + "é".repeat(513) + "': 1}", "longer than 1024 bytes");
    assertRefused("{'a':".repeat(33) + "1" + "}".repeat(33), "more than 32 deep");
    assertRefused("{'a':" + "[".repeat(32) + "]".repeat(32) + "}", "more than 32 deep");
    assertThat(MetadataFields.of(JsonText.tree("{'a':".repeat(32) + "1" + "}".repeat(32))))
        .isNotEmpty();
  }

  @Test
  void theIndexedFormOfValuesIsPinned() {
    Key key = new Key("a");
    assertThat(hex(key, "'é'")).isEqualTo("016173c3a9");
    assertThat(hex(key, "true")).isEqualTo("01616201");
    assertThat(hex(key, "1")).isEqualTo("01616ebff00000000000008000");
    assertThat(hex(key, "9007199254740993")).isEqualTo("01616ec3400000000000008001");
    assertThat(HexFormat.of().formatHex(key.term(Value.ofLength(2)).bytes))
        .isEqualTo("01617a00000002");
    assertThat(HexFormat.of().formatHex(key.point(Value.ofInstant(Instants.parse("1970-01-02")))))
        .isEqualTo("ca978112ca1b" + "800000015180" + "00000000");
  }

  private static String hex(Key key, String json) {
    return HexFormat.of().formatHex(key.term(Value.of(JsonText.tree(json))).bytes);
  }

  private static void assertRefused(String metadata, String message) {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> MetadataFields.check(JsonText.tree(metadata)))
        .withMessageContaining(message);
  }
}
