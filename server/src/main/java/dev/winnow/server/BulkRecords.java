package dev.winnow.server;

import dev.winnow.indexing.filter.Excerpt;
import dev.winnow.indexing.model.Change;
import dev.winnow.rerank.token.TokenVectors;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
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

  private static final String TOO_LONG =
      "the line is over the limit of 1 MiB, or 16 MiB with its token_vectors; put each record on"
          + " its own line (curl needs --data-binary, since -d drops the newlines)";
  private static final int RECORD_BYTES = 192;

  /** What became of one record. */
  sealed interface Entry {
    long line();

    /** An estimate of the heap that it holds. */
    long heapBytes();
  }

  /** A well-formed record; {@code base64} is how its vector was spelled. */
  record Accepted(long line, Change write, boolean base64, long heapBytes) implements Entry {
    Refused refused(String detail) {
      return new Refused(line, write.id(), detail);
    }

    /** For the record that is about to decide a new collection's dimensions. */
    void requirePlausibleVector() {
      if (base64 && write instanceof Change.Upsert upsert && upsert.vector() != null) {
        VectorReader.requirePlausible(upsert.vector());
      }
    }
  }

  record Refused(long line, @Nullable String id, String detail) implements Entry {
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

  private static final class TooLong extends RuntimeException {
    private static final long serialVersionUID = 1;
  }

  private final long line;
  private final JsonInput in;
  private Fields record = new Fields();
  private @Nullable Problem firstProblem;
  private long heapBytes;

  /** How far the parser may get, or -1 for any distance. */
  private long maxOffset;

  private BulkRecords(long line, byte[] utf8) {
    this.line = line;
    maxOffset = utf8.length > BulkLines.MAX_LINE_BYTES ? BulkLines.MAX_LINE_BYTES : -1;
    in = new JsonInput(utf8, utf8.length, Integer.MAX_VALUE, this::charge);
  }

  /** A line's records in order; none for a blank line. A line that was too long has no bytes. */
  static List<Entry> read(long line, byte @Nullable [] utf8) {
    return utf8 == null
        ? List.of(new Refused(line, null, TOO_LONG))
        : new BulkRecords(line, utf8).readLine();
  }

  private List<Entry> readLine() {
    List<Entry> entries = new ArrayList<>(1);
    try (in) {
      for (JsonToken token; (token = in.parser().nextToken()) != null; ) {
        if (token != JsonToken.START_OBJECT) {
          String detail =
              "a line must hold a JSON object, not %s; send one record on each line"
                  .formatted(in.value());
          return List.of(new Refused(line, null, detail));
        }
        checkLength();
        record = entries.isEmpty() ? record : new Fields();
        entries.add(readRecord());
      }
      checkLength();
      return entries;
    } catch (TooLong _) {
      // What follows a bad row is skipped like any other value, and the row is the real cause.
      return List.of(
          firstProblem != null && entries.isEmpty()
              ? new Refused(line, record.id, firstProblem.detail)
              : new Refused(line, null, TOO_LONG));
    } catch (JacksonException e) {
      String detail =
          "the line is not valid JSON%s: %s; send one whole record on each line"
              .formatted(
                  e.getLocation() == null ? "" : " at column " + e.getLocation().getColumnNr(),
                  RequestParser.describe(e));
      return List.of(new Refused(line, entries.size() > 1 ? null : record.id, detail));
    }
  }

  private Entry readRecord() {
    firstProblem = null;
    heapBytes = RECORD_BYTES;
    // Reading on after a bad field finds the id to report, and the start of the next record.
    for (String field; (field = in.nextField()) != null; ) {
      try {
        readField(field);
      } catch (Problem problem) {
        firstProblem = firstProblem == null ? problem : firstProblem;
        while (in.parser().streamReadContext().getNestingDepth() > 1) {
          in.parser().nextToken();
          checkLength();
        }
      }
      checkLength();
    }
    if (firstProblem != null) {
      return new Refused(line, record.id, firstProblem.detail);
    }
    try {
      return new Accepted(line, record.toWrite(), record.base64, heapBytes);
    } catch (Problem problem) {
      return new Refused(line, record.id, problem.detail);
    }
  }

  /** Token vectors bound their own heap, so they and their name are free of the length limit. */
  private void readField(String field) {
    if (maxOffset < 0 || !field.equals("token_vectors") || in.isNull()) {
      record.read(in, field);
      return;
    }
    long from = in.parser().currentTokenLocation().getByteOffset() - ",'token_vectors':".length();
    long bytesLeft = maxOffset - from;
    maxOffset = -1;
    try {
      record.read(in, field);
    } finally {
      maxOffset = in.parser().currentLocation().getByteOffset() + bytesLeft;
    }
  }

  private void charge(long bytes) {
    checkLength();
    heapBytes += bytes;
  }

  private void checkLength() {
    if (maxOffset >= 0 && in.parser().currentLocation().getByteOffset() > maxOffset) {
      throw new TooLong();
    }
  }

  /** Reads the object that the parser stands on, as one whole record of a larger body. */
  static Accepted readUpsert(JsonInput in) {
    in.requireObject();
    Fields record = new Fields();
    for (String field; (field = in.nextField()) != null; ) {
      record.read(in, field);
    }
    if (record.op != Op.UPSERT) {
      throw Problem.invalid("op must be upsert here, or left out");
    }
    if (record.lacksVector()) {
      throw Problem.invalid("vector is missing; every record needs one");
    }
    // The larger body has no lines, and has charged its heap already.
    return new Accepted(0, record.toWrite(), record.base64, 0);
  }

  /** The fields of one record, as far as they have been read. */
  private static final class Fields {
    private Op op = Op.UPSERT;
    private @Nullable String id;
    private float @Nullable [] vector;
    private boolean base64;
    private @Nullable JsonNode text;
    private @Nullable JsonNode metadata;
    private @Nullable TokenVectors tokens;

    private void read(JsonInput in, String field) {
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
            tokens = in.isNull() ? TokenVectors.NONE : VectorReader.readTokens(in);
        default -> throw in.unknownField(FIELDS);
      }
    }

    /** Whether token vectors can stand in for it is the collection's to say. */
    private boolean lacksVector() {
      return vector == null && (tokens == null || tokens.isEmpty());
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
}
