package dev.winnow.indexing.store;

import dev.winnow.indexing.model.StoreException;
import java.io.EOFException;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.util.List;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.lucene.index.CorruptIndexException;
import org.apache.lucene.index.IndexFormatTooNewException;
import org.apache.lucene.index.IndexFormatTooOldException;
import org.apache.lucene.index.IndexNotFoundException;
import org.apache.lucene.store.AlreadyClosedException;
import org.jspecify.annotations.Nullable;

/** Turns what the file system and Lucene throw into the {@link StoreException} that fits. */
public final class StoreFailures {
  private static final Pattern NO_ROOM =
      Pattern.compile("no space left|quota exceeded|not enough space", Pattern.CASE_INSENSITIVE);

  /** The system's messages may be translated, so a failure with this little left counts as full. */
  private static final long PRACTICALLY_FULL_BYTES = 1 << 20;

  /** How an action names its collection. */
  private static final Pattern COLLECTION = Pattern.compile(" collection (\\S+): $");

  private static final int MAX_CAUSES = 16;

  private StoreFailures() {}

  /**
   * Sorts a failure into the public family.
   *
   * @param action what was being done, to follow "could not"
   */
  public static StoreException explain(String action, Throwable failure, DiskSpace disk) {
    return explain(action, failure, disk.freeBytes() < PRACTICALLY_FULL_BYTES);
  }

  public static StoreException explain(String action, Throwable failure, boolean diskIsFull) {
    if (failure instanceof StoreException known) {
      return known;
    }
    String start = "could not " + action + ": ";
    Throwable newer = cause(failure, IndexFormatTooNewException.class);
    if (newer != null) {
      return newerFormat(start, newer);
    }
    Throwable damage = cause(failure, CorruptIndexException.class);
    if (damage != null) {
      return damaged(start, damage);
    }
    if (diskIsFull || saysNoRoom(failure)) {
      return new StoreException.DiskFull(start + "the disk is full; make room and retry", failure);
    }
    Throwable io = cause(failure, IOException.class);
    // A writer that another thread's failure closed may not know that failure.
    if (io == null && cause(failure, AlreadyClosedException.class) == null) {
      return new StoreException.Bug(
          "%sthe server failed with %s; its log has the details"
              .formatted(start, failure.getClass().getSimpleName()),
          failure);
    }
    return new StoreException.IoFailure(start + (io == null ? failure : io), failure);
  }

  /**
   * Like {@link #explain(String, Throwable, DiskSpace)}, where a missing or short file is damage
   * and not a passing fault.
   */
  public static StoreException explainOpening(String action, Throwable failure, DiskSpace disk) {
    String start = "could not " + action + ": ";
    for (Class<? extends Throwable> kind :
        List.of(
            NoSuchFileException.class,
            EOFException.class,
            IndexNotFoundException.class,
            IndexFormatTooOldException.class)) {
      if (kind.isInstance(failure)) {
        return damaged(start, failure);
      }
    }
    return explain(action, failure, disk);
  }

  public static StoreException.NewerFormat newerFormat(String start, Throwable cause) {
    return new StoreException.NewerFormat(
        start + "it was written by a newer version of Winnow; upgrade. " + cause.getMessage());
  }

  private static StoreException.Damaged damaged(String start, Throwable cause) {
    Matcher named = COLLECTION.matcher(start);
    return new StoreException.Damaged(
        start
            + "its data is damaged; run winnow check -c "
            + (named.find() ? named.group(1) : "NAME")
            + " --repair, or restore it from a snapshot. "
            + cause,
        cause);
  }

  public static @Nullable Throwable cause(
      @Nullable Throwable failure, Class<? extends Throwable> kind) {
    return causes(failure).filter(kind::isInstance).findFirst().orElse(null);
  }

  private static boolean saysNoRoom(Throwable failure) {
    return causes(failure)
        .map(cause -> String.valueOf(cause.getMessage()))
        .anyMatch(NO_ROOM.asPredicate());
  }

  private static Stream<Throwable> causes(@Nullable Throwable failure) {
    return failure == null
        ? Stream.empty()
        : Stream.iterate(failure, Objects::nonNull, Throwable::getCause).limit(MAX_CAUSES);
  }
}
