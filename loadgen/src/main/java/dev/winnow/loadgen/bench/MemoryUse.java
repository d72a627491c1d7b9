package dev.winnow.loadgen.bench;

import static dev.winnow.loadgen.bench.SegmentBuilder.FIELD;

import dev.winnow.loadgen.Table;
import dev.winnow.loadgen.bench.OpenIndex.Setting;
import dev.winnow.rerank.QueryContext;
import dev.winnow.rerank.SearchDepth;
import dev.winnow.rerank.format.VectorFootprint;
import dev.winnow.rerank.os.FilePages;
import dev.winnow.rerank.os.ThreadIo;
import dev.winnow.rerank.search.CandidateSearch;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.apache.lucene.index.DirectoryReader;
import org.apache.lucene.store.Directory;
import org.apache.lucene.store.MMapDirectory;
import org.apache.lucene.util.IOUtils;

/**
 * Checks what Winnow says it keeps in memory against how much the process grows, and that this is
 * all a candidate search needs. A first reader takes the one-off costs, such as compiling. Then
 * more are opened on the same files, and their mean growth is the index's own. Bytes are for each
 * vector.
 *
 * @param claimedBytes what Winnow says that it needs
 * @param residentGrowthBytes growth of the process's anonymous and mapped pages
 * @param heapGrowthBytes growth of the live Java heap
 * @param majorFaults in all the candidate searches after every file of the index was evicted
 */
record MemoryUse(
    double claimedBytes,
    double residentGrowthBytes,
    double heapGrowthBytes,
    int searches,
    long majorFaults) {
  /** Enough that the JVM's own movements are small beside theirs. */
  private static final int MORE_READERS = 3;

  private static final int QUERIES_FOR_EACH = 10;

  static MemoryUse measure(Path index, Workload workload, Setting setting) throws IOException {
    SearchDepth depth = WinnowIndex.depth(workload.options().k, setting);
    List<DirectoryReader> readers = new ArrayList<>();
    try (Directory directory = new MMapDirectory(index)) {
      try {
        readers.add(DirectoryReader.open(directory));
        DirectoryReader first = readers.getFirst();
        evict(index);
        long faults = search(first, workload, depth, workload.queryCount());

        long heap = liveHeap();
        long resident = resident();
        for (int i = 0; i < MORE_READERS; i++) {
          readers.add(DirectoryReader.open(directory));
        }
        evict(index);
        for (DirectoryReader reader : readers) {
          search(reader, workload, depth, Math.min(QUERIES_FOR_EACH, workload.queryCount()));
        }
        resident = resident() - resident;
        heap = liveHeap() - heap;

        VectorFootprint footprint = VectorFootprint.of(first, FIELD);
        double added = (double) footprint.vectors() * MORE_READERS;
        return new MemoryUse(
            (double) footprint.ramBytes() / footprint.vectors(),
            resident / added,
            heap / added,
            workload.queryCount(),
            faults);
      } finally {
        IOUtils.close(readers);
      }
    }
  }

  String table() {
    return new Table<>(List.of(this))
        .column("claimed", MemoryUse::claimedBytes)
        .column("resident growth", MemoryUse::residentGrowthBytes)
        .column("heap growth", MemoryUse::heapGrowthBytes)
        .column("searches", MemoryUse::searches)
        .column("major faults", MemoryUse::majorFaults)
        .markdown("Winnow's bytes for each vector, and candidate searches with all files evicted");
  }

  /** Returns the major faults that the searches took. */
  private static long search(
      DirectoryReader reader, Workload workload, SearchDepth depth, int queries)
      throws IOException {
    long faults = ThreadIo.ofThisThread().majorFaults();
    for (int q = 0; q < queries; q++) {
      CandidateSearch.find(reader, FIELD, workload.query(q), depth, null, new QueryContext());
    }
    return ThreadIo.ofThisThread().majorFaults() - faults;
  }

  private static void evict(Path index) throws IOException {
    for (Path file : IndexCache.files(index)) {
      try (FilePages pages = FilePages.open(file)) {
        pages.evictAll();
        if (!pages.resident().isEmpty()) {
          throw new IOException(file + " cannot be evicted; is another process using it?");
        }
      }
    }
  }

  private static long liveHeap() {
    ManagementFactory.getMemoryMXBean().gc();
    return ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed();
  }

  /** Leaves out shared memory, which is how the kernel counts the launcher's ZGC heap. */
  private static long resident() throws IOException {
    return Files.readAllLines(Path.of("/proc/self/status")).stream()
        .filter(line -> line.startsWith("RssAnon:") || line.startsWith("RssFile:"))
        .mapToLong(line -> 1024 * Long.parseLong(line.replaceAll("\\D", "")))
        .sum();
  }
}
