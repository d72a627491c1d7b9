package dev.winnow.indexing.search;

/** A search ran past its time limit. There are no partial hits. */
public final class SearchTimeoutException extends RuntimeException {
  private static final long serialVersionUID = 1;

  public SearchTimeoutException(long timeoutMillis) {
    super(
        "the search took longer than timeout_ms = "
            + timeoutMillis
            + "; raise it, or ask for less");
  }
}
