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

/**
 * Winnow's vector format at a collection's settings, with no graph for a segment that {@link
 * ReservedMerge#staysFlat}. Segments name the format that it wraps, and are opened by that.
 */
public final class CollectionVectorsFormat extends KnnVectorsFormat {
  private final KnnVectorsFormat flat;
  private final KnnVectorsFormat linked;

  public CollectionVectorsFormat(CollectionSpec settings) {
    this(format(settings, Integer.MAX_VALUE), format(settings, DEFAULT_GRAPH_THRESHOLD));
  }

  private CollectionVectorsFormat(KnnVectorsFormat flat, KnnVectorsFormat linked) {
    super(linked.getName());
    this.flat = flat;
    this.linked = linked;
  }

  private static KnnVectorsFormat format(CollectionSpec settings, int graphThreshold) {
    return new Winnow1VectorsFormat(
            settings.bits(), DEFAULT_MAX_CONN, DEFAULT_BEAM_WIDTH, graphThreshold)
        .with(settings.originals());
  }

  @Override
  public KnnVectorsWriter fieldsWriter(SegmentWriteState state) throws IOException {
    return (ReservedMerge.staysFlat(state.segmentInfo) ? flat : linked).fieldsWriter(state);
  }

  @Override
  public KnnVectorsReader fieldsReader(SegmentReadState state) throws IOException {
    return linked.fieldsReader(state);
  }

  @Override
  public int getMaxDimensions(String fieldName) {
    return linked.getMaxDimensions(fieldName);
  }
}
