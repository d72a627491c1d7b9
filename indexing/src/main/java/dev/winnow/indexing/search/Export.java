package dev.winnow.indexing.search;

import dev.winnow.indexing.model.CollectionSpec;
import dev.winnow.indexing.record.ExportFormat;
import dev.winnow.indexing.record.FetchedRecord;
import dev.winnow.indexing.record.VectorEncoding;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.function.Supplier;

/** Streams records as NDJSON, in memory that does not grow with their number. */
public final class Export {
  private static final int BUFFER_BYTES = 64 << 10;

  /**
   * A batch may end in a record of the largest size, and its strings may take two bytes for each.
   * That record's line is built in an array that doubles, and then copied.
   */
  private static final long HEAP_BYTES =
      2L * (RecordScan.BATCH_BYTES + ExportFormat.MAX_RECORD_BYTES)
          + 3L * ExportFormat.MAX_RECORD_BYTES
          + BUFFER_BYTES;

  /** A record's token vectors as stored, as floats, and as the bytes to encode. */
  private static final long TOKEN_HEAP_BYTES = 3L * Float.BYTES * CollectionSpec.MAX_TOKEN_VALUES;

  private Export() {}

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
    long matchBytes = read.reader().maxDoc() / Byte.SIZE;
    long tokenBytes = read.settings().tokenDimensions() > 0 ? TOKEN_HEAP_BYTES : 0;
    read.reserve(HEAP_BYTES + tokenBytes + matchBytes);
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
