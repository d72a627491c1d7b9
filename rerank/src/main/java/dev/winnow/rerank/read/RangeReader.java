package dev.winnow.rerank.read;

import dev.winnow.rerank.QueryContext;
import dev.winnow.rerank.internal.disk.PrefetchedRead;
import dev.winnow.rerank.internal.disk.ReadPlan;
import dev.winnow.rerank.prefetch.Backoff;
import dev.winnow.rerank.prefetch.Prefetcher;
import java.io.IOException;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.lucene.search.IndexSearcher;

/**
 * Paces the reads of many byte ranges, so that the disk works on all of them at once. Thread-safe,
 * and cheap to make.
 *
 * <p>Give each kind of file its own adaptive {@link Backoff}, since one kind being cached says
 * nothing about another, and all of them the process's one {@link Prefetcher}.
 */
public final class RangeReader {
  private final Prefetcher prefetcher;
  private final Backoff backoff;

  /** Does the actual reading, with a cursor of the range's file. */
  @FunctionalInterface
  public interface Visitor {
    /** Reads the range at {@code index} of the list. */
    void read(int index) throws IOException;
  }

  public RangeReader(Prefetcher prefetcher, Backoff backoff) {
    this.prefetcher = prefetcher;
    this.backoff = backoff;
  }

  /**
   * Visits every range once, on the calling thread, file by file and in ascending order within
   * each. The pages are counted in {@code context}, whose deadline holds throughout.
   *
   * @param searcher keeps the files open, and lends its executor for advising a large batch
   * @param ranges in any order; they may overlap or repeat
   */
  public void read(
      IndexSearcher searcher, List<ByteRange> ranges, QueryContext context, Visitor visitor)
      throws IOException {
    Integer[] order = inFileOrder(ranges);
    ReadPlan plan = new ReadPlan(order.length);
    for (int index : order) {
      ByteRange range = ranges.get(index);
      plan.add(range.file().pages(), range.offset(), range.length());
    }
    PrefetchedRead.run(
        plan,
        prefetcher,
        backoff,
        searcher.getTaskExecutor(),
        context,
        (from, to) -> {
          for (int read = from; read < to; read++) {
            visitor.read(order[read]);
          }
        });
  }

  private static Integer[] inFileOrder(List<ByteRange> ranges) {
    Map<RangeFile, Integer> files = new HashMap<>();
    int[] fileOf = new int[ranges.size()];
    Integer[] order = new Integer[ranges.size()];
    for (int i = 0; i < order.length; i++) {
      fileOf[i] = files.computeIfAbsent(ranges.get(i).file(), _ -> files.size());
      order[i] = i;
    }
    Arrays.sort(
        order,
        Comparator.comparingInt((Integer i) -> fileOf[i])
            .thenComparingLong(i -> ranges.get(i).offset()));
    return order;
  }
}
