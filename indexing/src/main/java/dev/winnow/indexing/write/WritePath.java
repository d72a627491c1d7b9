package dev.winnow.indexing.write;

import dev.winnow.indexing.filter.Excerpt;
import dev.winnow.indexing.filter.RecordFilter;
import dev.winnow.indexing.model.Change;
import dev.winnow.indexing.model.CollectionSpec;
import dev.winnow.indexing.model.InvalidInputException;
import dev.winnow.indexing.model.StoreException;
import dev.winnow.indexing.model.WriteResult;
import dev.winnow.indexing.record.DocumentLayout;
import dev.winnow.indexing.record.FetchedRecord;
import dev.winnow.indexing.record.RecordFetcher;
import dev.winnow.indexing.record.RecordPart;
import dev.winnow.indexing.store.LogEntry;
import dev.winnow.indexing.store.StoreFailures;
import dev.winnow.indexing.store.WriteAheadLog;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.Consumer;
import org.apache.lucene.index.IndexReader;
import org.apache.lucene.search.IndexSearcher;
import org.apache.lucene.util.IOFunction;
import tools.jackson.databind.node.ObjectNode;

/**
 * Admits a collection's writes and commits them in groups. Callers queue their batches and take the
 * write lock; whoever gets it first logs every waiting batch under one sync. Thread-safe.
 */
public final class WritePath {
  private final CollectionSpec settings;
  private final DurableIndex index;
  private final RecordFetcher fetcher;
  private final CatalogResources shared;
  private final Consumer<Throwable> onDamage;
  private final Queue<PendingWrites> waiting = new ConcurrentLinkedQueue<>();

  public WritePath(
      CollectionSpec settings,
      DurableIndex index,
      RecordFetcher fetcher,
      CatalogResources shared,
      Consumer<Throwable> onDamage) {
    this.onDamage = onDamage;
    this.settings = settings;
    this.index = index;
    this.fetcher = fetcher;
    this.shared = shared;
  }

  public WriteResult write(List<? extends Change> writes) throws IOException {
    return admitted(
        writes,
        oldRecordBytes(writes),
        batch -> {
          waiting.add(batch);
          return index.exclusively(
              () -> {
                if (!batch.isFinished()) {
                  commitWaiting();
                }
                return batch.outcome();
              });
        });
  }

  private long oldRecordBytes(List<? extends Change> writes) throws IOException {
    if (writes.stream().noneMatch(Change.Update.class::isInstance)) {
      return 0;
    }
    return index
        .views()
        .read(
            view -> OldRecords.estimateBytes(view.getIndexReader(), writes, settings.dimensions()));
  }

  private <T> T admitted(List<? extends Change> writes, IOFunction<PendingWrites, T> change)
      throws IOException {
    return admitted(writes, 0, change);
  }

  /**
   * Runs a change once merges, memory and the disk can take these writes, which it is handed.
   *
   * @param readBytes the heap for the stored records that it reads
   */
  private <T> T admitted(
      List<? extends Change> writes, long readBytes, IOFunction<PendingWrites, T> change)
      throws IOException {
    index.activity().writeBegan();
    try {
      index.session().awaitMerges(writes.size());
      long bytes = PendingWrites.estimateBytes(writes, settings) + readBytes;
      try (var _ = shared.memory().reserve(bytes)) {
        PendingWrites batch = new PendingWrites(writes, settings, shared.ingest());
        if (batch.addsData()) {
          shared.disk().requireSpare();
        }
        return change.apply(batch);
      }
    } finally {
      index.activity().writeEnded();
    }
  }

  private void commitWaiting() {
    List<PendingWrites> group = new ArrayList<>();
    for (PendingWrites next = waiting.poll(); next != null; next = waiting.poll()) {
      group.add(next);
    }
    try {
      List<WriteResult> results = index.change(log -> resolve(group, log));
      for (int i = 0; i < group.size(); i++) {
        group.get(i).succeed(results.get(i));
      }
    } catch (IOException | RuntimeException | Error e) {
      StoreException failure =
          StoreFailures.explain("write to collection " + index.name(), e, shared.disk());
      group.forEach(batch -> batch.fail(failure));
    }
  }

  private List<WriteResult> resolve(List<PendingWrites> group, WriteAheadLog log)
      throws IOException {
    Set<String> lookups = new HashSet<>();
    group.forEach(batch -> lookups.addAll(batch.lookups()));
    if (!lookups.stream().allMatch(index.views()::shows)) {
      index.refresh();
    }
    return index
        .views()
        .read(
            before -> {
              WriteResolver resolver =
                  new WriteResolver(settings, log, fetcher, before, lookups, onDamage);
              List<WriteResult> results = new ArrayList<>();
              for (PendingWrites batch : group) {
                results.add(resolver.resolve(batch));
              }
              return results;
            });
  }

