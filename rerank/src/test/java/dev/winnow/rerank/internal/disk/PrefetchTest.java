package dev.winnow.rerank.internal.disk;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.winnow.rerank.ColdFiles;
import dev.winnow.rerank.DocFilter;
import dev.winnow.rerank.Metric;
import dev.winnow.rerank.NearestQuery;
import dev.winnow.rerank.Profile;
import dev.winnow.rerank.QueryContext;
import dev.winnow.rerank.QueryTimeoutException;
import dev.winnow.rerank.SearchDepth;
import dev.winnow.rerank.Shortlist;
import dev.winnow.rerank.TestIndex;
import dev.winnow.rerank.Vectors;
import dev.winnow.rerank.format.Winnow1VectorsFormat;
import dev.winnow.rerank.internal.segment.SegmentVectors;
import dev.winnow.rerank.os.PageCache;
import dev.winnow.rerank.prefetch.Backoff;
import dev.winnow.rerank.prefetch.Prefetcher;
import dev.winnow.rerank.rescore.NearestSearch;
import dev.winnow.rerank.rescore.Rescorer;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import org.apache.lucene.index.LeafReader;
import org.apache.lucene.index.LeafReaderContext;
import org.apache.lucene.index.ReaderUtil;
import org.apache.lucene.search.IndexSearcher;
import org.apache.lucene.store.MMapDirectory;
import org.apache.lucene.util.IORunnable;
import org.apache.lucene.util.IOUtils;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** These fail if prefetching silently stops. They ask the kernel, and time nothing. */
class PrefetchTest {
  private static final int PAGE = 4096;

  @TempDir Path path;
  private TestIndex index;
  private ColdFiles cold;
  private final float[] query = Vectors.gaussian(1, 1024, 0)[0];

  private void open(int dimensions, int segments) throws IOException {
    assumeTrue(PageCache.pageSize() == PAGE);
    index = new TestIndex(new MMapDirectory(path), Metric.DOT, new Winnow1VectorsFormat(), false);
    index.load(Vectors.gaussian(1200, dimensions, 1), segments);
    cold = new ColdFiles(path, ".wvo");
  }

  @AfterEach
  void close() throws IOException {
    IOUtils.close(cold, index);
  }

  private static int[] everyFourth() {
    return IntStream.range(0, 300).map(i -> 4 * i).toArray();
  }

  private Profile rescore(
      IndexSearcher searcher, Prefetcher prefetcher, Backoff backoff, int... places)
      throws IOException {
    QueryContext context = new QueryContext();
    new Rescorer(prefetcher, backoff)
        .rescore(searcher, TestIndex.FIELD, new Shortlist(query, docsAt(places)), context);
    return context.profile();
  }

  /** The tests name vectors by where they lie: a segment's doc base plus a slot. */
  private int[] docsAt(int... places) throws IOException {
    int[] docs = new int[places.length];
    for (int i = 0; i < docs.length; i++) {
      List<LeafReaderContext> leaves = index.reader().leaves();
      LeafReaderContext leaf = leaves.get(ReaderUtil.subIndex(places[i], leaves));
      Originals originals = SegmentVectors.of(leaf.reader(), TestIndex.FIELD).newOriginals();
      docs[i] = leaf.docBase + originals.doc(places[i] - leaf.docBase);
    }
    return docs;
  }

  private Profile rescore(Backoff backoff, int... places) throws IOException {
    return rescore(index.searcher(), new Prefetcher(), backoff, places);
  }

  /** Prefetches everything, and runs {@code observer} as each run is issued. */
  private static Backoff observed(Runnable observer) {
    return new Backoff() {
      @Override
      public boolean isEager() {
        return true;
      }

      @Override
      public Action nextRun() {
        observer.run();
        return Action.ADVISE;
      }
    };
  }

