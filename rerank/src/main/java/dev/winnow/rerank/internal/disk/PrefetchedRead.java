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
 *   <li><b>Eager.</b> All runs, of all segments, are issued, and then the reads are done in the
 *       same order.
 *   <li><b>Capped.</b> The process, or this query, may not have all of it in flight. As many runs
 *       as fit are issued, and more as those are read. If none fits, a few reads go unadvised
 *       before the next try.
 *   <li><b>Quiet.</b> Nothing is issued, and the reads are timed in small blocks. If one was slow
 *       and the kernel confirms a major fault, the policy may turn the rest eager.
 * </ul>
 *
 * <pre>
 *   runs:   [ read, released | in flight | not yet issued ]
 *                     released^     issued^
 * </pre>
 *
 * The calling thread does the reads, and waits for any task that it hands to the executor. So it is
 * enough that the caller holds the index reader.
 */
public final class PrefetchedRead {
  /** Reads between looks at the deadline, while eager. */
  private static final int EAGER_BLOCK = 256;

  /** Quiet blocks grow from one read to this many, which bounds the faults of a wrong guess. */
  private static final int QUIET_BLOCK = 8;

  /** Above the time for a block of cached vectors, and below a fast disk's time for one page. */
  private static final long SLOW_BLOCK_NANOS = 15_000;

  /** A plan of more pages is a bulk read, such as that of a large k or of a batch of searches. */
  private static final int BULK_PAGES = 1024;

  /**
   * What a bulk read keeps in flight. That keeps the disk busy, so more would hardly make it
   * quicker, and other searches' reads would queue behind all of it.
   */
  private static final long BULK_WINDOW_PAGES = 256;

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
  private final long maxBytesHeld;
  private final ThreadIo before = ThreadIo.ofThisThread();
  private boolean tasksReadFromDisk;
  private int done;
  private int timed;
  private int released;
  private int issued;
  private long bytesHeld;
  private long slowBlocks;

  private PrefetchedRead(
      ReadPlan plan, Prefetcher prefetcher, Backoff backoff, TaskExecutor executor) {
    this.plan = plan;
    this.prefetcher = prefetcher;
    this.backoff = backoff;
    this.executor = executor;
    // A read that did not fit in the window would fault in its pages one by one.
    long window = BULK_WINDOW_PAGES * PageCache.pageSize() + plan.longestRead();
    this.maxBytesHeld =
        Math.min(
            prefetcher.maxBytesPerQuery(), plan.pages() > BULK_PAGES ? window : Long.MAX_VALUE);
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
    long blockStart = System.nanoTime();
    long nextCheck = 0;
    while (done < plan.reads()) {
      if (done >= nextCheck) {
        context.checkTimeout();
        nextCheck += EAGER_BLOCK;
      }
      readUpTo(done + Math.clamp(done, 1, QUIET_BLOCK), reader);
      if (backoff.wakesOnStall()) {
        long now = System.nanoTime();
        if (now - blockStart > SLOW_BLOCK_NANOS && confirmsStall()) {
          return;
        }
        blockStart = now;
        timed = done;
      }
    }
  }

  /** A block is also slow when the thread was preempted, or had to map pages that were cached. */
  private boolean confirmsStall() {
    slowBlocks++;
    return !ThreadIo.isSupported() || ThreadIo.ofThisThread().majorFaults() > before.majorFaults();
  }

  private void readEagerly(Reader reader, QueryContext context) throws IOException {
    while (done < plan.reads()) {
      context.checkTimeout();
      issueWhatFits();
      // While more are to come only half are read, so that the disk does not run out of work.
      int readable = issued == plan.runs() ? issued : (released + issued + 1) / 2;
      int end = done;
      int limit = Math.min(plan.reads(), done + EAGER_BLOCK);
      while (end < limit && plan.runsCovering(end + 1) <= readable) {
        end++;
      }
      readUpTo(end > done ? end : done + 1, reader);
    }
  }

