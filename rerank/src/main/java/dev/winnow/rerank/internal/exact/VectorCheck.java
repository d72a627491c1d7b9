package dev.winnow.rerank.internal.exact;

import java.io.IOException;
import org.apache.lucene.index.CorruptIndexException;
import org.apache.lucene.store.IndexInput;
import org.jspecify.annotations.Nullable;

/** Tells whether a segment's full vectors are as they were written. Thread-safe. */
public final class VectorCheck {
  private final PagedFile wholeFile;
  private final @Nullable PagedFile seals;
  private boolean checked;
  private @Nullable CorruptIndexException failure;

  /**
   * @param seals null in format version 1, where only the whole file has a checksum
   */
  public VectorCheck(PagedFile wholeFile, @Nullable PagedFile seals) {
    this.wholeFile = wholeFile;
    this.seals = seals;
  }

  /** The file of the {@link Seals}, by slot, or null if there are none. */
  public @Nullable PagedFile seals() {
    return seals;
  }

  /** Throws {@link CorruptIndexException} unless the bytes read from a slot are the right ones. */
  void verify(int slot, int doc, byte[] stored) throws IOException {
    if (seals == null) {
      verifyWholeFile();
      return;
    }
    IndexInput cursor = seals.newCursor();
    cursor.seek((long) slot * Seals.BYTES);
    if (cursor.readLong() != Seals.of(doc, stored)) {
      throw new CorruptIndexException(
          "the vector of document " + doc + " does not match its checksum", wholeFile.newCursor());
    }
  }

  /** It reads the whole file, so the answer is kept for as long as the segment is open. */
  private synchronized void verifyWholeFile() throws IOException {
    if (!checked) {
      try {
        wholeFile.verifyChecksum();
      } catch (CorruptIndexException e) {
        failure = e;
      }
      checked = true;
    }
    if (failure != null) {
      throw new CorruptIndexException(
          failure.getOriginalMessage(), failure.getResourceDescription(), failure);
    }
  }
}
