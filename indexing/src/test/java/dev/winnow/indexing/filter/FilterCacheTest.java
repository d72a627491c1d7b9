package dev.winnow.indexing.filter;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.lucene.util.FixedBitSet;
import org.junit.jupiter.api.Test;

class FilterCacheTest {
  private static final int MAX_BYTES = 20_000;

  private final FilterCache cache = new FilterCache(MAX_BYTES);
  private int clausesEvaluated;

  private FixedBitSet matches(MetadataIndex index, String filter) throws IOException {
    return cache
        .matcher(JsonText.filter(filter), index, () -> clausesEvaluated++)
        .matches(index.leaf());
  }

  @Test
  void anEqualFilterIsEvaluatedOnceForEachSegment() throws IOException {
    try (var first = new MetadataIndex("{'a': 1}", "{'a': 5}");
        var second = new MetadataIndex("{'a': 5}", "{'a': 2}")) {
      assertThat(matches(first, "{'a': {'$in': [1, 2]}}").nextSetBit(0)).isEqualTo(0);
      assertThat(matches(first, "{'a': {'$in': [2.0, 1]}}").nextSetBit(0)).isEqualTo(0);
      assertThat(clausesEvaluated).isEqualTo(1);
      assertThat(matches(second, "{'a': {'$in': [1, 2]}}").nextSetBit(0)).isEqualTo(1);
      assertThat(clausesEvaluated).isEqualTo(2);
    }
  }

  @Test
  void filtersThatDifferInAnyPartAreToldApart() {
    List<String> filters =
        List.of(
            "{'a': 'b'}",
            "{'ab': ''}",
            "{'a': {'$ne': 'b'}}",
            "{'a': {'$prefix': 'b'}}",
            "{'a': {'$prefix': 'c'}}",
            "{'a': {'$in': ['b', 'c']}}",
            "{'a': {'$in': ['bsc']}}",
            "{'a': {'$all': ['b', 'c']}}",
            "{'$or': [{'a': 'b'}, {'a': 'c'}]}",
            "{'a': {'$gt': 1}}",
            "{'a': {'$gt': 2}}",
            "{'a': {'$gte': 1}}",
            "{'a': {'$lt': 1}}",
            "{'a': {'$size': 1}}",
            "{'a': {'$size': 257}}",
            "{'a': {'$elemMatch': {'$eq': 'b'}}}",
            "{'a': {'$elemMatch': {'$eq': 'c'}}}",
            "{'a': {'$elemMatch': {'a': 'b'}}}",
            "{'a': {'$elemMatch': {'a': 'c'}}}",
            "{'$text': {'$all': 'b c'}}",
            "{'$text': {'$any': 'b c'}}",
            "{'$text': {'$phrase': 'b c'}}",
            "{'$text': {'$phrase': 'c b'}}",
            "{'$id': 'b'}",
            "{'$id': 'c'}",
            "{'$id': {'$prefix': 'b'}}",
            "{'$id': {'$prefix': 'c'}}");
    assertThat(filters.stream().map(JsonText::filter).map(FilterCache::digest))
        .doesNotHaveDuplicates();
  }

  @Test
  void staysWithinItsBoundAndKeepsWhatIsUsed() throws IOException {
    try (var index = new MetadataIndex("{'a': 1}")) {
      FixedBitSet popular = matches(index, "{'a': 1}");
      for (int i = 0; i < 500; i++) {
        matches(index, "{'b': " + i + "}");
        matches(index, FilterParserTest.in(1_000));
        assertThat(matches(index, "{'a': 1}")).isSameAs(popular);
        assertThat(cache.bytes()).isBetween(1L, (long) MAX_BYTES);
      }
      clausesEvaluated = 0;
      for (int i = 0; i < 500; i++) {
        matches(index, "{'b': " + i + "}");
      }
      assertThat(clausesEvaluated).isGreaterThan(400);
    }
  }

  @Test
  void aClosedSegmentIsForgotten() throws IOException {
    try (var stays = new MetadataIndex("{'a': 1}")) {
      matches(stays, "{'a': 1}");
      long oneSegment = cache.bytes();
      try (var goes = new MetadataIndex("{'a': 1}")) {
        matches(goes, "{'a': 1}");
        assertThat(cache.bytes()).isGreaterThan(oneSegment);
      }
      assertThat(cache.bytes()).isEqualTo(oneSegment);
    }
  }

  @Test
  void fewMatchesTakeLittleRoomAndComeBackWhole() throws IOException {
    int docs = 8_192;
    String[] documents =
        IntStream.range(0, docs)
            .mapToObj(i -> i % 3_000 == 7 ? "{'a': 1}" : "{}")
            .toArray(String[]::new);
    try (var index = new MetadataIndex(documents)) {
      FixedBitSet evaluated = matches(index, "{'a': 1}");
      assertThat(evaluated.cardinality()).isEqualTo(3);
      assertThat(cache.bytes()).isBetween(1L, docs / 8L);
      assertThat(matches(index, "{'a': 1}")).isEqualTo(evaluated);
      assertThat(clausesEvaluated).isOne();
    }
  }
}
