package dev.winnow.indexing.columns;

import dev.winnow.rerank.read.RangeFile;
import java.io.Closeable;
import java.io.IOException;
import org.apache.lucene.store.Directory;
import org.apache.lucene.store.IOContext;
import org.apache.lucene.store.IndexInput;
import org.apache.lucene.util.IOUtils;

/**
 * The file of values, mapped twice because advice belongs to a mapping: merges want the kernel to
 * read ahead, and a search wants a fault to read one page. Thread-safe.
 */
final class DataFile implements Closeable {
  private final IndexInput sequential;
  private final IndexInput random;
  private final RangeFile ranges;

  DataFile(Directory directory, String name, IOContext context) throws IOException {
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
  }

  IndexInput sequentialCursor() {
    return sequential.clone();
  }

  RangeFile ranges() {
    return ranges;
  }

  @Override
  public void close() throws IOException {
    IOUtils.close(sequential, random);
  }
}
