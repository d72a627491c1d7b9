package dev.winnow.indexing.model;

import com.sun.management.UnixOperatingSystemMXBean;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;

/**
 * How many collections a catalog holds, and how many of them it keeps open.
 *
 * @param maxCollections no more than this many can be created
 * @param maxOpen past this many open collections, idle ones are closed
 * @param maxMappedFiles past this many mapped files in the process, likewise
 */
public record CollectionLimits(int maxCollections, int maxOpen, long maxMappedFiles) {
  public static final int DEFAULT_MAX_COLLECTIONS = 10_000;

  /** Several times what each takes, so that open collections leave most of the heap to requests. */
  private static final long HEAP_PER_OPEN_COLLECTION = 512 << 10;

  private static final long HEAP_PER_MAPPED_FILE = 32 << 10;

  private static final long LINUX_DEFAULT_MAX_MAP_COUNT = 65_530;

  public CollectionLimits {
    if (maxCollections < 1 || maxOpen < 1 || maxMappedFiles < 1) {
      throw new IllegalArgumentException("a limit on collections must be at least 1");
    }
  }

  /**
   * Limits that fit this process. Open collections get half of the mappings that the kernel allows,
   * since the JVM crashes when it cannot map memory of its own, and a quarter of the descriptors,
   * since each may hold its log open.
   */
  public static CollectionLimits defaults() {
    long heap = Runtime.getRuntime().maxMemory();
    long descriptors =
        ManagementFactory.getOperatingSystemMXBean() instanceof UnixOperatingSystemMXBean unix
            ? unix.getMaxFileDescriptorCount()
            : Integer.MAX_VALUE;
    return new CollectionLimits(
        DEFAULT_MAX_COLLECTIONS,
        Math.clamp(Math.min(heap / HEAP_PER_OPEN_COLLECTION, descriptors / 4), 16, 4096),
        Math.min(heap / HEAP_PER_MAPPED_FILE, maxMapCount() / 2));
  }

  public CollectionLimits withMaxCollections(int maxCollections) {
    return new CollectionLimits(maxCollections, maxOpen, maxMappedFiles);
  }

  private static long maxMapCount() {
    try {
      // By lines, because the kernel answers only the first read of this file.
      return Long.parseLong(Files.readAllLines(Path.of("/proc/sys/vm/max_map_count")).getFirst());
    } catch (IOException e) {
      return LINUX_DEFAULT_MAX_MAP_COUNT;
    }
  }
}
