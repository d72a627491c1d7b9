package dev.winnow.indexing;

import static dev.winnow.indexing.Samples.QUIET;
import static dev.winnow.indexing.Samples.filter;
import static dev.winnow.indexing.Samples.json;
import static dev.winnow.indexing.Samples.patch;
import static dev.winnow.indexing.Samples.vector;
import static dev.winnow.indexing.Samples.write;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import dev.winnow.indexing.filter.RecordFilter;
import dev.winnow.indexing.model.Change;
import dev.winnow.indexing.model.CollectionSpec;
import dev.winnow.indexing.model.StoreException;
import dev.winnow.indexing.record.RecordPart;
import dev.winnow.indexing.record.VectorEncoding;
import dev.winnow.indexing.search.Caller;
import dev.winnow.indexing.search.PrefetchMode;
import dev.winnow.indexing.search.SearchOutcome.ScoredRecord;
import dev.winnow.indexing.search.SearchSpec;
import dev.winnow.rerank.Metric;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Whichever bit flips, before a collection is opened or while it serves, each request gets the
 * right answer or {@link StoreException.Damaged}. {@code -Dwinnow.seed=N} flips other bits.
 */
class FlippedBitTest {
  private static final int DIMENSIONS = 16;
  private static final int RECORDS = 300;
  private static final float[] QUERY = vector(-1, DIMENSIONS);
  private static final List<String> IDS =
      IntStream.range(0, RECORDS).mapToObj(n -> "r" + n).toList();
  private static final String ODD_ID = "quixotic";

  private static final List<Function<VectorCollection, Object>> REQUESTS =
      List.of(
          c -> search(c, SearchSpec.builder().vector(QUERY)),
          c -> search(c, SearchSpec.builder().vector(QUERY).filter(filter("{'kind': 'k1'}"))),
          c -> search(c, SearchSpec.builder().text("note w3 w5")),
          c -> search(c, SearchSpec.builder().text("zugzwang")),
          FlippedBitTest::rerank,
          c -> c.searcher().count(filter("{'n': {'$gte': 40, '$lt': 260}}")),
          c -> c.searcher().count(filter("{'kind': 'k0'}")),
          c -> write(c, record(ODD_ID, 1000), record("r7", 1001)),
          FlippedBitTest::countAll,
          c -> write(c, new Change.Delete("r8"), patch("r9", "{'a': 1}")),
          c -> c.delete(filter("{'kind': 'k2'}")),
          Samples::contents);

  /** The first of the requests above that changes what later ones answer. */
  private static final int FIRST_WRITE = 7;

  /** A killed server's directory: a segment with deletions, and a log to replay. */
  @TempDir static Path killed;

  private static List<Object> right;

  @TempDir Path root;

  private static Change.Upsert record(String id, int n) {
    String text = "note w" + n % 7 + " filler".repeat(n % 5) + (n == 42 ? " zugzwang" : "");
    return new Change.Upsert(
        id, vector(n, DIMENSIONS), text, json("{'n': " + n + ", 'kind': 'k" + n % 3 + "'}"));
  }

  @BeforeAll
  static void store(@TempDir Path live, @TempDir Path sound) throws IOException {
    try (Catalog catalog = Catalog.open(live, QUIET)) {
      catalog.create("c", new CollectionSpec(DIMENSIONS, Metric.COSINE, 1));
      VectorCollection collection = catalog.get("c");
      collection.write(IntStream.range(0, RECORDS).mapToObj(n -> record("r" + n, n)).toList());
      write(collection, record(ODD_ID, RECORDS));
      collection.compact();
      write(collection, new Change.Delete("r1"));
      collection.snapshot(OutputStream.nullOutputStream());
      write(collection, record("logged", RECORDS + 1));
      Samples.copy(live, killed);
    }
    try (Catalog catalog = Catalog.open(Samples.copy(killed, sound), QUIET)) {
      right = REQUESTS.stream().map(request -> request.apply(catalog.get("c"))).toList();
    }
  }

