package dev.winnow.indexing.write;

import dev.winnow.indexing.filter.Excerpt;
import dev.winnow.indexing.filter.RecordFilter;
import dev.winnow.indexing.model.Change;
import dev.winnow.indexing.model.CollectionSpec;
import dev.winnow.indexing.model.InvalidInputException;
import dev.winnow.indexing.model.StoreException;
import dev.winnow.indexing.model.WriteResult;
import dev.winnow.indexing.record.FetchedRecord;
import dev.winnow.indexing.record.Ids;
import dev.winnow.indexing.record.RecordFetcher;
import dev.winnow.indexing.record.RecordPart;
import dev.winnow.indexing.store.LogEntry;
import dev.winnow.indexing.store.StoreFailures;
import dev.winnow.indexing.store.WriteAheadLog;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Semaphore;
import org.apache.lucene.search.IndexSearcher;
import org.apache.lucene.util.IOConsumer;
import tools.jackson.databind.node.ObjectNode;

/**
 * Turns a collection's writes into log entries, and commits them in groups. Callers pass the {@link
 * WriteThrottle}, queue their batches and take the write lock; whoever gets it first logs every
 * waiting batch under one sync. A change by filter is a transaction of its own. Thread-safe.
 */
public final class CollectionWriter {
  private final IndexHandle handle;
  private final CollectionSpec settings;
  private final CatalogResources shared;
  private final RecordFetcher fetcher;
  private final Queue<WriteBatch> waiting = new ConcurrentLinkedQueue<>();

  /**
   * Taken during a transaction, which may be long. Other writes wait here, before they take heap
   * that the writers of all collections share.
   */
  private final Semaphore noTransaction = new Semaphore(1, true);

  public CollectionWriter(IndexHandle handle, RecordFetcher fetcher) {
    this.handle = handle;
    this.fetcher = fetcher;
    settings = handle.manifest().settings();
    shared = handle.shared;
  }

  public WriteResult write(List<? extends Change> writes) throws IOException {
    noTransaction.acquireUninterruptibly();
    noTransaction.release();
    return admitted(
        writes,
        (index, batch) -> {
          waiting.add(batch);
          return index.withWriteLock(
              () -> {
                if (!batch.result.isDone()) {
                  commitWaiting(index);
                }
                if (batch.result.isCompletedExceptionally()) {
                  throw (StoreException) batch.result.exceptionNow();
                }
                return batch.result.resultNow();
              });
        });
  }

  private interface Admitted<T> {
    T run(DurableIndex index, WriteBatch batch) throws IOException;
  }

  /** Opens the index, waits for the throttle, checks the writes, and hands them to the change. */
  private <T> T admitted(List<? extends Change> writes, Admitted<T> change) throws IOException {
    return handle.use(
        index -> {
          long bytes = heapBytes(index, writes);
          index.activity().writeBegan();
          try (var _ = shared.throttle.admit(index, writes, bytes)) {
            return change.run(index, new WriteBatch(writes, settings, shared.ingest));
          } finally {
            index.activity().writeEnded();
          }
        });
  }

  /** The heap for the writes themselves, and for the stored records that they patch. */
  private long heapBytes(DurableIndex index, List<? extends Change> writes) throws IOException {
    long bytes = WriteBatch.estimateBytes(writes, settings);
    if (writes.stream().anyMatch(Change.Update.class::isInstance)) {

      bytes +=
          index.peek(view -> OldRecords.estimateBytes(view.getIndexReader(), writes, settings));
    }
    return bytes;
  }

  private void commitWaiting(DurableIndex index) {
    List<WriteBatch> group = new ArrayList<>();
    Map<ByteBuffer, ObjectNode> parsed = new HashMap<>();
    for (WriteBatch next = waiting.poll(); next != null; next = waiting.poll()) {
      group.add(next);
      parsed.putAll(next.parsed);
    }
    try {
      List<WriteResult> results = index.change(parsed, log -> resolve(index, group, log));
      for (int i = 0; i < group.size(); i++) {
        group.get(i).result.complete(results.get(i));
      }
    } catch (IOException | RuntimeException | Error e) {
      StoreException failure =
          StoreFailures.explain("write to collection " + handle.name, e, shared.disk);
      group.forEach(batch -> batch.result.completeExceptionally(failure));
    }
  }

