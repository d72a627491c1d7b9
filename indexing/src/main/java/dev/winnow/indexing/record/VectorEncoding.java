package dev.winnow.indexing.record;

import dev.winnow.rerank.token.TokenVectors;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import tools.jackson.core.JsonGenerator;

/** How a vector is written in JSON. Either way it reads back bit for bit. */
public enum VectorEncoding {
  /** An array of numbers. */
  ARRAY,
  /** A string: base64 of little-endian float32. */
  BASE64;

  /** Writes token vectors as the next value: an array of arrays, or one string for all the rows. */
  public void write(JsonGenerator json, TokenVectors tokens) {
    if (this == BASE64) {
      write(json, tokens.values());
      return;
    }
    json.writeStartArray();
    for (int row = 0; row < tokens.rows(); row++) {
      write(json, tokens.row(row));
    }
    json.writeEndArray();
  }

  /** Writes the vector as the next value. */
  public void write(JsonGenerator json, float[] vector) {
    if (this == BASE64) {
      ByteBuffer bytes = ByteBuffer.allocate(vector.length * Float.BYTES);
      bytes.order(ByteOrder.LITTLE_ENDIAN).asFloatBuffer().put(vector);
      json.writeBinary(bytes.array());
      return;
    }
    json.writeStartArray();
    for (float value : vector) {
      json.writeNumber(value);
    }
    json.writeEndArray();
  }
}
