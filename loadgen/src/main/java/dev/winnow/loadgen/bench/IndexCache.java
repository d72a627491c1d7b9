package dev.winnow.loadgen.bench;

import com.sun.management.OperatingSystemMXBean;
import dev.winnow.loadgen.Json;
import java.io.Closeable;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.apache.lucene.store.FSDirectory;
import org.apache.lucene.store.LockObtainFailedException;
import org.apache.lucene.util.IOUtils;
import tools.jackson.core.JacksonException;

/**
 * The indexes of one data set in the work directory. Each is a directory of its own, with the
 * settings found for it, so deleting or rebuilding one forgets those too and disturbs no other. The
 * cache is locked while it is open, because two runs would evict each other's pages.
 *
 * <pre>
 * 100000x1024-cosine-3f2a9c01/
 *   truth-k100-….json
 *   lucene-1bit-1seg/
 *     index/
 *     build.json           written last: without it the index does not count
 *     settings-k100-….json
 * </pre>
 */
final class IndexCache implements Closeable {
  private static final int VERSION = 2;

  /** What an index cost to build, merges included. CPU time is the whole process's. */
  record Build(
      int version,
      String index,
      int threads,
      double wallSeconds,
      double cpuSeconds,
      double vectorsPerSecond,
      long bytes) {}

  final Path root;
  private final Dataset data;
  private final BenchOptions options;
  private final Consumer<String> progress;
  private final Closeable lock;

  IndexCache(Path work, Dataset data, BenchOptions options, Consumer<String> progress)
      throws IOException {
    this.root = Files.createDirectories(work.resolve(data.name()));
    this.data = data;
    this.options = options;
    this.progress = progress;
    try (FSDirectory directory = FSDirectory.open(root)) {
      lock = directory.obtainLock("bench.lock");
    } catch (LockObtainFailedException e) {
      throw new IOException(root + " is in use by another run; wait, or use another --work", e);
    }
  }

  /** Where this kind's index lies, in the shape that the options ask for. */
  Path index(IndexKind kind) {
    IndexSpec spec = kind.nearest(options.spec(data));
    return root.resolve(
        kind.name() + "-" + spec.bits() + "bit-" + spec.segments() + "seg", "index");
  }

  /** Builds the index if it is missing or {@code --rebuild} names it, and returns what it cost. */
  Build obtain(IndexKind kind) throws IOException {
    Path index = index(kind);
    Path receipt = index.resolveSibling("build.json");
    Build kept = readJson(receipt, Build.class).orElse(null);
    if (kept != null
        && kept.version == VERSION
        && Files.isDirectory(index)
        && !options.rebuild.contains(kind.name())) {
      progress.accept("Reusing " + index.getParent());
      return kept;
    }
    Files.deleteIfExists(receipt);
    IOUtils.rm(index.getParent());
    progress.accept("Building " + index.getParent());
    Build build = build(kind, Files.createDirectories(index));
    Json.MAPPER.writeValue(receipt, build);
    return build;
  }

  /** Builds an index in an empty directory. */
  Build build(IndexKind kind, Path directory) throws IOException {
    float[][] vectors = data.vectors();
    OperatingSystemMXBean os = ManagementFactory.getPlatformMXBean(OperatingSystemMXBean.class);
    long cpu = os.getProcessCpuTime();
    long start = System.nanoTime();
    kind.build(directory, vectors, kind.nearest(options.spec(data)), options.threads);
    long bytes = 0;
    for (Path file : files(directory)) {
      // A dirty page cannot be evicted.
      IOUtils.fsync(file, false);
      bytes += Files.size(file);
    }
    double seconds = (System.nanoTime() - start) / 1e9;
    double cpuSeconds = (os.getProcessCpuTime() - cpu) / 1e9;
    double rate = vectors.length / seconds;
    return new Build(VERSION, kind.name(), options.threads, seconds, cpuSeconds, rate, bytes);
  }

  /** Empty if the file is missing or cut short: whatever is kept can be worked out again. */
  static <T> Optional<T> readJson(Path file, Class<T> type) {
    try {
      return Optional.ofNullable(Json.MAPPER.readValue(file, type));
    } catch (JacksonException _) {
      return Optional.empty();
    }
  }

  @Override
  public void close() throws IOException {
    lock.close();
  }

  /** The files of an index that have any content. */
  static List<Path> files(Path directory) throws IOException {
    try (Stream<Path> entries = Files.list(directory)) {
      return entries.filter(f -> Files.isRegularFile(f) && f.toFile().length() > 0).toList();
    }
  }
}
