package dev.winnow.loadgen.bench;

import static dev.winnow.loadgen.bench.Fixtures.gaussian;
import static org.assertj.core.api.Assertions.assertThat;

import dev.winnow.loadgen.bench.OpenIndex.Setting;
import dev.winnow.loadgen.bench.OpenIndex.Variant;
import dev.winnow.rerank.Metric;
import dev.winnow.rerank.os.ThreadIo;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

@EnabledOnOs(OS.LINUX)
class LuceneIndexTest {
  /** Advice for the wrong bytes would show as more read than the stock query needs. */
  @Test
  void thePrefetchingBaselineAsksForEveryPageThatRescoringReads(
      @TempDir(factory = Fixtures.OnDisk.class) Path directory) throws IOException {
    IndexSpec spec = new IndexSpec(Metric.EUCLIDEAN, 1, 2);
    IndexKind kind = new LuceneIndex.Kind();
    kind.build(directory, gaussian(1, 600, 1000), spec, 1);
    float[] query = gaussian(2, 1, 1000)[0];
    Setting setting = new Setting(40, 80);
    long[] readInTasks = {0};

    try (OpenIndex index =
            kind.open(
                directory,
                spec,
                task -> {
                  long before = ThreadIo.ofThisThread().bytesRead();
                  task.run();
                  readInTasks[0] += ThreadIo.ofThisThread().bytesRead() - before;
                });
        Residency residency = new Residency(index.originals())) {
      Variant stock = index.variants("lucene").getFirst();
      int[] expected = stock.searcher().search(query, 10, setting).rows();
      for (Variant variant : index.variants("lucene-prefetch")) {
        assertThat(variant.searcher().search(query, 10, setting).rows()).isEqualTo(expected);
      }
      long needed = coldBytes(stock, query, setting, residency);
      assertThat(needed).isGreaterThan(40 * 4000);

      for (Variant variant : index.variants("lucene-prefetch")) {
        assertThat(coldBytes(variant, query, setting, residency)).isEqualTo(needed);
      }
      assertThat(readInTasks[0]).as("the executor's half").isBetween(needed / 3, needed * 2 / 3);
    }
  }

  private static long coldBytes(
      Variant variant, float[] query, Setting setting, Residency residency) throws IOException {
    residency.enter(100);
    long before = ThreadIo.ofThisThread().bytesRead();
    variant.searcher().search(query, 10, setting);
    return ThreadIo.ofThisThread().bytesRead() - before;
  }
}
