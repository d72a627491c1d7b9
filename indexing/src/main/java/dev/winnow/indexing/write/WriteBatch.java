package dev.winnow.indexing.write;

import dev.winnow.indexing.merge.IngestThreads;
import dev.winnow.indexing.model.Change;
import dev.winnow.indexing.model.CollectionSpec;
import dev.winnow.indexing.model.InvalidInputException;
import dev.winnow.indexing.model.StoreException;
import dev.winnow.indexing.model.WriteResult;
import dev.winnow.indexing.record.DocumentLayout;
import dev.winnow.indexing.store.LogEntry;
import dev.winnow.rerank.token.TokenVectors;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * One caller's list of writes, checked as far as that is possible without the write lock. It is
 * finished under that lock, perhaps by another caller's thread.
 */
final class WriteBatch {
  /** What a write costs on the heap besides its vector, text, metadata and id. */
  private static final int WRITE_OVERHEAD_BYTES = 512;

  /** What one value of metadata takes as Lucene's fields, while it is checked and indexed. */
  private static final int METADATA_VALUE_BYTES = 600;

  /** Token vectors are held as they were checked, and as a log entry or a field. */
  private static final int TOKEN_COPIES = 2;

  /** What is left to do for one write. */
  sealed interface Step {}

  /** A checked record, with its metadata's tree if that can be indexed as it is. */
  record Store(LogEntry.Put put, @Nullable ObjectNode metadata) implements Step {}

  record Patch(Change.Update update) implements Step {}

  record Remove(String id) implements Step {}

  record Refuse(String id, String detail) implements Step {}

  final List<Step> steps;

  /** The ids whose present state decides what their writes do. */
  final List<String> lookups = new ArrayList<>();

  /** The metadata of the upserts by its JSON, so that indexing need not parse it again. */
  final Map<ByteBuffer, ObjectNode> parsed = new HashMap<>();

  /** Completed under the write lock. A failure is a {@link StoreException}. */
  final CompletableFuture<WriteResult> result = new CompletableFuture<>();

  WriteBatch(List<? extends Change> writes, CollectionSpec settings, IngestThreads threads) {
    // Checking a vector is quick; it is metadata that takes time, about as 16 bytes of JSON a
    // value.
    long work =
        writes.stream()
            .mapToLong(write -> 16 * metadataValues(write) + tokenBytes(write) / 16)
            .sum();
    steps = threads.map(writes, work, write -> check(write, settings));
    for (Step step : steps) {
      switch (step) {
        case Patch patch -> lookups.add(patch.update.id());
        case Remove remove -> lookups.add(remove.id);
        case Store(LogEntry.Put put, ObjectNode metadata)
            when metadata != null && put.metadata() != null ->
            parsed.put(ByteBuffer.wrap(put.metadata()), metadata);
        case Store _, Refuse _ -> {}
      }
    }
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

  private static Step check(Change write, CollectionSpec settings) {
    try {
      if (!(write instanceof Change.Upsert)) {
        DocumentLayout.check(write.id(), null, null);
      }
      return switch (write) {
        case Change.Upsert upsert -> {
          LogEntry.Put put = RecordCheck.admit(upsert, settings);
          ObjectNode tree = upsert.metadata();
          yield new Store(put, tree != null && RecordCheck.readsBackEqual(tree) ? tree : null);
        }
        case Change.Update update -> new Patch(update);
        case Change.Delete delete -> new Remove(delete.id());
      };
    } catch (InvalidInputException e) {
      return new Refuse(write.id(), String.valueOf(e.getMessage()));
    }
  }

  /**
   * The records of a list that has only upserts, and stands or falls as a whole.
   *
   * @throws InvalidInputException naming the first that was refused
   */
  List<LogEntry.Put> allStored() {
    List<LogEntry.Put> puts = new ArrayList<>();
    for (Step step : steps) {
      if (step instanceof Refuse refusal) {
        throw RecordCheck.refusal(puts.size(), refusal.detail);
      }
      puts.add(((Store) step).put);
    }
    return puts;
  }
}
