package dev.winnow.cli;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import tools.jackson.core.JsonGenerator;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.core.StreamReadConstraints;
import tools.jackson.core.exc.JacksonIOException;
import tools.jackson.core.json.JsonFactory;
import tools.jackson.databind.json.JsonMapper;

/**
 * Rewrites an export as input for OpenSearch's {@code _bulk}. Each record becomes an {@code index}
 * action that carries its id, then a document with its other fields under their own names.
 */
final class OpenSearchBulk {
  /** The server has already bounded each record, so a long key in one is no reason to stop. */
  private static final JsonMapper JSON =
      new JsonMapper(
          JsonFactory.builder()
              .streamReadConstraints(
                  StreamReadConstraints.builder().maxNameLength(Integer.MAX_VALUE).build())
              .build());

  private OpenSearchBulk() {}

  /** Converts {@code export}, whose vectors are arrays, and leaves {@code out} open. */
  static void convert(InputStream export, String index, OutputStream out) throws IOException {
    ByteArrayOutputStream document = new ByteArrayOutputStream();
    try (JsonParser records = JSON.createParser(export)) {
      while (records.nextToken() != null) {
        document.reset();
        String id = copyAllButId(records, document);
        var action = JSON.createObjectNode();
        action.putObject("index").put("_index", index).put("_id", id);
        out.write(JSON.writeValueAsBytes(action));
        out.write('\n');
        document.writeTo(out);
        out.write('\n');
      }
    } catch (JacksonIOException e) {
      throw e.getCause();
    }
  }

  private static String copyAllButId(JsonParser record, OutputStream out) throws IOException {
    String id = null;
    try (JsonGenerator document = JSON.createGenerator(out)) {
      document.writeStartObject();
      for (String name; (name = record.nextName()) != null; ) {
        record.nextToken();
        if (name.equals("id")) {
          id = record.getString();
        } else {
          document.writeName(name);
          copyValue(record, document);
        }
      }
      document.writeEndObject();
    }
    if (id == null) {
      throw new IOException("the server's export holds a record with no id");
    }
    return id;
  }

  /** Numbers are copied as they are spelled, since a trip through double could change them. */
  private static void copyValue(JsonParser in, JsonGenerator out) {
    int depth = 0;
    for (JsonToken token = in.currentToken(); ; token = in.nextToken()) {
      if (token.isNumeric()) {
        out.writeNumber(in.getString());
      } else {
        out.copyCurrentEvent(in);
      }
      depth += token.isStructStart() ? 1 : token.isStructEnd() ? -1 : 0;
      if (depth == 0) {
        return;
      }
    }
  }
}
