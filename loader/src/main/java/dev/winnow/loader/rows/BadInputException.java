package dev.winnow.loader.rows;

import org.jspecify.annotations.Nullable;

/**
 * What is wrong with a file or a value, in words for the user. The code that finds the fault need
 * not know where it is: {@link Table} and {@link Parts} add the file or the row.
 */
final class BadInputException extends IllegalArgumentException {
  private static final long serialVersionUID = 1;

  BadInputException(String cause) {
    super(cause);
  }

  @SuppressWarnings("AnnotateFormatMethod") // The annotation is not a dependency.
  BadInputException(String format, @Nullable Object... values) {
    super(format.formatted(values));
  }
}
