package dev.winnow.server;

import static dev.winnow.server.Access.METRICS;
import static dev.winnow.server.Access.NAMES;
import static dev.winnow.server.Access.NONE;
import static dev.winnow.server.Access.READ;
import static dev.winnow.server.Access.SCOPED_READ;
import static dev.winnow.server.Access.WRITE;

/** The kinds of key and token that a caller may hold, and what each allows. */
enum Holder {
  ANONYMOUS("this needs a key"),
  API_KEY(""),
  READ_KEY("the read key cannot write; send the key in WINNOW_API_KEY"),
  WRITE_TOKEN("a write token cannot make tokens, change aliases or read /metrics; send the key"),
  READ_TOKEN("a read token can only read its collections; send a key, or another token"),
  FILTERED_TOKEN(
      "a token with a filter can only search, rerank, get, count, list, facet, export and read"
          + " settings, and without profile"),
  METRICS_TOKEN("a metrics token can only read /metrics");

  /** What the caller is told when it asks for more. */
  final String refusal;

  Holder(String refusal) {
    this.refusal = refusal;
  }

  boolean has(Access needed) {
    return needed == NONE
        || switch (this) {
          case ANONYMOUS -> false;
          case API_KEY -> true;
          case READ_KEY -> READ_TOKEN.has(needed) || needed == METRICS;
          case WRITE_TOKEN -> READ_TOKEN.has(needed) || needed == WRITE;
          case READ_TOKEN -> FILTERED_TOKEN.has(needed) || needed == READ;
          case FILTERED_TOKEN -> needed == NAMES || needed == SCOPED_READ;
          case METRICS_TOKEN -> needed == METRICS;
        };
  }
}
