package dev.winnow.indexing;

import dev.winnow.indexing.check.KnownDamage;
import dev.winnow.indexing.filter.RecordFilter;
import dev.winnow.indexing.model.Change;
import dev.winnow.indexing.model.CollectionSpec;
import dev.winnow.indexing.model.CollectionStats;
import dev.winnow.indexing.model.StoreException;
import dev.winnow.indexing.model.WriteResult;
import dev.winnow.indexing.record.RecordFetcher;
import dev.winnow.indexing.record.VectorEncoding;
import dev.winnow.indexing.search.Caller;
import dev.winnow.indexing.search.CollectionSearcher;
import dev.winnow.indexing.search.Export;
import dev.winnow.indexing.search.MeasuredRecall;
import dev.winnow.indexing.search.RecordScan;
import dev.winnow.indexing.search.SearchDefaults;
import dev.winnow.indexing.store.CollectionFiles;
import dev.winnow.indexing.store.DiskSpace;
import dev.winnow.indexing.store.SnapshotWriter;
import dev.winnow.indexing.tune.RecallWatch;
import dev.winnow.indexing.write.CatalogResources;
import dev.winnow.indexing.write.DurableIndex;
import dev.winnow.indexing.write.OnDemandCollection;
import dev.winnow.indexing.write.OpenCollections;
import dev.winnow.indexing.write.WritePath;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import tools.jackson.databind.node.ObjectNode;

/**
 * A named set of records, owned by its {@link Catalog}. Any thread may call, but must not be
 * interrupted while it does. A change is on disk when its call returns, and every later change sees
 * it; searches see it after {@link #refresh}, or within the refresh interval. Failures of the store
 * are {@link StoreException}s.
 *
 * <p>An idle collection may be closed to save memory and mappings. The next call opens it again.
 */
public final class VectorCollection {
  /** Callers that stream should cut their writes into lists of about this many bytes. */
  public static final int BATCH_BYTES = 1 << 20;

  private static final Logger LOG = LoggerFactory.getLogger(VectorCollection.class);

  private final String name;
  private final CollectionFiles files;
  private final DiskSpace disk;
  private final KnownDamage damage;
  private final RecordFetcher fetcher;
  private final CollectionAccess access;
  private final OnDemandCollection onDemand;
  private final CollectionSearcher searcher;
  private final LiveSettings live;

  VectorCollection(
      String name,
      CollectionFiles files,
      CatalogResources shared,
      OpenCollections openCollections,
      KnownDamage damage)
      throws IOException {
    this.name = name;
    this.files = files;
    this.damage = damage;
    disk = shared.disk();
    live = new LiveSettings(files);
    // Exports read cold pages. With the searches' backoff, that would make hot searches prefetch.
    fetcher = new RecordFetcher(shared.options().prefetcher());

    access = new CollectionAccess(name, files, shared, openCollections, damage, live, fetcher);
    onDemand = access.onDemand();
    searcher = new CollectionSearcher(access, shared.options().prefetcher());
  }

  /** Whether the collection has its files open now. */
  public boolean isOpen() {
    return onDemand.isOpen();
  }

  public String name() {
    return name;
  }

  public CollectionSpec settings() {
    return live.manifest().settings();
  }

  /** The setting that tuning stored, if any. */
  public Optional<SearchDefaults> searchDefaults() {
    return Optional.ofNullable(live.manifest().defaults());
  }

  /** Sets the recall that searches aim for, durably, and drops any tuned setting. */
  public void setRecall(double recall) {
    CollectionSpec.checkRecall(recall);
    access.run(
        "set the recall of", open -> live.change(open.index(), now -> now.withRecall(recall)));
    RecallWatch.warnIfShort(name, live.policy());
  }

  /** The tuned setting's target if there is one, and else the collection's recall. */
  public double targetRecall() {
    return live.policy().target();
  }

  /** The recall of searches without settings of their own, once a background check has found it. */
  public Optional<MeasuredRecall> measuredRecall() {
    return live.policy().measured();
  }

  RecallWatch.Watched watched() {
    return new WatchedCollection(name, onDemand, live);
  }

  /** Search, rerank, get, count and tune. It never waits for a write. */
  public CollectionSearcher searcher() {
    return searcher;
  }

  /**
   * Applies writes in order, refusing each bad one alone. Blocks while indexing is behind. If it
   * throws, none was applied.
   */
  public WriteResult write(List<? extends Change> list) {
    return access.changeFound("write to", writes -> writes.write(list));
  }

