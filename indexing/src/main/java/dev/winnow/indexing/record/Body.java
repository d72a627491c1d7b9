package dev.winnow.indexing.record;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import org.apache.lucene.util.BytesRef;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.node.ObjectNode;

/**
 * A record's metadata and text in one value, so that they usually share a page. This is a stored
 * format: a byte of flags, the metadata's length in four bytes, its JSON, then the text in UTF-8.
 *
 * @param bytes empty for a record with neither part
 */
public record Body(BytesRef bytes) {
  private static final int HAS_METADATA = 1;
  private static final int HAS_TEXT = 2;
  private static final int HEADER_BYTES = 1 + Integer.BYTES;

  static BytesRef encode(@Nullable String text, @Nullable ObjectNode metadata) {
    byte[] json =
        metadata == null ? BytesRef.EMPTY_BYTES : StoredJson.MAPPER.writeValueAsBytes(metadata);
    byte[] utf8 = text == null ? BytesRef.EMPTY_BYTES : text.getBytes(UTF_8);
    return new BytesRef(
        ByteBuffer.allocate(HEADER_BYTES + json.length + utf8.length)
            .put((byte) ((metadata == null ? 0 : HAS_METADATA) | (text == null ? 0 : HAS_TEXT)))
            .putInt(json.length)
            .put(json)
            .put(utf8)
            .array());
  }

  public @Nullable String metadataJson() {
    return has(HAS_METADATA) ? string(HEADER_BYTES, textStart()) : null;
  }

  public @Nullable String text() {
    return has(HAS_TEXT) ? string(textStart(), bytes.length) : null;
  }

  private boolean has(int flag) {
    return bytes.length > 0 && (bytes.bytes[bytes.offset] & flag) != 0;
  }

  private int textStart() {
    return HEADER_BYTES + ByteBuffer.wrap(bytes.bytes).getInt(bytes.offset + 1);
  }

  private String string(int from, int to) {
    return new String(bytes.bytes, bytes.offset + from, to - from, UTF_8);
  }
}
