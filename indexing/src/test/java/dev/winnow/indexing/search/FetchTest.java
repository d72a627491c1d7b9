package dev.winnow.indexing.search;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.winnow.indexing.record.DocumentLayout;
import dev.winnow.indexing.record.FetchedRecord;
import dev.winnow.indexing.record.Ids;
import dev.winnow.indexing.record.LeafColumns;
import dev.winnow.indexing.record.RecordFetcher;
import dev.winnow.indexing.record.RecordPart;
import dev.winnow.indexing.search.SearchOutcome.ScoredRecord;
import dev.winnow.rerank.Metric;
import dev.winnow.rerank.QueryContext;
import dev.winnow.rerank.os.FilePages;
import dev.winnow.rerank.os.PageCache;
import dev.winnow.rerank.os.ThreadIo;
import dev.winnow.rerank.prefetch.Backoff;
import dev.winnow.rerank.prefetch.Prefetcher;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.BitSet;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.lucene.search.IndexSearcher;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Watches the page cache while hits are fetched from files that were evicted. */
class FetchTest {
  private static final Embeddings EMBEDDINGS = new Embeddings(13, 32);
  private static final float[] QUERY = EMBEDDINGS.next();
  private static final int TEXT_BYTES = 6_000;

  private static SearchFixture index;
  private static Path bodies;

  @BeforeAll
  static void load(@TempDir Path path) throws IOException {
    index = new SearchFixture(path, 32, Metric.COSINE);
    for (int i = 0; i < 2000; i++) {
      index.put("r" + i, EMBEDDINGS.next(), text("r" + i), null);
    }
    // Only pages that have been written out can be evicted.
    index.restart();
    try (Stream<Path> files = Files.list(path)) {
      bodies = files.filter(file -> file.toString().endsWith(".wcd")).findFirst().orElseThrow();
    }
  }

  @AfterAll
  static void close() throws IOException {
    index.close();
  }

  private static String text(String id) {
    String start = "<" + id + ">";
    return start + " ".repeat(TEXT_BYTES - start.length());
  }

  private static SearchSpec.Builder hundred() {
    return SearchSpec.builder().vector(QUERY).k(100);
  }

  private static FilePages evicted() throws IOException {
    assumeTrue(FilePages.isSupported(), "this platform cannot evict a file's pages");
    FilePages pages = FilePages.open(bodies);
    pages.evictAll();
    if (!pages.resident().isEmpty()) {
      pages.close();
      assumeTrue(false, "the file system of the temporary directory keeps its pages in RAM");
    }
    return pages;
  }

  @Test
  void prefetchingAloneBringsInTheHitsPagesAndNoOthers() throws Exception {
    List<String> ids = index.ids(hundred());
    String file = Files.readString(bodies, ISO_8859_1);
    BitSet wanted = new BitSet();
    IndexSearcher view = index.acquire(false);
    LeafColumns column = new LeafColumns(view.getIndexReader(), DocumentLayout.BODY);
    int[] docs = new int[ids.size()];
    for (int i = 0; i < docs.length; i++) {
      docs[i] = new Ids(view.getIndexReader()).find(ids.get(i));
      int end = file.indexOf("<" + ids.get(i) + ">") + TEXT_BYTES;
      int start = end - column.length(docs[i]);
      wanted.set(start / PageCache.pageSize(), (end - 1) / PageCache.pageSize() + 1);
    }
    // Lucene's own prefetch would have backed off by now.
    RecordFetcher fetcher = new RecordFetcher(new Prefetcher(), Backoff::always);
    for (int i = 0; i < 100; i++) {
      fetcher.readBodies(view, docs, new QueryContext(), (_, _) -> {});
    }
    try (FilePages pages = evicted()) {
      // While the first body is being looked at, the pages of all the others arrive.
      Instant limit = Instant.now().plus(Duration.ofSeconds(30));
      fetcher.readBodies(
          view,
          docs,
          new QueryContext(),
          (_, _) -> {
            while (!pages.resident().equals(wanted) && Instant.now().isBefore(limit)) {
              LockSupport.parkNanos(5_000_000);
            }
            assertThat(pages.resident()).isEqualTo(wanted);
          });
    } finally {
      index.release(view);
    }
  }

