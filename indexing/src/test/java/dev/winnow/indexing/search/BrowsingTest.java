package dev.winnow.indexing.search;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.winnow.indexing.filter.JsonText;
import dev.winnow.indexing.filter.RecordFilter;
import dev.winnow.indexing.record.ExportFormat;
import dev.winnow.indexing.record.FetchedRecord;
import dev.winnow.indexing.record.RecordFetcher;
import dev.winnow.indexing.record.RecordPart;
import dev.winnow.indexing.record.VectorEncoding;
import dev.winnow.rerank.Metric;
import dev.winnow.rerank.prefetch.Prefetcher;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongConsumer;
import org.apache.lucene.util.BytesRef;
import org.apache.lucene.util.IORunnable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Lists, facets and scans on a bare index, whose segments the test decides. */
class BrowsingTest {
  private static final float[] VECTOR = {1, 0};
  private static final Comparator<String> UTF8_ORDER = Comparator.comparing(BytesRef::new);

  private SearchFixture index;

  @BeforeEach
  void open(@TempDir Path path) throws IOException {
    index = new SearchFixture(path, 2, Metric.COSINE);
  }

  @AfterEach
  void close() throws IOException {
    index.close();
  }

  private void put(String id, String metadata) throws IOException {
    index.put(id, VECTOR, null, metadata);
  }

  private CollectionSearcher scopedTo(String scope) {
    return index.searcher.serving(
        new Caller(JsonText.filter(scope), System.nanoTime(), () -> false, _ -> {}));
  }

  /** A full pass, which runs {@code betweenPages} after each page but the last. */
  private static List<String> pass(
      CollectionSearcher searcher, String filter, int limit, IORunnable betweenPages)
      throws IOException {
    List<String> ids = new ArrayList<>();
    String after = null;
    while (true) {
      ListOutcome page = searcher.list(JsonText.filter(filter), limit, after, Set.of());
      page.records().forEach(record -> ids.add(record.id()));
      if (page.next() == null) {
        return ids;
      }
      assertThat(page.records()).hasSize(limit);
      after = page.next();
      betweenPages.run();
    }
  }

  private List<String> pass(String filter, int limit) throws IOException {
    return pass(index.searcher, filter, limit, () -> {});
  }

  private String next(String after, int limit) {
    return index.searcher.list(RecordFilter.ALL, limit, after, Set.of()).next();
  }

  @Test
  void idsComeInUtf8Order() throws IOException {
    assertThat(pass("{}", 5)).isEmpty();
    // In UTF-16, which Java's strings compare by, the last two are the other way round.
    List<String> ordered = List.of("\0", "10", "9", "Z", "a", "a/b", "é", "文書", "ｚ", "😀");
    for (String id : ordered.reversed()) {
      put(id, null);
      index.flush();
    }
    for (int limit : new int[] {1, 3, 5, 10, 11}) {
      assertThat(pass("{}", limit)).isEqualTo(ordered);
    }
    assertThat(next("b", 1)).as("after an id that is not stored").isEqualTo("é");
    assertThat(next(null, 10)).as("on a full last page").isNull();
  }

  @Test
  void everyFilterAndScopeListsItsLiveMatches() throws IOException {
    Random random = new Random(1);
    Map<String, Integer> model = new TreeMap<>(UTF8_ORDER);
    for (int i = 1; i <= 3_000; i++) {
      String id = "r" + random.nextInt(1_500);
      if (i % 7 == 0) {
        index.delete(id);
        model.remove(id);
      } else {
        model.put(id, random.nextInt(100));
        put(id, "{'n': %d}".formatted(model.get(id)));
      }
      if (i % 600 == 0) {
        index.flush();
      }
    }
    for (int below : new int[] {0, 1, 5, 50, 100}) {
      String filter = "{'n': {'$lt': %d}}".formatted(below);
      List<String> expected = model.keySet().stream().filter(id -> model.get(id) < below).toList();
      assertThat(pass(filter, 7)).isEqualTo(expected);
      assertThat(pass(scopedTo(filter), "{}", 40, () -> {})).isEqualTo(expected);
    }
  }

