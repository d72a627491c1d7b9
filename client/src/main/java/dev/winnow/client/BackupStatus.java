package dev.winnow.client;

import java.util.Map;
import java.util.Optional;

/**
 * A server's part in a continuous backup.
 *
 * @param role {@code none}, {@code primary}, {@code follower} or {@code deposed}
 * @param lastError what is failing now
 */
public record BackupStatus(String role, Optional<String> lastError, Map<String, Object> fields) {
  /** The backup has, or the follower shows, every change older than this. NaN if unknown. */
  public double lagSeconds() {
    return fields.get("lag_seconds") instanceof Number lag ? lag.doubleValue() : Double.NaN;
  }
}