  @Test
  void theKernelBringsInEveryCandidatesPagesOfEverySegmentBeforeAnyIsRead() throws IOException {
    open(384, 3);
    ReadPlan plan = new ReadPlan(0);
    Set<Long> pages = new HashSet<>();
    List<IORunnable> reads = new ArrayList<>();
    for (LeafReaderContext leaf : index.reader().leaves()) {
      Originals originals = SegmentVectors.of(leaf.reader(), TestIndex.FIELD).newOriginals();
      for (int slot : new int[] {0, 1, 2, 2, 5, 40, 41, 90, 399}) {
        plan.add(originals.file(), originals.offset(slot), 1536);
        pages.add(leaf.ord * 1000L + slot * 1536 / PAGE);
        pages.add(leaf.ord * 1000L + (slot * 1536 + 1535) / PAGE);
        reads.add(() -> originals.read(slot, new float[384]));
      }
    }
    QueryContext context = new QueryContext();
    PrefetchedRead.run(
        plan,
        new Prefetcher(),
        Backoff.always(),
        index.searcher().getTaskExecutor(),
        context,
        (_, _) -> ColdFiles.await(() -> cold.residentPages() == pages.size()));
    assertThat(context.profile().prefetchedPages()).as("no page twice").isEqualTo(pages.size());

    for (IORunnable read : reads) {
      read.run();
    }
    assertThat(cold.residentPages()).as("reading needed no other page").isEqualTo(pages.size());
  }

  @Test
  void anAlignedVectorCostsOnePageAndAdjacentOnesMakeOneRun() throws IOException {
    open(1024, 1);
    Profile profile = rescore(Backoff.always(), 700, 11, 10, 12, 11, 300);
    assertThat(profile.candidates()).isEqualTo(5);
    assertThat(profile.pages()).isEqualTo(5);
    assertThat(profile.runs()).isEqualTo(3);
    assertThat(profile.prefetchedPages()).isEqualTo(5);
    assertThat(profile.wastedPages()).isZero();
    assertThat(cold.residentPages()).isEqualTo(5);
  }

  @Test
  void aBatchRequestsAPageOnceThoughTwoQueriesWantIt() throws IOException {
    open(1024, 1);
    QueryContext context = new QueryContext();
    int[] docs = everyFourth();
    DocFilter filter = index.filter(id -> Arrays.stream(docs).anyMatch(doc -> index.id(doc) == id));
    NearestQuery all = new NearestQuery(query, 300, new SearchDepth(300, 300, 300), filter);
    new NearestSearch(
            index.searcher(), TestIndex.FIELD, new Rescorer(new Prefetcher(), Backoff.always()))
        .findAll(List.of(all, all), List.of(context, context));
    assertThat(context.profile().candidates()).isEqualTo(600);
    assertThat(context.profile().prefetchedPages()).isEqualTo(300);
  }

  @Test
  void withoutPrefetchingEveryColdPageStallsAndNoNeighborIsRead() throws IOException {
    open(1024, 1);
    Profile profile = rescore(Backoff.never(), everyFourth());
    assertThat(profile.prefetchedPages()).isZero();
    assertThat(profile.stalls()).isGreaterThanOrEqualTo(300);
    assertThat(cold.residentPages()).isEqualTo(300);
  }

  @Test
  void adaptiveStopsAdvisingWhenHotAndRecoversWithinTheFirstColdQuery() throws IOException {
    open(1024, 1);
    Backoff adaptive = Backoff.adaptive();
    for (int i = 0; i < 40; i++) {
      rescore(adaptive, everyFourth());
    }
    assertThat(rescore(adaptive, everyFourth()).prefetchedPages()).isZero();
    cold.evict();
    assertThat(rescore(adaptive, everyFourth()).prefetchedPages()).isGreaterThan(280);
    assertThat(adaptive.isEager()).isTrue();
  }

  /** The second segment's pages all come after the first's, which are cached. */
  @ParameterizedTest
  @CsvSource({"1, 250", "250, 1", "130, 60", "200, 20"})
  void aQuietQueryWaitsForFewPagesThoughManyColdOnesLieTogether(int hot, int evicted)
      throws IOException {
    open(1024, 2);
    int[] cached = IntStream.range(0, hot).map(i -> 2 * i).toArray();
    rescore(Backoff.never(), cached);
    int[] all =
        IntStream.concat(Arrays.stream(cached), IntStream.range(0, evicted).map(i -> 600 + 2 * i))
            .toArray();
    AtomicInteger waitedFor = new AtomicInteger(-1);
    Backoff quiet =
        new Backoff() {
          @Override
          public boolean isEager() {
            return false;
          }

          @Override
          public boolean wakesOnStall() {
            return true;
          }

          @Override
          public Action nextRun() {
            waitedFor.compareAndSet(-1, cold.residentPages() - hot);
            return Action.ADVISE;
          }
        };

    rescore(quiet, all);

    assertThat(waitedFor.get()).isBetween(1, 4);
  }