  @Test
  void aPassDuringWritesAndMergesGivesEachUnchangedRecordOnce() throws IOException {
    for (int i = 0; i < 1_000; i++) {
      put(i + (i % 2 == 0 ? "-kept" : "-busy"), null);
    }
    index.flush();
    Random random = new Random(2);
    List<String> listed =
        pass(
            index.searcher,
            "{}",
            50,
            () -> {
              for (int i = 0; i < 20; i++) {
                put(random.nextInt(1_000) + "-busy", null);
                index.delete(random.nextInt(1_000) + "-busy");
              }
              index.flush();
              if (random.nextInt(3) == 0) {
                index.merge();
              }
            });
    assertThat(listed).doesNotHaveDuplicates().isSortedAccordingTo(UTF8_ORDER);
    assertThat(listed).filteredOn(id -> id.endsWith("-kept")).hasSize(500);
  }

  @Test
  void aPageTakesAsFewStepsAtTheEndAsAtTheStart() throws IOException {
    for (int i = 0; i < 12_000; i++) {
      // Each segment has ids from all over, and the rare ones lie together in the middle.
      int n = i * 7_919 % 12_000;
      put("%05d".formatted(n), "{'half': %b, 'rare': %b}".formatted(n % 2 == 0, n / 40 == 150));
      if (i % 3_000 == 2_999) {
        index.flush();
      }
    }
    for (String filter : List.of("{}", "{'half': true}", "{'rare': true}")) {
      for (String after : Arrays.asList(null, "06000", "11900")) {
        long steps =
            index.searcher.read(
                view -> {
                  new Listing(view, after, 19).page(JsonText.filter(filter), Set.of());
                  return view.steps();
                });
        assertThat(steps).as("%s after %s", filter, after).isBetween(20L, 200L);
      }
    }
  }

  @Test
  void aPageOfLongTextsEndsEarlyAndAScanTakesThemInSmallBatches() throws IOException {
    for (int i = 10; i < 30; i++) {
      index.put("r" + i, VECTOR, " ".repeat(1_000_000), null);
    }
    index.flush();
    ListOutcome page = index.searcher.list(RecordFilter.ALL, 100, null, RecordPart.ALL);
    assertThat(page.records()).hasSize(17);
    assertThat(page.next()).isEqualTo("r26");
    assertThat(batches(index.searcher)).hasSize(20).allMatch(batch -> batch.size() == 1);
  }

  private static List<List<FetchedRecord>> batches(CollectionSearcher searcher) {
    return searcher.read(
        view -> {
          var scan = new Export(view, new RecordFetcher(new Prefetcher()), RecordFilter.ALL);
          List<List<FetchedRecord>> batches = new ArrayList<>();
          for (var batch = scan.next(); !batch.isEmpty(); batch = scan.next()) {
            batches.add(batch);
          }
          return batches;
        });
  }

  @Test
  void aScanGoesOnPastSegmentsWithNothingInScope() throws IOException {
    for (int i = 0; i < 6_000; i++) {
      put("r" + i, "{'part': %d}".formatted(i / 1_500));
      if (i % 1_500 == 1_499) {
        index.flush();
      }
    }
    index.delete("r5999");
    index.flush();
    assertThat(batches(scopedTo("{'part': {'$in': [1, 3]}}")).stream().flatMap(List::stream))
        .hasSize(2_999)
        .allMatch(record -> record.metadata().get("part").intValue() % 2 == 1)
        .extracting(FetchedRecord::id)
        .doesNotHaveDuplicates();
  }

  @Test
  void anExportThatIsRefusedItsMemoryWritesNothing() throws IOException {
    put("a", null);
    index.flush();
    LongConsumer refuse =
        _ -> {
          throw new RejectedExecutionException();
        };
    CollectionSearcher refused =
        index.searcher.serving(
            new Caller(RecordFilter.ALL, System.nanoTime(), () -> false, refuse));
    Iterator<List<FetchedRecord>> batches = batches(index.searcher).iterator();
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    assertThatThrownBy(
            () ->
                refused.read(view -> Export.write(view, batches::next, VectorEncoding.ARRAY, out)))
        .isInstanceOf(RejectedExecutionException.class);
    assertThat(out.size()).isZero();
    assertThat(batches).hasNext();
  }

  @Test
  void aRecordThatBase64WouldPushPastTheLimitKeepsItsArray() {
    FetchedRecord record =
        new FetchedRecord("a", new float[4_096], " ".repeat((1 << 20) - 17_000), null, null);
    assertThat(ExportFormat.line(record, VectorEncoding.BASE64))
        .hasSizeLessThan(ExportFormat.MAX_RECORD_BYTES)
        .isEqualTo(ExportFormat.line(record));
  }