  static Stream<String> kindsOfFile() throws IOException {
    return Damage.kindsOfFile(killed.resolve("collections/c"));
  }

  @ParameterizedTest
  @MethodSource("kindsOfFile")
  void aBitOfAnyFile(String kind) throws IOException {
    Random random = new Random(kind.hashCode() + Long.getLong("winnow.seed", 0));
    for (boolean whileOpen : List.of(false, true)) {
      Path data = Samples.copy(killed, root.resolve("open-" + whileOpen));
      Path file = Damage.largest(data.resolve("collections/c"), kind);
      int at = random.nextInt((int) Files.size(file));
      flipAndAsk(data, file, at, 1 << random.nextInt(8), whileOpen);
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aBitOfAWordThatIsSearchedFor(boolean whileOpen) throws IOException {
    flipInTerms("ugzwang", whileOpen);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aBitOfAnIdThatIsOverwritten(boolean whileOpen) throws IOException {
    flipInTerms(ODD_ID.substring(1), whileOpen);
  }

  /** An export that verified every index anew would notice this bit. */
  @Test
  void aFilteredExportReadsOnlyTheIndexThatItsFilterNeeds() throws IOException {
    Path numbers = Damage.largest(Samples.copy(killed, root).resolve("collections/c"), ".kdd");
    try (Catalog catalog = Catalog.open(root, QUIET)) {
      VectorCollection collection = catalog.get("c");
      Damage.flip(numbers, (int) Files.size(numbers) / 2, 1);
      assertThat(
              collection.export(
                  Caller.unrestricted(),
                  filter("{'kind': 'k0'}"),
                  VectorEncoding.ARRAY,
                  OutputStream.nullOutputStream()))
          .isEqualTo(RECORDS / 3 + 1);
    }
  }

  private void flipInTerms(String part, boolean whileOpen) throws IOException {
    Path file = Damage.largest(Samples.copy(killed, root).resolve("collections/c"), ".tim");
    int at = Files.readString(file, ISO_8859_1).indexOf(part);
    assertThat(flipAndAsk(root, file, at, 1, whileOpen)).as("requests refused").isPositive();
  }

  /** Returns the number of requests that were refused. */
  private static int flipAndAsk(Path data, Path file, int at, int bit, boolean whileOpen)
      throws IOException {
    if (!whileOpen) {
      Damage.flip(file, at, bit);
    }
    int refused = 0;
    try (Catalog catalog = Catalog.open(data, QUIET)) {
      if (whileOpen) {
        Damage.flip(file, at, bit);
      }
      for (int i = 0; i < REQUESTS.size(); i++) {
        try {
          assertThat(REQUESTS.get(i).apply(catalog.get("c")))
              .as("request %d, with byte %d of %s flipped", i, at, file)
              .isEqualTo(right.get(i));
        } catch (StoreException.Damaged e) {
          refused++;
          assertThat(catalog.damaged()).containsOnlyKeys("c");
          if (i >= FIRST_WRITE) {
            break;
          }
        }
      }
    }
    return refused;
  }

  private static List<String> search(VectorCollection collection, SearchSpec.Builder spec) {
    return describe(collection.searcher().search(spec.k(RECORDS).build()).hits());
  }

  private static List<String> rerank(VectorCollection collection) {
    SearchSpec spec =
        SearchSpec.builder()
            .vector(QUERY)
            .ids(IDS)
            .include(RecordPart.ALL)
            .prefetch(PrefetchMode.NEVER)
            .build();
    return describe(collection.searcher().search(spec).hits());
  }

  private static long countAll(VectorCollection collection) {
    collection.refresh();
    return collection.searcher().count(RecordFilter.ALL);
  }

  private static List<String> describe(List<ScoredRecord> hits) {
    return hits.stream()
        .map(hit -> hit.id() + " " + hit.score() + " " + hit.record().text())
        .toList();
  }
}
