package dev.winnow.indexing.write;

import dev.winnow.indexing.filter.IdGuard;
import dev.winnow.indexing.filter.RecordFilter;
import dev.winnow.indexing.model.Change;
import dev.winnow.indexing.model.CollectionSpec;
import dev.winnow.indexing.model.InvalidInputException;
import dev.winnow.indexing.record.DocumentLayout;
import dev.winnow.indexing.record.ExportFormat;
import dev.winnow.indexing.record.FetchedRecord;
import dev.winnow.indexing.record.StoredJson;
import dev.winnow.indexing.store.LogEntry;
import dev.winnow.rerank.Metric;
import dev.winnow.rerank.format.Winnow1VectorsFormat;
import dev.winnow.rerank.token.TokenVectors;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import org.apache.lucene.index.IndexReader;
import org.apache.lucene.index.MultiReader;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** The one gate in front of the log: what passes can be indexed, replayed and exported. */
public final class RecordCheck {
  private RecordCheck() {}

  /**
   * The record as it will be logged.
   *
   * @throws InvalidInputException naming the cause and the remedy
   */
  static LogEntry.Put admit(Change.Upsert record, CollectionSpec settings) {
    DocumentLayout.check(record.id(), record.text(), record.metadata());
    TokenVectors tokens =
        record.tokens() == null || record.tokens().isEmpty()
            ? null
            : settings.roundTokens(settings.checkTokens(record.tokens()));
    float[] vector = record.vector();
    if (vector == null) {
      if (tokens == null) {
        throw new InvalidInputException("vector is missing; every record needs one");
      }
      vector = settings.meanOfTokens(tokens);
    }
    if (vector.length != settings.dimensions()) {
      throw new InvalidInputException(
          "vector has %d dimensions, but the collection has %d; use the same embedding model, or another collection"
              .formatted(vector.length, settings.dimensions()));
    }
    settings.checkQuery(vector);
    LogEntry.Put put =
        new LogEntry.Put(
            record.id(), asStored(vector, settings), record.text(), metadataBytes(record), tokens);
    int metadataBytes = put.metadata() == null ? 0 : put.metadata().length;
    if (ExportFormat.maxLineBytes(put.id(), vector.length, put.text(), metadataBytes)
        > ExportFormat.MAX_RECORD_BYTES) {
      int bytes = ExportFormat.line(put.toRecord()).length;
      if (bytes > ExportFormat.MAX_RECORD_BYTES) {
        throw new InvalidInputException(
            "the record would take %d bytes as exported, and the limit is %d (1 MiB); shorten its text or metadata"
                .formatted(bytes, ExportFormat.MAX_RECORD_BYTES));
      }
    }
    return put;
  }

  /** Rounded before it is logged, so that every later reader sees the same values. */
  private static float[] asStored(float[] vector, CollectionSpec settings) {
    try {
      return settings.originals().round(vector);
    } catch (IllegalArgumentException e) {
      throw new InvalidInputException(String.valueOf(e.getMessage()), e);
    }
  }

  /** Whether a stored record's vector is the one that its token vectors would give it. */
  private static boolean hasDerivedVector(FetchedRecord record, CollectionSpec settings) {
    if (record.tokens() == null || !settings.derivesVectors()) {
      return false;
    }
    try {
      return Arrays.equals(record.vector(), settings.originals().round(record.tokens().mean()));
    } catch (IllegalArgumentException _) {
      return false; // Such a mean could not have been stored.
    }
  }

  /**
   * The settings of a collection that is created by its first record: cosine, and its lengths.
   *
   * @throws InvalidInputException if such a collection would refuse that record
   */
  public static CollectionSpec inferSettings(Change.Upsert first) {
    TokenVectors tokens = Objects.requireNonNullElse(first.tokens(), TokenVectors.NONE);
    if (!tokens.isEmpty() && tokens.dimensions() == 0) {
      throw new InvalidInputException(
          "token_vectors in base64 does not say how long a row is; first create the collection with"
              + " token_dimensions");
    }
    int dimensions = first.vector() == null ? tokens.dimensions() : first.vector().length;
    if (dimensions < 1 || dimensions > CollectionSpec.MAX_DIMENSIONS) {
      throw new InvalidInputException(
          "vector has "
              + dimensions
              + " dimensions; it must have from 1 to "
              + CollectionSpec.MAX_DIMENSIONS);
    }
    CollectionSpec settings =
        new CollectionSpec(dimensions, Metric.COSINE, Winnow1VectorsFormat.defaultBits(dimensions))
            .withTokenDimensions(tokens.dimensions());
    admit(first, settings);
    return settings;
  }

  /**
   * The settings of a collection that is created by a replacement.
   *
   * @throws InvalidInputException if such a collection would refuse the filter or any record
   */
  public static CollectionSpec inferSettings(RecordFilter filter, List<Change.Upsert> records) {
    RecordFilter.checkChange(filter);
    try (IndexReader noRecords = new MultiReader()) {
      IdGuard.check(filter, noRecords);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    int at = 0;
    try {
      CollectionSpec settings = inferSettings(records.getFirst());
      for (at = 1; at < records.size(); at++) {
        admit(records.get(at), settings);
      }
      return settings;
    } catch (InvalidInputException e) {
      throw refusal(at, String.valueOf(e.getMessage()));
    }
  }

  static InvalidInputException refusal(int position, String detail) {
    return new InvalidInputException("records[" + position + "]: " + detail);
  }

  /**
   * Whether parsing a checked tree's JSON is sure to give the same values again. It may not for
   * floats, or for numbers so long that the parser could refuse them.
   */
  static boolean readsBackEqual(JsonNode node) {
    if (node.isContainer()) {
      return node.valueStream().allMatch(RecordCheck::readsBackEqual);
    }
    if (node.isBigDecimal()) {
      return node.decimalValue().scale() > 0 && node.decimalValue().scale() < 100;
    }
    return node.isString() || node.isBoolean() || node.isNull() || node.isInt() || node.isLong();
  }

  private static byte @Nullable [] metadataBytes(Change.Upsert record) {
    if (record.metadata() == null) {
      return null;
    }
    try {
      byte[] bytes = StoredJson.MAPPER.writeValueAsBytes(record.metadata());
      if (!readsBackEqual(record.metadata())) {
        // Lucene will get the tree that is parsed from the log, so that needs a check of its own.
        DocumentLayout.check(record.id(), null, StoredJson.readObject(bytes));
      }
      return bytes;
    } catch (JacksonException e) {
      throw new InvalidInputException(
          "metadata cannot be stored as JSON: " + e.getOriginalMessage(), e);
    }
  }

  /** A stored record with a patch applied, as it will be logged. */
  static LogEntry.Put admitPatched(
      @Nullable FetchedRecord old, Change.Update update, CollectionSpec settings) {
    if (old == null) {
      throw new InvalidInputException("there is no record with this id to update; upsert it");
    }
    TokenVectors tokens = update.tokens();
    // A vector that was the mean of the old rows follows the new ones.
    boolean derive = tokens != null && !tokens.isEmpty() && hasDerivedVector(old, settings);
    return admit(
        new Change.Upsert(
            update.id(),
            update.vector() != null || derive ? update.vector() : old.vector(),
            patchedText(old.text(), update.text()),
            patchedMetadata(old.metadata(), update.metadata()),
            tokens != null ? tokens : old.tokens()),
        settings);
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
