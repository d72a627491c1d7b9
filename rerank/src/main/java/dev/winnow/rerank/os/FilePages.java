package dev.winnow.rerank.os;

import java.io.Closeable;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;

/**
 * Puts one file's pages in and out of the page cache, for tests and benchmarks. It needs no
 * privileges and touches no other file. Linux only; for one thread.
 *
 * <p>The kernel evicts only whole folios, and a freshly written file may be cached in large ones.
 * After {@link #evictAll} and {@link #load} every page can be evicted singly.
 */
public final class FilePages implements Closeable {
  private static final int O_RDONLY = 0;
  private static final int POSIX_FADV_DONTNEED = 4;
  private static final long PAGE = PageCache.pageSize();

  private final Arena arena = Arena.ofShared();
  private final MemorySegment mapping;
  private final long fd;
  private final List<Mapping> mappings = new ArrayList<>();

  private record Mapping(long address, long bytes, long fileOffset) {}

  public static boolean isSupported() {
    return Libc.LINUX;
  }

  /**
   * Opens {@code file}. Pages that are mapped cannot be evicted, so this notes every mapping that
   * the process has of the file now. Those must stay open for as long as this does.
   */
  public static FilePages open(Path file) throws IOException {
    if (!isSupported()) {
      throw new UnsupportedOperationException("evicting pages needs Linux and native access");
    }
    return new FilePages(file.toRealPath());
  }

  private FilePages(Path file) throws IOException {
    try (FileChannel channel = FileChannel.open(file)) {
      channel.force(false); // dirty pages cannot be evicted
      mapping = channel.map(FileChannel.MapMode.READ_ONLY, 0, channel.size(), arena);
      // Loading a page must not load its neighbours.
      Libc.MADVISE.call(mapping.address(), mapping.byteSize(), Libc.MADV_RANDOM);
      findMappings(file);
      fd = Libc.OPEN.call(arena.allocateFrom(file.toString()).address(), O_RDONLY);
      if (fd < 0) {
        throw new IOException("cannot open " + file);
      }
    } catch (IOException | RuntimeException e) {
      arena.close();
      throw e;
    }
  }

  private void findMappings(Path file) throws IOException {
    for (String line : Files.readAllLines(Path.of("/proc/self/maps"))) {
      // start-end permissions offset device inode path
      String[] fields = line.split(" +", 6);
      if (fields.length == 6 && fields[5].equals(file.toString()) && fields[1].endsWith("s")) {
        int dash = fields[0].indexOf('-');
        long start = Long.parseUnsignedLong(fields[0].substring(0, dash), 16);
        long end = Long.parseUnsignedLong(fields[0].substring(dash + 1), 16);
        mappings.add(new Mapping(start, end - start, Long.parseUnsignedLong(fields[2], 16)));
      }
    }
  }

  public long pageCount() {
    return Math.ceilDiv(mapping.byteSize(), PAGE);
  }

  public void evictAll() {
    evict(0, pageCount());
  }

  /** Drops pages from the cache. One that is still being read from disk stays. */
  public void evict(long firstPage, long pages) {
    if (pages == 0) {
      return;
    }
    for (Mapping other : mappings) {
      long from = Math.max(firstPage * PAGE, other.fileOffset);
      long to = Math.min((firstPage + pages) * PAGE, other.fileOffset + other.bytes);
      if (from < to) {
        Libc.MADVISE.call(other.address + from - other.fileOffset, to - from, Libc.MADV_DONTNEED);
      }
    }
    Libc.FADVISE.call(fd, firstPage * PAGE, pages * PAGE, POSIX_FADV_DONTNEED);
  }

  /** Reads pages into the cache, and waits for them. */
  public void load(long firstPage, long pages) {
    long from = firstPage * PAGE;
    MemorySegment range = mapping.asSlice(from, Math.min(pages * PAGE, mapping.byteSize() - from));
    PageCache.willNeed(range);
    range.load();
    PageCache.release(range);
  }

  /** The pages that are in the cache. */
  public BitSet resident() {
    return PageCache.residentPages(mapping.address(), pageCount());
  }

  @Override
  public void close() {
    if (arena.scope().isAlive()) {
      Libc.CLOSE.call(fd);
      arena.close();
    }
  }
}