  private static List<String> facet(
      CollectionSearcher searcher, String key, String filter, int limit) {
    return searcher.facet(key, JsonText.filter(filter), limit).stream()
        .map(counted -> counted.value() + " x" + counted.count())
        .toList();
  }

  @Test
  void aFacetSpellsEveryKindOfValue() throws IOException {
    assertThat(facet(index.searcher, "v", "{}", 10)).isEmpty();
    String longText = "é".repeat(200);
    put("a", "{'v': [3, 3.0, '3', true, null, '%s'], 'vv': 1}".formatted(longText));
    put("b", "{'v': [[3], 9007199254740993, 18446744073709551615, -9223372036854775807]}");
    index.flush();
    put("c", "{'v': [-0.5, 1e300, '', false, '2025-03-01', {'w': 'inner'}, 3e0]}");
    put("d", "{'v': '%s', 'v.w': 'inner'}".formatted(longText));
    put("gone", "{'v': ['only here', true]}");
    index.flush();
    index.delete("gone");
    index.flush();
    assertThat(facet(index.searcher, "v", "{}", 100))
        .containsExactly(
            "3 x3",
            "\"" + longText + "\" x2",
            "false x1",
            "true x1",
            "-9223372036854775807 x1",
            "-0.5 x1",
            "9007199254740993 x1",
            "18446744073709551615 x1",
            "1.0E300 x1",
            "\"\" x1",
            "\"2025-03-01\" x1",
            "\"3\" x1");
    assertThat(facet(index.searcher, "v.w", "{}", 100)).containsExactly("\"inner\" x2");
    assertThat(facet(scopedTo("{'vv': 1}"), "v", "{}", 2))
        .containsExactly("true x1", "\"" + longText + "\" x1");
    assertThat(facet(index.searcher, "absent", "{}", 100)).isEmpty();
  }

  @Test
  void aFacetIsChargedForItsLongStringsAndNotForTheirRecordsTexts() throws IOException {
    for (int i = 0; i < 10; i++) {
      index.put(
          "r" + i, VECTOR, " ".repeat(500_000), "{'url': '%s'}".formatted(i + "x".repeat(999)));
    }
    index.flush();
    AtomicLong charged = new AtomicLong();
    Caller caller =
        new Caller(RecordFilter.ALL, System.nanoTime(), () -> false, charged::addAndGet);
    assertThat(facet(index.searcher.serving(caller), "url", "{}", 10)).hasSize(10);
    assertThat(charged).hasValueBetween(20_000, 40_000);
  }

  @Test
  void aFacetIsExactWhereNoSegmentsCommonestIsTheCommonestOverall() throws IOException {
    Random random = new Random(3);
    Map<String, Integer> tags = new HashMap<>();
    for (int i = 0; i < 4_000; i++) {
      int segment = i / 500;
      int tag = i % 5 == 0 ? 0 : i % 5 < 3 ? 1 + segment : 10 + random.nextInt(200);
      String id = "r" + (i % 9 == 8 ? random.nextInt(i) : i);
      tags.put(id, tag);
      put(id, "{'tag': %d, 'odd': %b}".formatted(tag, id.hashCode() % 2 != 0));
      if (i % 500 == 499) {
        index.flush();
      }
    }
    assertFacetsOf(tags);
    index.merge();
    assertFacetsOf(tags);
  }

  private void assertFacetsOf(Map<String, Integer> tags) {
    for (boolean all : List.of(true, false)) {
      Map<Integer, Integer> counts = new TreeMap<>();
      tags.forEach(
          (id, tag) -> counts.merge(tag, all || id.hashCode() % 2 != 0 ? 1 : 0, Integer::sum));
      List<String> expected =
          counts.entrySet().stream()
              .filter(count -> count.getValue() > 0)
              .sorted(Map.Entry.comparingByValue(Comparator.reverseOrder()))
              .map(count -> count.getKey() + " x" + count.getValue())
              .toList();
      for (int limit : new int[] {1, 30, 10_000}) {
        assertThat(facet(index.searcher, "tag", all ? "{}" : "{'odd': true}", limit))
            .isEqualTo(expected.subList(0, Math.min(limit, expected.size())));
      }
    }
  }
}
