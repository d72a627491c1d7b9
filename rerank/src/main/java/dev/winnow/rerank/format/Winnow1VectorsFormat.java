package dev.winnow.rerank.format;

import dev.winnow.rerank.backward.Format1Field;
import java.io.IOException;
import org.apache.lucene.codecs.CodecUtil;
import org.apache.lucene.codecs.KnnVectorsFormat;
import org.apache.lucene.codecs.KnnVectorsReader;
import org.apache.lucene.codecs.KnnVectorsWriter;
import org.apache.lucene.index.IndexFileNames;
import org.apache.lucene.index.SegmentInfo;
import org.apache.lucene.index.SegmentReadState;
import org.apache.lucene.index.SegmentWriteState;
import org.apache.lucene.store.Directory;
import org.apache.lucene.store.IOContext;
import org.apache.lucene.store.IndexInput;
import org.jspecify.annotations.Nullable;

/**
 * Stores float vectors once and page-aligned, beside short codes and a graph that links near ones.
 * Byte vectors go to Lucene's stock format. {@code docs/internals/vector-format.md} describes the
 * files.
 *
 * <p>It works in any {@link Directory}. Only a memory-mapped one lets vectors be prefetched, and
 * only non-compound segments keep them aligned. Lucene's own kNN queries work on it, and get exact
 * scores.
 */
public final class Winnow1VectorsFormat extends KnnVectorsFormat {
  /** The name that segments record, and by which Lucene finds this class. */
  public static final String NAME = "Winnow1";

  public static final int MAX_DIMENSIONS = 4096;
  public static final int DEFAULT_MAX_CONN = 16;
  public static final int DEFAULT_BEAM_WIDTH = 100;

  /** Around this size a scan of the codes costs as much as a walk at the default widths. */
  public static final int DEFAULT_GRAPH_THRESHOLD = 8192;

  /** Null for each field's default. */
  final @Nullable Integer bits;

  final int maxConn;
  final int beamWidth;
  final int graphThreshold;
  final Precision precision;

  /** Each field gets the {@linkplain #defaultBits default bits} for its dimensions. */
  public Winnow1VectorsFormat() {
    this(null, DEFAULT_MAX_CONN, DEFAULT_BEAM_WIDTH, DEFAULT_GRAPH_THRESHOLD, Precision.FLOAT32);
  }

  /**
   * @param bits 1, 2 or 4 for each dimension; more take more RAM and need fewer candidates
   */
  public Winnow1VectorsFormat(int bits) {
    this(bits, DEFAULT_MAX_CONN, DEFAULT_BEAM_WIDTH, DEFAULT_GRAPH_THRESHOLD);
  }

  /**
   * @param maxConn half the most links that a node may choose
   * @param beamWidth how widely a node's neighbours are looked for
   * @param graphThreshold segments with fewer vectors get no graph, and are scanned
   */
  public Winnow1VectorsFormat(int bits, int maxConn, int beamWidth, int graphThreshold) {
    this(bits, maxConn, beamWidth, graphThreshold, Precision.FLOAT32);
  }

  private Winnow1VectorsFormat(
      @Nullable Integer bits, int maxConn, int beamWidth, int graphThreshold, Precision precision) {
    super(NAME);
    if (bits != null && bits != 1 && bits != 2 && bits != 4) {
      throw new IllegalArgumentException("bits must be 1, 2 or 4, not " + bits);
    }
    if (maxConn < 2 || maxConn > 512) {
      throw new IllegalArgumentException("maxConn must be from 2 to 512, not " + maxConn);
    }
    if (beamWidth < 1 || beamWidth > 3200) {
      throw new IllegalArgumentException("beamWidth must be from 1 to 3200, not " + beamWidth);
    }
    if (graphThreshold < 0) {
      throw new IllegalArgumentException("graphThreshold must not be negative: " + graphThreshold);
    }
    this.bits = bits;
    this.maxConn = maxConn;
    this.beamWidth = beamWidth;
    this.graphThreshold = graphThreshold;
    this.precision = precision;
  }

  /**
   * The bits that bring a code nearest to 128 bytes, which is what 1,024 dimensions take at one
   * bit. A short code errs more, and each error costs reads from disk.
   */
  public static int defaultBits(int dimensions) {
    return dimensions <= 320 ? 4 : dimensions <= 704 ? 2 : 1;
  }

  /**
   * This format with full vectors stored at {@code precision}. Adding a vector that is out of its
   * range fails, so check each with {@link Precision#round} first.
   */
  public Winnow1VectorsFormat with(Precision precision) {
    return new Winnow1VectorsFormat(bits, maxConn, beamWidth, graphThreshold, precision);
  }

  @Override
  public KnnVectorsWriter fieldsWriter(SegmentWriteState state) throws IOException {
    return new Winnow1VectorsWriter(state, this);
  }

  @Override
  public KnnVectorsReader fieldsReader(SegmentReadState state) throws IOException {
    return new Winnow1VectorsReader(state);
  }

  @Override
  public int getMaxDimensions(String fieldName) {
    return MAX_DIMENSIONS;
  }

  @Override
  public String toString() {
    return "%s(bits=%s, maxConn=%d, beamWidth=%d, graphThreshold=%d, precision=%s)"
        .formatted(NAME, bits, maxConn, beamWidth, graphThreshold, precision);
  }

  /**
   * Whether a segment's vectors are in a version so old that every search scores them all. A merge
   * rewrites them. The segment must not be compound.
   */
  public static boolean isOutdated(SegmentInfo segment) throws IOException {
    for (String file : segment.files()) {
      if (IndexFileNames.matchesExtension(file, SegmentFile.META.extension)) {
        try (IndexInput in = segment.dir.openInput(file, IOContext.DEFAULT)) {
          int oldest = Format1Field.VERSION;
          return CodecUtil.checkHeader(in, SegmentFile.META.codec, oldest, SegmentFile.VERSION)
              == oldest;
        }
      }
    }
    return false;
  }
}
