package dev.winnow.indexing.store;

import dev.winnow.indexing.record.StoredJson;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.zip.CRC32C;
import org.apache.lucene.index.CorruptIndexException;
import org.apache.lucene.index.IndexFormatTooNewException;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** A small JSON file that starts with its {@code format} and ends with its {@code crc32c}. */
public final class VersionedFile {
  public static final int MAX_BYTES = 64 << 10;

  /** The version that is written. Each adds settings and choices that the earlier ones lack. */
  public static final int FORMAT = 3;

  private static final int OLDEST_FORMAT = 1;

  private VersionedFile() {}

  public static void write(Path file, ObjectNode content) throws IOException {
    DurableFiles.replace(file, ByteBuffer.wrap(encode(content)));
  }

  public static ObjectNode read(Path file) throws IOException {
    try (InputStream in = Files.newInputStream(file)) {
      return decode(in.readNBytes(MAX_BYTES), file.toString());
    }
  }

  public static byte[] encode(ObjectNode content) {
    ObjectNode json = content.objectNode().put("format", FORMAT).setAll(content);
    json.put("crc32c", checksum(json));
    return StoredJson.MAPPER.writerWithDefaultPrettyPrinter().writeValueAsBytes(json);
  }

  public static ObjectNode decode(byte[] bytes, String source) throws IOException {
    JsonNode tree;
    try {
      tree = StoredJson.MAPPER.readTree(bytes);
    } catch (JacksonException | NumberFormatException e) {
      throw new CorruptIndexException("the file is not JSON", source, e);
    }
    if (!(tree instanceof ObjectNode json) || !json.path("format").isInt()) {
      throw new CorruptIndexException("the file names no format version", source);
    }
    int format = json.path("format").intValue();
    if (format > FORMAT) {
      throw new IndexFormatTooNewException(source, format, OLDEST_FORMAT, FORMAT);
    }
    JsonNode stored = json.remove("crc32c");
    if (stored == null || !stored.isString() || !stored.stringValue().equals(checksum(json))) {
      throw new CorruptIndexException("the file does not match its checksum", source);
    }
    return json;
  }

  private static String checksum(ObjectNode json) {
    CRC32C crc = new CRC32C();
    crc.update(StoredJson.MAPPER.writeValueAsBytes(json));
    return Long.toHexString(crc.getValue());
  }
}
