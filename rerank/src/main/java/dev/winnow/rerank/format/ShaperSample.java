package dev.winnow.rerank.format;

import dev.winnow.rerank.Metric;
import dev.winnow.rerank.internal.code.Floats;
import dev.winnow.rerank.internal.code.NoiseShaper;
import dev.winnow.rerank.internal.code.Quantizer;
import dev.winnow.rerank.internal.graph.Arrangement;
import dev.winnow.rerank.internal.graph.BuildThreads;
import dev.winnow.rerank.internal.graph.VectorSource;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

/**
 * What a segment's {@link NoiseShaper} learns from: differences between vectors that share a cell.
 * They vary as the cells' residuals do, and need no centers.
 */
record ShaperSample(
    VectorSource source,
    Arrangement arrangement,
    Metric metric,
    Quantizer quantizer,
    BuildThreads workers) {
  private static final int PAIRS_PER_BATCH = 256;

  // More pairs than these gain little.
  private static final int VECTORS_PER_PAIR = 8;
  private static final int MAX_PAIRS = 16_384;

  /** A segment without a graph is small or will soon be merged, so shaping it would not repay. */
  NoiseShaper train() throws IOException {
    int batches = Math.min(source.size() / VECTORS_PER_PAIR, MAX_PAIRS) / PAIRS_PER_BATCH;
    return arrangement.links() == null || quantizer.bits() == Float.SIZE || batches < 2
        ? NoiseShaper.NONE
        : NoiseShaper.train(quantizer.bits(), batches, batch -> differences(batch, batches));
  }

  /** Each batch comes from all over the segment. */
  private List<float[]> differences(int batch, int batches) throws IOException {
    workers.checkAborted();
    long size = source.size();
    // Copies are passed over, or one vector could stand for the whole segment.
    int[] ids =
        IntStream.range(0, PAIRS_PER_BATCH)
            .map(i -> (int) (size * (i * batches + batch) / batches / PAIRS_PER_BATCH))
            .filter(slot -> arrangement.copies().leader(slot) == slot)
            .flatMap(slot -> IntStream.of(slot, partner(slot)))
            .map(slot -> arrangement.ids()[slot])
            .toArray();
    List<float[]> pairs = source.read(ids, 0, ids.length);
    List<float[]> differences = new ArrayList<>();
    for (int i = 0; i < ids.length; i += 2) {
      float[] difference = comparable(pairs.get(i));
      Floats.add(difference, -1, comparable(pairs.get(i + 1)));
      differences.add(difference);
    }
    return differences;
  }

  /** Slots side by side are neighbours, so a typical other member of a cell is half of it away. */
  private int partner(int slot) {
    int[] starts = arrangement.cellStarts();
    int found = Arrays.binarySearch(starts, slot);
    int cell = found >= 0 ? found : -2 - found;
    int size = starts[cell + 1] - starts[cell];
    return arrangement.copies().leader(starts[cell] + (slot - starts[cell] + size / 2) % size);
  }

  /** Under an inner product a cell holds vectors of one direction and any length. */
  private float[] comparable(float[] vector) {
    return quantizer.prepare(metric == Metric.DOT ? Floats.unit(vector) : vector);
  }
}
