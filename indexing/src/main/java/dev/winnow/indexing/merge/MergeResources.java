package dev.winnow.indexing.merge;

import dev.winnow.indexing.model.CatalogOptions;
import dev.winnow.indexing.model.HeapBudget;
import dev.winnow.indexing.store.DiskSpace;
import java.time.Duration;
import java.util.concurrent.Executor;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/** What the merges of all of a catalog's collections share, so that together they are bounded. */
public final class MergeResources {
  final SpareCores cores;
  final MergeBudget budget;

  /** Runs the short merges, and starts a thread for each long one. */
  final Executor queue;

  /** Helps the long ones to build their graphs. */
  final Executor helpers;

  /** One more than asked for, so that small segments do not pile up behind a long merge. */
  final int rebuildsPerCollection;

  /** Null if deleted records may stay for any time. */
  final @Nullable Erasure erasure;

  /** Starts no thread yet. {@code idBytes} gives the heap that the ids of open collections take. */
  public MergeResources(
      SpareCores cores, DiskSpace disk, LongSupplier idBytes, CatalogOptions options) {
    this(
        cores,
        new MergeBudget(
            disk::freeBytes,
            options.minFreeDiskBytes(),
            MergeBudget::spareResidentBytes,
            () -> HeapBudget.ofThisProcess().mergeBytes(idBytes.getAsLong()),
            Math.max(cores.total(), options.mergeThreads()) + 2),
        options.mergeThreads(),
        options.eraseWithin());
  }

  MergeResources(
      SpareCores cores, MergeBudget budget, int mergeThreads, @Nullable Duration eraseWithin) {
    erasure = eraseWithin == null ? null : new Erasure(eraseWithin);
    this.cores = cores;
    this.budget = budget;
    queue = BackgroundThreads.pool("winnow-merges", cores.total() + 1);
    helpers = BackgroundThreads.pool("winnow-merge-helper", Math.max(1, cores.total() - 1));
    rebuildsPerCollection = mergeThreads + 1;
  }
}
