package dev.winnow.indexing.merge;

import static dev.winnow.rerank.format.Winnow1VectorsFormat.DEFAULT_GRAPH_THRESHOLD;

import dev.winnow.indexing.merge.Activity.Writes;
import dev.winnow.indexing.merge.MergeBudget.Need;
import dev.winnow.indexing.merge.MergeBudget.Purpose;
import dev.winnow.indexing.merge.MergePlanner.Kind;
import dev.winnow.indexing.merge.MergePlanner.Plan;
import dev.winnow.indexing.model.StoreException;
import dev.winnow.indexing.store.StoreFailures;
import dev.winnow.rerank.format.VectorFootprint;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.lucene.index.FilterLeafReader;
import org.apache.lucene.index.IndexReader;
import org.apache.lucene.index.IndexWriter;
import org.apache.lucene.index.IndexWriterConfig;
import org.apache.lucene.index.LeafReaderContext;
import org.apache.lucene.index.MergePolicy;
import org.apache.lucene.index.MergeTrigger;
import org.apache.lucene.index.SegmentCommitInfo;
import org.apache.lucene.index.SegmentInfos;
import org.apache.lucene.index.SegmentReader;
import org.jspecify.annotations.Nullable;

/**
 * Starts the merges that the {@link MergePlanner} chooses, and defers those for which the {@link
 * MergeBudget} has no reservation yet. It serves one index writer. Lucene calls it under that
 * writer's lock; only {@link #compact} takes another.
 */
public final class WinnowMergePolicy extends MergePolicy {
  /** The graph builder's tables, and the new segment's ids while the old ones are still open. */
  private static final int HEAP_BYTES_PER_RECORD = 100;

  private static final long RETRY_NANOS = Duration.ofMillis(500).toNanos();

  /**
   * What the last {@link #findMerges} left undone.
   *
   * @param segments those that no running merge has
   * @param queued the merges that wait for other merges' reservations
   * @param deferred whether any merge waits for disk or memory, whoever holds it
   */
  private record Remainder(List<SegmentSize> segments, List<Kind> queued, boolean deferred) {}

  private final String collection;
  private final int dimensions;
  private final MergeResources resources;
  private final Supplier<Activity.State> activity;
  private final List<ReservedMerge> started = new CopyOnWriteArrayList<>();
  private volatile Remainder remainder = new Remainder(List.of(), List.of(), false);

  private volatile long deletionsSince = Long.MAX_VALUE;
  private final AtomicBoolean longMergeEnded = new AtomicBoolean();

  /**
   * Whether a forced merge is still wanted. Lucene asks again after each merge that it saw begin.
   */
  private volatile boolean compacting;

  /** What the last attempt at one could not reserve. */
  private volatile @Nullable Need refused;

  public WinnowMergePolicy(
      String collection,
      int dimensions,
      MergeResources resources,
      Supplier<Activity.State> activity) {
    super(/* defaultNoCFSRatio= */ 0, /* defaultMaxCFSSegmentSize= */ 0);
    this.collection = collection;
    this.dimensions = dimensions;
    this.resources = resources;
    this.activity = activity;
  }

  /** Installs this policy and its scheduler, which reports each finished merge to the callback. */
  public IndexWriterConfig configure(IndexWriterConfig config, Runnable afterEach) {
    Consumer<ReservedMerge> ended =
        merge -> {
          if (merge.isLong()) {
            longMergeEnded.set(true);
          }
          afterEach.run();
        };
    return config
        .setMergePolicy(this)
        .setMergeScheduler(resources.new Scheduler(collection, ended))
        // A refresh or a commit never waits for a merge.
        .setMaxFullFlushMergeWaitMillis(0)
        // Opening a segment loads its codes, graph and ids. Having a warmer at all makes the merge
        // thread do that, where otherwise the next refresh would.
        .setMergedSegmentWarmer(_ -> {});
  }

