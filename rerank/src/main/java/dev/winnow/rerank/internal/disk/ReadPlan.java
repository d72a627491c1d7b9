package dev.winnow.rerank.internal.disk;

import dev.winnow.rerank.os.PageCache;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.apache.lucene.util.ArrayUtil;
import org.jspecify.annotations.Nullable;

/**
 * Turns reads, given in file order, into a list of pages, which are numbered from zero. No page is
 * listed twice: repeats would fill the device's queue and hide the pages that are really missing.
 * Adjacent pages of a file are a <em>run</em>.
 *
 * <pre>
 *   reads   a a   b b b         c   d d
 *   pages  | 0 | 1 | 2 |   |   | 3 | 4 |
 *   runs   [-----------]       [-------]
 * </pre>
 */
public final class ReadPlan {
  /** Longer runs gain nothing at the device. */
  private static final int MAX_RUN_PAGES = Math.max(1, (128 << 10) / PageCache.pageSize());

  private final List<PagedFile> files = new ArrayList<>();

  // For each page: the first byte that is read in it, and the numbers of its file and its run.
  private long[] offsets;
  private int[] fileOf;
  private int[] runOf;

  private int[] pagesNeeded;
  private int reads;
  private int pages;
  private int runs;
  private int runStart;
  private int longestRead;

  /** Keeps loads that only touch pages from being optimized away. */
  @SuppressWarnings("UnusedVariable")
  private int touched;

  public ReadPlan(int expectedReads) {
    this.offsets = new long[expectedReads];
    this.fileOf = new int[expectedReads];
    this.runOf = new int[expectedReads];
    this.pagesNeeded = new int[expectedReads];
  }

  /**
   * Adds the next read. Those of one file come together, in ascending order, and may overlap.
   *
   * @param file null if the read cannot be prefetched
   */
  @SuppressWarnings("ReferenceEquality")
  public void add(@Nullable PagedFile file, long offset, int bytes) {
    if (file != null && bytes > 0) {
      long listed = -2; // the last of the file's pages so far, or one that none is adjacent to
      if (files.isEmpty() || files.getLast() != file) {
        files.add(file);
      } else {
        listed = file.pageOf(offsets[pages - 1]);
      }
      long last = file.pageOf(offset + bytes - 1);
      for (long page = Math.max(file.pageOf(offset), listed + 1); page <= last; listed = page++) {
        addPage(Math.max(offset, file.offsetOf(page)), page == listed + 1);
      }
    }
    longestRead = Math.max(longestRead, bytes);
    if (reads == pagesNeeded.length) {
      pagesNeeded = ArrayUtil.grow(pagesNeeded);
    }
    pagesNeeded[reads++] = pages;
  }

  private void addPage(long offset, boolean adjacent) {
    if (pages == offsets.length) {
      offsets = ArrayUtil.grow(offsets, 2 * pages + 1);
      fileOf = Arrays.copyOf(fileOf, offsets.length);
      runOf = Arrays.copyOf(runOf, offsets.length);
    }
    if (!adjacent || pages - runStart == MAX_RUN_PAGES) {
      runStart = pages;
      runs++;
    }
    offsets[pages] = offset;
    fileOf[pages] = files.size() - 1;
    runOf[pages++] = runs;
  }

  int reads() {
    return reads;
  }

  int pages() {
    return pages;
  }

  /** In bytes. */
  int longestRead() {
    return longestRead;
  }

  /** How many pages it takes to cover the first {@code count} reads. */
  int pagesCovering(int count) {
    return count == 0 ? 0 : pagesNeeded[count - 1];
  }

  /** How many runs the pages {@code from} to {@code to}, exclusive, lie in. */
  int runs(int from, int to) {
    return from == to ? 0 : runOf[to - 1] - runOf[from] + 1;
  }

  /** The first page after this one's run, or {@code limit} if that is less. */
  int runEnd(int page, int limit) {
    int end = page + 1;
    while (end < limit && runOf[end] == runOf[page]) {
      end++;
    }
    return end;
  }

  PagedFile file(int page) {
    return files.get(fileOf[page]);
  }

  long pageInFile(int page) {
    return file(page).pageOf(offsets[page]);
  }

  /** Calls {@link PagedFile#expectReads} for the files of these pages. */
  void expectReads(int from, int to, boolean prefetched) throws IOException {
    if (from < to) {
      for (int file = fileOf[from]; file <= fileOf[to - 1]; file++) {
        files.get(file).expectReads(prefetched);
      }
    }
  }

  /**
   * Loads a byte of page {@code from}, and of each that is a number of steps on, below {@code to}.
   */
  void touch(int from, int to, int step) throws IOException {
    if (from >= to) {
      return;
    }
    int more = (to - 1 - from) / step;
    int last = from + more * step;
    long start = offsets[from];
    MemorySegment memory =
        fileOf[from] == fileOf[last] ? file(from).slice(start, offsets[last] + 1 - start) : null;
    if (memory != null) {
      int sum = 0;
      for (int page = from; page <= last; page += step) {
        sum += memory.get(ValueLayout.JAVA_BYTE, offsets[page] - start);
      }
      touched = sum;
    } else if (more > 0) { // they lie in several files or mappings, or in none
      int middle = from + (more + 1) / 2 * step;
      touch(from, middle, step);
      touch(middle, to, step);
    }
  }
}
