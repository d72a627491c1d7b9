package dev.winnow.rerank.internal.disk;

import dev.winnow.rerank.os.PageCache;
import org.apache.lucene.util.ArrayUtil;
import org.jspecify.annotations.Nullable;

/**
 * Turns reads, given in file order, into runs of pages. No page is in two runs: repeats would fill
 * the device's queue and hide the pages that are really missing.
 *
 * <pre>
 *   reads   a a   b b b         c   d d
 *   pages  | 3 | 4 | 5 | 6 | 7 | 8 | 9 |
 *   runs   [-----------]       [-------]
 * </pre>
 */
public final class ReadPlan {
  /** Longer runs gain nothing at the device, and are too coarse for the cap on bytes in flight. */
  static final int MAX_RUN_PAGES = Math.max(1, (128 << 10) / PageCache.pageSize());

  private Run[] runs;
  private int runCount;
  private int[] runsNeeded;
  private int reads;
  private long pages;
  private int longestRead;

  /** Adjacent pages of one file. */
  static final class Run {
    final PagedFile file;
    final long firstPage;
    int pages;

    /** Set by whichever thread advises the run. */
    boolean advised;

    /** Whether a probe found all of it cached. */
    boolean resident;

    Run(PagedFile file, long firstPage) {
      this.file = file;
      this.firstPage = firstPage;
    }

    long endPage() {
      return firstPage + pages;
    }

    long bytes() {
      return (long) pages * PageCache.pageSize();
    }

    long from() {
      return file.offsetOf(firstPage);
    }

    long to() {
      return file.offsetOf(endPage());
    }
  }

  public ReadPlan(int expectedReads) {
    this.runs = new Run[expectedReads];
    this.runsNeeded = new int[expectedReads];
  }

  /**
   * Adds the next read. Those of one file come together, in ascending order, and may repeat.
   *
   * @param file null if the read cannot be prefetched
   */
  @SuppressWarnings("ReferenceEquality")
  public void add(@Nullable PagedFile file, long offset, int bytes) {
    if (file != null) {
      Run last = runCount == 0 || runs[runCount - 1].file != file ? null : runs[runCount - 1];
      long page = Math.max(file.pageOf(offset), last == null ? 0 : last.endPage());
      for (long end = file.pageOf(offset + bytes - 1); page <= end; page++) {
        if (last == null || last.endPage() != page || last.pages == MAX_RUN_PAGES) {
          last = new Run(file, page);
          if (runCount == runs.length) {
            runs = ArrayUtil.grow(runs);
          }
          runs[runCount++] = last;
        }
        last.pages++;
        pages++;
      }
    }
    longestRead = Math.max(longestRead, bytes);
    runsNeeded = ArrayUtil.grow(runsNeeded, reads + 1);
    runsNeeded[reads++] = runCount;
  }

  int reads() {
    return reads;
  }

  long pages() {
    return pages;
  }

  /** In bytes. */
  int longestRead() {
    return longestRead;
  }

  int runs() {
    return runCount;
  }

  Run run(int index) {
    return runs[index];
  }

  /** How many runs it takes to cover the first {@code count} reads. */
  int runsCovering(int count) {
    return count == 0 ? 0 : runsNeeded[count - 1];
  }
}
