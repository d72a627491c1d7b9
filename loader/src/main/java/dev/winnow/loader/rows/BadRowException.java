package dev.winnow.loader.rows;

import org.jspecify.annotations.Nullable;

/**
 * One row cannot be read or stored. It keeps its row number, and the rows after it can still be
 * read.
 */
public final class BadRowException extends BadFileException {
  private static final long serialVersionUID = 1;

  private final Place place;
  private final String reason;
  private final transient @Nullable Object content;

  public BadRowException(Place place, String reason, @Nullable Object content) {
    super(place.toString(), reason);
    this.place = place;
    this.reason = reason;
    this.content = content;
  }

  /** Where the row is. */
  public Place place() {
    return place;
  }

  /** What is wrong with it. */
  public String reason() {
    return reason;
  }

  /** What could be read: a map shaped like a {@code /bulk} line, or else the text of the row. */
  public @Nullable Object content() {
    return content;
  }
}
