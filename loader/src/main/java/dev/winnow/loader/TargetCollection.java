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
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The collection that a load goes into: checked if it exists, created if it does not. */
final class TargetCollection {
  private final CollectionClient collection;
  private final Sender sender;
  private final LoadOptions options;
  private final @Nullable CollectionInfo before;
  private boolean isReady;
  private boolean hasOperations;

  TargetCollection(CollectionClient collection, Sender sender, LoadOptions options)
      throws IOException, InterruptedException {
    this.collection = collection;
    this.sender = sender;
    this.options = options;
    this.before = sender.call(collection::exists) ? sender.call(collection::info) : null;
    if (before != null && options.settings.conflictsWith(before)) {
      throw new IOException(
          "collection '%s' exists with %s, and these cannot change; load into another with --collection"
              .formatted(collection.name(), describe(before)));
    }
    Double recall = options.settings.recall;
    if (before != null && recall != null && recall != before.recall()) {
      options.notes.accept(
          "collection '%s' exists and keeps its recall of %s; PATCH /collections/%s changes it"
              .formatted(collection.name(), before.recall(), collection.name()));
    }
  }

  /** Whether the collection still has what an earlier load stored. */
  boolean holds(StoredSample sample) throws InterruptedException {
    Set<String> ids = sample.hashes().keySet();
    if (before == null || ids.isEmpty()) {
      return false;
    }
    if (sample.areAmong(sender.call(() -> collection.get(ids)))) {
      return true;
    }
    // The load's last writes may not be visible yet. A delete of nothing makes them so.
    sender.call(() -> collection.delete(Set.of()));
    return sample.areAmong(sender.call(() -> collection.get(ids)));
  }

  /** Makes sure that the collection suits the first rows. */
  void prepareFor(RowBatch batch) throws IOException, InterruptedException {
    hasOperations |= batch.lines.stream().anyMatch(line -> !line.row().isUpsert());
    if (isReady || batch.lines.stream().noneMatch(line -> line.row().isUpsert())) {
      return;
    }
    isReady = true;
    // The commonest length, so that a damaged first row does not decide for all the others.
    Map<Integer, Long> lengths =
        batch.lines.stream()
            .filter(line -> line.row().isUpsert())
            .collect(
                groupingBy(line -> line.row().vector().length, LinkedHashMap::new, counting()));
    int dimensions = Collections.max(lengths.entrySet(), Map.Entry.comparingByValue()).getKey();
    if (before == null) {
      CollectionSettings settings = options.settings.applyTo(CollectionSettings.of(dimensions));
      CollectionInfo created = sender.call(() -> collection.create(settings));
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

  /** Tells of rows that replaced a record: two files of row-numbered vectors would, unnoticed. */
  void noteReplacements(long loaded) throws InterruptedException {
    if (loaded == 0 || hasOperations) {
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
    return "%d dimensions, the %s metric, %d-bit codes, %s originals and the %s analyzer"
        .formatted(info.dimensions(), info.metric(), info.bits(), info.originals(), info.analyzer())
        .toLowerCase(Locale.ROOT);
  }
}
