package dev.winnow.loader;

import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;

import dev.winnow.client.CollectionClient;
import dev.winnow.client.CollectionInfo;
import dev.winnow.client.CollectionSettings;
import java.io.IOException;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The collection that a load goes into: checked if it exists, created if it does not. */
final class TargetCollection {
  private final CollectionClient collection;
  private final Sender sender;
  private final LoadOptions options;
  private final @Nullable CollectionInfo before;
  private boolean isReady;

  TargetCollection(CollectionClient collection, Sender sender, LoadOptions options)
      throws IOException, InterruptedException {
    this.collection = collection;
    this.sender = sender;
    this.options = options;
    this.before = sender.call(collection::exists) ? sender.call(collection::info) : null;
    if (before != null
        && ((options.metric != null && options.metric != before.metric())
            || (options.bits != null && options.bits != before.bits()))) {
      throw new IOException(
          "collection '%s' exists with %s, and these cannot change; load into another with --collection"
              .formatted(collection.name(), describe(before)));
    }
  }

  boolean wasEmpty() {
    return before == null || before.count() == 0;
  }

  /** Makes sure that the collection suits the first rows. */
  void prepareFor(RowBatch batch) throws IOException, InterruptedException {
    if (isReady || batch.lines.isEmpty()) {
      return;
    }
    isReady = true;
    // The commonest length, so that a damaged first row does not decide for all the others.
    Map<Integer, Long> lengths =
        batch.lines.stream()
            .collect(
                groupingBy(line -> line.row().vector().length, LinkedHashMap::new, counting()));
    int dimensions = Collections.max(lengths.entrySet(), Map.Entry.comparingByValue()).getKey();
    if (before == null) {
      CollectionInfo created = sender.call(() -> collection.create(settings(dimensions)));
      options.notes.accept(
          "created collection '%s' with %s".formatted(collection.name(), describe(created)));
    } else if (!lengths.containsKey(before.dimensions())) {
      throw new IOException(
          "%s: the vectors have %d dimensions and collection '%s' has %d; load into another with --collection"
              .formatted(
                  batch.lines.getFirst().place().file(),
                  dimensions,
                  collection.name(),
                  before.dimensions()));
    }
  }

  private CollectionSettings settings(int dimensions) {
    CollectionSettings settings = CollectionSettings.of(dimensions);
    settings = options.metric == null ? settings : settings.metric(options.metric);
    return options.bits == null ? settings : settings.bits(options.bits);
  }

  /** Tells of rows that replaced a record: two files of row-numbered vectors would, unnoticed. */
  void noteReplacements(long loaded) throws InterruptedException {
    if (loaded == 0) {
      return;
    }
    long added = sender.call(collection::info).count() - (before == null ? 0 : before.count());
    if (added >= 0 && added < loaded) {
      options.notes.accept(
          "the collection grew by %d, so %d rows replaced records with the same id"
              .formatted(added, loaded - added));
    }
  }

  private static String describe(CollectionInfo info) {
    return "%d dimensions, the %s metric and %d-bit codes"
        .formatted(info.dimensions(), info.metric().name().toLowerCase(Locale.ROOT), info.bits());
  }
}
