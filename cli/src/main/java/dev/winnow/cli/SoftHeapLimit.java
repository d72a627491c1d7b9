package dev.winnow.cli;

/**
 * Keeps a streaming command's heap small, without capping it.
 *
 * <p>The JVM lets garbage fill the heap up to its maximum, a quarter of the machine, and that
 * memory is lost to the page cache of a server beside it. A low {@code -Xmx} would refuse the JSON
 * files that have to be read whole. So this collects whenever the heap has doubled since the last
 * time.
 */
final class SoftHeapLimit implements AutoCloseable {
  /** Several times what the batches under way hold, so that collections stay rare. */
  private static final long MIN_LIMIT_BYTES = 256 << 20;

  private static final long POLL_MILLIS = 20;

  private final Thread watcher =
      Thread.ofPlatform().name("heap-limit").daemon().start(SoftHeapLimit::watch);

  private static void watch() {
    long limit = MIN_LIMIT_BYTES;
    try {
      while (true) {
        Thread.sleep(POLL_MILLIS);
        if (usedBytes() > limit) {
          System.gc();
          limit = Math.max(MIN_LIMIT_BYTES, 2 * usedBytes());
        }
      }
    } catch (InterruptedException _) {
      // The command has ended.
    }
  }

  private static long usedBytes() {
    return Runtime.getRuntime().totalMemory() - Runtime.getRuntime().freeMemory();
  }

  @Override
  public void close() {
    watcher.interrupt();
  }
}
