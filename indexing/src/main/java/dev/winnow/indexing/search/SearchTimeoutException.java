package dev.winnow.indexing.search;

/**
 * A search ran past its time limit. There are no partial hits. Overload makes many, so it has no
 * stack trace.
 */
public final class SearchTimeoutException extends RuntimeException {
  private static final long serialVersionUID = 1;

  public SearchTimeoutException(long timeoutMillis) {
    super(
        "the search took longer than timeout_ms = " + timeoutMillis + "; raise it, or ask for less",
        null,
        false,
        false);
  }
}
