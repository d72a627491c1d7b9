package dev.winnow.loader.rows;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.io.RandomAccessFile;
import java.lang.reflect.Array;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * A header that declares a shape, and then the values: {@code .npy}, the {@code .fbin} family, and
 * IDX.
 */
final class MatrixSource extends Source {
  /** Far above any vector or list of neighbours, and low enough to catch a misread header. */
  static final int MAX_WIDTH = 1 << 20;

  static final String NPY_MAGIC = "\u0093NUMPY";

  private static final int MAX_HEADER_BYTES = 1 << 20;
  private static final int BAND_BYTES = 16 << 20;
  private static final Pattern TYPE = Pattern.compile("['\"]descr['\"]\\s*:\\s*['\"](.)(.*?)['\"]");
  private static final Pattern SHAPE = Pattern.compile("['\"]shape['\"]\\s*:\\s*\\((.*?)\\)");
  private static final Pattern FORTRAN = Pattern.compile("['\"]fortran_order['\"]\\s*:\\s*True");
  private static final Pattern COUNT = Pattern.compile("\\d{1,18}");

  private final Element element;
  private final ByteOrder order;
  private final int width;
  private final byte[] row;

  /** How many token vectors lie side by side in a row, or 1 if the row is one vector. */
  private int tokens = 1;

  private boolean mayHaveTail;
  private @Nullable FortranOrder fortranOrder;

  private MatrixSource(Input input, long rows, long width, Element element, ByteOrder order) {
    super(input, rows);
    if (rows < 0 || rows > 1L << 39 || width < 1 || width > MAX_WIDTH) {
      throw new BadInputException(
          "the header declares %d rows of %d values, which is not a file of vectors", rows, width);
    }
    this.element = element;
    this.order = order;
    this.width = (int) width;
    this.row = new byte[this.width * element.bytes];
  }

  /** Opens a NumPy file of version 1 to 3. */
  static Source openNpy(Input input) throws IOException {
    if (!input.startsWith(NPY_MAGIC.getBytes(ISO_8859_1))) {
      throw new BadInputException("this is not a .npy file: it lacks NumPy's first bytes");
    }
    ByteBuffer start = Vectors.buffer(peekHeader(input, 12));
    int version = start.get(6);
    long length =
        version == 1
            ? 10 + Short.toUnsignedInt(start.getShort(8))
            : 12 + Integer.toUnsignedLong(start.getInt(8));
    if (version < 1 || version > 3 || length > MAX_HEADER_BYTES) {
      throw new BadInputException("the header is damaged, or not of .npy version 1, 2 or 3");
    }
    String header = new String(peekHeader(input, (int) length), ISO_8859_1);
    Matcher type = TYPE.matcher(header);
    Matcher shape = SHAPE.matcher(header);
    if (!type.find() || !shape.find()) {
      throw new BadInputException(
          "the array is structured or its header is damaged; save a plain array of numbers");
    }
    Element element = element(type.group(2));
    ByteOrder order = type.group(1).equals(">") ? ByteOrder.BIG_ENDIAN : ByteOrder.LITTLE_ENDIAN;
    long[] axes = axes(shape.group(1));
    // In doubles, so that a damaged header cannot overflow into a plausible width.
    long width = axes.length == 2 ? axes[1] : (long) ((double) axes[1] * axes[2]);
    MatrixSource matrix = new MatrixSource(input, axes[0], width, element, order);
    matrix.tokens = axes.length == 2 ? 1 : (int) axes[1];
    if (FORTRAN.matcher(header).find()) {
      matrix.fortranOrder = matrix.new FortranOrder(input.seekable(), length);
    } else {
      input.stream().skipNBytes(length);
    }
    return matrix;
  }

  /** Two axes for vectors, or three for token vectors. */
  private static long[] axes(String shape) {
    long[] axes =
        COUNT.matcher(shape).results().map(MatchResult::group).mapToLong(Long::parseLong).toArray();
    if (axes.length == 3 && axes[1] == 1) {
      // What stacking a model's outputs for batches of one gives.
      axes = new long[] {axes[0], axes[2]};
    } else if (axes.length == 1) {
      axes = axes[0] == 0 ? new long[] {0, 1} : new long[] {1, axes[0]};
    }
    if (axes.length != 2 && axes.length != 3) {
      throw new BadInputException(
          "the array's shape is %s; reshape it to (rows, dimensions) or (rows, tokens, dimensions)",
          Arrays.toString(axes));
    }
    return axes;
  }

