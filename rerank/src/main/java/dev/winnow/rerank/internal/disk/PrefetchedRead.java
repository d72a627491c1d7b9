package dev.winnow.rerank.internal.disk;

import dev.winnow.rerank.Profile;
import dev.winnow.rerank.QueryContext;
import dev.winnow.rerank.os.PageCache;
import dev.winnow.rerank.os.ReadAhead;
import dev.winnow.rerank.os.ThreadIo;
import dev.winnow.rerank.prefetch.Backoff;
import dev.winnow.rerank.prefetch.Prefetcher;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import org.apache.lucene.search.TaskExecutor;

/**
 * Carries out a {@link ReadPlan}, so that the disk works on all of it at once.
 *
 * <p>A read that faults waits for the device, about a hundred microseconds, and a query has
 * hundreds of reads. Advised first, they overlap. There are three regimes:
 *
 * <ul>
 *   <li><b>Eager.</b> All pages, of all segments, are issued, and then the reads are done in the
 *       same order.
 *   <li><b>Capped.</b> The process, or this query, may not have all of it in flight. As many pages
 *       as fit are issued, and more as those are read. If none fits, a read goes unadvised before
 *       the next try.
 *   <li><b>Quiet.</b> Nothing is issued. The pages are first touched, in timed rounds. If one was
 *       slow and the kernel confirms a major fault, the policy may turn the rest eager.
 * </ul>
 *
 * <pre>
 *   pages:  [ read, released | in flight | not yet issued ]
 *                     released^     issued^
 * </pre>
 *
 * The calling thread does the reads, and waits for any task that it hands to the executor. So it is
 * enough that the caller holds the index reader.
 */
public final class PrefetchedRead {
  private static final int PAGE = PageCache.pageSize();

  /** Reads between looks at the deadline. A quiet block has no more pages, unless one read does. */
  private static final int BLOCK = 256;

  /** Above the time to touch half a block of cached pages, and below a fast disk's for one page. */
  private static final long SLOW_ROUND_NANOS = 15_000;

  /** A plan of more pages is a bulk read, such as that of a large k or of a batch of searches. */
  private static final int BULK_PAGES = 1024;

  /**
   * What a bulk read keeps in flight. That keeps the disk busy, so more would hardly make it
   * quicker, and other searches' reads would queue behind all of it.
   */
  private static final int BULK_WINDOW_PAGES = 256;

  private static final int MAX_TASKS = Math.max(2, Runtime.getRuntime().availableProcessors() / 2);

  /** Does some of a plan's reads. */
  public interface Reader {
    /** Does the reads {@code from} to {@code to}, exclusive. */
    void read(int from, int to) throws IOException;
  }

  private final ReadPlan plan;
  private final Prefetcher prefetcher;
  private final Backoff backoff;
  private final TaskExecutor executor;
  private final long maxPagesHeld;
  private final boolean[] advised;

  /** For each page, whether it was advised or a probe found it cached. */
  private final boolean[] fetched;

  private final ThreadIo before = ThreadIo.ofThisThread();
  private boolean tasksReadFromDisk;
  private int done;
  private int released;
  private int issued;
  private long slowRounds;

  private PrefetchedRead(
      ReadPlan plan, Prefetcher prefetcher, Backoff backoff, TaskExecutor executor) {
    this.plan = plan;
    this.prefetcher = prefetcher;
    this.backoff = backoff;
    this.executor = executor;
    // A read that did not fit in the window would fault in its pages one by one.
    int window = BULK_WINDOW_PAGES + Math.ceilDiv(plan.longestRead(), PAGE);
    this.maxPagesHeld =
        Math.min(
            prefetcher.maxBytesPerQuery() / PAGE, plan.pages() > BULK_PAGES ? window : BULK_PAGES);
    this.advised = new boolean[plan.pages()];
    this.fetched = new boolean[plan.pages()];
  }

  /** Does every read of {@code plan} once, in order, and adds the counts to {@code context}. */
  public static void run(
      ReadPlan plan,
      Prefetcher prefetcher,
      Backoff backoff,
      TaskExecutor executor,
      QueryContext context,
      Reader reader)
      throws IOException {
    if (plan.reads() == 0) {
      return;
    }
    PrefetchedRead read = new PrefetchedRead(plan, prefetcher, backoff, executor);
    try {
      if (!backoff.isEager()) {
        read.readQuietly(reader, context);
      }
      read.readEagerly(reader, context);
    } finally {
      context.add(read.finish());
    }
  }

  /** Reads until the end, or until a stall that the policy wants to act on. */
  private void readQuietly(Reader reader, QueryContext context) throws IOException {
    while (done < plan.reads()) {
      context.checkTimeout();
      int end = blockEnd(released + BLOCK);
      plan.expectReads(released, plan.pagesCovering(end), /* prefetched= */ false);
      if (backoff.wakesOnStall() && stalls(released, plan.pagesCovering(end))) {
        return;
      }
      readUpTo(end, reader);
    }
  }

