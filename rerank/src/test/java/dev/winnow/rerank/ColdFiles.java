package dev.winnow.rerank;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.winnow.rerank.os.FilePages;
import dev.winnow.rerank.os.PageCache;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;
import org.apache.lucene.util.IOUtils;

/** Evicts an index's files, and asks the kernel which of their pages came back. */
public final class ColdFiles implements Closeable {
  private final List<FilePages> files = new ArrayList<>();
  private final List<String> names = new ArrayList<>();

  /** Skips the test where pages cannot be evicted, as on tmpfs. */
  public ColdFiles(Path directory, String... extensions) throws IOException {
    assumeTrue(FilePages.isSupported(), "evicting pages needs Linux and native access");
    assumeTrue(!Files.getFileStore(directory).type().equals("tmpfs"), "tmpfs cannot evict");
    try (Stream<Path> paths = Files.list(directory)) {
      for (Path path : paths.sorted().toList()) {
        if (Stream.of(extensions).anyMatch(path.toString()::endsWith)) {
          files.add(FilePages.open(path));
          names.add(path.toRealPath().toString());
        }
      }
    }
    assertThat(files).isNotEmpty();
    evict();
  }

  public void evict() {
    await(
        () -> {
          files.forEach(FilePages::evictAll);
          return residentPages() == 0;
        });
  }

  public int residentPages() {
    return files.stream().mapToInt(file -> file.resident().cardinality()).sum();
  }

  /** The pages that were read through mappings without {@code MADV_RANDOM}. */
  public long pagesMappedWithoutAdvice() throws IOException {
    long total = 0;
    long kibibytes = 0;
    boolean ours = false;
    for (String line : Files.readAllLines(Path.of("/proc/self/smaps"))) {
      ours |= names.stream().anyMatch(line::endsWith);
      if (line.startsWith("Rss:")) {
        kibibytes = Long.parseLong(line.replaceAll("\\D", ""));
      } else if (line.startsWith("VmFlags:")) { // a mapping's last line
        total += ours && !line.contains(" rr") ? kibibytes : 0;
        ours = false;
      }
    }
    return total * 1024 / PageCache.pageSize();
  }

  /** Polls until the kernel has caught up. */
  public static void await(BooleanSupplier condition) {
    for (int tries = 0; !condition.getAsBoolean(); tries++) {
      assertThat(tries).as("polls of the condition").isLessThan(3000);
      LockSupport.parkNanos(10_000_000);
    }
  }

  @Override
  public void close() throws IOException {
    IOUtils.close(files);
  }
}
