package dev.winnow.indexing.backup;

import dev.winnow.indexing.model.BackupRole;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * How a server stands with its backup.
 *
 * @param lag on a primary, the age of the last moment up to which the backup has everything; on a
 *     follower, of the last one up to which it shows everything
 * @param lastError what is failing now, or null
 * @param failures the failed attempts since the start
 */
public record BackupStatus(
    BackupRole role, Duration lag, @Nullable String lastError, long failures) {
  public static final BackupStatus NONE = new BackupStatus(BackupRole.NONE, Duration.ZERO, null, 0);

  public double lagSeconds() {
    return lag.toMillis() / 1e3;
  }
}
