package dev.winnow.indexing.write;

import dev.winnow.indexing.model.CollectionLimits;
import dev.winnow.indexing.model.StoreException;
import java.lang.management.BufferPoolMXBean;
import java.lang.management.ManagementFactory;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;

/**
 * The collections of a catalog that are open, held within its limits by closing idle ones.
 *
 * <p>A background thread calls {@link #trim} to stay an eighth below the limits. When it falls
 * behind, requests close collections themselves, which slows them to the pace of the disk.
 * Thread-safe.
 */
public final class OpenIndexes {
  private static final double TRIMMED_SHARE = 7 / 8.0;

  /** Collections in use cannot be closed. They may overshoot the limit on mappings this far. */
  private static final double REFUSED_SHARE = 1.5;

  private static final BufferPoolMXBean MAPPED =
      ManagementFactory.getPlatformMXBeans(BufferPoolMXBean.class).stream()
          .filter(pool -> pool.getName().equals("mapped"))
          .findFirst()
          .orElseThrow();

  private final CollectionLimits limits;

  /** Each handle adds itself on opening, and removes itself on closing. */
  final Set<IndexHandle> members = ConcurrentHashMap.newKeySet();

  OpenIndexes(CollectionLimits limits) {
    this.limits = limits;
  }

  /** The files that this process has mapped. The kernel's limit is for a process too. */
  public static long mappedFiles() {
    return MAPPED.getCount();
  }

  public int size() {
    return members.size();
  }

  /** Whether there is plenty of room to open a collection that nobody has asked for. */
  public boolean isBelowHalf() {
    return !exceeds(0.5);
  }

  /** Starts the background work that is due in each open collection. Never blocks. */
  public void tick(Executor workers) {
    members.forEach(member -> member.tick(workers));
  }

  /** Closes idle collections ahead of need. */
  public void trim() {
    closeIdleDownTo(TRIMMED_SHARE);
  }

  /**
   * Precedes work that maps more files.
   *
   * @throws StoreException.Busy if the process would come close to the kernel's limit
   */
  void makeRoom() {
    closeIdleDownTo(1);
    long mapped = mappedFiles();
    if (mapped > REFUSED_SHARE * limits.maxMappedFiles()) {
      throw new StoreException.Busy(
          "the collections in use have %d files mapped, and the limit is %d; retry shortly. If this lasts, raise vm.max_map_count and the heap"
              .formatted(mapped, limits.maxMappedFiles()));
    }
  }

  private void closeIdleDownTo(double share) {
    if (!exceeds(share)) {
      return;
    }
    record Candidate(IndexHandle collection, double idleness) {}
    List<Candidate> idlestFirst =
        members.stream()
            .map(member -> new Candidate(member, member.idleness()))
            .sorted(Comparator.comparingDouble(Candidate::idleness).reversed())
            .toList();
    for (int i = 0; i < idlestFirst.size() && exceeds(share); i++) {
      idlestFirst.get(i).collection().closeIfIdle();
    }
  }

  private boolean exceeds(double share) {
    return members.size() >= Math.ceil(share * limits.maxOpen())
        || mappedFiles() > share * limits.maxMappedFiles();
  }
}
