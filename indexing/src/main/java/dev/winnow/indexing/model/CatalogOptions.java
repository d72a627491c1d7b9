package dev.winnow.indexing.model;

import dev.winnow.rerank.prefetch.Prefetcher;
import java.time.Duration;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * What all collections of a catalog share.
 *
 * @param indexingMemoryBytes the heap for writes on their way to a segment
 * @param minFreeDiskBytes with less free disk than this, only deletes are accepted
 * @param refreshInterval how long a write may stay invisible when nobody calls refresh
 * @param commitInterval how long the log may grow before a background commit empties it
 * @param maxLogBytes how large one collection's log may grow before that
 * @param mergeThreads merges that one collection runs at a time
 * @param prefetcher the process's prefetcher
 * @param searchExecutor where large batches of prefetches are issued; borrowed, never shut down
 * @param limits how many collections there may be, and how many stay open
 * @param scrubBytesPerSecond how fast files are verified in the background; 0 for not at all
 * @param eraseWithin the longest that deleted records stay on disk; null for no limit
 */
public record CatalogOptions(
    long indexingMemoryBytes,
    long minFreeDiskBytes,
    Duration refreshInterval,
    Duration commitInterval,
    long maxLogBytes,
    int mergeThreads,
    Prefetcher prefetcher,
    @Nullable Executor searchExecutor,
    CollectionLimits limits,
    long scrubBytesPerSecond,
    @Nullable Duration eraseWithin) {
  private static final long MIB = 1 << 20;

  public CatalogOptions {
    require(indexingMemoryBytes >= MIB, "indexing memory must be at least 1 MiB");
    require(minFreeDiskBytes >= 0, "the free disk reserve must not be negative");
    require(refreshInterval.isPositive(), "the refresh interval must be positive");
    require(commitInterval.isPositive(), "the commit interval must be positive");
    require(maxLogBytes > 0, "the log size limit must be positive");
    require(mergeThreads > 0, "there must be at least one merge thread");
    require(scrubBytesPerSecond >= 0, "the scrub rate must not be negative");
    require(
        eraseWithin == null || eraseWithin.toSeconds() >= 1,
        "the time to erase within must be at least 1s");
  }

  /** Options sized for this JVM's heap and processors, with no search executor. */
  public static CatalogOptions defaults() {
    Runtime runtime = Runtime.getRuntime();
    return new CatalogOptions(
        HeapBudget.ofThisProcess().indexingBytes(),
        64 * MIB,
        Duration.ofSeconds(2),
        Duration.ofSeconds(30),
        256 * MIB,
        Math.clamp(runtime.availableProcessors() / 2, 1, 8),
        new Prefetcher(),
        null,
        CollectionLimits.defaults(),
        8 * MIB,
        null);
  }

  /** These options, with whatever {@code change} assigns. */
  public CatalogOptions with(Consumer<Copy> change) {
    Copy copy = new Copy();
    change.accept(copy);
    return new CatalogOptions(
        copy.indexingMemoryBytes,
        copy.minFreeDiskBytes,
        copy.refreshInterval,
        copy.commitInterval,
        copy.maxLogBytes,
        copy.mergeThreads,
        copy.prefetcher,
        copy.searchExecutor,
        copy.limits,
        copy.scrubBytesPerSecond,
        copy.eraseWithin);
  }

  /** These options while they are being changed. */
  public final class Copy {
    public long indexingMemoryBytes = indexingMemoryBytes();
    public long minFreeDiskBytes = minFreeDiskBytes();
    public Duration refreshInterval = refreshInterval();
    public Duration commitInterval = commitInterval();
    public long maxLogBytes = maxLogBytes();
    public int mergeThreads = mergeThreads();
    public Prefetcher prefetcher = prefetcher();
    public @Nullable Executor searchExecutor = searchExecutor();
    public CollectionLimits limits = limits();
    public long scrubBytesPerSecond = scrubBytesPerSecond();
    public @Nullable Duration eraseWithin = eraseWithin();
  }

  private static void require(boolean holds, String message) {
    if (!holds) {
      throw new IllegalArgumentException(message);
    }
  }
}
