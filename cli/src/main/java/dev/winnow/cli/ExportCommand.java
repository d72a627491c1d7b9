package dev.winnow.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.winnow.client.WinnowClient;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.OutputStream;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.core.StreamReadConstraints;
import tools.jackson.core.json.JsonFactory;
import tools.jackson.databind.json.JsonMapper;

/** {@code winnow export}. */
@Command(name = "export", description = "Write every record of a collection, one on each line.")
final class ExportCommand extends Subcommand {
  enum Format {
    NDJSON,
    OPENSEARCH
  }

  /** The server has already bounded each record, so a long key in one is no reason to stop. */
  private static final JsonMapper JSON =
      new JsonMapper(
          JsonFactory.builder()
              .streamReadConstraints(
                  StreamReadConstraints.builder().maxNameLength(Integer.MAX_VALUE).build())
              .build());

  @Mixin private ConnectionOptions server;

  @Parameters(
      paramLabel = "FILE",
      arity = "0..1",
      defaultValue = "-",
      description = "The file to write. Default: stdout.")
  private Path file;

  @Option(
      names = "--format",
      paramLabel = "FORMAT",
      defaultValue = "ndjson",
      description = "ndjson (the default), which /bulk takes back, or opensearch, for its _bulk.")
  private Format format;

  @Option(
      names = "--index",
      paramLabel = "NAME",
      description = "The OpenSearch index to write to. Default: the collection's name.")
  private @Nullable String index;

  @Override
  boolean run() throws IOException {
    require(index == null || format == Format.OPENSEARCH, "--index needs --format opensearch");
    String indexName = index == null ? server.collection() : index;
    try (var _ = new SoftHeapLimit();
        WinnowClient client = server.client();
        InputStream records = client.collection(server.collection()).export()) {
      Destination.write(
          file,
          switch (format) {
            case NDJSON -> records::transferTo;
            case OPENSEARCH -> out -> toOpenSearch(records, indexName, out);
          });
    }
    return true;
  }

  /**
   * Rewrites each record as input for {@code _bulk}: an {@code index} action that carries its id,
   * then a document with its other fields. Leaves {@code out} open.
   */
  static void toOpenSearch(InputStream export, String index, OutputStream out) throws IOException {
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
