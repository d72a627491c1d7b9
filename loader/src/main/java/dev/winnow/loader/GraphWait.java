package dev.winnow.loader;

import dev.winnow.client.CollectionClient;
import dev.winnow.client.CollectionInfo;
import java.io.IOException;
import java.time.Duration;
import java.util.Locale;
import java.util.function.Consumer;

/** Waits until merges have given a collection's records their graphs. */
public final class GraphWait {
  private static final Duration POLL_INTERVAL = Duration.ofMillis(500);

  /** The server plans its merges anew about once a second, and room may have come by then. */
  private static final int MAX_BLOCKED_POLLS = 10;

  private GraphWait() {}

  /**
   * Returns once no record waits for a graph.
   *
   * @param options say how long to bear with a busy server
   * @param status is told what remains
   * @throws IOException if the server lacks the disk or memory to merge
   */
  public static void await(
      CollectionClient collection, LoadOptions options, Consumer<String> status)
      throws IOException, InterruptedException {
    Sender sender = new Sender(collection, options.retryTimeout, status);
    int blockedPolls = 0;
    while (true) {
      CollectionInfo info =
          sender.call(
              () -> {
                // Unlike a look at its figures, this keeps a collection open, and so merging.
                collection.refresh();
                return collection.info();
              });
      if (info.awaitingGraph() == 0) {
        return;
      }
      String waiting =
          String.format(Locale.ROOT, "%,d records wait for a graph", info.awaitingGraph());
      blockedPolls = info.mergesBlocked() ? blockedPolls + 1 : 0;
      if (blockedPolls == MAX_BLOCKED_POLLS) {
        throw new IOException(
            waiting
                + ", but the server lacks the free disk or memory to merge them. They are stored"
                + " and searchable, and merging goes on once there is room");
      }
      status.accept(waiting);
      Thread.sleep(POLL_INTERVAL);
    }
  }
}