  private static Element element(String code) {
    for (Element element : Element.values()) {
      // A boolean is one byte, 0 or 1.
      if (element.code.equals(code.equals("b1") ? "u1" : code)) {
        return element;
      }
    }
    throw new BadInputException(
        code.equals("O")
            ? "the array holds pickled Python objects; save numpy.stack(array) instead"
            : "the array's dtype is %s; save array.astype('float32') instead".formatted(code));
  }

  /** Opens a big-ann-benchmarks file: two 32-bit counts, rows and width, and then the values. */
  static Source openBin(Input input, Element element, Role role) throws IOException {
    ByteBuffer header = header(input, 8).order(ByteOrder.LITTLE_ENDIAN);
    long rows = Integer.toUnsignedLong(header.getInt());
    MatrixSource matrix = new MatrixSource(input, rows, header.getInt(), element, header.order());
    // A truth file holds the neighbours' distances after their numbers.
    matrix.mayHaveTail = role == Role.TRUTH;
    return matrix;
  }

  /** Opens an IDX file, as the MNIST data sets come. An image is flattened into one vector. */
  static Source openIdx(Input input) throws IOException {
    Element element = idxElement(input.peek(4));
    if (element == null) {
      throw new BadInputException("this is not an IDX file");
    }
    int axes = header(input, 4).get(3);
    ByteBuffer shape = header(input, 4 * axes);
    long rows = Integer.toUnsignedLong(shape.getInt());
    long width = 1;
    while (shape.hasRemaining() && width <= MAX_WIDTH) {
      width *= Integer.toUnsignedLong(shape.getInt());
    }
    return new MatrixSource(input, rows, width, element, shape.order());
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
    byte[] header = peekHeader(input, bytes);
    input.stream().skipNBytes(bytes);
    return ByteBuffer.wrap(header);
  }

  private static byte[] peekHeader(Input input, int count) throws IOException {
    byte[] bytes = input.peek(count);
    if (bytes.length < count) {
      throw new BadInputException("the file is cut short inside its header");
    }
    return bytes;
  }

  /** Returns a vector, or a column of token vectors less the all-zero ones that pad it. */
  @Override
  @Nullable Object next() throws IOException {
    if (++position >= declaredRows) {
      if (fortranOrder == null && !mayHaveTail && input.stream().read() >= 0) {
        throw new BadInputException(
            "the file goes on after the %s that its header declares; give joined files one by one",
            shape());
      }
      return null;
    }
    if (fortranOrder != null) {
      fortranOrder.readRow();
    } else if (input.stream().readNBytes(row, 0, row.length) < row.length) {
      throw new BadInputException("the file is cut short; its header declares " + shape());
    }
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

  private String shape() {
    return declaredRows + " rows of " + width + " values";
  }

  /**
   * Reads a matrix that is stored by column a band of rows at a time, with one read for each
   * column.
   */
  private final class FortranOrder {
    private final RandomAccessFile file;
    private final long start;
    private final int bandRows = Math.clamp(declaredRows, 1, BAND_BYTES / row.length);
    private final byte[] band = new byte[bandRows * row.length];

    FortranOrder(Path path, long start) throws IOException {
      long missing = start + declaredRows * row.length - Files.size(path);
      if (missing != 0) {
        throw new BadInputException(
            "the file is %s by %d bytes; its header declares %s, in Fortran order",
            missing > 0 ? "cut short" : "too long", Math.abs(missing), shape());
      }
      this.start = start;
      this.file = input.own(new RandomAccessFile(path.toFile(), "r"));
    }

    void readRow() throws IOException {
      int size = element.bytes;
      int rowInBand = (int) (position % bandRows);
      if (rowInBand == 0) {
        int rows = (int) Math.min(bandRows, declaredRows - position);
        for (int column = 0; column < width; column++) {
          file.seek(start + (column * declaredRows + position) * size);
          file.readFully(band, column * bandRows * size, rows * size);
        }
      }
      int dimensions = width / tokens;
      for (int i = 0; i < width; i++) {
        // In the file, the tokens vary faster than the dimensions.
        int column = i % dimensions * tokens + i / dimensions;
        System.arraycopy(band, (column * bandRows + rowInBand) * size, row, i * size, size);
      }
    }
  }
}
