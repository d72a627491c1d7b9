package dev.winnow.loader.rows;

import java.io.EOFException;
import java.io.IOException;

/** A file cannot be read. The message names the file, the row if there is one, and the cause. */
public sealed class BadFileException extends IOException permits BadRowException {
  private static final long serialVersionUID = 1;

  BadFileException(String where, String cause) {
    super(where + ": " + cause);
  }

  private BadFileException(String where, String cause, Throwable underlying) {
    super(where + ": " + cause, underlying);
  }

  /** Gives a failure of a reader, a decompressor or the disk the place where it happened. */
  static BadFileException at(String where, Exception failure) {
    Throwable root = failure;
    while (!(root instanceof BadFileException) && root.getCause() != null) {
      root = root.getCause();
    }
    if (root instanceof BadFileException known) {
      return known;
    }
    String detail = root.getMessage() == null ? root.toString() : root.getMessage();
    // The decompressors tell these cases apart only in their messages, which tests pin.
    String cause = "the file is damaged or unreadable: " + detail;
    if (root instanceof BadInputException) {
      cause = detail;
    } else if (root instanceof EOFException || detail.contains("Truncated source")) {
      cause = "the file is cut short";
    } else if (detail.contains("after a valid .gz stream")) {
      cause = "bytes that are not gzip follow the data; if they are padding, pipe in gzip -dc";
    }
    return new BadFileException(where, cause, failure);
  }
}
