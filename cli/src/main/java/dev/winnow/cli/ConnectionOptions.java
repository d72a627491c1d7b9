package dev.winnow.cli;

import dev.winnow.client.WinnowClient;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.TypeConversionException;

/** The mixin of the commands that deal with one collection of a running server. */
final class ConnectionOptions {
  @Mixin private ServerAddress server;

  @Option(
      names = {"-c", "--collection"},
      paramLabel = "NAME",
      converter = CollectionName.class,
      defaultValue = "${env:WINNOW_COLLECTION:-default}",
      description = "The collection. Default: WINNOW_COLLECTION, or 'default'.")
  private String collection;

  /** A new client, which the caller closes. */
  WinnowClient client() {
    return server.client();
  }

  String collection() {
    return collection;
  }

  /** Refuses what cannot be a collection's name. */
  static final class CollectionName implements ITypeConverter<String> {
    @Override
    public String convert(String text) {
      if (!text.matches("[a-z0-9][a-z0-9_-]{0,63}")) {
        throw new TypeConversionException(
            "'"
                + text
                + "' is not 1 to 64 of a-z, 0-9, _ and -, starting with a letter or a digit");
      }
      return text;
    }
  }
}
