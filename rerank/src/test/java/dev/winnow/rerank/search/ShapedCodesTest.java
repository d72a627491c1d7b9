package dev.winnow.rerank.search;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.winnow.rerank.Effort;
import dev.winnow.rerank.Metric;
import dev.winnow.rerank.TestIndex;
import dev.winnow.rerank.Vectors;
import dev.winnow.rerank.format.Winnow1VectorsFormat;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Arrays;
import org.apache.lucene.store.MMapDirectory;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Searches of two segments of the same kind of data, of which only the first has shaped codes. */
class ShapedCodesTest {
  private static final int DIMENSIONS = 192;
  private static final int SHAPED = 16_000;
  private static final int PLAIN = 2000;
  private static final int RECORDS = SHAPED + PLAIN;
  private static final int K = 20;

  /** It scans, so that only the margin decides what is missed. */
  private static Effort withMargin(double margin) {
    return new Effort(margin, 10, 1000, 30, 0);
  }

  @ParameterizedTest
  @EnumSource
  void oneMarginSuitsBothAndShapedCodesNeedFewerReads(Metric metric, @TempDir Path path)
      throws IOException {
    float[][] vectors = Vectors.uneven(RECORDS + 100, DIMENSIONS, 1);
    float[][] queries = Arrays.copyOfRange(vectors, RECORDS, vectors.length);
    var format = new Winnow1VectorsFormat(1, 16, 100, SHAPED);
    try (TestIndex index = new TestIndex(new MMapDirectory(path), metric, format, false)) {
      for (int id = 0; id < RECORDS; id++) {
        index.put(id, vectors[id]);
        if (id == SHAPED - 1 || id == RECORDS - 1) {
          index.refresh();
        }
      }

      TestIndex.Outcome shaped = index.measure(queries, K, withMargin(0.5), id -> id < PLAIN);
      TestIndex.Outcome plain = index.measure(queries, K, withMargin(0.5), id -> id >= SHAPED);

      assertThat(shaped.reads()).isLessThan(0.85 * plain.reads());
      assertThat(plain.recall()).isCloseTo(shaped.recall(), within(0.015));
      float[][] unlike = Vectors.gaussian(100, DIMENSIONS, 2);
      assertThat(index.recall(unlike, K, id -> id < SHAPED)).isGreaterThan(0.97);
    }
  }
}
