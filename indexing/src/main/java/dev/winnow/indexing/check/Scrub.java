package dev.winnow.indexing.check;

import dev.winnow.indexing.merge.BackgroundLoop;
import dev.winnow.indexing.store.CollectionFiles;
import dev.winnow.indexing.store.DirectReads;
import dev.winnow.rerank.os.ThreadPriority;
import java.io.IOException;
import java.nio.file.Files;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Reads every collection's files slowly in the background, so that damage is found before a user
 * needs those bytes and while a snapshot without it still exists. It opens no collection.
 */
public final class Scrub implements AutoCloseable {
  /** A collection to verify, and where its findings go. */
  public record Target(String name, CollectionFiles files, KnownDamage damage) {}

  private static final Logger LOG = LoggerFactory.getLogger(Scrub.class);

  /** Start-up has the disk to itself for this long. */
  private static final Duration FIRST_DELAY = Duration.ofMinutes(1);

  private static final Duration BETWEEN_STARTS = Duration.ofDays(1);

  private final Supplier<List<Target>> targets;
  private final long bytesPerSecond;
  private final BackgroundLoop loop = new BackgroundLoop();
  private final AtomicLong passes = new AtomicLong();

  /** Reads at most this many bytes a second. A small file costs as much as a full read. */
  public Scrub(Supplier<List<Target>> targets, long bytesPerSecond) {
    this.targets = targets;
    this.bytesPerSecond = bytesPerSecond;
  }

  /** Starts the background thread, unless the rate is 0. */
  public void start() {
    if (bytesPerSecond > 0) {
      loop.start("winnow-scrub", this::run);
    }
  }

  private void run() {
    ThreadPriority.lowerThisThread();
    loop.sleep(FIRST_DELAY.toNanos());
    while (true) {
      long start = System.nanoTime();
      pass();
      loop.sleep(BETWEEN_STARTS.toNanos() - (System.nanoTime() - start));
    }
  }

  /** Verifies each collection once, on the calling thread. */
  public void pass() {
    long nanosBetweenReads = TimeUnit.SECONDS.toNanos(DirectReads.READ_BYTES) / bytesPerSecond;
    CollectionCheck check = new CollectionCheck(() -> loop.sleep(nanosBetweenReads));
    List<Target> order = new ArrayList<>(targets.get());
    // No progress is stored. In a fixed order, frequent restarts would never reach the last ones.
    Collections.shuffle(order);
    for (Target target : order) {
      try {
        check.committed(target.files(), target.damage()::add);
      } catch (CancellationException e) {
        throw e;
      } catch (IOException | RuntimeException e) {
        if (Files.exists(target.files().root())) {
          LOG.warn("Could not scrub collection {}", target.name(), e);
        }
      }
    }
    passes.incrementAndGet();
  }

  /** The passes finished since start-up. */
  public long passes() {
    return passes.get();
  }

  @Override
  public void close() {
    loop.close();
  }
}
