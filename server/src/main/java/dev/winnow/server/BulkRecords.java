package dev.winnow.server;

import dev.winnow.indexing.filter.Excerpt;
import dev.winnow.indexing.model.Change;
import dev.winnow.rerank.token.TokenVectors;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.NullNode;
import tools.jackson.databind.node.ObjectNode;
import tools.jackson.databind.node.StringNode;

/**
 * Reads the records on one line of a bulk body. There is usually one, but {@code curl -d @file}
 * strips the newlines, and then all of them count. A bad record is refused alone; broken syntax
 * refuses the whole line, since nothing on it can be trusted.
 *
 * <p>Only token vectors may take a line past 1 MiB. Anything else can grow to many times its bytes
 * when parsed, so reading stops as soon as there is too much of it.
 */
final class BulkRecords {
  static final List<String> FIELDS =
      List.of("op", "id", "vector", "text", "metadata", "token_vectors");

  static final Refused TOO_LONG =
      new Refused(
          null,
          "the line is over the limit of 1 MiB, or 16 MiB with its token_vectors; put each record on its own line"
              + " (curl needs --data-binary, since -d drops the newlines)");
  private static final int RECORD_BYTES = 192;

  /** What became of one record. */
  sealed interface Entry {
    /** An estimate of the heap that it holds. */
    long heapBytes();
  }

  /** A well-formed record; {@code base64} is how its vector was spelled. */
  record Accepted(Change write, boolean base64, long heapBytes) implements Entry {
    /** For the record that is about to decide a new collection's dimensions. */
    void requirePlausibleVector() {
      if (base64 && write instanceof Change.Upsert upsert && upsert.vector() != null) {
        VectorReader.requirePlausible(upsert.vector());
      }
    }
  }

  record Refused(@Nullable String id, String detail) implements Entry {
    Refused {
      id = id == null ? null : Excerpt.clipped(id, 512);
      detail = Problem.clipped(detail);
    }

    @Override
    public long heapBytes() {
      return RECORD_BYTES + 2L * (detail.length() + (id == null ? 0 : id.length()));
    }
  }

  private enum Op {
    UPSERT,
    UPDATE,
    DELETE
  }

  private final JsonInput in;
  private Op op = Op.UPSERT;
  private @Nullable String id;
  private float @Nullable [] vector;
  private boolean base64;
  private @Nullable JsonNode text;
  private @Nullable JsonNode metadata;
  private @Nullable TokenVectors tokens;
  private @Nullable Problem firstProblem;

  private BulkRecords(JsonInput in) {
    this.in = in;
  }

  /** The line's records in order; none for a blank line. */
  static List<Entry> read(JsonInput line) {
    List<Entry> entries = new ArrayList<>(1);
    BulkRecords record = null;
    try {
      for (JsonToken token; (token = line.parser().nextToken()) != null; ) {
        if (token != JsonToken.START_OBJECT) {
          String detail =
              "a line must hold a JSON object, not %s; send one record on each line"
                  .formatted(line.value());
          return List.of(new Refused(null, detail));
        }
        line.checkLength();
        record = new BulkRecords(line);
        entries.add(record.read());
      }
      line.checkLength();
      return entries;
    } catch (JsonInput.TooLong _) {
      // What follows a bad row is skipped like any other value, and the row is the real cause.
      return List.of(
          record != null && record.firstProblem != null && entries.isEmpty()
              ? new Refused(record.id, record.firstProblem.detail)
              : TOO_LONG);
    } catch (JacksonException e) {
      String detail =
          "the line is not valid JSON%s: %s; send one whole record on each line"
              .formatted(
                  e.getLocation() == null ? "" : " at column " + e.getLocation().getColumnNr(),
                  RequestParser.describe(e));
      return List.of(new Refused(record == null || entries.size() > 1 ? null : record.id, detail));
    }
  }

  /** Reads the object that the parser stands on, as one whole record of a larger body. */
  static Accepted readUpsert(JsonInput in) {
    in.requireObject();
    BulkRecords record = new BulkRecords(in);
    for (String field; (field = in.nextField()) != null; ) {
      record.readField(field);
    }
    if (record.op != Op.UPSERT) {
      throw Problem.invalid("op must be upsert here, or left out");
    }
    if (record.lacksVector()) {
      throw Problem.invalid("vector is missing; every record needs one");
    }
    // The larger body has charged its heap already.
    return new Accepted(record.toWrite(), record.base64, 0);
  }

  private Entry read() {
    long retainedBefore = in.retainedBytes();

    // Reading on after a bad field finds the id to report, and the start of the next record.
    for (String field; (field = in.nextField()) != null; ) {
      try {
        readField(field);
      } catch (Problem problem) {
        firstProblem = firstProblem == null ? problem : firstProblem;
        skipRestOfField();
      }
      in.checkLength();
    }
    if (firstProblem != null) {
      return new Refused(id, firstProblem.detail);
    }
    try {
      long vectorBytes = vector == null ? 0 : (long) Float.BYTES * vector.length;
      vectorBytes += tokens == null ? 0 : tokens.bytes();
      return new Accepted(
          toWrite(), base64, RECORD_BYTES + vectorBytes + in.retainedBytes() - retainedBefore);
    } catch (Problem problem) {
      return new Refused(id, problem.detail);
    }
  }

  private void readField(String field) {
    switch (field) {
      case "op" -> op = in.isNull() ? Op.UPSERT : in.choice(Op.values());
      case "id" -> id = in.id();
      case "vector" -> {
        base64 = in.parser().hasToken(JsonToken.VALUE_STRING);
        vector = in.isNull() ? null : VectorReader.read(in);
      }
      case "text" -> text = in.isNull() ? NullNode.instance : StringNode.valueOf(in.string());
      case "metadata" -> metadata = in.isNull() ? NullNode.instance : in.object();
      case "token_vectors" ->
          tokens = in.isNull() ? TokenVectors.NONE : in.uncounted(VectorReader::readTokens);
      default -> throw in.unknownField(FIELDS);
    }
  }

  private boolean hasTokens() {
    return tokens != null && !tokens.isEmpty();
  }

  /** Whether token vectors can stand in for it is the collection's to say. */
  private boolean lacksVector() {
    return vector == null && !hasTokens();
  }

  private void skipRestOfField() {
    JsonParser parser = in.parser();
    while (parser.streamReadContext().getNestingDepth() > 1) {
      parser.nextToken();
      in.checkLength();
    }
  }

  private Change toWrite() {
    if (id == null) {
      throw Problem.invalid("id is missing; every record needs a string or an integer");
    }
    return switch (op) {
      case UPSERT -> {
        if (lacksVector()) {
          throw Problem.invalid(
              "vector is missing; to keep the stored one, use \"op\": \"update\"");
        }
        yield new Change.Upsert(
            id,
            vector,
            text instanceof StringNode string ? string.stringValue() : null,
            metadata instanceof ObjectNode object ? object : null,
            tokens);
      }
      case UPDATE -> new Change.Update(id, vector, text, metadata, tokens);
      case DELETE -> {
        if (!lacksVector() || text instanceof StringNode || metadata instanceof ObjectNode) {
          throw Problem.invalid("a delete takes only op and id; remove the other fields");
        }
        yield new Change.Delete(id);
      }
    };
  }
}