  /**
   * Touches pages until one has to wait for the disk. Each round takes those halfway between the
   * ones so far. So a round seldom meets more than a few cold pages, whether they are scattered or
   * lie together.
   *
   * <pre>
   *   page    0 1 2 3 4 5 6 7 8 9
   *   round   1 3 2 3 1 3 2 3 1 3
   * </pre>
   *
   * Cached pages gain too, since the processor looks up many of their addresses at once.
   */
  private boolean stalls(int from, int to) throws IOException {
    int widest = Math.max(1, Integer.highestOneBit(to - from) / 2);
    long start = System.nanoTime();
    for (int apart = widest; apart > 0; apart /= 2) {
      if (apart == widest) {
        plan.touch(from, to, apart);
      } else {
        plan.touch(from + apart, to, 2 * apart);
      }
      long now = System.nanoTime();
      if (now - start > SLOW_ROUND_NANOS && confirmsStall()) {
        return true;
      }
      start = now;
    }
    return false;
  }

  /** A round is also slow when the thread was preempted, or had to map pages that were cached. */
  private boolean confirmsStall() {
    slowRounds++;
    return !ThreadIo.isSupported() || ThreadIo.ofThisThread().majorFaults() > before.majorFaults();
  }

  private void readEagerly(Reader reader, QueryContext context) throws IOException {
    while (done < plan.reads()) {
      context.checkTimeout();
      issueWhatFits();
      // While more are to come only half are read, so that the disk does not run out of work.
      int end = blockEnd(issued == plan.pages() ? issued : (released + issued + 1) / 2);
      boolean prefetched = true;
      for (int page = released; page < plan.pagesCovering(end); page++) {
        prefetched &= fetched[page];
      }
      plan.expectReads(released, plan.pagesCovering(end), prefetched);
      readUpTo(end, reader);
    }
  }

  /** The end of the next reads that need no more than so many pages. There is at least one. */
  private int blockEnd(int pages) {
    int end = done + 1;
    int limit = Math.min(plan.reads(), done + BLOCK);
    while (end < limit && plan.pagesCovering(end + 1) <= pages) {
      end++;
    }
    return end;
  }

  private void readUpTo(int end, Reader reader) throws IOException {
    reader.read(done, end);
    done = end;
    releaseUpTo(Math.max(released, plan.pagesCovering(done) - 1)); // the next read may share one
  }

  private void releaseUpTo(int page) {
    if (issued > released) {
      prefetcher.release((long) (Math.min(page, issued) - released) * PAGE);
    }
    released = page;
    issued = Math.max(issued, released);
  }

  private void issueWhatFits() throws IOException {
    int first = issued;
    long wanted = Math.min(plan.pages(), released + maxPagesHeld) - first;
    long granted = prefetcher.reserveUpTo(wanted * PAGE);
    prefetcher.release(granted % PAGE);
    issued += (int) (granted / PAGE);
    if (plan.runs(first, issued) > prefetcher.handOffRuns()) {
      handOff(first, issued);
    } else if (issued > first) {
      advise(first, issued);
    }
  }

  /** The caller takes the first share, and any that the executor rejects or is slow to start. */
  private void handOff(int first, int last) throws IOException {
    int count = last - first;
    int shares =
        Math.clamp(
            Math.ceilDiv(plan.runs(first, last), Math.max(1, prefetcher.handOffRuns())),
            2,
            MAX_TASKS);
    List<Callable<Boolean>> tasks = new ArrayList<>();
    for (int share = 0; share < shares; share++) {
      int from = first + (int) ((long) count * share / shares);
      int to = first + (int) ((long) count * (share + 1) / shares);
      tasks.add(
          () -> {
            long bytesRead = ThreadIo.ofThisThread().bytesRead();
            advise(from, to);
            return ThreadIo.ofThisThread().bytesRead() > bytesRead;
          });
    }
    tasksReadFromDisk |= executor.invokeAll(tasks).contains(true);
  }

  private void advise(int from, int to) throws IOException {
    try (ReadAhead batch = new ReadAhead()) {
      for (int first = from, end; first < to; first = end) {
        end = plan.runEnd(first, to);
        PagedFile file = plan.file(first);
        long start = file.offsetOf(plan.pageInFile(first));
        long limit = file.offsetOf(plan.pageInFile(end - 1) + 1);
        Backoff.Action action = backoff.nextRun();
        boolean resident = action == Backoff.Action.PROBE && file.isResident(start, limit);
        if (action == Backoff.Action.PROBE) {
          backoff.probed(resident);
        }
        boolean told =
            action != Backoff.Action.SKIP && !resident && file.willNeed(start, limit, batch);
        for (int page = first; page < end; page++) {
          advised[page] = told;
          fetched[page] = told || resident;
        }
      }
    }
  }

  private Profile finish() {
    releaseUpTo(issued);
    ThreadIo after = ThreadIo.ofThisThread();
    long stalls = ThreadIo.isSupported() ? after.majorFaults() - before.majorFaults() : slowRounds;
    backoff.finished(stalls > 0 || tasksReadFromDisk || after.bytesRead() > before.bytesRead());
    long prefetched = 0;
    long wasted = 0;
    for (int page = 0, used = plan.pagesCovering(done); page < issued; page++) {
      prefetched += advised[page] ? 1 : 0;
      wasted += advised[page] && page >= used ? 1 : 0;
    }
    return Profile.ofPages(
        plan.pages(), plan.runs(0, plan.pages()), prefetched, wasted, Math.max(0, stalls));
  }
}
