package dev.winnow.loader.rows;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads the header of a NumPy file, versions 1 to 3. */
final class NpyHeader {
  static final String MAGIC = "\u0093NUMPY";

  private static final int MAX_BYTES = 1 << 20;
  private static final Pattern TYPE = Pattern.compile("['\"]descr['\"]\\s*:\\s*['\"](.)(.*?)['\"]");
  private static final Pattern SHAPE = Pattern.compile("['\"]shape['\"]\\s*:\\s*\\((.*?)\\)");
  private static final Pattern FORTRAN = Pattern.compile("['\"]fortran_order['\"]\\s*:\\s*True");
  private static final Pattern COUNT = Pattern.compile("\\d{1,18}");

  private NpyHeader() {}

  /** Opens a {@code .npy} file of which nothing has been read. */
  static Source open(Input input) throws IOException {
    String file = input.name();
    if (!input.startsWith(MAGIC.getBytes(ISO_8859_1))) {
      throw new BadFileException(file, "this is not a .npy file: it lacks NumPy's first bytes");
    }
    ByteBuffer start = ByteBuffer.wrap(input.peekHeader(12)).order(ByteOrder.LITTLE_ENDIAN);
    int version = start.get(6);
    long length =
        version == 1
            ? 10 + Short.toUnsignedInt(start.getShort(8))
            : 12 + Integer.toUnsignedLong(start.getInt(8));
    if (version < 1 || version > 3 || length > MAX_BYTES) {
      throw new BadFileException(file, "the header is damaged, or not of .npy version 1, 2 or 3");
    }
    String text = new String(input.peekHeader((int) length), ISO_8859_1);
    Matcher type = TYPE.matcher(text);
    Matcher shape = SHAPE.matcher(text);
    if (!type.find() || !shape.find()) {
      throw new BadFileException(
          file, "the array is structured or its header is damaged; save a plain array of numbers");
    }
    Element element = element(file, type.group(2));
    ByteOrder order = type.group(1).equals(">") ? ByteOrder.BIG_ENDIAN : ByteOrder.LITTLE_ENDIAN;
    long[] axes = axes(file, shape.group(1));
    // In doubles, so that a damaged header cannot overflow into a plausible width.
    long width = axes.length == 2 ? axes[1] : (long) ((double) axes[1] * axes[2]);
    Matrix matrix = Matrix.of(file, axes[0], width, element, order);
    matrix = axes.length == 2 ? matrix : matrix.withTokens((int) axes[1]);
    if (FORTRAN.matcher(text).find()) {
      return new ColumnMajorSource(input, matrix, length);
    }
    input.stream().skipNBytes(length);
    return new MatrixSource(input, matrix);
  }

  /** Two axes for vectors, or three for token vectors. */
  private static long[] axes(String file, String shape) throws BadFileException {
    long[] axes =
        COUNT.matcher(shape).results().map(MatchResult::group).mapToLong(Long::parseLong).toArray();
    if (axes.length == 3 && axes[1] == 1) {
      // What stacking a model's outputs for batches of one gives.
      axes = new long[] {axes[0], axes[2]};
    } else if (axes.length == 1) {
      axes = axes[0] == 0 ? new long[] {0, 1} : new long[] {1, axes[0]};
    }
    if (axes.length != 2 && axes.length != 3) {
      throw new BadFileException(
          file,
          "the array's shape is %s; reshape it to (rows, dimensions) or (rows, tokens, dimensions)"
              .formatted(Arrays.toString(axes)));
    }
    return axes;
  }

  private static Element element(String file, String code) throws BadFileException {
    for (Element element : Element.values()) {
      // A boolean is one byte, 0 or 1.
      if (element.code.equals(code.equals("b1") ? "u1" : code)) {
        return element;
      }
    }
    throw new BadFileException(
        file,
        code.equals("O")
            ? "the array holds pickled Python objects; save numpy.stack(array) instead"
            : "the array's dtype is %s; save array.astype('float32') instead".formatted(code));
  }
}
