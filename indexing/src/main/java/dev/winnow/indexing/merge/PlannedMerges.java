package dev.winnow.indexing.merge;

import static dev.winnow.rerank.format.Winnow1VectorsFormat.DEFAULT_GRAPH_THRESHOLD;

import dev.winnow.indexing.merge.Activity.Writes;
import dev.winnow.indexing.merge.MergePlanner.Kind;
import dev.winnow.indexing.merge.MergePlanner.Plan;
import dev.winnow.indexing.merge.MergeRoom.Need;
import dev.winnow.indexing.merge.MergeRoom.Purpose;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.LongUnaryOperator;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.lucene.index.MergePolicy;
import org.apache.lucene.index.MergeTrigger;
import org.apache.lucene.index.SegmentCommitInfo;
import org.apache.lucene.index.SegmentInfos;
import org.jspecify.annotations.Nullable;

/**
 * The merge policy: it asks the {@link MergePlanner} what to merge, and puts off what the {@link
 * MergeRoom} cannot hold yet. Lucene calls it under the index writer's lock; the methods that are
 * not Lucene's take no lock.
 */
final class PlannedMerges extends MergePolicy {
  /** The graph builder's tables, and the new segment's ids while the old ones are still open. */
  private static final int HEAP_BYTES_PER_RECORD = 100;

  private final MergeResources resources;
  private final Supplier<Activity.State> activity;
  private final LongUnaryOperator buildBytes;
  private final List<PlannedMerge> started = new CopyOnWriteArrayList<>();

  /** The segments that no merge had taken, when Lucene last asked. */
  private volatile List<SegmentSize> free = List.of();

  /** The merges that would have started then, if other merges had not held their room. */
  private volatile List<Kind> queued = List.of();

  private volatile boolean putOff;
  private volatile boolean compacting;
  private volatile @Nullable Need compactionLacks;

  /**
   * Serves one index writer.
   *
   * @param buildBytes the memory that it takes to build a graph on so many vectors
   */
  PlannedMerges(
      MergeResources resources, Supplier<Activity.State> activity, LongUnaryOperator buildBytes) {
    super(/* defaultNoCFSRatio= */ 0, /* defaultMaxCFSSegmentSize= */ 0);
    this.resources = resources;
    this.activity = activity;
    this.buildBytes = buildBytes;
  }

  @Override
  public @Nullable MergeSpecification findMerges(
      MergeTrigger trigger, SegmentInfos segments, MergeContext context) throws IOException {
    Map<SegmentSize, SegmentCommitInfo> candidates = new HashMap<>();
    for (SegmentCommitInfo segment : segments) {
      if (!context.getMergingSegments().contains(segment)) {
        candidates.put(SegmentSize.of(segment, context.numDeletesToMerge(segment)), segment);
      }
    }
    Activity.State state = activity.get();
    if (trigger != MergeTrigger.EXPLICIT) {
      // Records may still be on their way to a segment, and settling should include them.
      state = new Activity.State(state.searched(), Writes.ARRIVING);
    }
    MergeRoom.Supply supply = resources.room.whole(Purpose.UPKEEP);
    MergeSpecification chosen = new MergeSpecification();
    List<SegmentSize> waiting = new ArrayList<>();
    List<Kind> taken = new ArrayList<>(underWay());
    List<Kind> notStarted = new ArrayList<>();
    while (true) {
      MergePlanner planner = planner(List.copyOf(candidates.keySet()), taken, state);
      Plan plan = planner.next((records, bytes) -> supply.covers(need(records, bytes)));
      if (plan == null) {
        // Room may come back without any change to this collection.
        putOff = !notStarted.isEmpty() || planner.next((_, _) -> true) != null;
        break;
      }
      taken.add(plan.kind());
      List<SegmentCommitInfo> inputs =
          plan.segments().stream().map(s -> Objects.requireNonNull(candidates.get(s))).toList();
      boolean urgent = plan.kind() == Kind.CRUMBS || plan.kind() == Kind.FIRST_GRAPH;
      List<SegmentSize> spokenFor = plan.segments();
      if (!start(plan, inputs, urgent ? Purpose.URGENT : Purpose.UPKEEP, chosen)) {
        if (!urgent && notStarted.isEmpty()) {
          // Room may be long in coming, so the crumbs are left for a merge of their own.
          spokenFor = spokenFor.stream().filter(s -> !MergePlanner.isCrumb(s)).toList();
        }
        notStarted.add(plan.kind());
        waiting.addAll(spokenFor);
      }
      spokenFor.forEach(candidates::remove);
    }
    waiting.addAll(candidates.keySet());
    free = waiting;
    queued = notStarted;
    return chosen.merges.isEmpty() ? null : chosen;
  }

