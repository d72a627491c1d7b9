package dev.winnow.rerank.internal.search;

import static org.assertj.core.api.Assertions.assertThat;

import dev.winnow.rerank.Effort;
import dev.winnow.rerank.Metric;
import dev.winnow.rerank.NearestQuery;
import dev.winnow.rerank.QueryContext;
import dev.winnow.rerank.TestIndex;
import dev.winnow.rerank.Vectors;
import dev.winnow.rerank.format.Winnow1VectorsFormat;
import dev.winnow.rerank.internal.code.Estimates;
import dev.winnow.rerank.internal.code.Probe;
import dev.winnow.rerank.internal.code.Screen;
import dev.winnow.rerank.internal.graph.Scored;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import org.apache.lucene.store.ByteBuffersDirectory;
import org.apache.lucene.util.FixedBitSet;
import org.junit.jupiter.api.Test;

class CodeScanTest {
  private static final int WIDTH = 20;

  /** Notes the codes that are estimated, and can hide the screen. */
  private record Noting(Probe probe, boolean screens, List<Integer> estimated) implements Probe {
    @Override
    public void estimate(Estimates batch, int count, float threshold) {
      Arrays.stream(batch.slots, 0, count).forEach(estimated::add);
      probe.estimate(batch, count, threshold);
    }

    @Override
    public Screen screen(Estimates scratch) {
      Screen screen = probe.screen(scratch);
      return screens ? screen : null;
    }
  }

  private record Scan(List<Integer> docsEstimated, List<Integer> best) {}

  @Test
  void theScreenSparesMostCodesTheirEstimateAndKeepsTheBest() throws IOException {
    int size = 6000;
    float[][] vectors = Vectors.embeddings(size + 1, 768, 1);
    try (TestIndex index = withoutGraph(Arrays.copyOf(vectors, size))) {
      Scan whole = scan(index, vectors[size], null, false);
      Scan screened = scan(index, vectors[size], null, true);

      assertThat(whole.docsEstimated()).hasSize(size);
      assertThat(screened.docsEstimated()).hasSizeLessThan(size / 2);
      assertThat(new HashSet<>(screened.docsEstimated())).hasSameSizeAs(screened.docsEstimated());
      assertThat(screened.best()).hasSize(WIDTH).isEqualTo(whole.best());
    }
  }

  @Test
  void eachMatchOfASegmentOfSeveralChunksIsEstimatedOnce() throws IOException {
    int size = 2 * CodeScan.MAX_CHUNK + 77;
    float[][] vectors = Vectors.gaussian(size, 16, 1);
    try (TestIndex index = withoutGraph(vectors)) {
      assertThat(scan(index, vectors[0], null, true).docsEstimated().stream().sorted().toList())
          .isEqualTo(IntStream.range(0, size).boxed().toList());

      List<IntPredicate> filters =
          List.of(doc -> doc % 500 == 0, doc -> doc % 3 > 0, doc -> doc > size / 5);
      for (IntPredicate filter : filters) {
        FixedBitSet matches = new FixedBitSet(size);
        IntStream.range(0, size).filter(filter).forEach(matches::set);

        assertThat(scan(index, vectors[0], matches, true).docsEstimated())
            .isEqualTo(IntStream.range(0, size).filter(filter).boxed().toList());
      }
    }
  }

  private static TestIndex withoutGraph(float[][] vectors) throws IOException {
    var format = new Winnow1VectorsFormat(1, 16, 100, Integer.MAX_VALUE);
    return new TestIndex(new ByteBuffersDirectory(), Metric.COSINE, format, false).load(vectors, 1);
  }

  private static Scan scan(TestIndex index, float[] vector, FixedBitSet matches, boolean screens)
      throws IOException {
    NearestQuery query =
        new NearestQuery(
            vector, WIDTH, Effort.forRecall(0.98), matches == null ? null : _ -> matches);
    SearchedSegment segment =
        SearchedSegment.of(index.reader(), TestIndex.FIELD, query, new ArrayList<>()).getFirst();
    WalkRule rule = WalkRule.of(0, 1, 0, WIDTH, (float) Effort.USUAL_DOUBT);
    var layout = segment.vectors().layout();
    Noting probe =
        new Noting(
            segment
                .vectors()
                .newProbe(layout.quantizer().prepare(vector), layout.errorShare(), rule.doubt()),
            screens,
            new ArrayList<>());
    Workspace workspace = Workspace.acquire();
    workspace.candidates.reset(WIDTH, 2);
    new CodeScan(new SegmentSearch(segment, probe, workspace, new QueryContext()), rule, workspace)
        .run();
    return new Scan(
        probe.estimated().stream().map(segment.vectors()::slotToDoc).toList(),
        Arrays.stream(workspace.candidates.ranked()).mapToObj(Scored::id).toList());
  }
}
