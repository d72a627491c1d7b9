package dev.winnow.indexing.search;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.within;

import dev.winnow.indexing.filter.JsonText;
import dev.winnow.indexing.record.FetchedRecord;
import dev.winnow.indexing.record.RecordPart;
import dev.winnow.indexing.search.SearchOutcome.ScoredRecord;
import dev.winnow.rerank.Metric;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;

/** Inputs that have broken vector stores, each tried in a tiny collection and in a real one. */
@ParameterizedClass
@EnumSource(HardInputsTest.Setting.class)
class HardInputsTest {
  enum Setting {
    ALONE,
    AMONG_FILLER_IN_SEGMENTS,
    AMONG_FILLER_MERGED_AND_RESTARTED
  }

  private static final float[] X = {1, 0, 0, 0};

  @Parameter Setting setting;
  @TempDir Path path;
  private SearchFixture index;

  private void open(Metric metric) throws IOException {
    index = new SearchFixture(path, 4, metric);
    fill(0);
  }

  // Filler scores below zero against any query in the positive quadrant of the first two axes.
  private void fill(int segment) throws IOException {
    Random random = new Random(segment);
    for (int i = 0; setting != Setting.ALONE && i < 700; i++) {
      float[] vector = {
        -1 - random.nextFloat(),
        -1 - random.nextFloat(),
        (float) random.nextGaussian(),
        (float) random.nextGaussian()
      };
      index.put("filler-" + segment + "-" + i, vector, "filler", "{'filler': " + i + "}");
    }
    index.flush();
  }

  private void settle() throws IOException {
    fill(1);
    fill(2);
    if (setting == Setting.AMONG_FILLER_MERGED_AND_RESTARTED) {
      index.merge();
      index.restart();
    }
  }

  @AfterEach
  void close() throws IOException {
    index.close();
  }

  private static SearchSpec.Builder near(float... vector) {
    return SearchSpec.builder().vector(vector);
  }

  private List<String> matching(String filter) {
    List<String> ids = index.ids(near(X).k(10_000).filter(JsonText.filter(filter)));
    assertThat(index.searcher.count(JsonText.filter(filter))).isEqualTo(ids.size());
    return ids;
  }

  private static void assertHit(ScoredRecord hit, String id, double score) {
    assertThat(hit.id()).isEqualTo(id);
    assertThat((double) hit.score()).isCloseTo(score, within(1e-5 * Math.max(1, Math.abs(score))));
  }

  @Test
  void queriesWithoutACosineAreRefused() throws IOException {
    open(Metric.COSINE);
    assertRefused("all zeros", 0, 0, 0, 0);
    assertRefused("NaN", Float.NaN, 1, 0, 0);
    assertRefused("Infinity", 1, Float.POSITIVE_INFINITY, 0, 0);
    assertRefused("1e15", 3e25f, 4e25f, 0, 0);
    assertRefused("1e-15", 1e-30f, 0, 0, 0);
    assertRefused("3 dimensions, but the collection has 4", 1, 2, 3);
  }

