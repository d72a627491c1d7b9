package dev.winnow.server;

/** What a route needs. {@link Grant.Holder} says who has it. */
enum Access {
  NONE,

  /** The figures of the whole server. */
  METRICS,

  /** A listing of names. The handler leaves out those that {@link Grant#covers} does not. */
  NAMES,

  /** A read of one collection whose reply says nothing of records outside {@link Grant#scope}. */
  SCOPED_READ,

  /** Any other read of one collection. */
  READ,

  /** A change to one collection. */
  WRITE,

  /** What decides who reaches which records: tokens and aliases. */
  ADMIN;

  /** Whether a token must cover the collection that the URL names. */
  boolean isToOneCollection() {
    return this == SCOPED_READ || this == READ || this == WRITE;
  }

  boolean isReadOnly() {
    return Grant.READ_KEY.allows(this);
  }
}
