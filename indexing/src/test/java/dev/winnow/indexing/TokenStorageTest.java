package dev.winnow.indexing;

import static dev.winnow.indexing.Samples.QUIET;
import static dev.winnow.indexing.Samples.contents;
import static dev.winnow.indexing.Samples.filter;
import static dev.winnow.indexing.Samples.json;
import static dev.winnow.indexing.Samples.vector;
import static dev.winnow.indexing.Samples.write;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import dev.winnow.indexing.filter.RecordFilter;
import dev.winnow.indexing.model.Change;
import dev.winnow.indexing.model.CollectionSpec;
import dev.winnow.indexing.model.StoreException;
import dev.winnow.indexing.record.FetchedRecord;
import dev.winnow.indexing.record.RecordPart;
import dev.winnow.indexing.search.PrefetchMode;
import dev.winnow.indexing.search.SearchSpec;
import dev.winnow.indexing.text.TextAnalyzer;
import dev.winnow.rerank.Metric;
import dev.winnow.rerank.format.Precision;
import dev.winnow.rerank.token.TokenCodes;
import dev.winnow.rerank.token.TokenRows;
import dev.winnow.rerank.token.TokenVectors;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import org.apache.lucene.util.BytesRef;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Token vectors through the log, patches, merges, snapshots and repair. */
class TokenStorageTest {
  private static final int DIMENSIONS = 16;
  private static final int RECORDS = 40;
  private static final CollectionSpec SETTINGS =
      new CollectionSpec(DIMENSIONS, Metric.COSINE, 1).withTokenDimensions(DIMENSIONS);

  @TempDir Path temp;

  private static TokenVectors tokens(int seed) {
    return new TokenVectors(vector(seed, (3 + seed % 5) * DIMENSIONS), DIMENSIONS);
  }

  private static Change.Upsert record(int n) {
    return new Change.Upsert("r" + n, null, "text", json("{'n': " + n + "}"), tokens(n));
  }

  private static VectorCollection filled(Catalog catalog) {
    VectorCollection collection = catalog.getOrCreate("c", SETTINGS);
    collection.write(IntStream.range(0, RECORDS).mapToObj(TokenStorageTest::record).toList());
    collection.refresh();
    return collection;
  }

  private static FetchedRecord get(VectorCollection collection, String id) {
    collection.refresh();
    return collection.searcher().get(List.of(id), RecordPart.ALL).records().getFirst();
  }

  /** The best score among all records, for the rows of one of them. */
  private static float bestScore(VectorCollection collection, int n) {
    var all = collection.searcher().list(RecordFilter.ALL, 10_000, null, Set.of()).records();
    var request =
        SearchSpec.builder().tokens(tokens(n)).ids(all.stream().map(FetchedRecord::id).toList());
    return collection
        .searcher()
        .search(request.k(1).prefetch(PrefetchMode.ALWAYS).build())
        .hits()
        .getFirst()
        .score();
  }

  @Test
  void theySurviveAReplayAMergeAndASnapshot() throws IOException {
    Map<String, String> expected;
    ByteArrayOutputStream snapshot = new ByteArrayOutputStream();
    try (Catalog catalog = Catalog.open(temp.resolve("live"), QUIET)) {
      VectorCollection collection = filled(catalog);
      write(collection, Samples.upsert("plain", vector(1, DIMENSIONS)), new Change.Delete("r3"));
      collection.refresh();
      expected = contents(collection);
      assertThat(expected.get("r7")).contains("\"token_vectors\":[[" + tokens(7).values()[0]);
      assertThat(expected.get("plain")).doesNotContain("token_vectors");
      Samples.copy(temp.resolve("live"), temp.resolve("killed"));
      collection.compact();
      collection.snapshot(snapshot);
    }
    try (Catalog catalog = Catalog.open(temp.resolve("killed"), QUIET)) {
      catalog.restore("restored", new ByteArrayInputStream(snapshot.toByteArray()));
      for (String name : List.of("c", "restored")) {
        assertThat(catalog.get(name).settings()).isEqualTo(SETTINGS);
        assertThat(contents(catalog.get(name))).isEqualTo(expected);
        assertThat(bestScore(catalog.get(name), 7)).isCloseTo(tokens(7).rows(), within(1e-4f));
      }
    }
  }