  /** Logs the ids that match now, never the filter, so that a replay removes the same records. */
  public long delete(RecordFilter filter) throws IOException {
    return replace(filter, List.of());
  }

  /** Deletes the matches and stores the records, as one change. Returns the number of matches. */
  public long replace(RecordFilter filter, List<Change.Upsert> records) throws IOException {
    return admitted(
        records,
        batch -> {
          List<LogEntry.Put> puts = batch.allStored();
          return atomically(
              (view, log) -> {
                long deleted = logRemovals(view.getIndexReader(), filter, log);
                for (LogEntry.Put put : puts) {
                  log.append(put);
                }
                return deleted;
              });
        });
  }

  private static long logRemovals(IndexReader reader, RecordFilter filter, WriteAheadLog log)
      throws IOException {
    return FilterMatches.forEachBatch(
        reader,
        filter,
        docs -> {
          for (int doc : docs) {
            log.append(new LogEntry.Remove(DocumentLayout.id(reader, doc)));
          }
        });
  }

  /**
   * Patches the metadata of every match, as one change, and returns their number. The records pass
   * through the log a few at a time, so it is the disk that bounds how many there can be.
   */
  public long update(RecordFilter filter, ObjectNode patch) throws IOException {
    // No one record is known yet, so the patch stands in for them when memory is reserved.
    List<Change> standIn = List.of(new Change.Update("*", null, null, patch));
    return admitted(standIn, _ -> atomically((view, log) -> logPatches(view, filter, patch, log)));
  }

  private long logPatches(
      IndexSearcher view, RecordFilter filter, ObjectNode patch, WriteAheadLog log)
      throws IOException {
    long start = log.position();
    return FilterMatches.forEachBatch(
        view.getIndexReader(),
        filter,
        docs -> {
          if (index.isClosed()) {
            throw new IOException("the collection is closed");
          }
          // All that is logged must fit in the index too, or it could never be applied.
          shared.disk().requireSpare(log.position() - start);
          for (FetchedRecord old : fetcher.fetch(view, docs, RecordPart.ALL)) {
            LogEntry.Put put = patched(old, patch);
            // A request that is sent again then writes nothing.
            if (!Objects.equals(put.toRecord().metadataJson(), old.metadataJson())) {
              log.append(put);
            }
          }
        });
  }

  private LogEntry.Put patched(FetchedRecord old, ObjectNode patch) {
    Change.Upsert record =
        WriteResolver.patched(old, new Change.Update(old.id(), null, null, patch));
    try {
      return RecordCheck.admit(record, settings);
    } catch (InvalidInputException e) {
      throw new InvalidInputException(
          "nothing was updated, because of the record %s: %s"
              .formatted(Excerpt.of(old.id()), e.getMessage()),
          e);
    }
  }

  public long deleteAll() throws IOException {
    return admitted(
        List.of(),
        _ ->
            atomically(
                (view, log) -> {
                  log.append(new LogEntry.Clear());
                  return view.getIndexReader().numDocs();
                }));
  }

  /**
   * Makes every change that has returned visible. That counts as writing: a loader that waits for
   * it has not paused, and the collection should not start to settle.
   */
  public void refresh() throws IOException {
    if (index.views().shows(index.views().appliedGroups())) {
      return;
    }
    index.activity().writeBegan();
    try {
      index.refresh();
    } finally {
      index.activity().writeEnded();
    }
  }

  /** Merges to one segment and commits it, so that no file holds a deleted record. */
  public void compact() throws IOException {
    index.publish();
    IndexSession merging = index.healthySession();
    merging.mergeAll();
    index.publish();
    index.commit();
    if (!merging.equals(index.session())) {
      // Its successor started from an earlier commit, which may lack the merge.
      throw new IOException("the index writer failed meanwhile; retry", merging.failure());
    }
  }

  /** Logs what a change does to the records of a view, and returns how many it found. */
  private interface ChangeToView {
    long log(IndexSearcher view, WriteAheadLog log) throws IOException;
  }

  /** Runs a change on a view that has every earlier one. */
  private long atomically(ChangeToView change) throws IOException {
    return index.changeAtomically(
        log -> {
          index.refresh();
          return index.views().read(view -> change.log(view, log));
        });
  }
}
