package dev.winnow.indexing.search;

import dev.winnow.indexing.record.DocumentLayout;
import dev.winnow.indexing.record.FetchedRecord;
import dev.winnow.indexing.record.LeafColumns;
import dev.winnow.indexing.record.RecordPart;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;

/**
 * Pages through records by id. A page is named by an id and not by a place in the index, so the
 * server keeps nothing between pages, and writes and merges cannot shift the records that remain.
 */
public final class Listing {
  /** A page of large records ends early, so that a pass never fails on the size of a reply. */
  static final long MAX_PAGE_BYTES = 16 << 20;

  private Listing() {}

  public static ListOutcome page(CollectionSearcher searcher, ListSpec request) {
    return searcher.read(null, view -> page(view, request));
  }

  private static ListOutcome page(ReadContext view, ListSpec request) throws IOException {
    // One more than the page tells whether there is a next.
    int[] docs = new FirstIds(view, request.after(), request.limit() + 1).among(request.filter());
    int size = howManyFit(view, docs, request);
    List<FetchedRecord> records =
        view.records(Arrays.copyOf(docs, size), request.include(), PrefetchMode.ADAPTIVE);
    return new ListOutcome(records, size < docs.length ? records.getLast().id() : null);
  }

  private static int howManyFit(ReadContext view, int[] docs, ListSpec request) throws IOException {
    LeafColumns bodies = new LeafColumns(view.reader(), DocumentLayout.BODY);
    boolean withBody = RecordPart.needBody(request.include());
    int vector = request.include().contains(RecordPart.VECTOR) ? view.settings().vectorBytes() : 0;
    int limit = Math.min(docs.length, request.limit());
    int size = 0;
    for (long bytes = 0; size < limit && bytes < MAX_PAGE_BYTES; size++) {
      bytes += vector + (withBody ? bodies.length(docs[size]) : 0);
    }
    return size;
  }
}
