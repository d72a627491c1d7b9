package dev.winnow.rerank.read;

import dev.winnow.rerank.internal.disk.PagedFile;
import java.io.IOException;
import org.apache.lucene.store.IndexInput;

/** An index file that is read in scattered ranges. Thread-safe; valid while its input is open. */
public final class RangeFile {
  private final PagedFile pages;

  /**
   * Borrows {@code input}, whose mapping gets the advice that suits scattered reads. So open the
   * file a second time for reading it from end to end.
   */
  public RangeFile(IndexInput input) throws IOException {
    pages = new PagedFile(input);
    pages.expectReads(/* prefetched= */ false);
  }

  /** A new cursor, for one thread. Its reads get the advice that a {@link RangeReader} last set. */
  public IndexInput newCursor() {
    return pages.newCursor();
  }

  PagedFile pages() {
    return pages;
  }
}