  /** Deletes the matching records and returns their number. The empty filter is refused. */
  public long delete(RecordFilter filter) {
    RecordFilter.checkChange(filter);
    return access.changeFound("delete from", writes -> writes.delete(filter));
  }

  /**
   * Deletes the matching records and stores these, and returns the number deleted. Searches and
   * crashes find all of that done or none, and one bad record refuses it all.
   */
  public long replace(RecordFilter filter, List<Change.Upsert> records) {
    RecordFilter.checkChange(filter);
    return access.changeFound("write to", writes -> writes.replace(filter, records));
  }

  /**
   * Applies a JSON merge patch to the metadata of the matching records, all or nothing, and returns
   * their number. Other writes wait meanwhile.
   */
  public long update(RecordFilter filter, ObjectNode patch) {
    RecordFilter.checkChange(filter);
    return access.changeFound("update", writes -> writes.update(filter, patch));
  }

  /** Deletes every record and returns their number. */
  public long deleteAll() {
    return access.change("delete from", WritePath::deleteAll);
  }

  /**
   * Makes every change that has returned visible to searches; cheap when there is none. If it
   * throws, those changes are still on disk, and appear once the cause is gone.
   */
  public void refresh() {
    access.run("refresh", open -> open.writes().refresh());
  }

  /**
   * Merges to one segment and empties the log, so that the bytes of deleted records leave the disk.
   * Blocks until done, while searches and writes go on.
   */
  public void compact() {
    access.run("compact", open -> open.writes().compact());
  }

  /**
   * Writes the matching records, as they were at one instant, as NDJSON that a bulk request takes
   * back. Flushes the stream but does not close it.
   *
   * @return the number of records
   * @throws IOException only if the stream fails
   */
  public long export(Caller caller, RecordFilter filter, VectorEncoding encoding, OutputStream out)
      throws IOException {
    refresh();
    try {
      return searcher
          .serving(caller)
          .read(
              null,
              view -> {
                RecordScan scan = new RecordScan(view, fetcher, filter);
                return Export.write(view, () -> access.call("export", scan::next), encoding, out);
              });
    } catch (UncheckedIOException streamFailure) {
      throw streamFailure.getCause();
    }
  }

  /** The same for a caller without limits, with vectors as arrays. Null matches every record. */
  public long export(@Nullable RecordFilter filter, OutputStream out) throws IOException {
    RecordFilter wanted = filter == null ? RecordFilter.ALL : filter;
    return export(Caller.unrestricted(), wanted, VectorEncoding.ARRAY, out);
  }

  /**
   * Writes a tar for {@link Catalog#restore} with every change that returned before this call.
   * Writes go on meanwhile. Flushes the stream but does not close it.
   *
   * @throws StoreException.Damaged if a file fails its checksum; the archive is left unfinished
   * @throws IOException only if the stream fails
   */
  public void snapshot(OutputStream out) throws IOException {
    try (SnapshotWriter snapshot = access.withOpen("snapshot", open -> pinCommit(open.index()))) {
      snapshot.writeTo(out);
    } catch (StoreException e) {
      throw damage.note(e);
    }
  }

  private SnapshotWriter pinCommit(DurableIndex index) throws IOException {
    return index.withCommit(
        () ->
            new SnapshotWriter(
                name, live.manifest(), files.index(), index.lastCommit().files(true), disk));
  }

  /** Leaves a closed collection closed, which then needs no RAM. */
  public CollectionStats stats() {
    return access.call("measure", () -> onDemand.stats(searcher.isPrefetchEager()));
  }

  /** Brings the files on disk up to date for a check. What keeps it from that, the check finds. */
  void commitIfPossible() {
    try {
      if (isOpen()) {
        access.run("commit", open -> open.index().commit());
      }
    } catch (StoreException.Damaged | StoreException.DiskFull | StoreException.IoFailure e) {
      LOG.debug("Collection {} is checked as last committed", name, e);
    }
  }

  boolean hasLogToReplay() {
    return onDemand.hadLog();
  }

  /** Opens the collection ahead of its first use. A failure leaves its directory as it was. */
  void open() throws IOException {
    onDemand.use(_ -> true);
  }

  /**
   * Closes the collection for good. Calls under way, and later ones, get this reason.
   *
   * @param commit whether to spare the next opening a replay
   */
  void end(Supplier<StoreException> reason, boolean commit) {
    onDemand.end(reason, commit);
  }
}
