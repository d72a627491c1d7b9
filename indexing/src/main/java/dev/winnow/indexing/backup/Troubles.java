package dev.winnow.indexing.backup;

import dev.winnow.indexing.model.BackupRole;
import java.io.IOException;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What is failing now, by the work that it holds up, and how often anything has. Thread-safe. */
final class Troubles {
  private static final Logger LOG = LoggerFactory.getLogger(Troubles.class);

  private final Map<Object, String> current = new ConcurrentHashMap<>();
  private final AtomicLong failures = new AtomicLong();

  /** Notes a failure, and logs it unless this work was failing already. */
  void failed(Object work, String action, Throwable failure) {
    failures.incrementAndGet();
    String message = "could not " + action + ": " + failure;
    if (current.put(work, message) == null) {
      LOG.warn(
          "Backup: {}; it will be tried again",
          message,
          failure instanceof IOException ? null : failure);
    }
  }

  void ended(Object work) {
    if (current.remove(work) != null && current.isEmpty()) {
      LOG.info("Backup: nothing is failing any more");
    }
  }

  /** Like {@link #ended}, for work that was given up. */
  void forget(Object work) {
    current.remove(work);
  }

  BackupStatus status(BackupRole role, Duration lag) {
    return new BackupStatus(
        role, lag, current.values().stream().findAny().orElse(null), failures.get());
  }
}
