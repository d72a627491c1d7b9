package dev.winnow.rerank.read;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.winnow.rerank.ColdFiles;
import dev.winnow.rerank.QueryContext;
import dev.winnow.rerank.os.PageCache;
import dev.winnow.rerank.prefetch.Backoff;
import dev.winnow.rerank.prefetch.Prefetcher;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.lucene.index.MultiReader;
import org.apache.lucene.search.IndexSearcher;
import org.apache.lucene.store.Directory;
import org.apache.lucene.store.IOContext;
import org.apache.lucene.store.IndexInput;
import org.apache.lucene.store.MMapDirectory;
import org.apache.lucene.util.IOUtils;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class RangeReaderTest {
  private static final int PAGE = PageCache.pageSize();

  private final List<IndexInput> inputs = new ArrayList<>();
  private final QueryContext context = new QueryContext();
  private IndexSearcher searcher;
  private Directory directory;
  private ColdFiles cold;
  private RangeFile a;
  private RangeFile b;

  @BeforeEach
  void open(@TempDir Path path) throws IOException {
    searcher = new IndexSearcher(new MultiReader());
    directory = new MMapDirectory(path);
    a = file(path, "a.bin");
    b = file(path, "b.bin");
    cold = new ColdFiles(path, ".bin");
  }

  private RangeFile file(Path path, String name) throws IOException {
    Files.write(path.resolve(name), new byte[400 * PAGE]);
    inputs.add(directory.openInput(name, IOContext.DEFAULT));
    return new RangeFile(inputs.getLast());
  }

  @AfterEach
  void close() throws IOException {
    IOUtils.close(cold, () -> IOUtils.close(inputs), directory);
  }

  @Test
  void rangesInAnyOrderAreVisitedInFileOrderAndEachPageIsRequestedOnce() throws IOException {
    List<ByteRange> ranges =
        List.of(
            new ByteRange(a, 90L * PAGE, 1),
            new ByteRange(b, 5L * PAGE - 1, 2),
            new ByteRange(a, 7L * PAGE, 3 * PAGE),
            new ByteRange(a, 50L * PAGE + 9, 0),
            new ByteRange(a, 8L * PAGE, 10));
    List<Integer> visited = new ArrayList<>();
    new RangeReader(new Prefetcher(), Backoff.always())
        .read(
            searcher,
            ranges,
            context,
            index -> {
              ColdFiles.await(() -> cold.residentPages() == 6);
              visited.add(index);
            });
    assertThat(visited).containsExactly(2, 4, 3, 0, 1);
    assertThat(context.profile().prefetchedPages()).isEqualTo(6);
    assertThat(context.profile().runs()).isEqualTo(3);
  }

  @Test
  void theKernelIsNeverMoreThanTheCapAheadOfTheReads() throws IOException {
    List<ByteRange> ranges =
        IntStream.range(0, 100).mapToObj(i -> new ByteRange(a, 4L * i * PAGE, PAGE)).toList();
    Prefetcher prefetcher = new Prefetcher(10L * PAGE, 1000);
    new RangeReader(prefetcher, Backoff.always())
        .read(
            searcher,
            ranges,
            context,
            index -> {
              ColdFiles.await(() -> cold.residentPages() > index);
              assertThat(cold.residentPages() - index).isLessThanOrEqualTo(10);
            });
    assertThat(context.profile().prefetchedPages()).isEqualTo(100);
    assertThat(prefetcher.bytesInFlight()).isZero();
  }

  @Test
  void aRangeBeyondItsFileIsRefused() {
    assertThatThrownBy(() -> new ByteRange(a, 400L * PAGE - 1, 2))
        .isInstanceOf(IndexOutOfBoundsException.class);
  }
}
