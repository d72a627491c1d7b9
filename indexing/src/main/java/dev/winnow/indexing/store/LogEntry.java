package dev.winnow.indexing.store;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.winnow.indexing.record.FetchedRecord;
import dev.winnow.rerank.token.TokenVectors;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * A change as the log holds it. Each states its outcome outright, with no reference to what was
 * there before, so replaying entries over an index that already has some of them is harmless.
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared or hashed.
public sealed interface LogEntry {
  byte PUT = 1;
  byte REMOVE = 2;
  byte CLEAR = 3;
  byte BEGIN = 4;
  byte END = 5;
  byte PUT_WITH_TOKENS = 6;

  /** A whole record, its metadata as UTF-8 JSON. */
  record Put(
      String id,
      float[] vector,
      @Nullable String text,
      byte @Nullable [] metadata,
      @Nullable TokenVectors tokens)
      implements LogEntry {

    public FetchedRecord toRecord() {
      return new FetchedRecord(
          id, vector, text, metadata == null ? null : new String(metadata, UTF_8), tokens);
    }
  }

  record Remove(String id) implements LogEntry {}

  /** Removes every record. */
  record Clear() implements LogEntry {}

  /** Starts a transaction: the entries from here on count only if an {@link End} follows them. */
  record Begin() implements LogEntry {}

  record End() implements LogEntry {}

  default byte[] encode() {
    return switch (this) {
      case Put put -> encode(put);
      case Remove remove -> {
        byte[] id = remove.id().getBytes(UTF_8);
        byte[] bytes = new byte[1 + sizeOf(id)];
        putBytes(LogFile.wrap(bytes).put(REMOVE), id);
        yield bytes;
      }
      case Clear _ -> new byte[] {CLEAR};
      case Begin _ -> new byte[] {BEGIN};
      case End _ -> new byte[] {END};
    };
  }

  private static byte[] encode(Put put) {
    byte[] id = put.id().getBytes(UTF_8);
    byte[] text = put.text() == null ? null : put.text().getBytes(UTF_8);
    TokenVectors tokens = put.tokens();
    int floatBytes =
        sizeOf(put.vector()) + (tokens == null ? 0 : Integer.BYTES + sizeOf(tokens.values()));
    int stringBytes = sizeOf(id) + sizeOf(text) + sizeOf(put.metadata());
    byte[] bytes = new byte[1 + stringBytes + floatBytes];
    ByteBuffer out = LogFile.wrap(bytes).put(tokens == null ? PUT : PUT_WITH_TOKENS);
    putBytes(out, id);
    putBytes(out, text);
    putBytes(out, put.metadata());
    putFloats(out, put.vector());
    if (tokens != null) {
      putFloats(out.putInt(tokens.dimensions()), tokens.values());
    }
    return bytes;
  }

  /** The entry that these little-endian bytes are, or null if they are not exactly one entry. */
  static @Nullable LogEntry decode(ByteBuffer in) {
    try {
      LogEntry entry =
          switch (in.get()) {
            case PUT -> decodePut(in, /* hasTokens= */ false);
            case PUT_WITH_TOKENS -> decodePut(in, /* hasTokens= */ true);
            case REMOVE -> new Remove(getId(in));
            case CLEAR -> new Clear();
            case BEGIN -> new Begin();
            case END -> new End();
            default -> null;
          };
      return in.hasRemaining() ? null : entry;
    } catch (BufferUnderflowException | IllegalArgumentException e) {
      return null;
    }
  }

  private static Put decodePut(ByteBuffer in, boolean hasTokens) {
    String id = getId(in);
    byte[] text = getBytes(in);
    byte[] metadata = getBytes(in);
    float[] vector = getFloats(in);
    TokenVectors tokens = null;
    if (hasTokens) {
      int dimensions = in.getInt();
      tokens = new TokenVectors(getFloats(in), dimensions);
    }
    return new Put(id, vector, text == null ? null : new String(text, UTF_8), metadata, tokens);
  }

  private static void putFloats(ByteBuffer out, float[] values) {
    out.putInt(values.length).asFloatBuffer().put(values);
    out.position(out.position() + values.length * Float.BYTES);
  }

  private static float[] getFloats(ByteBuffer in) {
    float[] values = new float[available(in.getInt(), in.remaining() / Float.BYTES)];
    in.asFloatBuffer().get(values);
    in.position(in.position() + values.length * Float.BYTES);
    return values;
  }

  private static int sizeOf(float[] values) {
    return Integer.BYTES + values.length * Float.BYTES;
  }

  private static int sizeOf(byte @Nullable [] bytes) {
    return Integer.BYTES + (bytes == null ? 0 : bytes.length);
  }

  private static void putBytes(ByteBuffer out, byte @Nullable [] bytes) {
    if (bytes == null) {
      out.putInt(-1);
    } else {
      out.putInt(bytes.length).put(bytes);
    }
  }

  private static byte @Nullable [] getBytes(ByteBuffer in) {
    int length = in.getInt();
    return length == -1 ? null : getBytes(in, length);
  }

  private static byte[] getBytes(ByteBuffer in, int length) {
    byte[] bytes = new byte[available(length, in.remaining())];
    in.get(bytes);
    return bytes;
  }

  private static String getId(ByteBuffer in) {
    return new String(getBytes(in, in.getInt()), UTF_8);
  }

  private static int available(int wanted, int left) {
    if (wanted < 0 || wanted > left) {
      throw new BufferUnderflowException();
    }
    return wanted;
  }
}
