package dev.winnow.indexing.write;

import dev.winnow.indexing.model.Change;
import dev.winnow.indexing.model.CollectionSpec;
import dev.winnow.indexing.model.InvalidInputException;
import dev.winnow.indexing.model.WriteResult;
import dev.winnow.indexing.record.DocumentLayout;
import dev.winnow.indexing.record.FetchedRecord;
import dev.winnow.indexing.record.RecordFetcher;
import dev.winnow.indexing.record.StoredJson;
import dev.winnow.indexing.store.LogEntry;
import dev.winnow.indexing.store.WriteAheadLog;
import dev.winnow.rerank.token.TokenVectors;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import org.apache.lucene.index.CorruptIndexException;
import org.apache.lucene.search.IndexSearcher;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * Turns one group of batches into log entries, in order, each seeing those before it. A short patch
 * can resolve to a large record, so records are never collected here: they go to the log at once,
 * and one that is patched again is read back from there.
 */
final class WriteResolver {
  private static final long REMOVED = -1;

  private final CollectionSpec settings;
  private final WriteAheadLog log;
  private final RecordFetcher fetcher;
  private final IndexSearcher before;
  private final Set<String> lookups;
  private final Consumer<Throwable> onDamage;

  /** Where this group logged the last version of each id that it looks up. */
  private final Map<String, Long> logged = new HashMap<>();

  /**
   * Starts a group.
   *
   * @param before a view with every earlier change to the ids in {@code lookups}
   */
  WriteResolver(
      CollectionSpec settings,
      WriteAheadLog log,
      RecordFetcher fetcher,
      IndexSearcher before,
      Set<String> lookups,
      Consumer<Throwable> onDamage) {
    this.onDamage = onDamage;
    this.settings = settings;
    this.log = log;
    this.fetcher = fetcher;
    this.before = before;
    this.lookups = lookups;
  }

  WriteResult resolve(WriteBatch batch) throws IOException {
    int upserted = 0;
    int updated = 0;
    int deleted = 0;
    List<WriteResult.Failure> failures = new ArrayList<>();
    List<WriteBatch.Step> steps = batch.steps;
    OldRecords stored = new OldRecords(fetcher, before, steps, logged::containsKey);
    for (int i = 0; i < steps.size(); i++) {
      switch (steps.get(i)) {
        case WriteBatch.Store(LogEntry.Put put, _) -> {
          store(put);
          upserted++;
        }
        case WriteBatch.Remove(String id) -> deleted += remove(id) ? 1 : 0;
        case WriteBatch.Refuse(String id, String detail) ->
            failures.add(new WriteResult.Failure(i, id, detail));
        case WriteBatch.Patch(Change.Update update) -> {
          try {
            FetchedRecord old = latest(i, update.id(), stored);
            store(RecordCheck.admit(patched(old, update, settings), settings));
            updated++;
          } catch (CorruptIndexException e) {
            onDamage.accept(e);
            String detail = "the stored record is damaged, so it cannot be patched; upsert it";
            failures.add(new WriteResult.Failure(i, update.id(), detail));
          } catch (InvalidInputException e) {
            failures.add(new WriteResult.Failure(i, update.id(), String.valueOf(e.getMessage())));
          }
        }
      }
    }
    return new WriteResult(upserted, updated, deleted, failures);
  }

  private void store(LogEntry.Put put) throws IOException {
    long position = log.append(put);
    if (lookups.contains(put.id())) {
      logged.put(put.id(), position);
    }
  }

  private boolean remove(String id) throws IOException {
    Long position = logged.put(id, REMOVED);
    boolean existed = position != null ? position != REMOVED : find(id) >= 0;
    if (existed) {
      log.append(new LogEntry.Remove(id));
    }
    return existed;
  }

  private int find(String id) throws IOException {
    return DocumentLayout.find(before.getIndexReader(), id);
  }

  private @Nullable FetchedRecord latest(int step, String id, OldRecords stored)
      throws IOException {
    Long position = logged.get(id);
    if (position == null) {
      return stored.get(step, id);
    }
    if (position != REMOVED && log.read(position) instanceof LogEntry.Put put) {
      return put.toRecord();
    }
    return null;
  }

  static Change.Upsert patched(
      @Nullable FetchedRecord old, Change.Update update, CollectionSpec settings) {
    if (old == null) {
      throw new InvalidInputException("there is no record with this id to update; upsert it");
    }
    TokenVectors tokens = update.tokens();
    // A vector that was the mean of the old rows follows the new ones.
    boolean derive =
        tokens != null && !tokens.isEmpty() && RecordCheck.hasDerivedVector(old, settings);
    return new Change.Upsert(
        update.id(),
        update.vector() != null || derive ? update.vector() : old.vector(),
        patchedText(old.text(), update.text()),
        patchedMetadata(old.metadata(), update.metadata()),
        tokens != null ? tokens : old.tokens());
  }

  private static @Nullable String patchedText(@Nullable String old, @Nullable JsonNode patch) {
    if (patch == null) {
      return old;
    }
    if (!patch.isString() && !patch.isNull()) {
      throw new InvalidInputException("text must be a string, or null to remove it");
    }
    return patch.isNull() ? null : patch.stringValue();
  }

  private static @Nullable ObjectNode patchedMetadata(
      @Nullable ObjectNode old, @Nullable JsonNode patch) {
    if (patch == null) {
      return old;
    }
    if (!patch.isObject() && !patch.isNull()) {
      throw new InvalidInputException("metadata must be an object, or null to remove it");
    }
    return patch.isNull()
        ? null
        : StoredJson.mergePatch(old == null ? StoredJson.MAPPER.createObjectNode() : old, patch);
  }
}
