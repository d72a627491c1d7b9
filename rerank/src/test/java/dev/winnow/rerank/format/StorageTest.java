package dev.winnow.rerank.format;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;
import static org.assertj.core.api.Assertions.withinPercentage;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.winnow.rerank.ColdFiles;
import dev.winnow.rerank.Effort;
import dev.winnow.rerank.Metric;
import dev.winnow.rerank.NearestQuery;
import dev.winnow.rerank.QueryContext;
import dev.winnow.rerank.SearchDepth;
import dev.winnow.rerank.Shortlist;
import dev.winnow.rerank.TestIndex;
import dev.winnow.rerank.Vectors;
import dev.winnow.rerank.internal.disk.Checksums;
import dev.winnow.rerank.internal.disk.ExactScorer;
import dev.winnow.rerank.internal.disk.Originals;
import dev.winnow.rerank.internal.segment.SegmentVectors;
import dev.winnow.rerank.internal.simd.FloatSums;
import dev.winnow.rerank.internal.simd.Simd;
import dev.winnow.rerank.prefetch.Backoff;
import dev.winnow.rerank.prefetch.Prefetcher;
import dev.winnow.rerank.rescore.NearestSearch;
import dev.winnow.rerank.rescore.Rescorer;
import dev.winnow.rerank.search.CandidateSearch;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.io.UncheckedIOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Arrays;
import java.util.List;
import java.util.function.IntConsumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.lucene.codecs.KnnVectorsFormat;
import org.apache.lucene.index.CorruptIndexException;
import org.apache.lucene.index.DirectoryReader;
import org.apache.lucene.index.FloatVectorValues;
import org.apache.lucene.index.LeafReader;
import org.apache.lucene.search.IndexSearcher;
import org.apache.lucene.search.KnnFloatVectorQuery;
import org.apache.lucene.store.ByteBuffersDirectory;
import org.apache.lucene.store.Directory;
import org.apache.lucene.store.MMapDirectory;
import org.apache.lucene.store.NIOFSDirectory;
import org.apache.lucene.util.Version;
import org.assertj.core.api.ThrowableAssert;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class StorageTest {
  @TempDir Path path;

  @Test
  void runsOnTheLuceneThatTheBuildMeansToTest() {
    String expected = System.getProperty("expected.lucene");
    assumeTrue(expected != null, "not run by Maven");
    assertThat(Version.LATEST).hasToString(expected);
  }

  @ParameterizedTest
  @ValueSource(strings = {"mmap", "small chunks", "nio", "heap", "compound"})
  void anyDirectoryGivesBackSparseVectorsBitForBitAndFindsThem(String kind) throws IOException {
    Directory directory =
        switch (kind) {
          case "small chunks" -> new MMapDirectory(path, 1 << 14);
          case "nio" -> new NIOFSDirectory(path);
          case "heap" -> new ByteBuffersDirectory();
          default -> new MMapDirectory(path);
        };
    float[][] vectors = Vectors.embeddings(1500, 100, 1);
    for (int id = 0; id < vectors.length; id += 3) {
      vectors[id] = null;
    }
    try (TestIndex index =
        new TestIndex(directory, Metric.COSINE, TestIndex.GRAPHS, kind.equals("compound"))) {
      index.load(vectors, 3).delete(1);
      index.merge();
      int[] docs = IntStream.range(0, 1499).filter(doc -> vectors[index.id(doc)] != null).toArray();
      float[][] read =
          new Rescorer(new Prefetcher(), Backoff.always())
              .readVerified(index.searcher(), TestIndex.FIELD, docs, new QueryContext());
      for (int i = 0; i < docs.length; i++) {
        assertThat(read[i]).isEqualTo(vectors[index.id(docs[i])]);
      }
      assertThat(index.recall(Vectors.embeddings(10, 100, 1), 10, null)).isGreaterThan(0.97);
      index.checkIndex();
    }
  }

  @Test
  void aVectorOf1024DimensionsNeedsUnder250BytesOfRam() throws IOException {
    try (TestIndex index = new TestIndex(path, Metric.COSINE)) {
      index.load(Vectors.embeddings(1000, 1024, 2), 1);
      VectorFootprint footprint = VectorFootprint.of(index.reader(), TestIndex.FIELD);
      assertThat(footprint.ramBytes() / 1000).isBetween(160L, 250L);
      assertThat(footprint.residentBytes()).isEqualTo(footprint.ramBytes());
      assertThat(footprint.originalBytes()).isEqualTo(4096_000);
    }
  }

  @Test
  void theCandidateSearchReadsNoFileOnceAllAreEvicted() throws IOException {
    float[][] vectors = Vectors.embeddings(3000, 128, 3);
    try (TestIndex index = new TestIndex(path, Metric.COSINE).load(vectors, 1);
        ColdFiles cold = new ColdFiles(path, ".wvi", ".wvo", ".wvm")) {
      assertThat(shortlist(index, vectors[7])).contains(7);
      assertThat(cold.residentPages()).isZero();
    }
  }

  @Test
  void pastTheBudgetCodesAreMappedUntilThereIsRoom() throws IOException {
    float[][] vectors = Vectors.embeddings(3000, 128, 3);
    long budget = ResidentMemory.budget();
    long used = ResidentMemory.usedBytes();
    ResidentMemory.setBudget(0);
    try (TestIndex index = new TestIndex(path, Metric.COSINE).load(vectors, 1);
        ColdFiles cold = new ColdFiles(path, ".wvi", ".wvo")) {
      assertThat(ResidentMemory.usedBytes()).isEqualTo(used);
      long checksums = vectors.length * (long) Checksums.RAM_BYTES;
      assertThat(VectorFootprint.of(index.reader(), TestIndex.FIELD).residentBytes())
          .isEqualTo(checksums);
      int[] mapped = shortlist(index, vectors[7]);
      assertThat(cold.residentPages()).isPositive();

      ResidentMemory.setBudget(budget);
      long ram = VectorFootprint.of(index.reader(), TestIndex.FIELD).ramBytes();
      assertThat(ResidentMemory.usedBytes()).isEqualTo(used + ram - checksums);
      // Codes that are in RAM while none of their file is cached must have been copied.
      ColdFiles.await(
          () -> {
            cold.evict();
            return residentBytes(index) == ram && cold.residentPages() == 0;
          });
      assertThat(shortlist(index, vectors[7])).isEqualTo(mapped);
      assertThat(cold.residentPages()).isZero();
    } finally {
      ResidentMemory.setBudget(budget);
    }
    assertThat(ResidentMemory.usedBytes()).isEqualTo(used);
  }

  @ParameterizedTest
  @ValueSource(strings = {".wvm", ".wvi", ".wvo"})
  void aFlippedBitIsReported(String extension) throws IOException {
    try (TestIndex index = new TestIndex(path, Metric.DOT)) {
      index.load(Vectors.embeddings(200, 64, 4), 1);
    }
    try (Stream<Path> files = Files.list(path)) {
      Path file = files.filter(f -> f.toString().endsWith(extension)).findAny().orElseThrow();
      byte[] bytes = Files.readAllBytes(file);
      bytes[bytes.length / 2] ^= 4;
      Files.write(file, bytes);
    }
    assertThatThrownBy(
            () -> {
              try (Directory directory = new MMapDirectory(path);
                  DirectoryReader reader = DirectoryReader.open(directory)) {
                reader.leaves().getFirst().reader().checkIntegrity();
              }
            })
        .isInstanceOf(CorruptIndexException.class);
  }

  /** The bits are a sign, an exponent's, which gives NaN or hides the hit, and the lowest. */
  @ParameterizedTest
  @CsvSource({
    "3, 128, COSINE, false",
    "3, 64, COSINE, false",
    "2, 128, COSINE, false",
    "0, 1, COSINE, false",
    "3, 128, COSINE, true",
    "0, 1, DOT, true",
    "130, 128, EUCLIDEAN, true",
    "264, 1, COSINE, true"
  })
  void aDamagedVectorFailsEverySearchThatScoresIt(
      int place, int bit, Metric metric, boolean scoredBefore) throws IOException {
    float[][] vectors = Vectors.gaussian(200, 67, 4);
    try (TestIndex index = new TestIndex(path, metric).load(vectors, 1);
        Stream<Path> files = Files.list(path)) {
      Path file = files.filter(f -> f.toString().endsWith(".wvo")).findAny().orElseThrow();
      LeafReader leaf = index.reader().leaves().getFirst().reader();
      Originals originals = SegmentVectors.of(leaf, TestIndex.FIELD).newOriginals();
      long at = SegmentFile.PAGE_ALIGNMENT + originals.offset(originals.slot(5)) + place;
      if (scoredBefore) {
        assertThat(index.search(vectors[5], 1, null, new QueryContext())).hasSize(1);
      }
      try (RandomAccessFile bytes = new RandomAccessFile(file.toFile(), "rw")) {
        bytes.seek(at);
        int old = bytes.read();
        bytes.seek(at);
        bytes.write(old ^ bit);
      }

      Rescorer rescorer = new Rescorer(new Prefetcher(), Backoff.never());
      IndexSearcher searcher = index.searcher();
      QueryContext context = new QueryContext();
      for (ThrowableAssert.ThrowingCallable search :
          List.<ThrowableAssert.ThrowingCallable>of(
              () -> index.search(vectors[5], 1, null, context),
              () -> searcher.search(new KnnFloatVectorQuery(TestIndex.FIELD, vectors[5], 1), 1),
              () -> rescorer.scan(searcher, TestIndex.FIELD, vectors[6], 1, null, context),
              () ->
                  rescorer.rescore(
                      searcher,
                      TestIndex.FIELD,
                      new Shortlist(vectors[5], new int[] {5}),
                      context))) {
        assertThatThrownBy(search)
            .isInstanceOf(CorruptIndexException.class)
            .hasMessageContaining(".wvo");
      }
      assertThat(index.search(vectors[5], 1, id -> id != 5, context)).hasSize(1);
    }
  }

  /** Vectors are verified many at a time, so their damage must not cancel out. */
  @ParameterizedTest
  @CsvSource({"0, 1", "2, 3", "3, 4", "0, 4", "1, 63", "63, 64", "0, 64", "197, 198"})
  void twoVectorsThatAreDamagedAlikeOrSwappedFailASearch(int first, int second) throws IOException {
    float[][] vectors = Vectors.gaussian(199, 67, 4);
    int length = 67 * Float.BYTES;
    int a = SegmentFile.PAGE_ALIGNMENT + first * length;
    int b = SegmentFile.PAGE_ALIGNMENT + second * length;
    try (TestIndex index = new TestIndex(path, Metric.DOT).load(vectors, 1);
        Stream<Path> files = Files.list(path)) {
      Path file = files.filter(f -> f.toString().endsWith(".wvo")).findAny().orElseThrow();
      byte[] sound = Files.readAllBytes(file);
      byte[] flipped = sound.clone();
      flipped[a + 100] ^= 1;
      flipped[b + 100] ^= 1;
      byte[] swapped = sound.clone();
      System.arraycopy(sound, a, swapped, b, length);
      System.arraycopy(sound, b, swapped, a, length);
      Rescorer rescorer = new Rescorer(new Prefetcher(), Backoff.always());
      Shortlist all = new Shortlist(vectors[0], IntStream.range(0, vectors.length).toArray());
      LeafReader leaf = index.reader().leaves().getFirst().reader();
      int doc = SegmentVectors.of(leaf, TestIndex.FIELD).slotToDoc(first);

      for (byte[] damaged : List.of(flipped, swapped)) {
        Files.write(file, damaged, StandardOpenOption.WRITE);
        assertThatThrownBy(
                () -> rescorer.rescore(index.searcher(), TestIndex.FIELD, all, new QueryContext()))
            .isInstanceOf(CorruptIndexException.class)
            .hasMessageContaining("document " + doc + " does not match");
      }
      Files.write(file, sound, StandardOpenOption.WRITE);
      assertThat(
              rescorer.rescore(index.searcher(), TestIndex.FIELD, all, new QueryContext()).docs())
          .hasSize(vectors.length);
    }
  }

  /** A group of one or three repeats a vector an even number of times. */
  @ParameterizedTest
  @CsvSource({"6, 6", "2, 1", "6, 3"})
  void theSameBitFlippedInAnyTwoValuesIsFoundAndSoundVectorsStillScore(int count, int atOnce)
      throws IOException {
    int dimensions = Math.max(32, FloatSums.STAGGER) + 3; // so that whole groups overlap
    float[][] vectors = Vectors.gaussian(count, dimensions, 4);
    try (TestIndex index = new TestIndex(path, Metric.DOT).load(vectors, 1);
        Stream<Path> files = Files.list(path);
        Arena arena = Arena.ofShared();
        FileChannel file =
            FileChannel.open(
                files.filter(f -> f.toString().endsWith(".wvo")).findAny().orElseThrow(),
                StandardOpenOption.READ,
                StandardOpenOption.WRITE)) {
      int values = vectors.length * dimensions;
      MemorySegment stored =
          file.map(FileChannel.MapMode.READ_WRITE, SegmentFile.PAGE_ALIGNMENT, 4L * values, arena);
      LeafReader leaf = index.reader().leaves().getFirst().reader();
      Originals originals = SegmentVectors.of(leaf, TestIndex.FIELD).newOriginals();
      ExactScorer scorer = new ExactScorer(Metric.DOT.similarity(), vectors[0]);
      int[] slots = IntStream.range(0, vectors.length).toArray();
      float[] scores = new float[slots.length];
      IntConsumer flipSign =
          value -> stored.setAtIndex(Simd.INT, value, stored.getAtIndex(Simd.INT, value) ^ 1 << 31);

      for (int first = 0; first < values; first++) {
        for (int second = 0; second < first; second++) {
          IntStream.of(first, second).forEach(flipSign);
          assertThrows(
              CorruptIndexException.class,
              () -> {
                for (int from = 0; from < count; from += atOnce) {
                  scorer.scoreUnverified(originals, slots, from, from + atOnce, scores);
                }
                scorer.verify();
              });
          IntStream.of(first, second).forEach(flipSign);
        }
      }
      stored.setAtIndex(Simd.FLOAT, 0, Float.NaN);
      assertThrows(CorruptIndexException.class, () -> scorer.score(originals, slots, 0, 1, scores));
      scorer.score(originals, slots, 1, slots.length, scores);
      assertThat(scores[1])
          .isCloseTo(Metric.DOT.score(vectors[0], vectors[originals.doc(1)]), within(1e-4f));
    }
  }

  /** Scored twice, each would cancel itself in a parity's level part. */
  @Test
  void docsThatAShortlistRepeatsAreAllReturnedAndCannotHideEachOthersDamage() throws IOException {
    int dimensions = FloatSums.STAGGER;
    float[][] vectors = Vectors.gaussian(2, dimensions, 4);
    try (TestIndex index = new TestIndex(path, Metric.DOT).load(vectors, 1);
        Stream<Path> files = Files.list(path)) {
      Rescorer rescorer = new Rescorer(new Prefetcher(), Backoff.always());
      Shortlist twice = new Shortlist(vectors[0], new int[] {0, 1, 0, 1});
      assertThat(
              rescorer.rescore(index.searcher(), TestIndex.FIELD, twice, new QueryContext()).docs())
          .containsExactlyInAnyOrder(twice.docs());

      Path file = files.filter(f -> f.toString().endsWith(".wvo")).findAny().orElseThrow();
      byte[] damaged = Files.readAllBytes(file);
      damaged[SegmentFile.PAGE_ALIGNMENT + 2 * FloatSums.STAGGER] ^= 1;
      damaged[SegmentFile.PAGE_ALIGNMENT + dimensions * Float.BYTES] ^= 1;
      Files.write(file, damaged, StandardOpenOption.WRITE);

      assertThrows(
          CorruptIndexException.class,
          () -> rescorer.rescore(index.searcher(), TestIndex.FIELD, twice, new QueryContext()));
    }
  }

  @Test
  void damageInAnySegmentFailsABatchThatScoresItForAnyQuery() throws IOException {
    float[][] vectors = Vectors.gaussian(30, 67, 4);
    try (TestIndex index = new TestIndex(path, Metric.COSINE).load(vectors, 3);
        Stream<Path> files = Files.list(path)) {
      NearestSearch search =
          new NearestSearch(
              index.searcher(), TestIndex.FIELD, new Rescorer(new Prefetcher(), Backoff.never()));
      Effort effort = Effort.forRecall(0.98);
      List<NearestQuery> queries =
          List.of(
              new NearestQuery(vectors[0], 1, effort, index.filter(_ -> false)),
              new NearestQuery(vectors[1], 30, effort, null));
      List<QueryContext> contexts = List.of(new QueryContext(), new QueryContext());
      List<Path> originals = files.filter(f -> f.toString().endsWith(".wvo")).toList();
      assertThat(originals).hasSize(3);
      for (Path file : originals) {
        byte[] sound = Files.readAllBytes(file);
        byte[] damaged = sound.clone();
        damaged[SegmentFile.PAGE_ALIGNMENT] ^= 1;
        Files.write(file, damaged, StandardOpenOption.WRITE);
        assertThatThrownBy(() -> search.findAll(queries, contexts))
            .isInstanceOf(CorruptIndexException.class)
            .hasMessageContaining(file.getFileName().toString());
        Files.write(file, sound, StandardOpenOption.WRITE);
      }
    }
  }

  @Test
  void aVerySparseFieldPaysOnlyForItsVectors() throws IOException {
    float[][] some = Vectors.embeddings(50, 64, 5);
    float[][] vectors = new float[5000][];
    Arrays.setAll(vectors, id -> id % 100 == 7 ? some[id / 100] : null);
    try (TestIndex index = new TestIndex(path, Metric.COSINE).load(vectors, 2).merge()) {
      assertThat(VectorFootprint.of(index.reader(), TestIndex.FIELD).ramBytes())
          .isLessThan(50 * (45 + Checksums.RAM_BYTES));
      assertThat(index.recall(some, 5, id -> id % 3 > 0)).isEqualTo(1);
      index.checkIndex();
    }
  }

  @Test
  void readingInDocOrderKeepsTheDiskAhead() throws IOException {
    try (TestIndex index =
            new TestIndex(path, Metric.COSINE).load(Vectors.embeddings(300, 1024, 6), 1);
        ColdFiles cold = new ColdFiles(path, ".wvo")) {
      FloatVectorValues values =
          index.reader().leaves().getFirst().reader().getFloatVectorValues(TestIndex.FIELD);
      for (int ord = 0; ord < 10; ord++) {
        values.vectorValue(ord);
      }
      ColdFiles.await(() -> cold.residentPages() >= 64);
    }
  }

  private static long residentBytes(TestIndex index) {
    try {
      return VectorFootprint.of(index.reader(), TestIndex.FIELD).residentBytes();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static int[] shortlist(TestIndex index, float[] query) throws IOException {
    SearchDepth depth = new SearchDepth(10, 10, 20);
    return CandidateSearch.find(
            index.reader(), TestIndex.FIELD, query, depth, null, new QueryContext())
        .docs();
  }

  @Test
  void float16TakesHalfTheDiskAndScoresWhatItStores() throws IOException {
    float[][] vectors = Vectors.embeddings(600, 100, 7);
    KnnVectorsFormat half = new Winnow1VectorsFormat(1, 16, 100, 100).with(Precision.FLOAT16);
    try (TestIndex index = new TestIndex(new MMapDirectory(path), Metric.DOT, half, false)) {
      index.load(vectors, 2).merge();
      assertThat(VectorFootprint.of(index.reader(), TestIndex.FIELD).originalBytes())
          .isEqualTo(600 * 200);
      Rescorer rescorer = new Rescorer(new Prefetcher(), Backoff.always());
      int[] doc = {17};
      float[] rounded = Precision.FLOAT16.round(vectors[index.id(17)]);
      assertThat(
              rescorer.readVerified(index.searcher(), TestIndex.FIELD, doc, new QueryContext())[0])
          .isEqualTo(rounded)
          .isNotEqualTo(vectors[index.id(17)]);
      Shortlist one = new Shortlist(vectors[0], doc);
      assertThat(
              rescorer.rescore(index.searcher(), TestIndex.FIELD, one, new QueryContext())
                  .scores()[0])
          .isCloseTo(Metric.DOT.score(vectors[0], rounded), withinPercentage(0.001));
      index.checkIndex();
    }
  }
}
