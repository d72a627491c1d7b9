package dev.winnow.server;

import java.util.regex.Pattern;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonParser;
import tools.jackson.core.ObjectReadContext;
import tools.jackson.core.StreamReadConstraints;
import tools.jackson.core.StreamReadFeature;
import tools.jackson.core.TokenStreamFactory;
import tools.jackson.core.exc.UnexpectedEndOfInputException;
import tools.jackson.core.json.JsonFactory;
import tools.jackson.core.json.JsonReadFeature;

/**
 * Makes the parsers for what clients send. Thread-safe.
 *
 * <p>A Jackson factory remembers thousands of the keys that its parsers have read, however long
 * they are, so clients' keys could fill the heap. Switching that off would also switch to a parser
 * that lets broken UTF-8 through. So the factory is replaced after each mebibyte of input.
 */
final class JsonParsers {
  private static final int BYTES_PER_FACTORY = 1 << 20;

  /** Where Jackson's messages turn from the input to Jackson's own settings. */
  private static final Pattern JARGON =
      Pattern.compile(
          "(?s)( \\((for |start marker|not recognized|consider)|: enable `|, from `).*");

  private static JsonFactory factory =
      JsonFactory.builder()
          .enable(StreamReadFeature.STRICT_DUPLICATE_DETECTION)
          .enable(StreamReadFeature.USE_FAST_DOUBLE_PARSER)
          // Python writes NaN bare. Parsing it lets the refusal name the record and the position.
          .enable(JsonReadFeature.ALLOW_NON_NUMERIC_NUMBERS)
          .disable(TokenStreamFactory.Feature.CHARSET_DETECTION)
          .disable(TokenStreamFactory.Feature.INTERN_PROPERTY_NAMES)
          .streamReadConstraints(StreamReadConstraints.builder().maxNestingDepth(200).build())
          .build();

  private static long bytesRead;

  private JsonParsers() {}

  static JsonParser open(byte[] utf8, int offset, int length) {
    return factoryFor(length).createParser(ObjectReadContext.empty(), utf8, offset, length);
  }

  private static synchronized JsonFactory factoryFor(int bytes) {
    JsonFactory current = factory;
    bytesRead += bytes;
    if (bytesRead > BYTES_PER_FACTORY) {
      factory = current.copy();
      bytesRead = 0;
    }
    return current;
  }

  static String describe(JacksonException broken) {
    return broken instanceof UnexpectedEndOfInputException
        ? "it ends in the middle of a value"
        : JARGON.matcher(String.valueOf(broken.getOriginalMessage())).replaceFirst("");
  }
}
