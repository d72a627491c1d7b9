package dev.winnow.indexing.columns;

import dev.winnow.rerank.read.RangeFile;
import java.io.Closeable;
import java.io.IOException;
import org.apache.lucene.codecs.CodecUtil;
import org.apache.lucene.index.CorruptIndexException;
import org.apache.lucene.store.Directory;
import org.apache.lucene.store.IOContext;
import org.apache.lucene.store.IndexInput;
import org.apache.lucene.util.IOUtils;
import org.jspecify.annotations.Nullable;

/**
 * The file of values, mapped twice because advice belongs to a mapping: merges want the kernel to
 * read ahead, and a search wants a fault to read one page. Thread-safe.
 */
final class DataFile implements Closeable {
  private final IndexInput sequential;
  private final IndexInput random;
  private final RangeFile ranges;
  private final boolean checksumsEachValue;

  /** What is known of the file as a whole. Written under this object's monitor. */
  private volatile boolean verified;

  private @Nullable CorruptIndexException damage;

  DataFile(Directory directory, String name, IOContext context, boolean checksumsEachValue)
      throws IOException {
    this.checksumsEachValue = checksumsEachValue;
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

  boolean checksumsEachValue() {
    return checksumsEachValue;
  }

  /** Checks the file against its footer, unless that has been done since it was opened. */
  void verifyWholeOnce() throws IOException {
    if (!verified) {
      synchronized (this) {
        if (!verified) {
          verifyWhole();
        }
      }
    }
  }

  /**
   * Checks the file against its footer. A failure is remembered, so reads do not each repeat it.
   */
  synchronized void verifyWhole() throws IOException {
    if (damage != null) {
      throw new CorruptIndexException(damage.getOriginalMessage(), damage.getResourceDescription());
    }
    try {
      CodecUtil.checksumEntireFile(sequentialCursor());
      verified = true;
    } catch (CorruptIndexException e) {
      damage = e;
      verified = false;
      throw e;
    }
  }

  @Override
  public void close() throws IOException {
    IOUtils.close(sequential, random);
  }
}
