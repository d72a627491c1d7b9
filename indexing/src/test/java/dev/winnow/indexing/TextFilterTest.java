package dev.winnow.indexing;

import static dev.winnow.indexing.Samples.QUIET;
import static dev.winnow.indexing.Samples.filter;
import static dev.winnow.indexing.Samples.json;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.winnow.indexing.model.Change;
import dev.winnow.indexing.model.CollectionSpec;
import dev.winnow.indexing.text.TextAnalyzer;
import dev.winnow.rerank.Metric;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TextFilterTest {
  @TempDir static Path temp;
  private static Catalog catalog;

  @BeforeAll
  static void open() {
    catalog = Catalog.open(temp, QUIET);
  }

  @AfterAll
  static void close() {
    catalog.close();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          UNICODE    | $all    | fox RED       | a red old fox      | a red hen
          UNICODE    | $any    | fox cafe      | Café noir          | foxes
          UNICODE    | $all    | ERR-1042      | see ERR-1042.      | ERR-1043 1042
          UNICODE    | $phrase | red fox       | A Red, fox         | fox red old fox
          UNICODE    | $phrase | a a b         | a a a b            | a b a
          UNICODE    | $phrase | get user name | get user_name      | get name_user
          UNICODE    | $phrase | user_name is  | self.user_name is  | user_name.x is
          UNICODE    | $phrase | use NET       | use .NET           | use a .NET
          UNICODE    | $phrase | 上海市        | 在上海市里         | 上海 海市
          UNICODE    | $phrase | 海 市         | 上海市             | 海上市
          ENGLISH    | $phrase | running foxes | he runs fox farms  | fox runs
          PORTUGUESE | $phrase | a informação  | a informações      | informações a
          STANDARD   | $phrase | red fox       | Red-fox            | réd fox red
          """)
  void findsOneTextAndNotTheOther(
      TextAnalyzer analyzer, String operator, String words, String found, String other) {
    VectorCollection collection = holding(analyzer, List.of(found, other));
    String condition = "{'$text': {'%s': '%s'}}".formatted(operator, words);
    assertThat(matching(collection, condition)).containsExactly(0);
    assertThat(matching(collection, "{'$not': " + condition + "}")).containsExactly(1, 2);
  }

  @Test
  void agreesWithAPlainEvaluatorInEveryCombination() {
    Random random = new Random(22);
    List<String> texts = Stream.generate(() -> words(random, 8)).limit(60).toList();
    VectorCollection collection = holding(TextAnalyzer.UNICODE, texts);
    for (int round = 0; round < 100; round++) {
      String phrase = words(random, 3);
      String all = words(random, 3);
      String any = words(random, 2);
      IntPredicate expected =
          i -> {
            String text = i < texts.size() ? texts.get(i) : "";
            return text.contains(phrase)
                ? Stream.of(all.split(" ")).allMatch(text::contains)
                : i % 2 == 0 || Stream.of(any.split(" ")).anyMatch(text::contains);
          };
      String either =
          """
          {'$or': [{'$text': {'$phrase': '%1$s', '$all': '%2$s'}},
            {'$not': {'$text': {'$phrase': '%1$s'}}, '$or': [{'odd': null}, {'$text': {'$any': '%3$s'}}]}]}"""
              .formatted(phrase, all, any);
      assertThat(matching(collection, either))
          .as(either)
          .isEqualTo(IntStream.rangeClosed(0, texts.size()).filter(expected).boxed().toList());
    }
  }

  @Test
  void changesUseTheCollectionsAnalyzer() {
    VectorCollection collection =
        holding(TextAnalyzer.ENGLISH, List.of("red foxes", "foxes red", "hens"));
    assertThat(collection.update(filter("{'$text': {'$any': 'hen'}}"), json("{'a': 1}"))).isOne();
    assertThat(collection.delete(filter("{'$text': {'$phrase': 'red fox'}}"))).isOne();
    collection.refresh();
    assertThat(matching(collection, "{}")).containsExactly(1, 2, 3);
  }

  @Test
  void aRefusalDoesNotDependOnWhatTheRecordsHold() {
    VectorCollection collection = holding(TextAnalyzer.STANDARD, List.of("secret"));
    for (String word : List.of("secret", "absent")) {
      String probe = "{'$and': [{'$text': {'$all': '" + word + "'}}, {'$text': {'$any': '㎏'}}]}";
      assertThatIllegalArgumentException()
          .isThrownBy(() -> matching(collection, probe))
          .withMessageContaining("has no words");
    }
  }

  @Test
  void whatIsAWordToOtherAnalyzersOnlyCannotWidenADelete() {
    VectorCollection collection = holding(TextAnalyzer.STANDARD, List.of("a"));
    assertThatIllegalArgumentException()
        .isThrownBy(
            () ->
                collection.delete(
                    filter("{'odd': null, '$id': {'$ne': 'x'}, '$not': {'$text': {'$any': '㎏'}}}")))
        .withMessageContaining("has no words");
    assertThat(matching(collection, "{}")).hasSize(2);
  }

  @Test
  void aBadConditionIsRefusedWithItsCause() {
    String one = "{'$text': {'$any': 'a'}}";
    Map.of(
            "{'$text': 'fox'}",
            "one of $all $any $phrase",
            "{'$text': {'$search': 'fox'}}",
            "unknown operator \"$search\"",
            "{'$text': {'$all': ['fox']}}",
            "in one string",
            "{'$text': {'$all': ' ?! '}}",
            "has no words",
            "{'$text': {'$any': '" + "a ".repeat(1_025) + "'}}",
            "has 1025 words",
            "{'$text': {'$any': '" + "a".repeat(16_385) + "'}}",
            "16384 characters",
            "{'$or': [" + (one + ",").repeat(64) + one + "]}",
            "64 such conditions",
            "{'a': {'$elemMatch': " + one + "}}",
            "move it out of $elemMatch")
        .forEach(
            (json, cause) ->
                assertThatIllegalArgumentException()
                    .isThrownBy(() -> filter(json))
                    .withMessageContaining("filter on $text: ")
                    .withMessageContaining(cause));
  }

  private static String words(Random random, int most) {
    return String.join(
        " ",
        random.ints(1 + random.nextInt(most), 'a', 'e').mapToObj(Character::toString).toList());
  }

  /** Records numbered from 0, of which the odd ones have metadata, and then one without text. */
  private static VectorCollection holding(TextAnalyzer analyzer, List<String> texts) {
    VectorCollection collection =
        catalog.getOrCreate(analyzer.spelling(), new CollectionSpec(1, Metric.DOT, 1, analyzer));
    List<Change.Upsert> records = new ArrayList<>();
    for (int i = 0; i <= texts.size(); i++) {
      String text = i < texts.size() ? texts.get(i) : null;
      records.add(
          new Change.Upsert(
              "" + i, new float[] {1}, text, i % 2 == 1 ? json("{'odd': true}") : null));
    }
    collection.replace(filter("{'$id': {'$prefix': ''}}"), records);
    collection.refresh();
    return collection;
  }

  private static List<Integer> matching(VectorCollection collection, String json) {
    return collection.searcher().list(filter(json), 100, null, Set.of()).records().stream()
        .map(record -> Integer.valueOf(record.id()))
        .sorted()
        .toList();
  }
}