  @Override
  public @Nullable MergeSpecification findMerges(
      MergeTrigger trigger, SegmentInfos segments, MergeContext context) throws IOException {
    Map<SegmentSize, SegmentCommitInfo> candidates = new HashMap<>();
    Set<SegmentSize> overdue = new HashSet<>();
    long cutoff = resources.erasure == null ? Long.MIN_VALUE : resources.erasure.cutoffMillis();
    long earliest = Long.MAX_VALUE;
    for (SegmentCommitInfo segment : segments) {
      int deleted = context.numDeletesToMerge(segment);
      long since = Erasure.deletionsSince(segment, deleted);
      earliest = Math.min(earliest, since);
      if (!context.getMergingSegments().contains(segment)) {
        SegmentSize size = SegmentSize.of(segment, deleted);
        candidates.put(size, segment);
        if (since <= cutoff) {
          overdue.add(size);
        }
      }
    }
    deletionsSince = earliest;
    Activity.State state = activity.get();
    if (trigger != MergeTrigger.EXPLICIT) {
      // Records may still be buffered, so only the explicit call after a refresh may settle.
      state = new Activity.State(state.searched(), Writes.ARRIVING);
    }
    MergeBudget.Supply supply = resources.budget.whole(Purpose.UPKEEP);
    MergeSpecification chosen = new MergeSpecification();
    List<SegmentSize> unmerged = new ArrayList<>(candidates.keySet());
    List<Kind> queued = new ArrayList<>();
    while (true) {
      MergePlanner planner = planner(List.copyOf(candidates.keySet()), queued, state);
      Plan plan =
          planner.next(
              (records, bytes) -> supply.covers(need(records, bytes, dimensions)), overdue);
      if (plan == null) {
        boolean tooLarge = planner.next((_, _) -> true, overdue) != null;
        remainder = new Remainder(unmerged, queued, tooLarge || !queued.isEmpty());
        return chosen.merges.isEmpty() ? null : chosen;
      }
      boolean urgent = plan.kind() == Kind.TINY || plan.kind() == Kind.FIRST_GRAPH;
      List<SegmentCommitInfo> inputs =
          plan.segments().stream().map(s -> Objects.requireNonNull(candidates.get(s))).toList();
      List<SegmentSize> taken = new ArrayList<>(plan.segments());
      if (start(plan, inputs, urgent ? Purpose.URGENT : Purpose.UPKEEP, chosen)) {
        unmerged.removeAll(taken);
      } else {
        if (!urgent && queued.isEmpty()) {
          // This merge may wait for long, so its tiny segments stay available to a small one.
          taken.removeIf(MergePlanner::isTiny);
        }
        queued.add(plan.kind());
      }
      taken.forEach(candidates::remove);
    }
  }

  @Override
  public @Nullable MergeSpecification findForcedDeletesMerges(
      SegmentInfos segments, MergeContext context) {
    return null;
  }

  /**
   * Merges to one segment without deleted records. Waits for that, and before it for the disk and
   * memory that other merges have reserved.
   *
   * @throws StoreException if the merge cannot fit; the writer is unharmed
   */
  public synchronized void compact(IndexWriter writer, Duration patience) throws IOException {
    long start = System.nanoTime();
    compacting = true;
    try {
      while (compacting) {
        refused = null;
        writer.forceMerge(1);
        Need need = refused;
        if (need != null && compacting) {
          requirePossible(need);
          if (System.nanoTime() - start > patience.toNanos()) {
            throw new StoreException.Busy(
                "other merges hold the disk or memory that compacting %s needs; retry later"
                    .formatted(collection));
          }
          LockSupport.parkNanos(RETRY_NANOS);
        }
      }
    } catch (IOException e) {
      if (StoreFailures.cause(e, ReservedMerge.OutOfDisk.class) != null) {
        throw new StoreException.DiskFull(
            "the disk filled up while %s was being compacted; make room and retry"
                .formatted(collection),
            e);
      }
      // Any other abort comes from closing the writer, or from deleting every record. The latter
      // also removes the deleted records that the merge was to drop, so its work is done.
      if (!writer.isOpen() || StoreFailures.cause(e, MergeAbortedException.class) == null) {
        throw e;
      }
    } finally {
      compacting = false;
    }
  }

  /**
   * Joins the segments that a {@link #compact} found, once no other merge has any of them.
   *
   * @param wanted each such segment, and those that merges have made of them since
   */
  @Override
  public @Nullable MergeSpecification findForcedMerges(
      SegmentInfos segments,
      int maxCount,
      Map<SegmentCommitInfo, Boolean> wanted,
      MergeContext context)
      throws IOException {
    List<SegmentCommitInfo> inputs =
        segments.asList().stream().filter(wanted::containsKey).toList();
    if (!compacting || inputs.stream().anyMatch(context.getMergingSegments()::contains)) {
      return null;
    }
    List<SegmentSize> sizes = new ArrayList<>();
    boolean needed = inputs.size() > 1;
    for (SegmentCommitInfo segment : inputs) {
      int deleted = context.numDeletesToMerge(segment);
      SegmentSize size = SegmentSize.of(segment, deleted);
      sizes.add(size);
      needed |= deleted > 0 || size.outdated() || size.lacksGraph();
    }
    MergeSpecification chosen = new MergeSpecification();
    var plan = new Plan(Kind.REBUILD, sizes);
    if (!needed || start(plan, inputs, Purpose.COMPACTION, chosen)) {
      compacting = false;
    } else {
      refused = need(sizes);
    }
    return chosen.merges.isEmpty() ? null : chosen;
  }

