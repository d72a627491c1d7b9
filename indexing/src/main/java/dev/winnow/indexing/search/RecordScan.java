package dev.winnow.indexing.search;

import dev.winnow.indexing.filter.RecordFilter;
import dev.winnow.indexing.record.FetchedRecord;
import dev.winnow.indexing.record.RecordFetcher;
import dev.winnow.indexing.record.RecordPart;
import dev.winnow.indexing.record.RecordSizes;
import dev.winnow.rerank.DocFilter;
import java.io.IOException;
import java.util.Iterator;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.lucene.index.LeafReaderContext;
import org.apache.lucene.util.Bits;
import org.jspecify.annotations.Nullable;

/**
 * Reads every matching record of a view, segment by segment and in batches of a bounded size. For
 * one thread.
 */
public final class RecordScan {
  /** Enough for the reads of a batch to overlap. The record that passes it is the batch's last. */
  static final int BATCH_BYTES = 512 << 10;

  /** Roughly a record's objects and its id. */
  private static final int RECORD_BYTES = 512;

  private final ReadContext read;
  private final RecordFetcher fetcher;
  private final @Nullable DocFilter matcher;
  private final RecordSizes sizes;
  private final Iterator<LeafReaderContext> leaves;
  private @Nullable LeafReaderContext leaf;
  private int nextDoc;

  /** Reads with {@code fetcher}, so that a scan's cold reads do not make searches prefetch. */
  public RecordScan(ReadContext read, RecordFetcher fetcher, RecordFilter filter) {
    this.read = read;
    this.fetcher = fetcher;
    matcher = read.matcher(filter);
    sizes = new RecordSizes(read.reader(), RecordPart.ALL);
    leaves = read.reader().leaves().iterator();
  }

  /** Some whole records, or none at the end. */
  public List<FetchedRecord> next() throws IOException {

    int[] docs = leaf == null ? new int[0] : nextDocs(leaf);
    while (docs.length == 0 && leaves.hasNext()) {
      read.yieldOrAbort();
      leaf = leaves.next();
      nextDoc = 0;
      docs = nextDocs(leaf);
    }
    return fetcher.fetch(read.searcher(), docs, RecordPart.ALL, read.newContext());
  }

  private int[] nextDocs(LeafReaderContext segment) throws IOException {
    Bits matches = matcher == null ? null : matcher.matches(segment);
    Bits live = segment.reader().getLiveDocs();
    IntStream.Builder docs = IntStream.builder();
    for (long bytes = 0; nextDoc < segment.reader().maxDoc() && bytes < BATCH_BYTES; nextDoc++) {
      if ((matches == null || matches.get(nextDoc)) && (live == null || live.get(nextDoc))) {
        int doc = segment.docBase + nextDoc;
        docs.add(doc);
        bytes += RECORD_BYTES + read.settings().vectorBytes() + sizes.of(doc);
      }
    }
    return docs.build().toArray();
  }
}
