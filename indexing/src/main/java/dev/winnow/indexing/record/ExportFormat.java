package dev.winnow.indexing.record;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JsonGenerator;
import tools.jackson.core.StreamWriteFeature;
import tools.jackson.core.exc.JacksonIOException;
import tools.jackson.databind.ObjectWriter;

/** A record as one line of an export, which is also a line that a bulk request takes back. */
public final class ExportFormat {
  /**
   * The limit on a bulk line, apart from its token vectors. A record that would export longer could
   * never be loaded again.
   */
  public static final int MAX_RECORD_BYTES = 1 << 20;

  private static final int MAX_PUNCTUATION_BYTES = 64;
  private static final int MAX_CHAR_BYTES = "\\u0000".length();
  private static final int MAX_FLOAT_BYTES = "-1.17549435E-38,".length();

  private static final ObjectWriter STREAMING =
      StoredJson.MAPPER
          .writer()
          .without(StreamWriteFeature.AUTO_CLOSE_TARGET)
          .without(StreamWriteFeature.FLUSH_PASSED_TO_STREAM);

  private ExportFormat() {}

  /**
   * Writes the line, without its newline. Floats are written so that they read back bit for bit.
   * Token vectors may come to megabytes, so they are streamed.
   */
  public static void write(FetchedRecord record, VectorEncoding encoding, OutputStream out)
      throws IOException {
    byte[] line = line(record, encoding);
    if (record.tokens() == null) {
      out.write(line);
      return;
    }
    out.write(line, 0, line.length - 1);
    out.write(",\"token_vectors\":".getBytes(StandardCharsets.UTF_8));
    try (JsonGenerator json = STREAMING.createGenerator(out)) {
      encoding.write(json, record.tokens());
    } catch (JacksonIOException e) {
      throw e.getCause();
    }
    out.write('}');
  }

  /** The line without any token vectors, which is what the limit applies to. */
  public static byte[] line(FetchedRecord record) {
    return serialize(record, VectorEncoding.ARRAY);
  }

  /** The same with a choice of encoding, unless that would make it too long to be loaded again. */
  public static byte[] line(FetchedRecord record, VectorEncoding encoding) {
    byte[] line = serialize(record, encoding);
    return line.length > MAX_RECORD_BYTES ? line(record) : line;
  }

  private static byte[] serialize(FetchedRecord record, VectorEncoding encoding) {
    ByteArrayOutputStream line = new ByteArrayOutputStream();
    try (JsonGenerator json = StoredJson.MAPPER.createGenerator(line)) {
      json.writeStartObject().writeStringProperty("id", record.id());
      writeWithoutTokens(json, encoding, record);
      json.writeEndObject();
    }
    return line.toByteArray();
  }

  /** Writes the parts that are present as properties. Replies spell them as an export does. */
  public static void writeParts(JsonGenerator json, VectorEncoding encoding, FetchedRecord record) {
    writeWithoutTokens(json, encoding, record);
    if (record.tokens() != null) {
      encoding.write(json.writeName("token_vectors"), record.tokens());
    }
  }

  private static void writeWithoutTokens(
      JsonGenerator json, VectorEncoding encoding, FetchedRecord record) {
    if (record.vector() != null) {
      encoding.write(json.writeName("vector"), record.vector());
    }
    if (record.text() != null) {
      json.writeStringProperty("text", record.text());
    }
    if (record.metadataJson() != null) {
      json.writeName("metadata").writeRawValue(record.metadataJson());
    }
  }

  /** A cheap upper bound on the line's length, so that only large records need be serialized. */
  public static long maxLineBytes(
      String id, int dimensions, @Nullable String text, int metadataBytes) {
    long chars = id.length() + (text == null ? 0L : text.length());
    return MAX_PUNCTUATION_BYTES
        + chars * MAX_CHAR_BYTES
        + (long) dimensions * MAX_FLOAT_BYTES
        + metadataBytes;
  }
}
