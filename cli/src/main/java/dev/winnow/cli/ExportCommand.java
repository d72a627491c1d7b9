package dev.winnow.cli;

import dev.winnow.client.WinnowClient;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code winnow export}. */
@Command(name = "export", description = "Write every record of a collection, one on each line.")
final class ExportCommand extends Subcommand {
  enum Format {
    NDJSON,
    OPENSEARCH
  }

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
            case OPENSEARCH -> out -> OpenSearchBulk.convert(records, indexName, out);
          });
    }
    return true;
  }
}