  @Test
  void randomAdviceIsLiftedWhileReadsArePrefetched() throws IOException {
    open(1024, 1);
    rescore(Backoff.never(), everyFourth());
    assertThat(cold.pagesMappedWithoutAdvice()).isZero();

    cold.evict();
    rescore(Backoff.always(), everyFourth());
    assertThat(cold.pagesMappedWithoutAdvice()).isEqualTo(300);
    assertThat(cold.residentPages()).as("no neighbour was read").isEqualTo(300);

    cold.evict();
    rescore(Backoff.never(), everyFourth());
    assertThat(cold.residentPages()).as("the advice is back").isEqualTo(300);
  }

  @Test
  void noNeighborIsReadWhenOnlySomeRunsArePrefetched() throws IOException {
    open(1024, 1);
    Backoff adaptive = Backoff.adaptive();
    Backoff sparse = Backoff.powerOfTwo();
    for (int i = 0; i < 40; i++) {
      rescore(adaptive, everyFourth());
      rescore(sparse, everyFourth());
    }
    for (Backoff backoff : List.of(adaptive, sparse)) {
      cold.evict();
      assertThat(rescore(backoff, everyFourth()).stalls()).isPositive();
      assertThat(cold.residentPages()).isEqualTo(300);
    }
    cold.evict();
    Prefetcher full = new Prefetcher(PAGE, 1000);
    assertThat(full.reserveUpTo(PAGE)).isEqualTo(PAGE);
    rescore(index.searcher(), full, Backoff.always(), everyFourth());
    assertThat(cold.residentPages()).isEqualTo(300);
  }

  @Test
  void ifMissingAdvisesOnlyWhatIsMissing() throws IOException {
    open(1024, 1);
    rescore(Backoff.always(), 0, 4, 8);
    assertThat(rescore(Backoff.ifMissing(), everyFourth()).prefetchedPages()).isEqualTo(297);
  }

  @Test
  void pastTheHandOffSizeRunsAreAdvisedOnTheSearchersExecutor() throws IOException {
    open(1024, 1);
    // Lets the task finish first, as the caller would otherwise race it for the work.
    Executor executor =
        task -> {
          Thread worker = Thread.ofPlatform().name("worker").start(task);
          ColdFiles.await(() -> !worker.isAlive());
        };
    IndexSearcher searcher = new IndexSearcher(index.reader(), executor);
    Set<String> threads = ConcurrentHashMap.newKeySet();
    Backoff backoff = observed(() -> threads.add(Thread.currentThread().getName()));

    rescore(searcher, new Prefetcher(1 << 30, 300), backoff, everyFourth());
    assertThat(threads).doesNotContain("worker");
    Profile profile = rescore(searcher, new Prefetcher(1 << 30, 299), backoff, everyFourth());
    assertThat(threads).contains("worker");
    assertThat(profile.prefetchedPages()).isEqualTo(300);
  }

  @Test
  void aRejectedTaskRunsInline() throws IOException {
    open(1024, 1);
    AtomicInteger rejected = new AtomicInteger();
    Executor full =
        _ -> {
          rejected.incrementAndGet();
          throw new RejectedExecutionException();
        };
    IndexSearcher searcher = new IndexSearcher(index.reader(), full);
    Profile profile =
        rescore(searcher, new Prefetcher(1 << 30, 8), Backoff.always(), everyFourth());
    assertThat(rejected).hasPositiveValue();
    assertThat(profile.prefetchedPages()).isEqualTo(300);
  }

  @Test
  void theKernelIsNeverMoreThanTheCapAheadOfTheReads() throws IOException {
    open(1024, 1);
    Originals originals =
        SegmentVectors.of(index.reader().leaves().getFirst().reader(), TestIndex.FIELD)
            .newOriginals();
    ReadPlan plan = new ReadPlan(0);
    for (int slot : everyFourth()) {
      plan.add(originals.file(), originals.offset(slot), PAGE);
    }
    Prefetcher prefetcher = new Prefetcher(20 * PAGE + 100, 1000);
    QueryContext context = new QueryContext();
    PrefetchedRead.run(
        plan,
        prefetcher,
        Backoff.always(),
        index.searcher().getTaskExecutor(),
        context,
        (from, to) -> {
          ColdFiles.await(() -> cold.residentPages() >= to);
          assertThat(cold.residentPages() - from).isLessThanOrEqualTo(20);
        });
    assertThat(context.profile().prefetchedPages()).isEqualTo(300);
    assertThat(prefetcher.bytesInFlight()).isZero();
  }