  @Test
  void aPatchKeepsReplacesOrRemovesThemAndADerivedVectorFollows() {
    try (Catalog catalog = Catalog.open(temp, QUIET)) {
      VectorCollection collection = filled(catalog);
      float[] own = vector(99, DIMENSIONS);
      write(
          collection,
          Samples.patch("r0", "{'seen': true}"),
          new Change.Update("r1", null, null, null, tokens(50)),
          new Change.Update("r2", own, null, null),
          new Change.Update("r2", null, null, null, tokens(51)),
          new Change.Update("r3", null, null, null, TokenVectors.NONE));
      collection.update(filter("{'n': {'$lt': 3}}"), json("{'all': 1}"));
      assertThat(get(collection, "r0").tokens().values()).isEqualTo(tokens(0).values());
      assertThat(get(collection, "r1").vector()).isEqualTo(tokens(50).mean());
      assertThat(get(collection, "r2").vector()).isEqualTo(own);
      assertThat(get(collection, "r2").tokens().values()).isEqualTo(tokens(51).values());
      assertThat(get(collection, "r3").tokens()).isNull();
      assertThat(get(collection, "r3").vector()).isEqualTo(tokens(3).mean());
    }
  }

  @Test
  void theLargestRecordFitsTheLogAndIsRoundedOnce() throws IOException {
    CollectionSpec halves =
        new CollectionSpec(128, Metric.DOT, 1, TextAnalyzer.UNICODE, Precision.FLOAT16, 0.98)
            .withTokenDimensions(128);
    TokenVectors tokens = new TokenVectors(vector(1, CollectionSpec.MAX_TOKEN_VALUES), 0);
    try (Catalog catalog = Catalog.open(temp, QUIET)) {
      VectorCollection collection = catalog.getOrCreate("c", halves);
      var largest = new Change.Upsert("a", null, " ".repeat(1_040_000), null, tokens);
      assertThat(write(collection, largest).failures()).isEmpty();
      assertThat(get(collection, "a").tokens().values())
          .isEqualTo(Precision.FLOAT16.round(tokens.values()));
      assertThat(collection.stats().ramBytes()).isLessThan(tokens.bytes() / 32);
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aDamagedByteFailsTheReadAndRepairLosesOnlyDamagedRows(boolean inRows) throws IOException {
    Map<String, String> expected;
    try (Catalog catalog = Catalog.open(temp, QUIET)) {
      expected = contents(filled(catalog));
    }
    BytesRef value =
        inRows
            ? TokenRows.encode(tokens(7), Precision.FLOAT32)
            : TokenCodes.encode(tokens(7), Metric.COSINE);
    Path file = Damage.largest(temp.resolve("collections/c"), ".wcd");
    // Past the header, whose error term may differ in its last bit.
    int at =
        new String(Files.readAllBytes(file), ISO_8859_1)
            .indexOf(new String(value.bytes, 12, 24, ISO_8859_1));
    Damage.flip(file, at + 24, 1);
    try (Catalog catalog = Catalog.open(temp, QUIET)) {
      assertThatThrownBy(() -> bestScore(catalog.get("c"), 7))
          .isInstanceOf(StoreException.Damaged.class);
      assertThat(catalog.check("c", true, () -> false).lostIds())
          .isEqualTo(inRows ? List.of("r7") : List.of());
      if (inRows) {
        expected.remove("r7");
      }
      assertThat(contents(catalog.get("c"))).isEqualTo(expected);
      assertThat(bestScore(catalog.get("c"), 8)).isCloseTo(tokens(8).rows(), within(1e-4f));
    }
  }
}