  private void requirePossible(Need need) {
    MergeBudget.Supply supply = resources.budget.whole(Purpose.COMPACTION);
    if (need.diskBytes() > supply.diskBytes()) {
      throw new StoreException.DiskFull(
          "compacting %s needs about %d free bytes and the disk has %d; make room and retry"
              .formatted(collection, need.diskBytes(), supply.diskBytes()),
          null);
    }
    if (need.memoryBytes() > supply.memoryBytes()) {
      throw new StoreException.Conflict(
          "compacting %s needs about %d bytes of memory, and the budget for codes and graphs leaves %d; give the server more memory, or raise -Dwinnow.residentBytes"
              .formatted(collection, need.memoryBytes(), supply.memoryBytes()));
    }
    if (need.heapBytes() > supply.heapBytes()) {
      throw new StoreException.Conflict(
          "compacting %s needs about %d bytes of heap, and merges may take %d; raise -Xmx"
              .formatted(collection, need.heapBytes(), supply.heapBytes()));
    }
  }

  /** Adds the merge to {@code chosen} if it gets its reservation. */
  private boolean start(
      Plan plan, List<SegmentCommitInfo> inputs, Purpose purpose, MergeSpecification chosen) {
    Need need = need(plan.segments());
    MergeBudget.Reservation reservation = resources.budget.tryReserve(need, purpose);
    if (reservation == null) {
      return false;
    }
    var merge =
        new ReservedMerge(
            inputs, plan.kind(), need.memoryBytes() > 0, reservation, resources.cores);
    started.removeIf(ReservedMerge::hasEnded);
    started.add(merge);
    chosen.add(merge);
    return true;
  }

  private Need need(List<SegmentSize> segments) {
    return need(SegmentSize.records(segments), SegmentSize.bytes(segments), dimensions);
  }

  static Need need(long records, long bytes, int dimensions) {
    return records < DEFAULT_GRAPH_THRESHOLD
        ? new Need(bytes, 0, 0)
        : new Need(
            Math.max(bytes, VectorFootprint.scratchBytes(records, dimensions)),
            VectorFootprint.buildBytes(records, dimensions),
            records * HEAP_BYTES_PER_RECORD);
  }

  /** A queued merge counts as under way, since its reservation will come. */
  private MergePlanner planner(List<SegmentSize> free, List<Kind> queued, Activity.State state) {
    List<Kind> underWay = Stream.concat(running(), queued.stream()).toList();
    return new MergePlanner(free, underWay, state, resources.rebuildsPerCollection);
  }

  private Stream<Kind> running() {
    return started.stream().filter(merge -> !merge.hasEnded()).map(ReservedMerge::kind);
  }

  /** The earliest {@link Erasure#deletionsSince} of any segment, when merges were last chosen. */
  public long deletionsSince() {
    return deletionsSince;
  }

  /** Whether a long merge has ended since the last call. */
  public boolean takeLongMergeEnded() {
    return longMergeEnded.getAndSet(false);
  }

  /** The merges that have been chosen and have not ended. */
  public int mergesRunning() {
    return (int) running().count();
  }

  /** How far merges are behind: 0 if nothing waits for them, and 1 or more if writes must stop. */
  public double backlog() {
    Remainder last = remainder;
    return last.queued.isEmpty() && mergesRunning() == 0
        ? 0
        : planner(last.segments, last.queued, activity.get()).backlog();
  }

  /** Whether a merge waits for disk or memory, which may come without any change to this index. */
  public boolean hasDeferredMerges() {
    return remainder.deferred || started.stream().anyMatch(ReservedMerge::ranOutOfDisk);
  }

  /** Whether no merge runs, and one that is due would lack disk or memory even if it ran alone. */
  public boolean isBlocked() {
    Remainder last = remainder;
    return mergesRunning() == 0
        && ((last.deferred && last.queued.isEmpty())
            || started.stream().anyMatch(ReservedMerge::ranOutOfDisk));
  }

  /** The records of a view that wait for a merge to give them a graph. */
  public static long awaitingGraph(IndexReader reader) throws IOException {
    List<SegmentSize> sizes = new ArrayList<>();
    for (LeafReaderContext leaf : reader.leaves()) {
      var segment = (SegmentReader) FilterLeafReader.unwrap(leaf.reader());
      sizes.add(SegmentSize.of(segment.getSegmentInfo(), segment.numDeletedDocs(), false));
    }
    return MergePlanner.awaitingGraph(sizes);
  }

  /** The same for a commit, whose directory must be open. */
  public static long awaitingGraph(SegmentInfos commit) throws IOException {
    List<SegmentSize> sizes = new ArrayList<>();
    for (SegmentCommitInfo segment : commit) {
      sizes.add(SegmentSize.of(segment, segment.getDelCount(), false));
    }
    return MergePlanner.awaitingGraph(sizes);
  }

  /** Gives back every reservation, after the writer has closed or failed. */
  public void releaseAll() {
    started.forEach(ReservedMerge::release);
  }
}
