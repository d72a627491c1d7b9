package dev.winnow.loadgen.bench;

import dev.winnow.loadgen.bench.OpenIndex.Extent;
import dev.winnow.rerank.os.FilePages;
import dev.winnow.rerank.os.PageCache;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Random;
import java.util.concurrent.locks.LockSupport;
import org.apache.lucene.util.IOUtils;

/**
 * Holds an index in a regime: a fixed, random share of its full vectors' pages is out of memory,
 * and every other page of those files is in.
 *
 * <p>Eviction unmaps pages from the mappings that exist when this is made. So make it after the
 * index is open, close it first, and have only one at a time for a file. For one thread.
 */
final class Residency implements Closeable {
  /** A page that is still being read cannot be evicted, so it takes a few attempts at worst. */
  private static final int ATTEMPTS = 50;

  private static final Duration PAUSE = Duration.ofMillis(10);

  private final List<Part> parts = new ArrayList<>();
  private int coldPercent;

  /** Starts hot. */
  Residency(List<Extent> extents) throws IOException {
    try {
      for (Extent extent : extents) {
        Part part = new Part(extent);
        parts.add(part);
        // A file just written or read ahead sits in large folios, which only leave whole.
        part.pages.evictAll();
        part.pages.load(0, part.pages.pageCount());
      }
      verify();
    } catch (IOException | RuntimeException e) {
      IOUtils.closeWhileHandlingException(this);
      throw e;
    }
  }

  /** Fails, before any time goes into building, if files in {@code directory} cannot go cold. */
  static void checkPossible(Path directory) throws IOException {
    if (!FilePages.isSupported()) {
      throw new IOException("cold regimes need Linux and native access; use --cold 0");
    }
    byte[] content = new byte[16 * PageCache.pageSize()];
    Path probe = Files.write(Files.createTempFile(directory, "probe", null), content);
    try (Residency residency = new Residency(List.of(new Extent(probe, 0, content.length)))) {
      residency.enter(100);
    } finally {
      Files.delete(probe);
    }
  }

  int coldPercent() {
    return coldPercent;
  }

  void enter(int percent) throws IOException {
    coldPercent = percent;
    for (Part part : parts) {
      part.chooseCold(percent);
    }
    restore();
    verify();
  }

  /** Evicts the cold pages that queries have brought in. */
  void restore() {
    for (Part part : parts) {
      if (coldPercent == 100) {
        part.pages.evict(part.firstPage, part.pageCount);
      } else if (coldPercent > 0) {
        part.evictStrays(part.pages.resident());
      }
    }
  }

  /**
   * Asks the kernel about every page and puts right any that is on the wrong side.
   *
   * @return the percentage of the vectors' pages that was cold before that
   * @throws IOException if the regime cannot be held
   */
  double verify() throws IOException {
    long cold = 0;
    long all = 0;
    for (Part part : parts) {
      BitSet resident = part.pages.resident();
      all += part.pageCount;
      cold +=
          part.pageCount
              - resident.get(part.firstPage, part.firstPage + part.pageCount).cardinality();
      part.settle(resident);
    }
    return 100.0 * cold / Math.max(1, all);
  }

  @Override
  public void close() throws IOException {
    IOUtils.close(parts.stream().map(part -> part.pages).toList());
  }

  /** The pages that lie wholly inside one extent. */
  private static final class Part {
    private final Path file;
    private final FilePages pages;
    private final int firstPage;
    private final int pageCount;
    private final BitSet cold = new BitSet();

    Part(Extent extent) throws IOException {
      int size = PageCache.pageSize();
      file = extent.file();
      firstPage = Math.toIntExact(Math.ceilDiv(extent.offset(), size));
      pageCount =
          Math.max(0, Math.toIntExact((extent.offset() + extent.length()) / size) - firstPage);
      pages = FilePages.open(file);
    }

    /** Draws the same pages in the same order each time, so a colder regime only adds to them. */
    void chooseCold(int percent) {
      cold.clear();
      Random random = new Random(pageCount);
      for (long left = Math.round(pageCount * (percent / 100.0)); left > 0; ) {
        int page = firstPage + random.nextInt(pageCount);
        if (!cold.get(page)) {
          cold.set(page);
          left--;
        }
      }
    }

    void evictStrays(BitSet resident) {
      BitSet strays = (BitSet) resident.clone();
      strays.and(cold);
      forEachRun(strays, pages::evict);
    }

    void settle(BitSet seen) throws IOException {
      BitSet resident = seen;
      for (int attempt = 0; ; attempt++) {
        BitSet lost = new BitSet();
        lost.set(0, Math.toIntExact(pages.pageCount()));
        lost.andNot(cold);
        lost.andNot(resident);
        if (lost.isEmpty() && !resident.intersects(cold)) {
          return;
        }
        if (attempt == ATTEMPTS) {
          throw new IOException(
              lost.isEmpty()
                  ? file
                      + " cannot be evicted from the page cache. Put --work on a disk, not on"
                      + " tmpfs, and let no other process use it."
                  : file + " does not stay in memory. Use fewer --engines or a --limit.");
        }
        if (attempt > 0) {
          LockSupport.parkNanos(PAUSE.toNanos());
        }
        evictStrays(resident);
        forEachRun(lost, pages::load);
        resident = pages.resident();
      }
    }

    private interface RunAction {
      void apply(long firstPage, long pages);
    }

    private static void forEachRun(BitSet set, RunAction action) {
      for (int from = set.nextSetBit(0); from >= 0; ) {
        int to = set.nextClearBit(from);
        action.apply(from, to - from);
        from = set.nextSetBit(to);
      }
    }
  }
}
