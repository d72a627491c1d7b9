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

  public static DataMark of(IndexReader reader) {
    long newest = reader.leaves().stream().mapToLong(DataMark::number).max().orElse(-1);
    return new DataMark(newest, reader.numDocs());
  }

  private static long number(LeafReaderContext leaf) {
    String name = ((SegmentReader) FilterLeafReader.unwrap(leaf.reader())).getSegmentName();
    return Long.parseLong(name, 1, name.length(), Character.MAX_RADIX);
  }

  /** The share of the records that have been written, merged or deleted since. */
  public double changedShare(IndexReader reader) {
    long unchanged = 0;
    for (LeafReaderContext leaf : reader.leaves()) {
      unchanged += number(leaf) <= newestSegment ? leaf.reader().numDocs() : 0;
    }
    return 1 - (double) unchanged / Math.max(1, Math.max(records, reader.numDocs()));
  }
}
