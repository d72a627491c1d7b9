package dev.winnow.rerank.internal.graph;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.winnow.rerank.Metric;
import dev.winnow.rerank.Vectors;
import dev.winnow.rerank.internal.code.Floats;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.apache.lucene.index.SegmentInfo;
import org.apache.lucene.index.SegmentWriteState;
import org.apache.lucene.store.ByteBuffersDirectory;
import org.apache.lucene.store.Directory;
import org.apache.lucene.store.IOContext;
import org.apache.lucene.util.IORunnable;
import org.apache.lucene.util.Version;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class GraphBuilderTest {
  private final Directory directory = new ByteBuffersDirectory();

  /** Far-apart clusters of 1 to 1,024 vectors, a fifth of which are copies. */
  private static float[][] islands(int dimensions) {
    float[][] vectors = Vectors.gaussian(2047, dimensions, 1);
    float[][] centers = Vectors.gaussian(11, dimensions, 2);
    for (int row = 0; row < vectors.length; row++) {
      Floats.add(vectors[row], 1000, centers[31 - Integer.numberOfLeadingZeros(row + 1)]);
      vectors[row] = row % 5 == 4 ? vectors[row - 1] : vectors[row];
    }
    return vectors;
  }

  private Arrangement arrange(float[][] vectors, Metric metric, BuildThreads workers, Arena arena)
      throws IOException {
    VectorSource source =
        new VectorSource() {
          @Override
          public int size() {
            return vectors.length;
          }

          @Override
          public int doc(int id) {
            return id;
          }

          @Override
          public List<float[]> read(int[] ids, int from, int to) {
            return Arrays.stream(ids, from, to).mapToObj(id -> vectors[id]).toList();
          }
        };
    SegmentInfo segment =
        new SegmentInfo(
            directory,
            Version.LATEST,
            null,
            "_0",
            1,
            false,
            false,
            null,
            Map.of(),
            new byte[16],
            Map.of(),
            null);
    var state = new SegmentWriteState(null, directory, segment, null, null, IOContext.DEFAULT);
    try (Sketcher sketcher = new Sketcher(source, metric, state, workers)) {
      return Arrangement.of(
          vectors.length, sketcher, new GraphBuilder(4, 100, workers), workers, arena);
    }
  }

  @ParameterizedTest
  @CsvSource({"EUCLIDEAN, 3", "EUCLIDEAN, 64", "COSINE, 64", "DOT, 64"})
  void everyNodeIsReachedFromEveryIsland(Metric metric, int dimensions) throws IOException {
    try (Arena arena = Arena.ofConfined()) {
      Arrangement built =
          arrange(islands(dimensions), metric, new BuildThreads(null, () -> {}), arena);
      assertThat(built.ids()).doesNotHaveDuplicates().hasSize(2047);
      List<Integer> nodes =
          IntStream.range(0, 2047)
              .filter(slot -> built.copies().leader(slot) == slot)
              .mapToObj(slot -> built.ids()[slot])
              .toList();
      assertThat(nodes.size()).isBetween(1600, 2047 - 409);
      int[] row = new int[built.links().maxLinks()];
      for (int start : new int[] {0, 1, 3, 7, 15, 31, 63, 127, 255, 511, 1023}) {
        Set<Integer> reached = new HashSet<>(Set.of(start));
        Deque<Integer> open = new ArrayDeque<>(reached);
        while (!open.isEmpty()) {
          Arrays.stream(row, 0, built.links().append(open.pop(), row, 0))
              .filter(reached::add)
              .forEach(open::push);
        }
        assertThat(reached).isEqualTo(new HashSet<>(nodes));
      }
    }
  }

  /** Short vectors, whose sums do not depend on how far the compiler has got. */
  @Test
  void threadsDoNotChangeTheResult() throws IOException {
    float[][] vectors = Vectors.gaussian(3000, 4, 3);
    try (Arena arena = Arena.ofShared();
        ExecutorService pool = Executors.newFixedThreadPool(3)) {
      Arrangement alone =
          arrange(vectors, Metric.EUCLIDEAN, new BuildThreads(null, () -> {}), arena);
      Arrangement shared =
          arrange(vectors, Metric.EUCLIDEAN, new BuildThreads(pool, () -> {}), arena);
      assertThat(shared.ids()).isEqualTo(alone.ids());
      assertThat(shared.links().memory().mismatch(alone.links().memory())).isEqualTo(-1);
    }
  }

  @Test
  void aBuildThatIsAbandonedStopsAtOnceAndLeavesNoFile() throws IOException {
    float[][] vectors = islands(64);
    AtomicInteger checks = new AtomicInteger();
    try (Arena arena = Arena.ofConfined()) {
      arrange(vectors, Metric.EUCLIDEAN, new BuildThreads(null, checks::incrementAndGet), arena);
      int total = checks.get();
      assertThat(total).isGreaterThan(vectors.length / 16);
      for (int limit : new int[] {1, total / 3, 2 * total / 3, total}) {
        checks.set(0);
        IORunnable abortAtLimit =
            () -> {
              if (checks.incrementAndGet() >= limit) {
                throw new IOException("abandoned");
              }
            };
        assertThatThrownBy(
                () ->
                    arrange(vectors, Metric.EUCLIDEAN, new BuildThreads(null, abortAtLimit), arena))
            .hasMessage("abandoned");
        assertThat(checks).hasValue(limit);
        assertThat(directory.listAll()).isEmpty();
      }
    }
  }
}
