package dev.winnow.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.OutputStream;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.core.StreamReadConstraints;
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
    BufferedReader lines = new BufferedReader(new InputStreamReader(export, UTF_8));
    for (String line; (line = lines.readLine()) != null; ) {
      out.write(actionAndDocument(line, index).getBytes(UTF_8));
    }
  }

  /** Cuts the id out of the line's text, since parsing and printing a number could change it. */
  private static String actionAndDocument(String line, String index) throws IOException {
    try (JsonParser record = JSON.createParser(line)) {
      record.nextToken();
      while (record.nextToken() == JsonToken.PROPERTY_NAME) {
        int start = (int) record.currentTokenLocation().getCharOffset();
        record.nextToken();
        if (record.currentName().equals("id")) {
          var action = JSON.createObjectNode();
          action.putObject("index").put("_index", index).put("_id", record.getString());
          // The id takes one comma with it: the one after it or, if it is last, the one before.
          boolean isLast = record.nextToken() == JsonToken.END_OBJECT;
          int end = (int) record.currentTokenLocation().getCharOffset();
          return action
              + "\n"
              + line.substring(0, isLast ? start - 1 : start)
              + line.substring(end)
              + "\n";
        }
        record.skipChildren();
      }
    }
    throw new IOException("the server's export holds a record with no id");
  }
}
