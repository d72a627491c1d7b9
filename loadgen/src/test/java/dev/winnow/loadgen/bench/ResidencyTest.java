package dev.winnow.loadgen.bench;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.winnow.loadgen.bench.OpenIndex.Extent;
import dev.winnow.rerank.os.PageCache;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

@EnabledOnOs(OS.LINUX)
class ResidencyTest {
  private static final long PAGE = PageCache.pageSize();

  @TempDir(factory = Fixtures.OnDisk.class)
  Path directory;

  @Test
  void aRegimeIsExactAndComesBackAfterQueriesHaveWarmedIt() throws IOException {
    Path file = Files.write(directory.resolve("vectors"), new byte[(int) (1100 * PAGE)]);
    try (Arena arena = Arena.ofShared();
        FileChannel channel = FileChannel.open(file)) {
      MemorySegment all = channel.map(FileChannel.MapMode.READ_ONLY, 0, channel.size(), arena);
      PageCache.adviseRandom(all);
      MemorySegment graph = all.asSlice(0, 100 * PAGE);
      MemorySegment vectors = all.asSlice(100 * PAGE);
      try (Residency residency =
          new Residency(List.of(new Extent(file, 100 * PAGE, 1000 * PAGE)))) {
        for (int percent : new int[] {1, 10, 100, 10, 0}) {
          residency.enter(percent);
          assertThat(PageCache.residentBytes(vectors)).isEqualTo((1000 - 10L * percent) * PAGE);
          assertThat(PageCache.residentBytes(graph)).isEqualTo(graph.byteSize());

          PageCache.willNeed(vectors);
          vectors.load();
          assertThat(residency.verify()).as("what was seen, not what is wanted").isZero();
          assertThat(PageCache.residentBytes(vectors)).isEqualTo((1000 - 10L * percent) * PAGE);
        }
      }
    }
  }

  @Test
  void aDirectoryInMemoryIsRefused() throws IOException {
    Path shared = Path.of("/dev/shm");
    assumeTrue(Files.isWritable(shared) && Files.getFileStore(shared).type().equals("tmpfs"));
    Path own = Files.createTempDirectory(shared, "winnow");
    try {
      assertThatIOException()
          .isThrownBy(() -> Residency.checkPossible(own))
          .withMessageContaining("Put --work on a disk");
    } finally {
      Files.delete(own);
    }
  }
}
