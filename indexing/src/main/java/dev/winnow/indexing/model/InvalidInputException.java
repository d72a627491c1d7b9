package dev.winnow.indexing.model;

import org.jspecify.annotations.Nullable;

/**
 * What a user sent is wrong, and nothing was done with it. The message is written for that user: it
 * names the part, the cause and the remedy.
 *
 * <p>A plain {@link IllegalArgumentException}, from Winnow or from a library, means a bug instead.
 * So catch this type, never that one, to refuse a request or a record.
 */
public final class InvalidInputException extends IllegalArgumentException {
  private static final long serialVersionUID = 1;

  public InvalidInputException(String message) {
    super(message);
  }

  public InvalidInputException(String message, @Nullable Throwable cause) {
    super(message, cause);
  }

  /** Runs a library's check of a user's value, whose refusal is worded for that user. */
  public static void check(Runnable check) {
    try {
      check.run();
    } catch (IllegalArgumentException refusal) {
      throw new InvalidInputException(String.valueOf(refusal.getMessage()), refusal);
    }
  }
}
