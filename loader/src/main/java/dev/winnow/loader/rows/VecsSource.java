package dev.winnow.loader.rows;

import java.io.IOException;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** The {@code .fvecs} family, in which every row starts with its own width. */
final class VecsSource extends Source {
  private final Element element;

  private int firstWidth;

  VecsSource(Input input, Element element) {
    super(input, -1);
    this.element = element;
  }

  @Override
  @Nullable Object next() throws IOException {
    position++;
    if (input.peek(1).length == 0) {
      return null;
    }
    int width = bytes(Integer.BYTES).getInt();
    if (position == 0) {
      firstWidth = width;
    }
    if (width != firstWidth || width < 1 || width > MatrixSource.MAX_WIDTH) {
      throw new BadInputException(
          "the row declares %d values%s, so the file is damaged or not of the type its name says",
          width, position == 0 ? "" : " and the first had " + firstWidth);
    }
    return element.decode(bytes(width * element.bytes));
  }

  private ByteBuffer bytes(int count) throws IOException {
    byte[] bytes = input.stream().readNBytes(count);
    if (bytes.length < count) {
      throw new BadInputException("the file is cut short inside this row");
    }
    return Vectors.buffer(bytes);
  }
}
