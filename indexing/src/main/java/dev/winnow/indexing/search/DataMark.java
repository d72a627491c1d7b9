package dev.winnow.indexing.search;

import org.apache.lucene.index.FilterLeafReader;
import org.apache.lucene.index.IndexReader;
import org.apache.lucene.index.LeafReaderContext;
import org.apache.lucene.index.SegmentReader;

/**
 * Enough of a collection's state to tell later, also after a restart, how much it has changed.
 * Lucene numbers segments in the order that it writes them, so a record in a later segment is new,
 * was replaced, or has been given another code and other links by a merge.
 */
public record DataMark(long newestSegment, long records) {
  /** The share of the records that must differ before a measurement is out of date. */
  private static final double ENOUGH_CHANGE = 0.25;

  public static DataMark of(IndexReader reader) {
    long newest = reader.leaves().stream().mapToLong(DataMark::number).max().orElse(-1);
    return new DataMark(newest, reader.numDocs());
  }

  private static long number(LeafReaderContext leaf) {
    String name = ((SegmentReader) FilterLeafReader.unwrap(leaf.reader())).getSegmentName();
    return Long.parseLong(name.substring(1), Character.MAX_RADIX);
  }

  /** Whether so much has been written, merged or deleted since that recall may differ. */
  public boolean isOutdatedBy(IndexReader reader) {
    long unchanged =
        reader.leaves().stream()
            .filter(leaf -> number(leaf) <= newestSegment)
            .mapToLong(leaf -> leaf.reader().numDocs())
            .sum();
    return unchanged < (1 - ENOUGH_CHANGE) * Math.max(records, reader.numDocs());
  }
}