  private void readUpTo(int limit, Reader reader) throws IOException {
    int end = Math.min(limit, plan.reads());
    expectReads(done, end);
    reader.read(done, end);
    done = end;
    // The last run that was touched may have reads to come.
    int finished = Math.max(released, plan.runsCovering(done) - 1);
    if (bytesHeld > 0) {
      long bytes = bytesOf(released, Math.min(finished, issued));
      prefetcher.release(bytes);
      bytesHeld -= bytes;
    }
    released = finished;
    issued = Math.max(issued, released);
  }

  private void expectReads(int from, int to) throws IOException {
    // The first read may begin in the last run of the one before it.
    int first = Math.max(0, plan.runsCovering(from) - 1);
    int end = plan.runsCovering(to);
    boolean prefetched = true;
    for (int i = first; i < end; i++) {
      prefetched &= plan.run(i).advised || plan.run(i).resident;
    }
    for (int i = first; i < end; i++) {
      plan.run(i).file.expectReads(prefetched);
    }
  }

  private long bytesOf(int fromRun, int toRun) {
    long bytes = 0;
    for (int i = fromRun; i < toRun; i++) {
      bytes += plan.run(i).bytes();
    }
    return bytes;
  }

  private void issueWhatFits() throws IOException {
    int first = issued;
    int last = first;
    long taken = 0;
    // In steps, so that a capped query's work does not grow with all that it has left to issue.
    while (last < plan.runs()) {
      int stepEnd = Math.min(plan.runs(), last + EAGER_BLOCK);
      long allowed = maxBytesHeld - bytesHeld - taken;
      long spare = prefetcher.reserveUpTo(Math.min(allowed, bytesOf(last, stepEnd)));
      for (; last < stepEnd && plan.run(last).bytes() <= spare; last++) {
        spare -= plan.run(last).bytes();
        taken += plan.run(last).bytes();
      }
      if (last < stepEnd) {
        prefetcher.release(spare);
        break;
      }
    }
    bytesHeld += taken;
    issued = last;
    if (last - first > prefetcher.handOffRuns()) {
      handOff(first, last);
    } else if (last > first) {
      advise(first, last);
    }
  }

  /** The caller takes the first share, and any that the executor rejects or is slow to start. */
  private void handOff(int first, int last) throws IOException {
    int count = last - first;
    int shares =
        Math.clamp(Math.ceilDiv(count, Math.max(1, prefetcher.handOffRuns())), 2, MAX_TASKS);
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
      for (int i = from; i < to; i++) {
        ReadPlan.Run run = plan.run(i);
        run.advised =
            switch (backoff.nextRun()) {
              case SKIP -> false;
              case ADVISE -> true;
              case PROBE -> {
                run.resident = run.file.isResident(run.from(), run.to());
                backoff.probed(run.resident);
                yield !run.resident;
              }
            };
        if (run.advised) {
          run.advised = run.file.willNeed(run.from(), run.to(), batch);
        }
      }
    }
  }

  private Profile finish() {
    prefetcher.release(bytesHeld);
    // Quiet blocks that were all quick cannot have waited for the disk, so the kernel is not asked.
    boolean wasQuick = timed == plan.reads() && slowBlocks == 0;
    ThreadIo after = wasQuick ? before : ThreadIo.ofThisThread();
    long stalls = ThreadIo.isSupported() ? after.majorFaults() - before.majorFaults() : slowBlocks;
    backoff.finished(stalls > 0 || tasksReadFromDisk || after.bytesRead() > before.bytesRead());
    long prefetched = 0;
    long wasted = 0;
    int used = plan.runsCovering(done);
    for (int i = 0; i < issued; i++) {
      int pages = plan.run(i).advised ? plan.run(i).pages : 0;
      prefetched += pages;
      wasted += i < used ? 0 : pages;
    }
    return Profile.ofPages(plan.pages(), plan.runs(), prefetched, wasted, Math.max(0, stalls));
  }
}
