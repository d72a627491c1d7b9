package dev.winnow.cli;

import dev.winnow.client.WinnowClient;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.Option;
import picocli.CommandLine.TypeConversionException;

/** The mixin of the commands that deal with one collection of a running server. */
final class ConnectionOptions extends ServerAddress {

  @Option(
      names = {"-c", "--collection"},
      paramLabel = "NAME",
      converter = CollectionName.class,
      defaultValue = "${env:WINNOW_COLLECTION:-_NULL_}",
      description = "The collection. Default: WINNOW_COLLECTION, or 'default'.")
  private @Nullable String collection;

  String collection() {
    return collection == null ? WinnowClient.DEFAULT_COLLECTION : collection;
  }

  /** Whether the user named the collection, by the option or by its variable. */
  boolean hasCollection() {
    return collection != null;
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
