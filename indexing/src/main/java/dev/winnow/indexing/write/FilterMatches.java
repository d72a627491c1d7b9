package dev.winnow.indexing.write;

import dev.winnow.indexing.filter.IdGuard;
import dev.winnow.indexing.filter.RecordFilter;
import dev.winnow.indexing.record.DocumentLayout;
import dev.winnow.indexing.record.LeafColumns;
import dev.winnow.indexing.record.LiveMatches;
import java.io.IOException;
import java.util.Arrays;
import org.apache.lucene.index.IndexReader;
import org.apache.lucene.index.LeafReaderContext;
import org.apache.lucene.search.DocIdSetIterator;
import org.apache.lucene.util.BitSetIterator;
import org.apache.lucene.util.IOConsumer;

/** Finds the records that a change by filter is to touch, in one bit for each of a segment's. */
final class FilterMatches {
  private FilterMatches() {}

  /**
   * Passes on the matching documents a few at a time, in ascending order, and returns their number.
   * Refuses a filter that is probably a slip.
   */
  static long forEachBatch(IndexReader reader, RecordFilter filter, IOConsumer<int[]> action)
      throws IOException {
    IdGuard.check(filter, reader);
    long count = 0;
    int[] batch = new int[OldRecords.BATCH_RECORDS];
    int filled = 0;
    long bytes = 0;
    LeafColumns bodies = new LeafColumns(reader, DocumentLayout.BODY);
    for (LeafReaderContext leaf : reader.leaves()) {
      var matches = DocumentLayout.matcher(leaf.reader(), () -> {}).matches(filter);
      BitSetIterator docs = new BitSetIterator(LiveMatches.of(leaf, matches), 0);
      for (int doc = docs.nextDoc(); doc != DocIdSetIterator.NO_MORE_DOCS; doc = docs.nextDoc()) {
        count++;
        batch[filled++] = leaf.docBase + doc;
        bytes += bodies.length(leaf.docBase + doc);
        if (filled == batch.length || bytes >= OldRecords.BATCH_BYTES) {
          action.accept(Arrays.copyOf(batch, filled));
          filled = 0;
          bytes = 0;
        }
      }
    }
    if (filled > 0) {
      action.accept(Arrays.copyOf(batch, filled));
    }
    return count;
  }
}
