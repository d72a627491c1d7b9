package dev.winnow.loader;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.winnow.client.CollectionClient;
import dev.winnow.client.CollectionInfo;
import dev.winnow.client.Filter;
import dev.winnow.client.Refresh;
import dev.winnow.client.VectorFormat;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;

/**
 * Copies records from one collection to another, as they were when the copy began. The lines of an
 * export go to the target unparsed, so no number, key or null can change on the way.
 */
public final class Copier {
  private static final int BATCH_CHARS = 4 << 20;
  private static final int REFUSALS_SHOWN = 100;

  /** Less than the minute after which a server, by default, cuts an export that nobody reads. */
  private static final Duration RETRY_TIMEOUT = Duration.ofSeconds(50);

  private final CollectionClient source;
  private final CollectionClient target;
  private final Consumer<String> notes;
  private final Sender sender;

  public Copier(CollectionClient source, CollectionClient target, Consumer<String> notes) {
    this.source = source;
    this.target = target;
    this.notes = notes;
    this.sender = new Sender(target, RETRY_TIMEOUT, notes);
  }

  /**
   * Creates the target if it is missing, and stores the records that match in it.
   *
   * @param overrides the settings in which the target is to differ from the source
   */
  public LoadProgress copy(Filter filter, NewCollection overrides, Consumer<LoadProgress> progress)
      throws IOException, InterruptedException {
    long start = System.nanoTime();
    CollectionInfo original = sender.call(source::info);
    // This also refuses a bad filter before anything is created.
    long expected = sender.call(() -> source.count(filter));
    sender.call(() -> target.create(overrides.applyTo(original.settings())));

    long copied = 0;
    long refused = 0;
    var export = sender.call(() -> source.export(filter, VectorFormat.BASE64));
    try (var lines = new BufferedReader(new InputStreamReader(export, UTF_8))) {
      for (String line = lines.readLine(); line != null; ) {
        List<byte[]> batch = new ArrayList<>();
        for (int chars = 0; line != null && chars < BATCH_CHARS; line = lines.readLine()) {
          batch.add(line.getBytes(UTF_8));
          chars += line.length();
        }
        // The target may refuse single records, as one of float16 does a vector out of its range.
        var errors = sender.send(batch, line == null ? Refresh.NOW : Refresh.LATER).values();
        errors.stream()
            .limit(Math.max(0, REFUSALS_SHOWN - refused))
            .forEach(e -> notes.accept("refused " + e.id().orElse("a record") + ": " + e.detail()));
        copied += batch.size() - errors.size();
        refused += errors.size();
        double share = Math.min(1, (double) (copied + refused) / Math.max(1, expected));
        progress.accept(new LoadProgress(copied, refused, null, share, since(start), null));
      }
    }
    return new LoadProgress(copied, refused, null, 1, since(start), null);
  }

  private static Duration since(long startNanos) {
    return Duration.ofNanos(System.nanoTime() - startNanos);
  }
}
