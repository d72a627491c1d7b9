package dev.winnow.loadgen.bench.data;

import com.sun.management.OperatingSystemMXBean;
import dev.winnow.loadgen.bench.IndexKind;
import dev.winnow.loadgen.bench.IndexSpec;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.channels.FileChannel;
import java.nio.channels.FileLock;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.apache.lucene.util.IOUtils;

/**
 * The indexes of one data set in the work directory. Each is a directory of its own, with the
 * settings found for it, so deleting or rebuilding one forgets those too and disturbs no other.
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
public final class IndexShelf {
  private static final int VERSION = 1;

  /** What an index cost to build, merges included. CPU time is the whole process's. */
  public record Build(
      int version,
      String index,
      int threads,
      double wallSeconds,
      double cpuSeconds,
      double vectorsPerSecond,
      long bytes) {}

  /** A finished index. */
  public record Entry(IndexKind kind, IndexSpec spec, Path home, Build build) {
    public Path index() {
      return home.resolve("index");
    }
  }

  private final Path root;
  private final Dataset data;
  private final Consumer<String> progress;

  public IndexShelf(Path work, Dataset data, Consumer<String> progress) throws IOException {
    this.root = Files.createDirectories(work.resolve(data.name()));
    this.data = data;
    this.progress = progress;
  }

  public Path root() {
    return root;
  }

  /** The kept index of this kind and shape, built now if it is missing or {@code rebuild} says. */
  public Entry obtain(IndexKind kind, IndexSpec wanted, int threads, boolean rebuild)
      throws IOException {
    IndexSpec spec = kind.nearest(wanted);
    String name = kind.name() + "-" + spec.bits() + "bit-" + spec.segments() + "seg";
    Path home = root.resolve(name);
    try (FileChannel lock =
            FileChannel.open(
                root.resolve(name + ".lock"), StandardOpenOption.CREATE, StandardOpenOption.WRITE);
        FileLock held = lock.tryLock()) {
      if (held == null) {
        throw new IOException(home + " is being built by another process");
      }
      Path receipt = home.resolve("build.json");
      Optional<Build> kept =
          BenchJson.recall(receipt, Build.class).filter(b -> b.version == VERSION);
      if (kept.isPresent() && !rebuild && Files.isDirectory(home.resolve("index"))) {
        progress.accept("Reusing " + home);
        return new Entry(kind, spec, home, kept.get());
      }
      Files.deleteIfExists(receipt);
      IOUtils.rm(home);
      progress.accept("Building " + home);
      Build build = build(kind, spec, threads, Files.createDirectories(home.resolve("index")));
      BenchJson.keep(receipt, build);
      return new Entry(kind, spec, home, build);
    }
  }

  private Build build(IndexKind kind, IndexSpec spec, int threads, Path directory)
      throws IOException {
    float[][] vectors = data.vectors();
    OperatingSystemMXBean os = ManagementFactory.getPlatformMXBean(OperatingSystemMXBean.class);
    long cpu = os.getProcessCpuTime();
    long start = System.nanoTime();
    kind.build(directory, vectors, spec, threads);
    long bytes = 0;
    for (Path file : files(directory)) {
      // A dirty page cannot be evicted.
      IOUtils.fsync(file, false);
      bytes += Files.size(file);
    }
    double seconds = (System.nanoTime() - start) / 1e9;
    return new Build(
        VERSION,
        kind.name(),
        threads,
        seconds,
        (os.getProcessCpuTime() - cpu) / 1e9,
        vectors.length / seconds,
        bytes);
  }

  /** The files of an index that have any content. */
  public static List<Path> files(Path directory) throws IOException {
    try (Stream<Path> entries = Files.list(directory)) {
      return entries.filter(f -> Files.isRegularFile(f) && f.toFile().length() > 0).toList();
    }
  }
}
