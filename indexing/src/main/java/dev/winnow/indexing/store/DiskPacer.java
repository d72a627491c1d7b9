package dev.winnow.indexing.store;

import dev.winnow.rerank.os.UnlinkedFile;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import org.apache.lucene.store.Directory;
import org.apache.lucene.util.IORunnable;
import org.apache.lucene.util.IOUtils;

/**
 * Hands large writes and deletes to the disk in small steps, for as long as searches use it too.
 * Thread-safe.
 *
 * <p>The kernel saves up written pages and sends gigabytes at once, at the latest when the file is
 * synced. Deleting a large file likewise has the device discard all of its blocks at once. A search
 * whose reads queue behind either waits for hundreds of milliseconds. Steps make the work itself
 * slower, so they are left out when nothing searches.
 */
public final class DiskPacer {
  static final int WRITE_STEP_BYTES = 1 << 20;
  static final int DELETE_STEP_BYTES = 4 << 20;

  /** Steps go on for this long after a search, so that rare searches are spared too. */
  private static final Duration SEARCH_WINDOW = Duration.ofMinutes(1);

  /** A device may discard blocks after the call that freed them has returned. */
  private static final Duration LEAST_PAUSE = Duration.ofMillis(5);

  /** Lets an open that found the file's name just before it went finish, and so be noticed. */
  private static final Duration GRACE = Duration.ofSeconds(1);

  /** A file that is still in use so long after its deletion is left to its last user to free. */
  private static final Duration PATIENCE = Duration.ofSeconds(10);

  /** With less free disk than this, writers cannot wait for space that is freed in steps. */
  private static final long LOW_BYTES = 1L << 30;

  /** Each takes a file descriptor. Further ones are freed at once. */
  private static final int MAX_WAITING_FILES = 512;

  private final Path root;
  private final AtomicLong bytesBeingFreed = new AtomicLong();
  private final ThreadPoolExecutor freeing =
      new ThreadPoolExecutor(
          0,
          1,
          1,
          TimeUnit.SECONDS,
          new LinkedBlockingQueue<>(MAX_WAITING_FILES),
          Thread.ofPlatform().daemon().name("winnow-delete").factory());

  private volatile long lastSearch = System.nanoTime() - SEARCH_WINDOW.toNanos();

  /** For the disk that holds {@code root}. */
  DiskPacer(Path root) {
    this.root = root;
  }

  /** Notes a search. Most calls write nothing, so that searches do not contend. */
  public void searched() {
    if (since(lastSearch) > SEARCH_WINDOW.toNanos() / 64) {
      lastSearch = System.nanoTime();
    }
  }

  private boolean isSearched() {
    return since(lastSearch) < SEARCH_WINDOW.toNanos();
  }

  private static long since(long nanoTime) {
    return System.nanoTime() - nanoTime;
  }

  /** The directory at {@code path}, with its writes and deletes in steps. */
  public Directory paced(Directory directory, Path path) {
    return new MeteredDirectory(directory, WRITE_STEP_BYTES) {
      @Override
      protected void wrote(String name, long bytes) throws IOException {
        if (isSearched()) {
          in.sync(List.of(name));
        }
      }

      @Override
      public void deleteFile(String name) throws IOException {
        delete(path.resolve(name), () -> in.deleteFile(name));
      }
    };
  }

  /** Adds bytes to the end of a file. The caller must still sync it. */
  public void append(FileChannel file, ByteBuffer bytes) throws IOException {
    for (long end = file.size(); bytes.hasRemaining(); ) {
      int size = (int) Math.min(bytes.remaining(), WRITE_STEP_BYTES - end % WRITE_STEP_BYTES);
      DurableFiles.write(file, bytes.slice(bytes.position(), size), end);
      bytes.position(bytes.position() + size);
      end += size;
      if (end % WRITE_STEP_BYTES == 0 && isSearched()) {
        file.force(false);
      }
    }
  }

  /** Deletes a file if it exists. Its name goes at once, and its space may follow later. */
  public void delete(Path file) throws IOException {
    delete(file, () -> Files.deleteIfExists(file));
  }

  /** The same for a directory and all that is in it. It follows no link. */
  void deleteTree(Path directory) throws IOException {
    if (Files.isDirectory(directory, LinkOption.NOFOLLOW_LINKS)) {
      IOUtils.applyToAll(DurableFiles.list(directory), this::deleteTree);
    }
    delete(directory);
  }

  private void delete(Path file, IORunnable unlink) throws IOException {
    if (!isSearched() || file.toFile().length() <= DELETE_STEP_BYTES) {
      unlink.run();
      return;
    }
    UnlinkedFile held = UnlinkedFile.of(file, unlink);
    if (held != null) {
      long deleted = System.nanoTime();
      bytesBeingFreed.addAndGet(held.bytes());
      try {
        freeing.execute(
            () -> {
              try {
                shrinkInSteps(held, deleted);
              } finally {
                free(held);
              }
            });
      } catch (RejectedExecutionException _) {
        free(held);
      }
    }
  }

  private void shrinkInSteps(UnlinkedFile file, long deleted) {
    while (file.bytes() > 0 && isSearched() && root.toFile().getUsableSpace() > LOW_BYTES) {
      long start = System.nanoTime();
      long before = file.bytes();
      if (since(deleted) > GRACE.toNanos() && file.shrink(DELETE_STEP_BYTES)) {
        bytesBeingFreed.addAndGet(file.bytes() - before);
      } else if (since(deleted) > PATIENCE.toNanos()) {
        break;
      }
      // Searches get the disk for at least as long as the step had it.
      LockSupport.parkNanos(Math.max(LEAST_PAUSE.toNanos(), since(start)));
    }
  }

  private void free(UnlinkedFile file) {
    file.close();
    bytesBeingFreed.addAndGet(-file.bytes());
  }

  /** The space of deleted files that the file system does not yet count as free. */
  long bytesBeingFreed() {
    return bytesBeingFreed.get();
  }
}
