package dev.winnow.rerank;

import org.apache.lucene.index.QueryTimeout;
import org.jspecify.annotations.Nullable;

/** One query's deadline and its tally of work. For one thread at a time. */
public final class QueryContext {
  private final @Nullable QueryTimeout timeout;
  private Profile profile = Profile.NONE;

  /** A query without a deadline. */
  public QueryContext() {
    this(null);
  }

  public QueryContext(@Nullable QueryTimeout timeout) {
    this.timeout = timeout;
  }

  /** Throws {@link QueryTimeoutException} if the deadline has passed. */
  public void checkTimeout() {
    if (timeout != null && timeout.shouldExit()) {
      throw new QueryTimeoutException();
    }
  }

  /** Adds a stage's work to the tally. */
  public void add(Profile work) {
    profile = profile.plus(work);
  }

  /** The work so far, also after a timeout. */
  public Profile profile() {
    return profile;
  }

  /** A context with this one's deadline and a tally of its own. */
  public QueryContext withSameDeadline() {
    return new QueryContext(timeout);
  }
}