  private void assertRefused(String message, float... query) {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> index.hits(near(query)))
        .withMessageContaining(message);
  }

  @Test
  void zeroIsAVectorLikeAnyOtherUnderEuclidean() throws IOException {
    open(Metric.EUCLIDEAN);
    index.put("zero", 0, 0, 0, 0);
    index.put("near", 0.3f, 0.4f, 0, 0);
    settle();
    List<ScoredRecord> hits = index.hits(near(0, 0, 0, 0));
    assertHit(hits.get(0), "zero", 0);
    assertHit(hits.get(1), "near", -0.5);
  }

  @Test
  void dotTakesVectorsOfAnyLength() throws IOException {
    open(Metric.DOT);
    index.put("unit", 0.601f, 0.801f, 0, 0);
    index.put("long", 30, 40, 0, 0);
    index.put("zero", 0, 0, 0, 0);
    settle();
    List<ScoredRecord> hits = index.hits(near(3, 4, 0, 0));
    assertHit(hits.get(0), "long", 250);
    assertHit(hits.get(1), "unit", 5.007);
    assertHit(hits.get(2), "zero", 0);
    assertThat(index.hits(near(0, 0, 0, 0).k(3))).hasSize(3).allMatch(hit -> hit.score() == 0);
  }

  @Test
  void cosineScoresAreTrueAndVectorsComeBackUnchanged() throws IOException {
    open(Metric.COSINE);
    index.put("a", new float[] {3, 4, 0, 0}, null, "{'real': true}");
    index.put("b", X, null, "{'real': true}");
    index.put("huge", 0, 3e14f, 4e14f, 0);
    index.put("tiny", 0, 3e-14f, 0, 9e-14f);
    settle();
    for (String filter : List.of("{}", "{'real': true}")) {
      for (boolean exact : List.of(false, true)) {
        List<ScoredRecord> hits =
            index.hits(near(3, 4, 0, 0).filter(JsonText.filter(filter)).exact(exact));
        assertHit(hits.get(0), "a", 1);
        assertHit(hits.get(1), "b", 0.6);
      }
    }
    List<ScoredRecord> hits = index.hits(near(3, 4, 0, 0));
    assertHit(hits.get(2), "huge", 0.48);
    assertHit(hits.get(3), "tiny", 0.8 / Math.sqrt(10));
    assertThat(index.searcher.get(List.of("a"), RecordPart.ALL).records().getFirst().vector())
        .containsExactly(3, 4, 0, 0);
  }

  @Test
  void oppositeVectorsAreBothFound() throws IOException {
    open(Metric.COSINE);
    index.put("up", 0, 2, 0, 0);
    index.put("down", 0, -2, 0, 0);
    index.flush();
    settle();
    List<ScoredRecord> hits = index.hits(near(0, 1, 0, 0).k(10_000));
    assertThat(hits).hasSize(index.vectors.size());
    assertHit(hits.getFirst(), "up", 1);
    assertHit(hits.getLast(), "down", -1);
  }

  @Test
  void anyIdIsStoredFoundAndDeletedAndTiesGoInUtf8Order() throws IOException {
    open(Metric.COSINE);
    // In UTF-16 the emoji would come before U+FFFD.
    List<String> ids =
        List.of(
            "\0",
            "..",
            "007",
            "18446744073709551615",
            "50%",
            "7",
            "a/b",
            "x".repeat(512),
            "文書",
            "\uFFFD",
            "😀");
    for (String id : ids.reversed()) {
      index.put(id, X);
      if (id.equals("7")) {
        index.flush();
      }
    }
    settle();
    assertThat(index.ids(near(X).k(ids.size()))).isEqualTo(ids);
    assertThat(index.ids(near(X).k(3))).isEqualTo(ids.subList(0, 3));
    assertThat(index.ids(near(X).k(3).exact(true))).isEqualTo(ids.subList(0, 3));
    assertThat(index.searcher.get(List.of("\ud800", ""), Set.of()).records()).isEmpty();
    for (String id : ids) {
      assertThat(index.searcher.get(List.of(id), Set.of()).missing()).isEmpty();
      index.delete(id);
    }
    index.flush();
    assertThat(index.searcher.get(ids, Set.of()).missing()).isEqualTo(ids);
    assertThat(index.ids(near(X))).noneMatch(ids::contains);
    for (String bad : List.of("", "é".repeat(257), "a\ud800")) {
      assertThatIllegalArgumentException()
          .isThrownBy(() -> index.put(bad, X))
          .withMessageStartingWith("id ");
    }
  }

  @Test
  void filtersAreExact() throws IOException {
    open(Metric.COSINE);
    String huge = "v".repeat(40_000);
    List<String> records =
        List.of(
            "{'n': 9007199254740992, 'p': 2, 'tenant': 'acme'}",
            "{'n': 9007199254740993, 'p': 2.5, 'tenant': 'acme-eu'}",
            "{'p': 3.0, 'tenant': 'Acme', 't': '2025-03-01T01:00:00+02:00'}",
            "{'p': 'n/a', 't': '2025-03-01T00:00:00Z', 's': 'a\\u0000b'}",
            "{'s': '" + huge + "1'}",
            "{'s': '" + huge + "2'}");
    for (int i = 0; i < records.size(); i++) {
      index.put("r" + i, X, "nul \0 " + huge, records.get(i));
      if (i == 0) {
        index.flush();
      }
    }
    settle();
    assertThat(matching("{'n': 9007199254740993}")).containsExactly("r1");
    assertThat(matching("{'n': {'$gt': 9007199254740992}}")).containsExactly("r1");
    assertThat(matching("{'n': {'$lt': 9007199254740993}}")).containsExactly("r0");
    assertThat(matching("{'p': {'$gte': 2.25}}")).containsExactly("r1", "r2");
    assertThat(matching("{'p': {'$eq': 3}}")).containsExactly("r2");
    assertThat(matching("{'t': {'$lt': '2025-03-01T00:00:00Z'}}")).containsExactly("r2");
    assertThat(matching("{'tenant': 'acme'}")).containsExactly("r0");
    assertThat(matching("{'tenant': 'acme-eu'}")).containsExactly("r1");
    assertThat(matching("{'tenant': 'Acme'}")).containsExactly("r2");
    assertThat(matching("{'tenant': {'$in': []}}")).isEmpty();
    assertThat(matching("{'s': 'a\\u0000b'}")).containsExactly("r3");
    assertThat(matching("{'s': 'a'}")).isEmpty();
    assertThat(matching("{'s': '" + huge + "2'}")).containsExactly("r5");
    FetchedRecord stored = index.searcher.get(List.of("r1"), RecordPart.ALL).records().getFirst();
    assertThat(stored.metadata().get("n").longValue()).isEqualTo(9007199254740993L);
    assertThat(stored.text()).isEqualTo("nul \0 " + huge);
    assertThatIllegalArgumentException()
        .isThrownBy(() -> index.put("half", X, "\udc00", null))
        .withMessageContaining("text has half a surrogate pair");
  }

  @Test
  void everyRecordMayHaveItsOwnKeyAndInMayBeLong() throws IOException {
    open(Metric.COSINE);
    Embeddings embeddings = new Embeddings(1, 4);
    for (int i = 0; i < 5000; i++) {
      index.put("r" + i, embeddings.next(), null, "{'key" + i + "': 1, 'user': 'u" + i + "'}");
    }
    settle();
    assertThat(matching("{'key4321': {'$gte': 1}}")).containsExactly("r4321");
    String users =
        IntStream.range(0, 10_000).mapToObj(i -> "'u" + 2 * i + "'").collect(joining(","));
    assertThat(matching("{'user': {'$in': [" + users + "]}}")).hasSize(2500);
  }
}
