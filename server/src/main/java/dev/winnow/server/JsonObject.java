package dev.winnow.server;

import java.io.OutputStream;
import tools.jackson.core.JsonGenerator;
import tools.jackson.core.ObjectWriteContext;
import tools.jackson.core.StreamWriteFeature;
import tools.jackson.core.json.JsonFactory;
import tools.jackson.core.json.JsonWriteFeature;

/** A JSON object that writes itself, with no tree in between. */
@FunctionalInterface
interface JsonObject {
  JsonFactory WRITERS =
      JsonFactory.builder()
          .enable(StreamWriteFeature.USE_FAST_DOUBLE_WRITER)
          // A flush would commit the reply before its length is known.
          .disable(StreamWriteFeature.FLUSH_PASSED_TO_STREAM)
          // After a failure, a closing brace would make half a reply look whole.
          .disable(StreamWriteFeature.AUTO_CLOSE_CONTENT, StreamWriteFeature.AUTO_CLOSE_TARGET)
          // Escaping each half is the one way that is right for a lone surrogate too.
          .disable(JsonWriteFeature.COMBINE_UNICODE_SURROGATES_IN_UTF8)
          .build();

  /** Writes the properties, without the braces. */
  void writeFields(JsonGenerator json);

  /** Writes the object and a newline, and leaves the stream open and unflushed. */
  default void writeTo(OutputStream out) {
    try (JsonGenerator json = WRITERS.createGenerator(ObjectWriteContext.empty(), out)) {
      json.writeStartObject();
      writeFields(json);
      json.writeEndObject();
      json.writeRaw('\n');
    }
  }
}
