package dev.winnow.indexing.merge;

import dev.winnow.indexing.model.HeapBudget;
import java.util.concurrent.Executor;
import java.util.function.LongSupplier;

/** What the merges of all of a catalog's collections share, so that together they are bounded. */
public final class MergeResources {
  final SpareCores cores;
  final MergeRoom room;

  /** Runs the short merges, and starts a thread for each long one. */
  final Executor queue;

  /** One more than asked for, so that small segments do not pile up behind a long merge. */
  final int rebuildsPerCollection;

  /**
   * Starts no thread yet.
   *
   * @param reserveBytes the free disk that merges leave alone
   */
  public MergeResources(
      SpareCores cores,
      LongSupplier freeDiskBytes,
      LongSupplier idBytes,
      long reserveBytes,
      int mergeThreads) {
    this(
        cores,
        new MergeRoom(
            freeDiskBytes,
            reserveBytes,
            MergeRoom::spareResidentBytes,
            () -> HeapBudget.ofThisProcess().mergeBytes(idBytes.getAsLong()),
            Math.max(cores.total(), mergeThreads) + 2),
        mergeThreads);
  }

  MergeResources(SpareCores cores, MergeRoom room, int mergeThreads) {
    this.cores = cores;
    this.room = room;
    queue = BackgroundThreads.pool("winnow-merges", cores.total() + 1);
    rebuildsPerCollection = mergeThreads + 1;
  }
}
