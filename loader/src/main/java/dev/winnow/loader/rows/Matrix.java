package dev.winnow.loader.rows;

import java.lang.reflect.Array;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/**
 * The shape that a binary file's header declares.
 *
 * @param tokens how many token vectors lie side by side in a row, or 1 if the row is one vector
 */
record Matrix(long rows, int width, int tokens, Element element, ByteOrder order) {
  /** Far above any vector or list of neighbours, and low enough to catch a misread header. */
  static final int MAX_WIDTH = 1 << 20;

  static Matrix of(String file, long rows, long width, Element element, ByteOrder order)
      throws BadFileException {
    if (rows < 0 || rows > 1L << 39 || width < 1 || width > MAX_WIDTH) {
      throw new BadFileException(
          file,
          "the header declares %d rows of %d values, which is not a file of vectors"
              .formatted(rows, width));
    }
    return new Matrix(rows, (int) width, 1, element, order);
  }

  Matrix withTokens(int count) {
    return new Matrix(rows, width, count, element, order);
  }

  /** A row as a vector, or as a column of token vectors less the all-zero ones that pad it. */
  Object decode(byte[] row) {
    if (tokens == 1) {
      return element.decode(ByteBuffer.wrap(row).order(order));
    }
    List<Object> vectors = new ArrayList<>();
    int length = row.length / tokens;
    for (int at = 0; at < row.length; at += length) {
      Object vector = element.decode(ByteBuffer.wrap(row, at, length).order(order));
      if (IntStream.range(0, width / tokens).anyMatch(i -> Array.getDouble(vector, i) != 0)) {
        vectors.add(vector);
      }
    }
    return new LinkedHashMap<>(Map.of(TokenRows.FIELD, vectors));
  }

  int rowBytes() {
    return width * element.bytes;
  }

  long bytes() {
    return rows * rowBytes();
  }

  @Override
  public String toString() {
    return rows + " rows of " + width + " values";
  }
}
