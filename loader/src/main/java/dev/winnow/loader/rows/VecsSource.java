package dev.winnow.loader.rows;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import org.jspecify.annotations.Nullable;

/** The {@code .fvecs} family, in which every row starts with its own width. */
final class VecsSource implements Source {
  private final Input input;
  private final Element element;
  private long row = -1;
  private int firstWidth;

  VecsSource(Input input, Element element) {
    this.input = input;
    this.element = element;
  }

  @Override
  public @Nullable Object next() throws IOException {
    row++;
    if (input.peek(1).length == 0) {
      return null;
    }
    int width = read(Integer.BYTES).getInt();
    if (row == 0) {
      firstWidth = width;
    }
    if (width != firstWidth || width < 1 || width > Matrix.MAX_WIDTH) {
      throw new BadFileException(
          place().toString(),
          "the row declares %d values%s, so the file is damaged or not of the type its name says"
              .formatted(width, row == 0 ? "" : " and the first had " + firstWidth));
    }
    return element.decode(read(width * element.bytes));
  }

  private ByteBuffer read(int count) throws IOException {
    byte[] bytes = input.stream().readNBytes(count);
    if (bytes.length < count) {
      throw new BadFileException(place().toString(), "the file is cut short inside this row");
    }
    return ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
  }

  @Override
  public Place place() {
    return Place.row(input.name(), Math.max(row, 0));
  }

  @Override
  public double progress() {
    return input.progress();
  }

  @Override
  public void close() throws IOException {
    input.close();
  }
}