  /**
   * Joins the segments that a compaction found, once no other merge has any of them.
   *
   * @param wanted each such segment; false for those that merges have made of them since
   */
  @Override
  public @Nullable MergeSpecification findForcedMerges(
      SegmentInfos segments,
      int maxSegmentCount,
      Map<SegmentCommitInfo, Boolean> wanted,
      MergeContext context)
      throws IOException {
    // Lucene also comes here after any merge of a segment that an earlier compaction saw or made.
    if (!compacting) {
      return null;
    }
    List<SegmentCommitInfo> inputs =
        segments.asList().stream().filter(wanted::containsKey).toList();
    if (inputs.isEmpty() || inputs.stream().anyMatch(context.getMergingSegments()::contains)) {
      return null;
    }
    List<SegmentSize> sizes = new ArrayList<>();
    for (SegmentCommitInfo segment : inputs) {
      sizes.add(SegmentSize.of(segment, context.numDeletesToMerge(segment)));
    }
    SegmentCommitInfo first = inputs.getFirst();
    boolean hasOldDeletions =
        wanted.getOrDefault(first, false) && context.numDeletesToMerge(first) > 0;
    if (inputs.size() == 1
        && !hasOldDeletions
        && !sizes.getFirst().outdated()
        && !sizes.getFirst().lacksGraph()) {
      return null;
    }
    MergeSpecification chosen = new MergeSpecification();
    if (start(new Plan(Kind.REBUILD, sizes), inputs, Purpose.COMPACTION, chosen)) {
      return chosen;
    }
    compactionLacks = need(sizes);
    return null;
  }

  @Override
  public @Nullable MergeSpecification findForcedDeletesMerges(
      SegmentInfos segments, MergeContext context) {
    return null;
  }

  /** A refresh or a commit never waits for a merge. */
  @Override
  public @Nullable MergeSpecification findFullFlushMerges(
      MergeTrigger trigger, SegmentInfos segments, MergeContext context) {
    return null;
  }

  private boolean start(
      Plan plan, List<SegmentCommitInfo> inputs, Purpose purpose, MergeSpecification chosen) {
    Need need = need(plan.segments());
    MergeRoom.Reservation reservation = resources.room.tryReserve(need, purpose);
    if (reservation == null) {
      return false;
    }
    PlannedMerge merge =
        new PlannedMerge(inputs, plan.kind(), need.memoryBytes() > 0, reservation, resources.cores);
    started.removeIf(PlannedMerge::hasEnded);
    started.add(merge);
    chosen.add(merge);
    return true;
  }

  private Need need(List<SegmentSize> segments) {
    return need(SegmentSize.records(segments), SegmentSize.bytes(segments));
  }

  private Need need(long records, long bytes) {
    return records < DEFAULT_GRAPH_THRESHOLD
        ? new Need(bytes, 0, 0)
        : new Need(bytes, buildBytes.applyAsLong(records), records * HEAP_BYTES_PER_RECORD);
  }

  private MergePlanner planner(List<SegmentSize> sizes, List<Kind> taken, Activity.State state) {
    return new MergePlanner(sizes, taken, state, resources.rebuildsPerCollection);
  }

  /** The merges that have been chosen and have not ended. */
  List<Kind> underWay() {
    return started.stream().filter(merge -> !merge.hasEnded()).map(PlannedMerge::kind).toList();
  }

  /** See {@link MergePlanner#backlog}. A queued merge counts, since its room will come. */
  double backlog() {
    List<Kind> coming = Stream.concat(underWay().stream(), queued.stream()).toList();
    return coming.isEmpty() ? 0 : planner(free, coming, activity.get()).backlog();
  }

  /** Whether a merge is waiting for room, or was given up for lack of it. */
  boolean isWaitingForRoom() {
    return putOff || started.stream().anyMatch(PlannedMerge::ranOutOfDisk);
  }

  void beginCompaction() {
    compactionLacks = null;
    compacting = true;
  }

  /** Returns the room that the compaction asked for in vain, if it did. */
  @Nullable Need endCompaction() {
    compacting = false;
    return compactionLacks;
  }

  /** For when the index writer is gone, however it went. */
  void releaseAll() {
    started.forEach(PlannedMerge::release);
  }
}
