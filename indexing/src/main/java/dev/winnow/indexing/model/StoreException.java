package dev.winnow.indexing.model;

import org.jspecify.annotations.Nullable;

/**
 * Why the store could not do what it was asked. Messages are written for the user and name the
 * remedy. Bad input is not in this family: it is an {@link InvalidInputException}.
 */
@SuppressWarnings("serial") // Never serialized.
public abstract sealed class StoreException extends RuntimeException {
  private String sequel = "";

  private StoreException(String message, @Nullable Throwable cause) {
    super(message, cause);
  }

  /** Makes the message go on to say what was done before the failure. */
  public StoreException withSequel(String done) {
    sequel = "; " + done;
    return this;
  }

  @Override
  public String getMessage() {
    return super.getMessage() + sequel;
  }

  /** There is no such collection, or it was dropped during the call. */
  public static final class NotFound extends StoreException {
    public NotFound(String message) {
      super(message, null);
    }
  }

  /** The name is taken, or another process holds the data directory. */
  public static final class Conflict extends StoreException {
    public Conflict(String message) {
      super(message, null);
    }
  }

  /** The catalog follows a backup, or has lost its backup to another server. */
  public static final class ReadOnly extends StoreException {
    public ReadOnly(String message) {
      super(message, null);
    }
  }

  /** Writes arrive faster than they can be indexed. Nothing was written; retry shortly. */
  public static final class Busy extends StoreException {
    public Busy(String message) {
      super(message, null);
    }
  }

  /** The catalog is shutting down. */
  public static final class Closed extends StoreException {
    public Closed(String message) {
      super(message, null);
    }
  }

  /** There is no room to write. Searches go on, and writes work again once there is. */
  public static final class DiskFull extends StoreException {
    public DiskFull(String message, @Nullable Throwable cause) {
      super(message, cause);
    }
  }

  /** Stored data fails its checks. It is left as it was found. */
  public static final class Damaged extends StoreException {
    public Damaged(String message, @Nullable Throwable cause) {
      super(message, cause);
    }
  }

  /** The data was written by a newer Winnow. It is left as it was found. */
  public static final class NewerFormat extends StoreException {
    public NewerFormat(String message) {
      super(message, null);
    }
  }

  /** The disk reported an error other than being full. A retry may succeed. */
  public static final class IoFailure extends StoreException {
    public IoFailure(String message, @Nullable Throwable cause) {
      super(message, cause);
    }
  }

  /** Neither the disk nor the input explains the failure, so Winnow is at fault. See the cause. */
  public static final class Bug extends StoreException {
    public Bug(String message, Throwable cause) {
      super(message, cause);
    }
  }
}
