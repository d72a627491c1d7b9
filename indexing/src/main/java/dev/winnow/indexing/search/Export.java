package dev.winnow.indexing.search;

import dev.winnow.indexing.filter.RecordFilter;
import dev.winnow.indexing.model.CollectionSpec;
import dev.winnow.indexing.record.ExportFormat;
import dev.winnow.indexing.record.FetchedRecord;
import dev.winnow.indexing.record.RecordFetcher;
import dev.winnow.indexing.record.RecordPart;
import dev.winnow.indexing.record.RecordSizes;
import dev.winnow.indexing.record.VectorEncoding;
import dev.winnow.rerank.DocFilter;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.apache.lucene.index.LeafReaderContext;
import org.apache.lucene.util.Bits;
import org.jspecify.annotations.Nullable;

/**
 * Streams the matching records of a view as NDJSON, segment by segment and in batches of a bounded
 * size, so in memory that does not grow with their number. For one thread.
 */
public final class Export {
  /** Enough for the reads of a batch to overlap. The record that passes it is the batch's last. */
  static final int BATCH_BYTES = 512 << 10;

  /** Roughly a record's objects and its id. */
  private static final int RECORD_BYTES = 512;

  private static final int BUFFER_BYTES = 64 << 10;

  /**
   * A batch may end in a record of the largest size, and its strings may take two bytes for each.
   * That record's line is built in an array that doubles, and then copied.
   */
  private static final long HEAP_BYTES =
      2L * BATCH_BYTES + 5L * ExportFormat.MAX_RECORD_BYTES + BUFFER_BYTES;

  /** A record's token vectors as stored, as floats, and as the bytes to encode. */
  private static final long TOKEN_HEAP_BYTES = 3L * Float.BYTES * CollectionSpec.MAX_TOKEN_VALUES;

  private final ReadContext read;
  private final RecordFetcher fetcher;
  private final @Nullable DocFilter matcher;
  private final RecordSizes sizes;
  private int nextDoc;

  /** Reads with {@code fetcher}, so that an export's cold reads do not make searches prefetch. */
  public Export(ReadContext read, RecordFetcher fetcher, RecordFilter filter) {
    this.read = read;
    this.fetcher = fetcher;
    matcher = read.matcher(filter);
    sizes = new RecordSizes(read.reader(), RecordPart.ALL);
  }

  /** Some whole records, or none at the end. */
  public List<FetchedRecord> next() throws IOException {
    IntStream.Builder docs = IntStream.builder();
    long bytes = 0;
    while (bytes == 0 && nextDoc < read.reader().maxDoc()) {
      read.yieldOrAbort();
      LeafReaderContext leaf = read.leafOf(nextDoc);
      Bits matches = matcher == null ? null : matcher.matches(leaf);
      Bits live = leaf.reader().getLiveDocs();
      for (; nextDoc < leaf.docBase + leaf.reader().maxDoc() && bytes < BATCH_BYTES; nextDoc++) {
        int doc = nextDoc - leaf.docBase;
        if ((matches == null || matches.get(doc)) && (live == null || live.get(doc))) {
          docs.add(nextDoc);
          bytes += RECORD_BYTES + read.settings().vectorBytes() + sizes.of(nextDoc);
        }
      }
    }
    return fetcher.fetch(
        read.searcher(), docs.build().toArray(), RecordPart.ALL, read.newContext());
  }

  /**
   * Writes the batches until one is empty, and flushes. All memory is charged before the first
   * byte, so a refusal never cuts an export short.
   *
   * @return the number of records
   * @throws UncheckedIOException if the stream fails; a plain one would pass for a failed read
   */
  public static long write(
      ReadContext read,
      Supplier<List<FetchedRecord>> batches,
      VectorEncoding encoding,
      OutputStream out) {
    long tokenBytes = read.settings().tokenDimensions() > 0 ? TOKEN_HEAP_BYTES : 0;
    read.reserve(HEAP_BYTES + tokenBytes + read.bitSetBytes());
    OutputStream buffered = new BufferedOutputStream(out, BUFFER_BYTES);
    long count = 0;
    try {
      for (int written; (written = write(batches.get(), encoding, buffered)) > 0; ) {
        count += written;
      }
      buffered.flush();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return count;
  }

  private static int write(List<FetchedRecord> batch, VectorEncoding encoding, OutputStream out)
      throws IOException {
    for (FetchedRecord record : batch) {
      ExportFormat.write(record, encoding, out);
      out.write('\n');
    }
    return batch.size();
  }
}
