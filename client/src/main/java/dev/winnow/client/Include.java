package dev.winnow.client;

/** A part of a record that a reply may carry beside its id. */
public enum Include {
  METADATA,
  TEXT,
  VECTOR,
  TOKEN_VECTORS
}
