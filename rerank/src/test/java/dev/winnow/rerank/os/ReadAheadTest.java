package dev.winnow.rerank.os;

import static org.assertj.core.api.Assertions.assertThat;

import dev.winnow.rerank.ColdFiles;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ReadAheadTest {
  private static final long PAGE = PageCache.pageSize();

  @ParameterizedTest
  @ValueSource(ints = {0, 1, 3})
  @SuppressWarnings("restricted")
  void aRangeThatTheKernelRefusesDoesNotStopTheOthers(int refusedAt, @TempDir Path path)
      throws IOException {
    Path file = Files.write(path.resolve("pages.bin"), new byte[(int) (64 * PAGE)]);
    try (Arena arena = Arena.ofConfined();
        FileChannel channel = FileChannel.open(file);
        ColdFiles cold = new ColdFiles(path, ".bin")) {
      MemorySegment mapping = channel.map(FileChannel.MapMode.READ_ONLY, 0, 64 * PAGE, arena);
      MemorySegment unmapped = MemorySegment.NULL.reinterpret(PAGE);
      try (ReadAhead batch = new ReadAhead()) {
        for (int i = 0; i < 5; i++) {
          batch.add(i == refusedAt ? unmapped : mapping.asSlice(10L * i * PAGE + 7, 100));
        }
      }
      ColdFiles.await(() -> cold.residentPages() >= 4);
      assertThat(cold.residentPages()).isEqualTo(4);
    }
  }
}
