package dev.winnow.loader.rows;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import org.jspecify.annotations.Nullable;

/** A header and then row after row: {@code .npy} in C order, the {@code .fbin} family, and IDX. */
final class MatrixSource extends BinarySource {

  private final Matrix matrix;
  private final byte[] buffer;
  private final boolean mayHaveTail;

  /** Reads rows from {@code input}, whose header has been read. */
  MatrixSource(Input input, Matrix matrix) {
    this(input, matrix, false);
  }

  private MatrixSource(Input input, Matrix matrix, boolean mayHaveTail) {
    super(input, matrix.rows());
    this.mayHaveTail = mayHaveTail;

    this.matrix = matrix;
    this.buffer = new byte[matrix.rowBytes()];
  }

  /** Opens a big-ann-benchmarks file: two 32-bit counts, rows and width, and then the values. */
  static Source openBin(Input input, Element element, Role role) throws IOException {
    ByteBuffer header = header(input, 8).order(ByteOrder.LITTLE_ENDIAN);
    long rows = Integer.toUnsignedLong(header.getInt());
    Matrix matrix = Matrix.of(input.name(), rows, header.getInt(), element, header.order());
    // A truth file holds the neighbours' distances after their numbers.
    return new MatrixSource(input, matrix, role == Role.TRUTH);
  }

  /** Opens an IDX file, as the MNIST data sets come. An image is flattened into one vector. */
  static Source openIdx(Input input) throws IOException {
    Element element = idxElement(input.peek(4));
    if (element == null) {
      throw new BadFileException(input.name(), "this is not an IDX file");
    }
    int axes = header(input, 4).get(3);
    ByteBuffer shape = header(input, 4 * axes);
    long rows = Integer.toUnsignedLong(shape.getInt());
    long width = 1;
    while (shape.hasRemaining() && width <= Matrix.MAX_WIDTH) {
      width *= Integer.toUnsignedLong(shape.getInt());
    }
    return new MatrixSource(input, Matrix.of(input.name(), rows, width, element, shape.order()));
  }

  /** The element type that an IDX file's first four bytes name, or null if they are not IDX. */
  static @Nullable Element idxElement(byte[] magic) {
    if (magic.length < 4 || magic[0] != 0 || magic[1] != 0 || magic[3] < 1 || magic[3] > 4) {
      return null;
    }
    return switch (magic[2]) {
      case 0x08 -> Element.UINT8;
      case 0x09 -> Element.INT8;
      case 0x0b -> Element.INT16;
      case 0x0c -> Element.INT32;
      case 0x0d -> Element.FLOAT32;
      case 0x0e -> Element.FLOAT64;
      default -> null;
    };
  }

  private static ByteBuffer header(Input input, int bytes) throws IOException {
    byte[] header = input.peekHeader(bytes);
    input.stream().skipNBytes(bytes);
    return ByteBuffer.wrap(header);
  }

  @Override
  public @Nullable Object next() throws IOException {
    Object row = super.next();
    if (row == null && !mayHaveTail && input.stream().read() >= 0) {
      throw new BadFileException(
          place().toString(),
          "the file goes on after the %s that its header declares; give joined files one by one"
              .formatted(matrix));
    }
    return row;
  }

  @Override
  Object read(long row) throws IOException {
    if (input.stream().readNBytes(buffer, 0, buffer.length) < buffer.length) {
      throw new BadFileException(
          place().toString(), "the file is cut short; its header declares " + matrix);
    }
    return matrix.decode(buffer);
  }
}
