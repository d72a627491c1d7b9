package dev.winnow.indexing.record;

import java.util.Set;

/** A part of a record that a reply can carry besides the id. */
public enum RecordPart {
  METADATA,
  TEXT,
  VECTOR,
  TOKEN_VECTORS;

  /** The whole record. */
  public static final Set<RecordPart> ALL = Set.of(values());

  /** Whether any of these parts lies in a record's {@link Body}. */
  public static boolean needBody(Set<RecordPart> parts) {
    return parts.contains(TEXT) || parts.contains(METADATA);
  }
}
