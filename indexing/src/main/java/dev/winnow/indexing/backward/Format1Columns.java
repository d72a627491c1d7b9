package dev.winnow.indexing.backward;

import java.io.IOException;
import org.apache.lucene.index.CorruptIndexException;
import org.apache.lucene.store.IndexInput;
import org.apache.lucene.util.IOSupplier;
import org.jspecify.annotations.Nullable;

/**
 * The values of one format 1 segment. Ids and offsets are stored as they are today, but a value on
 * disk has no checksum of its own, so the whole file is verified before the first is read.
 * Thread-safe.
 */
public final class Format1Columns {
  /** The version in the headers of its files. */
  public static final int VERSION = 0;

  private final IOSupplier<IndexInput> verifier;
  private @Nullable IndexInput verified;
  private @Nullable CorruptIndexException damage;

  /** Calls {@code verifier} at the first read. It checks the file of values and opens it. */
  public Format1Columns(IOSupplier<IndexInput> verifier) {
    this.verifier = verifier;
  }

  /** Fills the start of {@code value} from this offset in the file of values. */
  public void read(long offset, byte[] value, int length) throws IOException {
    IndexInput in = newCursor();
    in.seek(offset);
    in.readBytes(value, 0, length);
  }

  /** A failure is remembered, so that each read of a damaged file does not read all of it again. */
  private synchronized IndexInput newCursor() throws IOException {
    if (damage != null) {
      throw new CorruptIndexException(damage.getOriginalMessage(), damage.getResourceDescription());
    }
    if (verified == null) {
      try {
        verified = verifier.get();
      } catch (CorruptIndexException e) {
        damage = e;
        throw e;
      }
    }
    return verified.clone();
  }
}
