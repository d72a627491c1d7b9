package dev.winnow.indexing.record;

import dev.winnow.indexing.backward.Format1Columns;
import dev.winnow.rerank.read.RangeFile;
import java.io.Closeable;
import java.io.IOException;
import org.apache.lucene.index.CorruptIndexException;
import org.apache.lucene.store.Directory;
import org.apache.lucene.store.IOContext;
import org.apache.lucene.store.IndexInput;
import org.apache.lucene.util.BytesRef;
import org.apache.lucene.util.IOUtils;
import org.jspecify.annotations.Nullable;

/**
 * The file of values, mapped twice because advice belongs to a mapping: a search's fault should
 * read one page, and a merge wants the kernel to read ahead. Thread-safe.
 */
final class DataFile implements Closeable {
  static final int OLDEST_VERSION = Format1Columns.VERSION;

  private final IndexInput sequential;
  private final IndexInput random;
  private final RangeFile ranges;

  /** Reads the values instead, if the file is of the oldest version. */
  private final @Nullable Format1Columns backward;

  DataFile(Directory directory, String name, IOContext context, int version) throws IOException {
    sequential = directory.openInput(name, context);
    IndexInput second = null;
    try {
      second = directory.openInput(name, context);
      ranges = new RangeFile(second);
    } catch (Throwable e) {
      IOUtils.closeWhileHandlingException(sequential, second);
      throw e;
    }
    random = second;
    backward =
        version == OLDEST_VERSION
            ? new Format1Columns(() -> VerifiedInput.of(sequentialCursor()))
            : null;
  }

  IndexInput sequentialCursor() {
    return sequential.clone();
  }

  RangeFile ranges() {
    return ranges;
  }

  /** The length of a value that takes this many bytes of the file. */
  int valueLength(int storedLength) {
    return storedLength == 0 || backward != null ? storedLength : storedLength - Integer.BYTES;
  }

  /** Fills {@code value} with a document's bytes, and verifies them. */
  void read(IndexInput cursor, long offset, int doc, BytesRef value) throws IOException {
    if (backward != null) {
      backward.read(offset, value.bytes, value.length);
      return;
    }
    cursor.seek(offset);
    cursor.readBytes(value.bytes, 0, value.length);
    if (cursor.readInt() != Winnow1ColumnsFormat.checksum(value, doc)) {
      throw new CorruptIndexException(
          "a record's text, metadata or token data fails its checksum", cursor);
    }
  }

  @Override
  public void close() throws IOException {
    IOUtils.close(sequential, random);
  }
}
