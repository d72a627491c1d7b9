package dev.winnow.server;

import com.fasterxml.jackson.annotation.JsonInclude;
import java.io.OutputStream;
import java.util.List;
import tools.jackson.core.JsonGenerator;
import tools.jackson.core.StreamWriteFeature;
import tools.jackson.core.json.JsonWriteFeature;
import tools.jackson.databind.PropertyNamingStrategies;
import tools.jackson.databind.json.JsonMapper;

/** A JSON object that writes itself, with no tree in between. */
@FunctionalInterface
interface JsonObject {
  /** Records passed to {@code writePOJOProperty} get snake-case names, and lose their nulls. */
  JsonMapper MAPPER =
      JsonMapper.builder()
          .propertyNamingStrategy(PropertyNamingStrategies.SNAKE_CASE)
          .changeDefaultPropertyInclusion(
              all -> all.withValueInclusion(JsonInclude.Include.NON_NULL))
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
    try (JsonGenerator json = MAPPER.createGenerator(out)) {
      json.writeStartObject();
      writeFields(json);
      json.writeEndObject();
      json.writeRaw('\n');
    }
  }

  static void objects(JsonGenerator json, String name, List<JsonObject> objects) {
    json.writeArrayPropertyStart(name);
    for (JsonObject object : objects) {
      object.writeFields(json.writeStartObject());
      json.writeEndObject();
    }
    json.writeEndArray();
  }

  /** Milliseconds, to the microsecond. */
  static void millis(JsonGenerator json, String name, long nanos) {
    json.writeNumberProperty(name, Math.round(nanos / 1e3) / 1e3);
  }
}
