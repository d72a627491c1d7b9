package dev.winnow.indexing.backup;

import dev.winnow.indexing.merge.BackgroundLoop;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CancellationException;
import java.util.concurrent.TimeUnit;
import org.apache.lucene.util.IORunnable;
import org.apache.lucene.util.IOSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Repeats each call that fails, with growing pauses. So an outage holds a transfer up at the part
 * that it has reached, and no caller needs a way to resume. Closing ends every call with a {@link
 * CancellationException}.
 */
final class PatientStore implements ObjectStore {
  /** While someone waits for a command to end or a server to start. */
  private static final int FOREGROUND_ATTEMPTS = 5;

  private static final long FIRST_PAUSE_MILLIS = 20;
  private static final long LONGEST_PAUSE_MILLIS = 2_000;

  final Troubles troubles = new Troubles();
  private final ObjectStore store;
  private final BackgroundLoop pauses = new BackgroundLoop();
  private volatile long attempts = FOREGROUND_ATTEMPTS;

  PatientStore(ObjectStore store) {
    this.store = store;
  }

  /** For the start of a server that can serve without the store. */
  void giveUpSoon() {
    attempts = 2;
  }

  void neverGiveUp() {
    attempts = Long.MAX_VALUE;
  }

  /** The store itself, for calls that are not worth repeating. */
  ObjectStore once() {
    return store;
  }

  /** Waits, unless the store is closed meanwhile. */
  void pause(long millis) {
    pauses.sleep(TimeUnit.MILLISECONDS.toNanos(millis));
  }

  <T> T retrying(String action, IOSupplier<T> call) throws IOException {
    Object work = new Object();
    try {
      long pause = 0;
      for (long attempt = 1; ; attempt++) {
        pause(pause);
        try {
          T result = call.get();
          troubles.ended(work);
          return result;
        } catch (IOException e) {
          troubles.failed(work, action + " " + store, e);
          if (attempt >= attempts) {
            throw e;
          }
        }
        pause = Math.clamp(2 * pause, FIRST_PAUSE_MILLIS, LONGEST_PAUSE_MILLIS);
      }
    } finally {
      troubles.forget(work);
    }
  }

  void retry(String action, IORunnable call) throws IOException {
    retrying(
        action,
        () -> {
          call.run();
          return true;
        });
  }

  @Override
  public void prepare(List<String> folders) throws IOException {
    retry("create", () -> store.prepare(folders));
  }

  @Override
  public void put(String key, byte[] content) throws IOException {
    retry("write to", () -> store.put(key, content));
  }

  /** False may also mean that an earlier attempt succeeded, and only its reply was lost. */
  @Override
  public boolean create(String key, byte[] content) throws IOException {
    return retrying("write to", () -> store.create(key, content));
  }

  @Override
  public byte @Nullable [] get(String key) throws IOException {
    return retrying("read", () -> Optional.ofNullable(store.get(key))).orElse(null);
  }

  @Override
  public boolean exists(String key) throws IOException {
    return retrying("read", () -> store.exists(key));
  }

  @Override
  public List<String> list(String folder, String after, String before) throws IOException {
    return retrying("list", () -> store.list(folder, after, before));
  }

  @Override
  public void delete(String key) throws IOException {
    retry("delete from", () -> store.delete(key));
  }

  @Override
  public void close() {
    pauses.close();
    store.close();
  }

  @Override
  public String toString() {
    return store.toString();
  }
}
