package dev.winnow.loader.rows;

import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;

/** A matrix in Fortran order, read a band of rows at a time with one read for each column. */
final class ColumnMajorSource extends BinarySource {
  private static final int BAND_BYTES = 16 << 20;

  private final Matrix matrix;
  private final long start;
  private final RandomAccessFile file;
  private final int bandRows;
  private final byte[] band;

  ColumnMajorSource(Input input, Matrix matrix, long start) throws IOException {
    super(input, matrix.rows());
    Path path = input.seekable();
    long missing = start + matrix.bytes() - Files.size(path);
    if (missing != 0) {
      throw new BadFileException(
          input.name(),
          "the file is %s by %d bytes; its header declares %s, in Fortran order"
              .formatted(missing > 0 ? "cut short" : "too long", Math.abs(missing), matrix));
    }

    this.matrix = matrix;
    this.start = start;
    this.bandRows = Math.clamp(matrix.rows(), 1, BAND_BYTES / matrix.rowBytes());
    this.band = new byte[bandRows * matrix.rowBytes()];
    this.file = new RandomAccessFile(path.toFile(), "r");
  }

  @Override
  Object read(long row) throws IOException {
    int size = matrix.element().bytes;
    int rowInBand = (int) (row % bandRows);
    if (rowInBand == 0) {
      int rows = (int) Math.min(bandRows, matrix.rows() - row);
      for (int column = 0; column < matrix.width(); column++) {
        file.seek(start + (column * matrix.rows() + row) * size);
        file.readFully(band, column * bandRows * size, rows * size);
      }
    }
    byte[] values = new byte[matrix.rowBytes()];
    int dimensions = matrix.width() / matrix.tokens();
    for (int i = 0; i < matrix.width(); i++) {
      // In the file, the tokens vary faster than the dimensions.
      int column = i % dimensions * matrix.tokens() + i / dimensions;
      System.arraycopy(band, (column * bandRows + rowInBand) * size, values, i * size, size);
    }
    return matrix.decode(values);
  }

  @Override
  public void close() throws IOException {
    try (input) {
      file.close();
    }
  }
}
