package dev.winnow.indexing.merge;

import static dev.winnow.rerank.format.Winnow1VectorsFormat.DEFAULT_BEAM_WIDTH;
import static dev.winnow.rerank.format.Winnow1VectorsFormat.DEFAULT_GRAPH_THRESHOLD;
import static dev.winnow.rerank.format.Winnow1VectorsFormat.DEFAULT_MAX_CONN;

import dev.winnow.indexing.model.CollectionSpec;
import dev.winnow.rerank.format.Winnow1VectorsFormat;
import java.io.IOException;
import org.apache.lucene.codecs.KnnVectorsFormat;
import org.apache.lucene.codecs.KnnVectorsReader;
import org.apache.lucene.codecs.KnnVectorsWriter;
import org.apache.lucene.index.SegmentReadState;
import org.apache.lucene.index.SegmentWriteState;
import org.apache.lucene.store.IOContext;

/**
 * Winnow's vector format, except that a flush builds no graph however large it is. A refresh would
 * have to wait for that graph, and the next merge would throw it away.
 */
public final class MergeTimeGraphVectorsFormat extends KnnVectorsFormat {
  private final KnnVectorsFormat flushed;
  private final KnnVectorsFormat merged;

  public MergeTimeGraphVectorsFormat(CollectionSpec settings) {
    this(format(settings, Integer.MAX_VALUE), format(settings, DEFAULT_GRAPH_THRESHOLD));
  }

  private MergeTimeGraphVectorsFormat(KnnVectorsFormat flushed, KnnVectorsFormat merged) {
    super(merged.getName());
    this.flushed = flushed;
    this.merged = merged;
  }

  private static KnnVectorsFormat format(CollectionSpec settings, int graphThreshold) {
    return new Winnow1VectorsFormat(
            settings.bits(), DEFAULT_MAX_CONN, DEFAULT_BEAM_WIDTH, graphThreshold)
        .with(settings.originals());
  }

  @Override
  public KnnVectorsWriter fieldsWriter(SegmentWriteState state) throws IOException {
    boolean merging = state.context.context() == IOContext.Context.MERGE;
    return (merging ? merged : flushed).fieldsWriter(state);
  }

  @Override
  public KnnVectorsReader fieldsReader(SegmentReadState state) throws IOException {
    return merged.fieldsReader(state);
  }

  @Override
  public int getMaxDimensions(String fieldName) {
    return merged.getMaxDimensions(fieldName);
  }
}
