package dev.winnow.indexing.search;

/** A read was given up because its {@link Caller} had left. */
public final class SearchCancelledException extends RuntimeException {
  private static final long serialVersionUID = 1;

  public SearchCancelledException() {
    super("the client left before its answer was ready");
  }
}
