package dev.winnow.loadgen.bench;

import dev.winnow.loadgen.Table;
import dev.winnow.loadgen.bench.OpenIndex.Extent;
import dev.winnow.rerank.os.PageCache;
import dev.winnow.rerank.os.ReadAhead;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.channels.FileChannel;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;

/**
 * The device's best time for a random page: batches of cold pages are requested all at once and
 * then touched, with no other work, at several depths and from one thread and two.
 *
 * @param pageMicros the least time of any batch
 */
record DeviceFloor(double pageMicros, List<Batch> batches) {
  private static final int[] DEPTHS = {1, 64, 256, 1024, 4096};
  private static final int TRIALS = 15;

  /** The median time for a page, with {@code depth} of them requested together. */
  record Batch(int depth, int threads, double pageMicros) {}

  /** Keeps the compiler from dropping reads whose values nobody needs. */
  @SuppressWarnings("UnusedVariable")
  private static volatile int touched;

  static DeviceFloor measure(OpenIndex index, Executor executor) throws IOException {
    Extent extent =
        index.originals().stream().max(Comparator.comparingLong(Extent::length)).orElseThrow();
    int size = PageCache.pageSize();
    long first = Math.ceilDiv(extent.offset(), size);
    long pages = (extent.offset() + extent.length()) / size - first;
    BenchOptions.require(pages >= 2, "--measure floor needs at least two pages of vectors");
    List<Batch> batches = new ArrayList<>();
    try (Arena arena = Arena.ofShared();
        FileChannel file = FileChannel.open(extent.file())) {
      MemorySegment mapping =
          file.map(FileChannel.MapMode.READ_ONLY, first * size, pages * size, arena);
      PageCache.adviseRandom(mapping);
      try (Residency residency = new Residency(List.of(extent))) {
        residency.enter(100);
        Random random = new Random(1);
        // A deeper batch would hold so much of the file that its pages were no longer scattered.
        for (int depth : Arrays.stream(DEPTHS).filter(d -> d == 1 || d <= pages / 16).toArray()) {
          for (int threads = 1; threads <= Math.min(2, depth); threads++) {
            List<Double> micros = new ArrayList<>();
            for (int trial = 0; trial < TRIALS; trial++) {
              long[] batch = random.longs(0, pages).distinct().limit(depth).sorted().toArray();
              micros.add(time(mapping, batch, threads, executor) / 1e3 / depth);
              residency.restore();
            }
            residency.verify();
            batches.add(
                new Batch(depth, threads, micros.stream().sorted().toList().get(TRIALS / 2)));
          }
        }
      }
    }
    double least = batches.stream().mapToDouble(Batch::pageMicros).min().orElseThrow();
    return new DeviceFloor(least, batches);
  }

  String table() {
    return new Table<>(batches)
        .column("depth", Batch::depth)
        .column("threads", Batch::threads)
        .column("microseconds", Batch::pageMicros)
        .markdown("The device's time for a random page; the floor uses the least");
  }

  private static long time(MemorySegment mapping, long[] batch, int threads, Executor executor) {
    int own = batch.length / threads;
    long start = System.nanoTime();
    CompletableFuture<?> rest =
        threads == 1
            ? CompletableFuture.completedFuture(true)
            : CompletableFuture.runAsync(() -> read(mapping, batch, own, batch.length), executor);
    read(mapping, batch, 0, own);
    rest.join();
    return System.nanoTime() - start;
  }

  private static void read(MemorySegment mapping, long[] pages, int from, int to) {
    long size = PageCache.pageSize();
    try (ReadAhead ahead = new ReadAhead()) {
      for (int i = from; i < to; i++) {
        ahead.add(mapping.asSlice(pages[i] * size, size));
      }
    }
    int sum = 0;
    for (int i = from; i < to; i++) {
      sum += mapping.get(ValueLayout.JAVA_BYTE, pages[i] * size);
    }
    touched = sum;
  }
}
