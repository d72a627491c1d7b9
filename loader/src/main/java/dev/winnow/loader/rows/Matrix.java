package dev.winnow.loader.rows;

import java.nio.ByteOrder;

/** The shape that a binary file's header declares. */
record Matrix(long rows, int width, Element element, ByteOrder order) {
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
    return new Matrix(rows, (int) width, element, order);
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
