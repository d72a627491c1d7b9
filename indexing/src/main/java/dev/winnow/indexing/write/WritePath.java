package dev.winnow.indexing.write;

import dev.winnow.indexing.disk.StoreFailures;
import dev.winnow.indexing.filter.RecordFilter;
import dev.winnow.indexing.log.LogEntry;
import dev.winnow.indexing.log.WriteAheadLog;
import dev.winnow.indexing.model.Change;
import dev.winnow.indexing.model.CollectionSpec;
import dev.winnow.indexing.model.StoreException;
import dev.winnow.indexing.model.WriteResult;
import dev.winnow.indexing.record.DocumentLayout;
import dev.winnow.indexing.record.RecordFetcher;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.apache.lucene.index.IndexReader;

/**
 * Admits a collection's writes and commits them in groups. Callers queue their batches and take the
 * write lock; whoever gets it first logs every waiting batch under one sync. Thread-safe.
 */
public final class WritePath {
  private final CollectionSpec settings;
  private final DurableIndex index;
  private final RecordFetcher fetcher;
  private final CatalogResources shared;
  private final Queue<PendingWrites> waiting = new ConcurrentLinkedQueue<>();

  public WritePath(
      CollectionSpec settings, DurableIndex index, RecordFetcher fetcher, CatalogResources shared) {
    this.settings = settings;
    this.index = index;
    this.fetcher = fetcher;
    this.shared = shared;
  }

  public WriteResult write(List<? extends Change> writes) throws IOException {
    index.session().awaitMerges();
    try (var _ = shared.memory().reserve(PendingWrites.estimateBytes(writes, settings))) {
      PendingWrites batch = new PendingWrites(writes, settings);
      if (batch.addsData()) {
        shared.disk().requireSpare();
      }
      waiting.add(batch);
      WriteResult result =
          index.exclusively(
              () -> {
                if (!batch.isFinished()) {
                  commitWaiting();
                }
                return batch.outcome();
              });
      shared.memory().buffered(index.session());
      return result;
    }
  }

  private void commitWaiting() {
    List<PendingWrites> group = new ArrayList<>();
    for (PendingWrites next = waiting.poll(); next != null; next = waiting.poll()) {
      group.add(next);
    }
    try {
      List<WriteResult> results = index.change(true, log -> resolve(group, log));
      for (int i = 0; i < group.size(); i++) {
        group.get(i).succeed(results.get(i));
      }
    } catch (IOException | RuntimeException | Error e) {
      StoreException failure = StoreFailures.explain("write", e, shared.disk());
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
              WriteResolver resolver = new WriteResolver(settings, log, fetcher, before, lookups);
              List<WriteResult> results = new ArrayList<>();
              for (PendingWrites batch : group) {
                results.add(resolver.resolve(batch));
              }
              return results;
            });
  }

  /** Logs the ids that match now, never the filter, so that a replay removes the same records. */
  public long delete(RecordFilter filter) throws IOException {
    long deleted =
        index.change(
            false,
            log -> {
              index.refresh();
              return index.views().read(view -> logRemovals(view.getIndexReader(), filter, log));
            });
    shared.memory().buffered(index.session());
    return deleted;
  }

  private static int logRemovals(IndexReader reader, RecordFilter filter, WriteAheadLog log)
      throws IOException {
    int[] docs = DocumentLayout.matchingDocs(reader, filter);
    for (int doc : docs) {
      log.append(new LogEntry.Remove(DocumentLayout.id(reader, doc)));
    }
    return docs.length;
  }

  public long deleteAll() throws IOException {
    return index.change(
        false,
        log -> {
          index.refresh();
          log.append(new LogEntry.Clear());
          return index.views().read(view -> view.getIndexReader().numDocs());
        });
  }
}
