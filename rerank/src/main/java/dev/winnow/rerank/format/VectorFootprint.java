package dev.winnow.rerank.format;

import dev.winnow.rerank.internal.graph.GraphBuilder;
import dev.winnow.rerank.internal.graph.Sketcher;
import dev.winnow.rerank.internal.segment.SegmentVectors;
import java.io.IOException;
import org.apache.lucene.index.IndexReader;
import org.apache.lucene.index.LeafReaderContext;

/**
 * The space that a field in Winnow's format takes, deleted documents included.
 *
 * @param ramBytes codes, graph, doc maps and checksums, which searches need in RAM
 * @param residentBytes how much of that is in RAM now
 * @param originalBytes the full vectors, which stay on disk
 */
public record VectorFootprint(long vectors, long ramBytes, long residentBytes, long originalBytes) {
  private static final int HEAP_BYTES_PER_VECTOR = 64;

  /** Sums over the segments of {@code reader}. */
  public static VectorFootprint of(IndexReader reader, String field) throws IOException {
    long vectors = 0;
    long ram = 0;
    long resident = 0;
    long originals = 0;
    for (LeafReaderContext leaf : reader.leaves()) {
      SegmentVectors segment = SegmentVectors.of(leaf.reader(), field);
      if (segment != null) {
        vectors += segment.layout().size();
        ram += segment.layout().ramBytes();
        resident += segment.residentBytes();
        originals += segment.layout().originalBytes();
      }
    }
    return new VectorFootprint(vectors, ram, resident, originals);
  }

  /** The temporary file of four-bit sketches from which a segment's graph is built. */
  public static long scratchBytes(long vectors, int dimensions) {
    return vectors * Sketcher.fileBytes(dimensions);
  }

  /**
   * The most memory that writing a segment with a graph takes, at the default number of links and
   * any number of bits.
   */
  public static long buildBytes(long vectors, int dimensions) {
    long sketch = Sketcher.memoryBytes(dimensions);
    // A sample's sketches are copied at five bits a dimension, and some tables are kept on the
    // heap.
    long perVector = sketch + sketch / 3 + HEAP_BYTES_PER_VECTOR;
    return vectors * perVector
        + GraphBuilder.linkBytes(vectors, Winnow1VectorsFormat.DEFAULT_MAX_CONN);
  }
}
