package dev.winnow.cli;

import dev.winnow.client.CollectionClient;
import dev.winnow.client.Filter;
import dev.winnow.client.WinnowClient;
import dev.winnow.loader.Copier;
import dev.winnow.loader.LoadProgress;
import dev.winnow.loader.NewCollection;
import java.io.IOException;
import java.net.URI;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** {@code winnow copy}. */
@Command(
    name = "copy",
    description = {
      "Copy a collection's records and settings into another.",
      "A setting that is not given is the source's, whatever default is named below."
    })
final class CopyCommand extends Subcommand {
  @Mixin private ServerAddress server;

  @Option(
      names = "--from",
      required = true,
      paramLabel = "NAME",
      converter = ConnectionOptions.CollectionName.class,
      description = "The collection or alias to read.")
  private String from;

  @Option(
      names = "--to",
      required = true,
      paramLabel = "NAME",
      converter = ConnectionOptions.CollectionName.class,
      description = "The collection to write, which is created if it is missing.")
  private String to;

  @Option(
      names = "--to-url",
      paramLabel = "URL",
      converter = ServerAddress.HttpUrl.class,
      description = "Another server to write to. Its key is WINNOW_TO_API_KEY.")
  private @Nullable URI toUrl;

  @Option(
      names = "--filter",
      paramLabel = "JSON",
      defaultValue = "{}",
      description = "Copy only the records that match.")
  private Filter filter;

  @Mixin private NewCollection overrides;

  @Override
  boolean run() throws IOException, InterruptedException {
    overrides.check(command());
    LoadProgress result;
    try (var _ = new SoftHeapLimit();
        WinnowClient reader = server.client();
        WinnowClient writer = writer();
        StatusLine status = new StatusLine(err())) {
      CollectionClient source = reader.collection(from);
      CollectionClient target = writer.collection(to);
      boolean mayBeSame = reader.url().equals(writer.url()) && target.exists();
      require(
          !mayBeSame || !target.info().name().equals(source.info().name()),
          "--from and --to are the same collection");
      result = new Copier(source, target, status::note).copy(filter, overrides, status::show);
    }
    String records = result.loaded() == 1 ? "record" : "records";
    print("Copied %,d %s from '%s' to '%s'.", result.loaded(), records, from, to);
    if (result.refused() > 0) {
      print("Refused %,d; the first are named above.", result.refused());
    }
    return result.refused() == 0;
  }

  /** The source's key goes to no other server, which could use it to read or change the source. */
  private WinnowClient writer() throws IOException {
    if (toUrl == null) {
      return server.client();
    }
    String key = Environment.key(Environment.TO_API_KEY);
    if (key == null && toUrl.equals(server.url())) {
      return server.client();
    }
    if (key == null && ServerAddress.key() != null) {
      err().println("WINNOW_TO_API_KEY is not set, so --to-url gets no key.");
    }
    return server.client(toUrl, key);
  }
}
