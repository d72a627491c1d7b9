package dev.winnow.indexing.filter;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import org.apache.lucene.util.FixedBitSet;
import org.junit.jupiter.api.Test;

class FilterCacheTest {
  private static final int MAX_BYTES = 20_000;

  private final FilterCache cache = new FilterCache(MAX_BYTES);
  private int clausesEvaluated;

  private FixedBitSet matches(MetadataIndex index, String filter) throws IOException {
    return cache.matcher(JsonText.filter(filter), () -> clausesEvaluated++).matches(index.leaf());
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
  void staysWithinItsBoundAndKeepsWhatIsUsed() throws IOException {
    try (var index = new MetadataIndex("{'a': 1}")) {
      FixedBitSet popular = matches(index, "{'a': 1}");
      FixedBitSet unpopular = matches(index, "{'a': 2}");
      for (int i = 0; i < 500; i++) {
        matches(index, "{'b': " + i + "}");
        matches(index, FilterParserTest.in(1_000));
        assertThat(matches(index, "{'a': 1}")).isSameAs(popular);
        assertThat(cache.bytes()).isBetween(1L, (long) MAX_BYTES);
      }
      assertThat(matches(index, "{'a': 2}")).isNotSameAs(unpopular);
    }
    cache.clear();
    assertThat(cache.bytes()).isZero();
  }

  @Test
  void aClosedSegmentIsForgotten() throws IOException {
    cache.matcher(JsonText.filter("{'a': 1}"), () -> {});
    long filterAlone = cache.bytes();
    try (var index = new MetadataIndex("{'a': 1}")) {
      matches(index, "{'a': 1}");
      assertThat(cache.bytes()).isGreaterThan(filterAlone);
    }
    assertThat(cache.bytes()).isEqualTo(filterAlone);
  }
}
