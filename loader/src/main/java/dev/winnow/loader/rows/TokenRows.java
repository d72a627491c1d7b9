package dev.winnow.loader.rows;

import java.util.Arrays;
import java.util.List;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * A record's token vectors.
 *
 * @param values the rows, one after another
 * @param dimensions the length of a row, or 0 if the file does not say, as in one string of base64
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared.
public record TokenRows(float[] values, int dimensions) {
  /** The field of a bulk line, and the only column that is read as token vectors unasked. */
  public static final String FIELD = "token_vectors";

  static final TokenRows NONE = new TokenRows(new float[0], 0);

  /**
   * Reads a column's value.
   *
   * @throws BadInputException with a message for the user
   */
  static TokenRows of(@Nullable Object value) {
    return switch (value) {
      case null -> NONE;
      case List<?> rows when rows.isEmpty() -> NONE;
      case List<?> rows when !(rows.getFirst() instanceof Number) -> ofRows(rows);
      case String text when Vectors.base64(text) != null -> new TokenRows(Vectors.vector(text), 0);
      default ->
          throw new BadInputException(
              "the token vectors are %s and not a list of vectors; choose others with"
                  + " --token-column",
              Values.show(value));
    };
  }

  private static TokenRows ofRows(List<?> rows) {
    int dimensions = row(rows, 0).length;
    float[][] all = new float[rows.size()][];
    for (int i = 0; i < all.length; i++) {
      all[i] = row(rows, i);
      if (all[i].length != dimensions) {
        throw new BadInputException(
            "token vector %d has %d dimensions and the first has %d", i, all[i].length, dimensions);
      }
    }
    return of(all);
  }

  /** Joins rows of one length. */
  public static TokenRows of(float[][] rows) {
    int dimensions = rows.length == 0 ? 0 : rows[0].length;
    float[] values = new float[rows.length * dimensions];
    for (int i = 0; i < rows.length; i++) {
      System.arraycopy(rows[i], 0, values, i * dimensions, dimensions);
    }
    return new TokenRows(values, dimensions);
  }

  private static float[] row(List<?> rows, int index) {
    try {
      return Vectors.vector(rows.get(index));
    } catch (IllegalArgumentException e) {
      throw new IllegalArgumentException("token vector " + index + ": " + e.getMessage(), e);
    }
  }

  public boolean isEmpty() {
    return values.length == 0;
  }

  /** As a bulk line has them, with each row as {@code spelling} gives it. */
  public Object spelled(Function<float[], Object> spelling) {
    return dimensions == 0
        ? Row.base64(values)
        : IntStream.range(0, values.length / dimensions)
            .mapToObj(i -> Arrays.copyOfRange(values, i * dimensions, (i + 1) * dimensions))
            .map(spelling)
            .toList();
  }
}