  @Test
  void bodiesShareTheCapOnBytesInFlight() throws IOException {
    Prefetcher prefetcher = new Prefetcher(16L * PageCache.pageSize(), 1000);
    assertThat(prefetches(prefetcher, Backoff.always())).isTrue();
    assertThat(prefetcher.bytesInFlight()).isZero();

    prefetcher.reserveUpTo(Long.MAX_VALUE);
    assertThat(prefetches(prefetcher, Backoff.always())).isFalse();
  }

  @Test
  void aSearchFetchesColdTextWithoutFaultingForEachHit() throws IOException {
    assertThat(faultsToFetch(PrefetchMode.NEVER))
        .isGreaterThanOrEqualTo(100 * 4096 / PageCache.pageSize());
    assertThat(faultsToFetch(PrefetchMode.ADAPTIVE)).isLessThan(20);
  }

  private static long faultsToFetch(PrefetchMode mode) throws IOException {
    SearchSpec.Builder request = hundred().include(Set.of(RecordPart.TEXT)).prefetch(mode);
    index.hits(request);
    evicted().close();
    long before = ThreadIo.ofThisThread().majorFaults();
    List<ScoredRecord> hits = index.hits(request);
    long faults = ThreadIo.ofThisThread().majorFaults() - before;
    assertThat(hits).hasSize(100).allMatch(hit -> hit.record().text().equals(text(hit.id())));
    return faults;
  }

  @Test
  void hotBodiesAreNotPrefetchedAndTheFirstColdFetchRecovers() throws IOException {
    Backoff backoff = Backoff.adaptive();
    assertThat(prefetches(backoff)).isTrue();
    for (int i = 0; i < 1_000 && backoff.isEager(); i++) {
      prefetches(backoff);
    }
    assertThat(prefetches(backoff)).isFalse();

    evicted().close();
    long before = ThreadIo.ofThisThread().majorFaults();
    assertThat(prefetches(backoff)).isTrue();
    assertThat(ThreadIo.ofThisThread().majorFaults() - before).isBetween(1L, 20L);
    assertThat(backoff.isEager()).isTrue();
  }

  private static boolean prefetches(Backoff backoff) throws IOException {
    return prefetches(new Prefetcher(), backoff);
  }

  private static boolean prefetches(Prefetcher prefetcher, Backoff backoff) throws IOException {
    int[] docs = IntStream.range(0, 100).map(i -> 1_990 - 19 * i).toArray();
    IndexSearcher view = index.acquire(false);
    try {
      QueryContext work = new QueryContext();
      List<FetchedRecord> records =
          new RecordFetcher(prefetcher, () -> backoff)
              .fetch(view, docs, Set.of(RecordPart.TEXT), work);
      assertThat(records).hasSize(100).allMatch(record -> record.text().equals(text(record.id())));
      return work.profile().prefetchedPages() > 0;
    } finally {
      index.release(view);
    }
  }

  @Test
  void idsComeFromRam() throws IOException {
    try (FilePages pages = evicted()) {
      assertThat(index.ids(hundred())).hasSize(100);
      assertThat(pages.resident().cardinality()).isZero();
    }
    IndexSearcher view = index.acquire(false);
    assertThat(DocumentLayout.ramBytes(view.getIndexReader())).isBetween(2000L * 4, 2000L * 12);
    index.release(view);
  }

  @Test
  void aReplyTooLargeForMemoryIsRefused(@TempDir Path path) throws IOException {
    try (SearchFixture large = new SearchFixture(path, 32, Metric.COSINE)) {
      large.put("a", QUERY, " ".repeat(1_000_000), null);
      large.flush();
      SearchSpec request = hundred().k(1).include(Set.of(RecordPart.TEXT)).build();
      assertThatIllegalArgumentException()
          .isThrownBy(() -> large.searcher.searchAll(Collections.nCopies(200, request)))
          .withMessageContaining("the limit for one reply is 134217728");
    }
  }
}
