package dev.winnow.indexing.write;

import dev.winnow.indexing.merge.IngestThreads;
import dev.winnow.indexing.model.Change;
import dev.winnow.indexing.model.CollectionSpec;
import dev.winnow.indexing.model.InvalidInputException;
import dev.winnow.indexing.model.StoreException;
import dev.winnow.indexing.model.WriteResult;
import dev.winnow.indexing.record.DocumentLayout;
import dev.winnow.indexing.record.FetchedRecord;
import dev.winnow.indexing.record.RecordFetcher;
import dev.winnow.indexing.store.LogEntry;
import dev.winnow.indexing.store.WriteAheadLog;
import dev.winnow.rerank.token.TokenVectors;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.function.ToLongFunction;
import org.apache.lucene.index.CorruptIndexException;
import org.apache.lucene.search.IndexSearcher;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * One caller's list of writes. It is checked as far as that is possible without the write lock, and
 * logged under that lock, perhaps by another caller's thread.
 *
 * <p>A short patch can resolve to a large record, so patched records are never collected here: they
 * go to the log at once, and one that is patched again is read back from there.
 */
final class WriteBatch {
  /** In place of a position in the log: the group has not changed the record. */
  static final long UNCHANGED = -1;

  private static final long REMOVED = -2;

  /** What a write costs on the heap besides its vector, text, metadata and id. */
  private static final int WRITE_OVERHEAD_BYTES = 512;

  /** What one value of metadata takes as Lucene's fields, while it is checked and indexed. */
  private static final int METADATA_VALUE_BYTES = 600;

  /** Token vectors are held as they were checked, and as a log entry or a field. */
  private static final int TOKEN_COPIES = 2;

  /** The checked record of an upsert, or why a write is refused, or neither. */
  private record Checked(LogEntry.@Nullable Put put, @Nullable String refusal) {}

  final List<? extends Change> writes;

  /** The metadata of the upserts by its JSON, so that indexing need not parse it again. */
  final Map<ByteBuffer, ObjectNode> parsed = new ConcurrentHashMap<>();

  /** Completed under the write lock. A failure is a {@link StoreException}. */
  final CompletableFuture<WriteResult> result = new CompletableFuture<>();

  private final CollectionSpec settings;
  private final List<Checked> checked;

  WriteBatch(List<? extends Change> writes, CollectionSpec settings, IngestThreads threads) {
    this.writes = writes;
    this.settings = settings;
    // Checking a vector is quick. A value of metadata takes about as long as 16 bytes of JSON.
    long work = writes.stream().mapToLong(w -> 16 * metadataValues(w) + tokenBytes(w) / 16).sum();
    checked = threads.map(writes, work, this::check);
  }

  private Checked check(Change write) {
    try {
      if (!(write instanceof Change.Upsert upsert)) {
        DocumentLayout.check(write.id(), null, null);
        return new Checked(null, null);
      }
      LogEntry.Put put = RecordCheck.admit(upsert, settings);
      ObjectNode tree = upsert.metadata();
      if (tree != null && put.metadata() != null && RecordCheck.readsBackEqual(tree)) {
        parsed.put(ByteBuffer.wrap(put.metadata()), tree);
      }
      return new Checked(put, null);
    } catch (InvalidInputException e) {
      return new Checked(null, String.valueOf(e.getMessage()));
    }
  }

  /** Refuses a list that stands or falls as a whole, naming the first bad write. */
  void requireNoRefusal() {
    for (int i = 0; i < checked.size(); i++) {
      String detail = checked.get(i).refusal;
      if (detail != null) {
        throw RecordCheck.refusal(i, detail);
      }
    }
  }

  /**
   * Appends the writes to the log in order, each seeing those before it.
   *
   * @param latest for each id that the group patches or deletes, where it logged the last version
   * @param before a view with every earlier group's changes to those ids
   */
  WriteResult log(
      WriteAheadLog log,
      Map<String, Long> latest,
      IndexSearcher before,
      RecordFetcher fetcher,
      Consumer<Throwable> onDamage)
      throws IOException {
    int upserted = 0;
    int updated = 0;
    int deleted = 0;
    List<WriteResult.Failure> failures = new ArrayList<>();
    ToLongFunction<String> position = id -> latest.getOrDefault(id, UNCHANGED);
    var stored =
        new OldRecords(fetcher, before, writes, id -> position.applyAsLong(id) != UNCHANGED);
    for (int i = 0; i < writes.size(); i++) {
      String id = writes.get(i).id();
      String refusal = checked.get(i).refusal;
      LogEntry.Put put = checked.get(i).put;
      long at = position.applyAsLong(id);
      if (refusal != null) {
        failures.add(new WriteResult.Failure(i, id, refusal));
      } else if (put != null) {
        latest.replace(id, log.append(put));
        upserted++;
      } else if (writes.get(i) instanceof Change.Update update) {
        try {
          FetchedRecord old = at == UNCHANGED ? stored.get(i) : loggedRecord(log, at);
          latest.put(id, log.append(RecordCheck.admitPatched(old, update, settings)));
          updated++;
        } catch (CorruptIndexException e) {
          onDamage.accept(e);
          String detail = "the stored record is damaged, so it cannot be patched; upsert it";
          failures.add(new WriteResult.Failure(i, id, detail));
        } catch (InvalidInputException e) {
          failures.add(new WriteResult.Failure(i, id, String.valueOf(e.getMessage())));
        }
      } else {
        boolean exists = at == UNCHANGED ? stored.find(id) >= 0 : at != REMOVED;
        if (exists) {
          log.append(new LogEntry.Remove(id));
          deleted++;
        }
        latest.put(id, REMOVED);
      }
    }
    return new WriteResult(upserted, updated, deleted, failures);
  }

  private static @Nullable FetchedRecord loggedRecord(WriteAheadLog log, long position)
      throws IOException {
    return position == REMOVED ? null : ((LogEntry.Put) log.read(position)).toRecord();
  }

  static long estimateBytes(List<? extends Change> writes, CollectionSpec settings) {
    long bytes = 0;
    for (Change write : writes) {
      bytes += WRITE_OVERHEAD_BYTES + write.id().length();
      bytes += METADATA_VALUE_BYTES * metadataValues(write) + TOKEN_COPIES * tokenBytes(write);
      if (write instanceof Change.Upsert upsert) {
        bytes += (long) settings.dimensions() * Float.BYTES;
        bytes += upsert.text() == null ? 0 : upsert.text().length();
      } else if (write instanceof Change.Update update) {
        bytes += update.vector() == null ? 0 : (long) settings.dimensions() * Float.BYTES;
        JsonNode text = update.text();
        bytes += text != null && text.isString() ? text.stringValue().length() : 0;
      }
    }
    return bytes;
  }

  private static long tokenBytes(Change write) {
    TokenVectors tokens = write.tokens();
    return tokens == null ? 0 : tokens.bytes();
  }

  private static long metadataValues(Change write) {

    // Without recursion: how deep the tree may be has yet to be checked.
    long values = 0;
    Queue<JsonNode> unopened = new ArrayDeque<>();
    for (JsonNode node = write.metadata(); node != null; node = unopened.poll()) {
      values += node.size();
      node.valueStream().filter(JsonNode::isContainer).forEach(unopened::add);
    }
    return values;
  }
}
