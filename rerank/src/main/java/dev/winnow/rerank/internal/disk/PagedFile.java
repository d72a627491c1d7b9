package dev.winnow.rerank.internal.disk;

import dev.winnow.rerank.os.PageCache;
import dev.winnow.rerank.os.ReadAhead;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.channels.ClosedChannelException;
import java.util.function.Consumer;
import org.apache.lucene.codecs.CodecUtil;
import org.apache.lucene.index.CorruptIndexException;
import org.apache.lucene.store.BufferedChecksumIndexInput;
import org.apache.lucene.store.ChecksumIndexInput;
import org.apache.lucene.store.FilterIndexInput;
import org.apache.lucene.store.IndexInput;
import org.apache.lucene.store.MemorySegmentAccessInput;
import org.jspecify.annotations.Nullable;

/**
 * A stretch of an index file, seen as memory pages. Page 0 holds the stretch's first byte, which in
 * a compound file may lie anywhere in it. Thread-safe; valid while the input is open.
 */
public final class PagedFile {
  private static final int PAGE = PageCache.pageSize();

  private static final int STEP_BYTES = 1 << 20;

  private final IndexInput input;

  private final @Nullable MemorySegmentAccessInput mapping;
  private final int firstByteInPage;
  private final long length;

  /** What the kernel was last told. Written under this object's lock. */
  private volatile Advice advice = Advice.UNKNOWN;

  private enum Advice {
    UNKNOWN,
    NORMAL,
    RANDOM
  }

  /** Borrows {@code input}, and never moves its file pointer. */
  public PagedFile(IndexInput input) throws IOException {
    this.input = input;
    this.length = input.length();
    this.mapping =
        FilterIndexInput.unwrapOnlyTest(input) instanceof MemorySegmentAccessInput access
            ? access
            : null;
    MemorySegment first = length == 0 ? null : slice(0, 1);
    this.firstByteInPage = first == null ? 0 : (int) (first.address() % PAGE);
  }

  /** A new cursor, for reading what {@link #slice} cannot give. */
  public IndexInput newCursor() {
    return input.clone();
  }

  /**
   * Tells the kernel whether the scattered reads that follow have been prefetched.
   *
   * <p>Those that have not get {@code MADV_RANDOM}, so that a fault reads one page and not its
   * neighbours. But under that advice the kernel does not note that a page is in use, and evicts a
   * favourite as soon as one that was read only once. So it is lifted while reads are prefetched,
   * which they are whenever memory is short. The last caller decides for all threads; a read that
   * gets the other advice is merely slower.
   */
  public void expectReads(boolean prefetched) throws IOException {
    Advice wanted = prefetched ? Advice.NORMAL : Advice.RANDOM;
    if (advice != wanted) {
      synchronized (this) {
        forEachMapped(0, length, prefetched ? PageCache::adviseNormal : PageCache::adviseRandom);
        advice = wanted;
      }
    }
  }

  @Override
  public String toString() {
    return input.toString();
  }

  public long length() {
    return length;
  }

  /** The bytes in place, or null if the file is not mapped or they span two mappings. */
  public @Nullable MemorySegment slice(long offset, long bytes) throws IOException {
    return mapping == null ? null : mapping.segmentSliceOrNull(offset, bytes);
  }

  public long pageOf(long offset) {
    return (firstByteInPage + offset) / PAGE;
  }

  /** The offset of the first byte of the stretch that lies in {@code page} or later. */
  public long offsetOf(long page) {
    return Math.clamp(page * PAGE - firstByteInPage, 0, length());
  }

  /**
   * Starts reading a range from disk, at the latest when {@code batch} is closed.
   *
   * @return false if there is no way to tell the kernel, and the directory was only given a hint
   */
  public boolean willNeed(long from, long to, ReadAhead batch) throws IOException {
    if (mapping != null) {
      forEachMapped(from, to, batch::add);
    } else if (from < to) {
      newCursor().prefetch(from, to - from);
    }
    return mapping != null && PageCache.isSupported();
  }

  /** Whether a range is known to be in RAM. */
  public boolean isResident(long from, long to) throws IOException {
    MemorySegment range = slice(from, to - from);
    return range != null && PageCache.residentBytes(range) == range.byteSize();
  }

  /** Passes on the mapped parts of a range, splitting it where Lucene's mappings meet. */
  public void forEachMapped(long from, long to, Consumer<MemorySegment> action) throws IOException {
    if (mapping == null || from >= to) {
      return;
    }
    MemorySegment whole = slice(from, to - from);
    long firstPage = pageOf(from);
    long lastPage = pageOf(to - 1);
    if (whole != null) {
      action.accept(whole);
    } else if (firstPage < lastPage) {
      long middle = offsetOf((firstPage + lastPage + 1) / 2);
      forEachMapped(from, middle, action);
      forEachMapped(middle, to, action);
    }
  }

  /** Fills {@code target} with the bytes from {@code offset} on, and returns it. */
  public MemorySegment copy(long offset, MemorySegment target) throws IOException {
    IndexInput cursor = newCursor();
    cursor.seek(offset);
    byte[] buffer = new byte[(int) Math.min(target.byteSize(), 1 << 16)];
    for (long at = 0; at < target.byteSize(); at += buffer.length) {
      int bytes = (int) Math.min(buffer.length, target.byteSize() - at);
      cursor.readBytes(buffer, 0, bytes);
      MemorySegment.copy(buffer, 0, target, ValueLayout.JAVA_BYTE, at, bytes);
    }
    return target;
  }

  /** Copies all of it to {@code target}, and lets go of the pages, which are not read again. */
  public MemorySegment moveTo(MemorySegment target) throws IOException {
    copy(0, target);
    forEachMapped(0, length, PageCache::release);
    return target;
  }

  /**
   * Checks a whole file against its footer. It reads ahead by itself, because under random advice
   * the kernel would fetch one page at a time.
   */
  public void verifyChecksum() throws IOException {
    long end = length() - CodecUtil.footerLength();
    if (end < 0) {
      throw new CorruptIndexException("the file is too short to have a footer", input);
    }
    IndexInput cursor = newCursor();
    cursor.seek(0);
    ChecksumIndexInput checked = new BufferedChecksumIndexInput(cursor);
    forEachMapped(0, Math.min(end, STEP_BYTES), PageCache::willNeed);
    for (long at = 0; at < end; at += STEP_BYTES) {
      forEachMapped(at + STEP_BYTES, Math.min(end, at + 2L * STEP_BYTES), PageCache::willNeed);
      checked.seek(Math.min(end, at + STEP_BYTES));
    }
    CodecUtil.checkFooter(checked);
  }

  /**
   * For a caller that takes a failed read for a bad sector. An interrupt closes the file, and then
   * every read fails although the disk is sound.
   */
  public static void rethrowIfClosed(IOException failure) throws IOException {
    if (failure instanceof ClosedChannelException
        || failure.getCause() instanceof ClosedChannelException) {
      throw failure;
    }
  }
}