  @Test
  void concurrentQueriesStayUnderTheCapAndNoneWaitsForRoom() throws Exception {
    open(1024, 2);
    Prefetcher prefetcher = new Prefetcher(50 * PAGE, 1000);
    AtomicLong peak = new AtomicLong();
    Backoff backoff = observed(() -> peak.accumulateAndGet(prefetcher.bytesInFlight(), Math::max));
    Callable<Profile> search = () -> rescore(index.searcher(), prefetcher, backoff, everyFourth());
    try (ExecutorService pool = Executors.newFixedThreadPool(8)) {
      for (Future<Profile> result : pool.invokeAll(Collections.nCopies(64, search))) {
        assertThat(result.get().candidates()).isEqualTo(300);
      }
    }
    assertThat(peak.get()).isBetween(1L, 50L * PAGE);
    assertThat(prefetcher.bytesInFlight()).isZero();

    assertThat(prefetcher.reserveUpTo(Long.MAX_VALUE)).isEqualTo(50 * PAGE);
    assertThat(search.call().prefetchedPages()).isZero();
  }

  @Test
  void aTimeoutGivesBackItsBytesAndCountsTheWaste() throws IOException {
    open(1024, 1);
    Prefetcher prefetcher = new Prefetcher();
    QueryContext context = new QueryContext(() -> prefetcher.bytesInFlight() > 0);
    Rescorer rescorer = new Rescorer(prefetcher, Backoff.always());
    Shortlist shortlist = new Shortlist(query, everyFourth());
    assertThatThrownBy(
            () -> rescorer.rescore(index.searcher(), TestIndex.FIELD, shortlist, context))
        .isInstanceOf(QueryTimeoutException.class);
    assertThat(context.profile().wastedPages()).isEqualTo(300 - 256);
    assertThat(prefetcher.bytesInFlight()).isZero();
  }

  @Test
  void oneLargeQueryLeavesMostOfTheCapToOthers() throws IOException {
    open(1024, 1);
    Prefetcher prefetcher = new Prefetcher(8 << 20, 1000);
    AtomicLong peak = new AtomicLong();
    Backoff backoff = observed(() -> peak.accumulateAndGet(prefetcher.bytesInFlight(), Math::max));
    Profile profile =
        rescore(index.searcher(), prefetcher, backoff, IntStream.range(0, 1000).toArray());
    assertThat(profile.prefetchedPages()).isEqualTo(1000);
    assertThat(peak).hasValue(1 << 20);
  }

  /** The last case has one long read, which must still be prefetched whole. */
  @ParameterizedTest
  @CsvSource({"1024, 1, 1024", "1025, 1, 257", "1200, 600, 856"})
  void onlyABulkReadKeepsTheDisksQueueShort(int pages, int longest, int mostInFlight)
      throws IOException {
    open(1024, 1);
    LeafReader leaf = index.reader().leaves().getFirst().reader();
    PagedFile file = SegmentVectors.of(leaf, TestIndex.FIELD).newOriginals().file();
    ReadPlan plan = new ReadPlan(0);
    for (int page = 0; page <= pages - longest; page++) {
      plan.add(file, (long) page * PAGE, page < pages - longest ? PAGE : longest * PAGE);
    }
    Prefetcher prefetcher = new Prefetcher();
    AtomicLong peak = new AtomicLong();
    Backoff backoff = observed(() -> peak.accumulateAndGet(prefetcher.bytesInFlight(), Math::max));
    QueryContext context = new QueryContext();

    PrefetchedRead.run(
        plan,
        prefetcher,
        backoff,
        index.searcher().getTaskExecutor(),
        context,
        (from, to) -> {
          if (to < plan.reads() - mostInFlight) {
            assertThat(prefetcher.bytesInFlight() / PAGE - (to - from))
                .as("left to the disk")
                .isGreaterThan(64);
          }
        });

    assertThat(context.profile().prefetchedPages()).isEqualTo(pages);
    assertThat(peak.get() / PAGE).isEqualTo(mostInFlight);
  }
}
