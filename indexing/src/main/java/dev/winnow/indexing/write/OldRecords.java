package dev.winnow.indexing.write;

import dev.winnow.indexing.filter.IdGuard;
import dev.winnow.indexing.filter.RecordFilter;
import dev.winnow.indexing.model.Change;
import dev.winnow.indexing.model.CollectionSpec;
import dev.winnow.indexing.record.DocumentLayout;
import dev.winnow.indexing.record.FetchedRecord;
import dev.winnow.indexing.record.Ids;
import dev.winnow.indexing.record.LiveMatches;
import dev.winnow.indexing.record.RecordFetcher;
import dev.winnow.indexing.record.RecordPart;
import dev.winnow.indexing.record.RecordSizes;
import java.io.IOException;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;
import org.apache.lucene.index.CorruptIndexException;
import org.apache.lucene.index.IndexReader;
import org.apache.lucene.index.LeafReaderContext;
import org.apache.lucene.search.DocIdSetIterator;
import org.apache.lucene.search.IndexSearcher;
import org.apache.lucene.util.BitSetIterator;
import org.apache.lucene.util.IOConsumer;
import org.jspecify.annotations.Nullable;

/**
 * Reads the stored records that writes change, a bounded batch at a time. An instance serves the
 * patches of one list of writes, on one thread.
 */
final class OldRecords {
  /** Records fetched together: enough to overlap their reads. */
  private static final int BATCH_RECORDS = 32;

  /** Of text, metadata and token vectors. The record that passes it is its batch's last. */
  private static final int BATCH_BYTES = 512 << 10;

  /** A full batch, and then a record of the largest size. */
  private static final long MAX_BATCH_BYTES = BATCH_BYTES + (1 << 20);

  private static final long MAX_TOKEN_BYTES = (long) Float.BYTES * CollectionSpec.MAX_TOKEN_VALUES;

  /** A stored byte is held as a string, and again in the patched record and its log entry. */
  private static final int HEAP_PER_BYTE = 3;

  private final RecordFetcher fetcher;
  private final IndexSearcher view;
  private final List<? extends Change> writes;
  private final Predicate<String> isSuperseded;
  private final Map<String, FetchedRecord> batch = new HashMap<>();
  private int batchEnd;

  /** The batch holds a damaged record, so its records are read singly and only that one fails. */
  private boolean batchFailed;

  /** Skips the ids that are {@code isSuperseded}, whose latest version is not the view's. */
  OldRecords(
      RecordFetcher fetcher,
      IndexSearcher view,
      List<? extends Change> writes,
      Predicate<String> isSuperseded) {
    this.fetcher = fetcher;
    this.view = view;
    this.writes = writes;
    this.isSuperseded = isSuperseded;
  }

  /**
   * The heap that reading these writes' old records takes at one time. It goes by their sizes in a
   * recent view, so that many patches of small records still fit in one group.
   */
  static long estimateBytes(
      IndexReader recent, List<? extends Change> writes, CollectionSpec settings)
      throws IOException {
    Ids ids = new Ids(recent);
    RecordSizes sizes = new RecordSizes(recent, RecordPart.ALL);
    long bytes = 0;
    long records = 0;
    long maxBytes = MAX_BATCH_BYTES + (settings.tokenDimensions() > 0 ? MAX_TOKEN_BYTES : 0);
    for (Change write : writes) {
      if (write instanceof Change.Update) {
        records++;
        if (bytes < maxBytes) {
          int doc = ids.find(write.id());
          // A record that is newer than the view may be of any size.
          bytes += doc < 0 ? maxBytes : sizes.of(doc);
        }
      }
    }
    return HEAP_PER_BYTE * Math.min(bytes, maxBytes)
        + Math.min(records, BATCH_RECORDS) * settings.vectorBytes();
  }

  /**
   * Passes on the matching documents a few at a time, in ascending order, and returns their number.
   * Refuses a filter that is probably a slip.
   */
  static long forEachMatch(
      IndexReader reader, CollectionSpec settings, RecordFilter filter, IOConsumer<int[]> action)
      throws IOException {
    IdGuard.check(filter, reader);
    long count = 0;
    int[] batch = new int[BATCH_RECORDS];
    int filled = 0;
    long bytes = 0;
    RecordSizes sizes = new RecordSizes(reader, RecordPart.ALL);
    for (LeafReaderContext leaf : reader.leaves()) {
      var matches = DocumentLayout.matcher(leaf.reader(), settings, () -> {}).matches(filter);
      BitSetIterator docs = new BitSetIterator(LiveMatches.of(leaf, matches), 0);
      for (int doc = docs.nextDoc(); doc != DocIdSetIterator.NO_MORE_DOCS; doc = docs.nextDoc()) {
        count++;
        batch[filled++] = leaf.docBase + doc;
        bytes += sizes.of(leaf.docBase + doc);
        if (filled == batch.length || bytes >= BATCH_BYTES) {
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

  /**
   * The document of an id, or -1. The cursor is new, since damage may have upset an earlier one.
   */
  int find(String id) throws IOException {
    return new Ids(view.getIndexReader()).find(id);
  }

  /** The record that a write patches, or null if there is none. Writes must come in order. */
  @Nullable FetchedRecord get(int write) throws IOException {
    String id = writes.get(write).id();
    if (write >= batchEnd) {
      try {
        batchFailed = false;
        fetchFrom(write);
      } catch (CorruptIndexException e) {
        batchFailed = true;
      }
    }
    if (!batchFailed) {
      return batch.get(id);
    }
    int doc = find(id);
    return doc < 0 ? null : fetcher.fetch(view, new int[] {doc}, RecordPart.ALL).getFirst();
  }

  /** The number of records in memory. */
  int held() {
    return batch.size();
  }

  private void fetchFrom(int first) throws IOException {
    batch.clear(); // First, so that two batches are never held together.
    Ids ids = new Ids(view.getIndexReader());
    RecordSizes sizes = new RecordSizes(view.getIndexReader(), RecordPart.ALL);
    Set<Integer> docs = new TreeSet<>();
    long bytes = 0;
    batchEnd = first;
    while (batchEnd < writes.size() && docs.size() < BATCH_RECORDS && bytes < BATCH_BYTES) {
      if (writes.get(batchEnd++) instanceof Change.Update update
          && !isSuperseded.test(update.id())) {
        int doc = ids.find(update.id());
        if (doc >= 0 && docs.add(doc)) {
          bytes += sizes.of(doc);
        }
      }
    }
    if (!docs.isEmpty()) {
      int[] sorted = docs.stream().mapToInt(Integer::intValue).toArray();
      for (FetchedRecord record : fetcher.fetch(view, sorted, RecordPart.ALL)) {
        batch.put(record.id(), record);
      }
    }
  }
}
