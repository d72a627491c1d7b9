package dev.winnow.rerank.format;

import dev.winnow.rerank.Metric;
import dev.winnow.rerank.internal.code.Quantizer;
import dev.winnow.rerank.internal.graph.Arrangement;
import dev.winnow.rerank.internal.graph.BuildThreads;
import dev.winnow.rerank.internal.graph.GraphBuilder;
import dev.winnow.rerank.internal.graph.PackedRows;
import dev.winnow.rerank.internal.graph.Sketcher;
import dev.winnow.rerank.internal.graph.VectorSource;
import dev.winnow.rerank.internal.segment.FieldLayout;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.util.List;
import org.apache.lucene.index.FieldInfo;
import org.apache.lucene.index.SegmentWriteState;
import org.apache.lucene.store.IndexOutput;

/**
 * Writes one field of a flushed or merged segment. It reads the vectors twice, once to arrange them
 * and once to store them with their codes, and never holds them all.
 */
record FieldWriter(
    SegmentWriteState state,
    BuildSettings settings,
    FieldInfo field,
    VectorSource source,
    BuildThreads workers) {

  /** Appends to the two files, which are aligned already, and says what it wrote. */
  FieldLayout write(int maxDoc, IndexOutput originals, IndexOutput index) throws IOException {
    Metric metric = Metric.of(field.getVectorSimilarityFunction());
    FieldLayout.Shape shape =
        new FieldLayout.Shape(
            metric, field.getVectorDimension(), settings.valueBytes(), source.size(), maxDoc);
    List<float[]> sample = Sketcher.sample(source, source.size(), id -> id);
    Quantizer quantizer = Quantizer.train(metric, settings.bitsFor(shape.dimensions()), sample);
    try (Arena arena = workers.newArena()) {
      Arrangement arrangement = arrange(metric, arena);
      new CellWriter(source, arrangement, shape, quantizer, workers, arena)
          .write(sample, originals, index);
      IndexSections sections = new IndexSections(index, arrangement);
      PackedRows.Size links = sections.writeLinks();
      sections.writeDocMaps(source::doc, maxDoc);
      return new FieldLayout(
          shape, quantizer, arrangement.cellStarts(), links, arrangement.copies());
    }
  }

  private Arrangement arrange(Metric metric, Arena arena) throws IOException {
    GraphBuilder builder =
        source.size() < settings.graphThreshold()
            ? null
            : new GraphBuilder(settings.maxConn(), settings.beamWidth(), workers);
    try (Sketcher sketcher = new Sketcher(source, metric, state, workers)) {
      return Arrangement.of(source.size(), sketcher, builder, workers, arena);
    }
  }
}
