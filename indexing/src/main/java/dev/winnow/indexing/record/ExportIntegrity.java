package dev.winnow.indexing.record;

import dev.winnow.indexing.columns.Column;
import java.io.IOException;
import org.apache.lucene.index.CodecReader;
import org.apache.lucene.index.LeafReader;

/** Verifies what an export depends on and a fetch of its records would not verify. */
public final class ExportIntegrity {
  private ExportIntegrity() {}

  /**
   * Precedes the export of a segment.
   *
   * @param filtered whether its indexes choose the records, so that damage there would drop some
   * @throws CorruptIndexException if a file fails its checksum
   */
  public static void verify(LeafReader leaf, boolean filtered) throws IOException {
    CodecReader segment = (CodecReader) leaf;
    if (filtered) {
      verifyIndexes(leaf);
    }
    Column ids = Column.of(leaf, DocumentLayout.ID);
    if (ids != null && !ids.checksumsEachValue()) {
      // A fetch verifies a first-version file once, and may have done so before the damage.
      segment.getDocValuesReader().checkIntegrity();
      segment.getVectorReader().checkIntegrity();
    }
  }

  /** Verifies the terms, postings and points by which a filter chooses a segment's records. */
  public static void verifyIndexes(LeafReader leaf) throws IOException {
    CodecReader segment = (CodecReader) leaf;
    segment.getPostingsReader().checkIntegrity();
    if (segment.getPointsReader() != null) {
      segment.getPointsReader().checkIntegrity();
    }
  }
}
