package dev.winnow.indexing.search;

import dev.winnow.indexing.filter.Excerpt;

/** A search was to start from a record that is not stored. */
public final class RecordNotFoundException extends RuntimeException {
  private static final long serialVersionUID = 1;

  public RecordNotFoundException(String id) {
    super("no record has the id " + Excerpt.of(id) + "; store it first, or search by vector");
  }
}