  private List<WriteResult> resolve(DurableIndex index, List<WriteBatch> group, WriteAheadLog log)
      throws IOException {
    // The ids whose present state decides what their writes do.
    Map<String, Long> latest = new HashMap<>();
    group.stream()
        .flatMap(batch -> batch.writes.stream())
        .filter(write -> !(write instanceof Change.Upsert))
        .forEach(write -> latest.put(write.id(), WriteBatch.UNCHANGED));
    if (!latest.keySet().stream().allMatch(index.views()::shows)) {
      index.refresh();
    }
    return index.peek(
        before -> {
          List<WriteResult> results = new ArrayList<>();
          for (WriteBatch batch : group) {
            results.add(batch.log(log, latest, before, fetcher, handle.onFailure));
          }
          return results;
        });
  }

  /** Deletes the matches and stores the records, as one change. Returns the number of matches. */
  public long replace(RecordFilter filter, List<Change.Upsert> records) throws IOException {
    return transaction(
        records,
        (batch, view, log) -> {
          batch.requireNoRefusal();
          Ids ids = new Ids(view.getIndexReader());
          // The log gets the ids that match now, never the filter, so a replay removes the same.
          IOConsumer<int[]> remove =
              docs -> {
                for (int doc : docs) {
                  log.append(new LogEntry.Remove(ids.of(doc).utf8ToString()));
                }
              };
          long deleted = OldRecords.forEachMatch(view.getIndexReader(), settings, filter, remove);
          batch.log(log, new HashMap<>(), view, fetcher, handle.onFailure);
          return deleted;
        });
  }

  /**
   * Patches the metadata of every match, as one change, and returns their number. The records pass
   * through the log a few at a time, so it is the disk that bounds how many there can be.
   */
  public long update(RecordFilter filter, ObjectNode patch) throws IOException {
    // No one record is known yet, so the patch stands in for them when memory is reserved.
    List<Change> standIn = List.of(new Change.Update("*", null, null, patch));
    return transaction(standIn, (_, view, log) -> logPatches(view, filter, patch, log));
  }

  private long logPatches(
      IndexSearcher view, RecordFilter filter, ObjectNode patch, WriteAheadLog log)
      throws IOException {
    long start = log.position();
    return OldRecords.forEachMatch(
        view.getIndexReader(),
        settings,
        filter,
        docs -> {
          handle.requireInService();
          // All that is logged must fit in the index too, or it could never be applied.
          shared.disk.requireSpare(log.position() - start);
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
    try {
      return RecordCheck.admitPatched(
          old, new Change.Update(old.id(), null, null, patch), settings);
    } catch (InvalidInputException e) {
      throw new InvalidInputException(
          "nothing was updated, because of the record %s: %s"
              .formatted(Excerpt.of(old.id()), e.getMessage()),
          e);
    }
  }

  public long deleteAll() throws IOException {
    return transaction(
        List.of(),
        (_, view, log) -> {
          log.append(new LogEntry.Clear());
          return view.getIndexReader().numDocs();
        });
  }

  /**
   * Makes every change that has returned visible. That counts as writing: a loader that waits for
   * it has not paused, and the collection should not start to settle.
   */
  public void refresh(DurableIndex index) throws IOException {
    if (!index.views().isCurrent()) {
      index.activity().writeBegan();
      try {
        index.refresh();
      } finally {
        index.activity().writeEnded();
      }
    }
  }

  /** Logs what a change does to the records of a view, and returns how many it found. */
  private interface Transaction {
    long log(WriteBatch batch, IndexSearcher view, WriteAheadLog log) throws IOException;
  }

  /** Runs a change, all or nothing, on a view that has every earlier one. */
  private long transaction(List<? extends Change> writes, Transaction change) throws IOException {
    noTransaction.acquireUninterruptibly();
    try {
      return admitted(
          writes,
          (index, batch) ->
              index.change(
                  batch.parsed,
                  log -> {
                    index.refresh();
                    log.beginTransaction();
                    return index.peek(view -> change.log(batch, view, log));
                  }));
    } finally {
      noTransaction.release();
    }
  }
}
