package dev.winnow.loader;

import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toMap;

import dev.winnow.client.CollectionClient;
import dev.winnow.client.CollectionInfo;
import dev.winnow.client.CollectionSettings;
import dev.winnow.client.Metric;
import dev.winnow.client.StoredRecord;
import dev.winnow.loader.rows.Row;
import dev.winnow.loader.rows.TokenRows;
import java.io.IOException;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The collection that a load goes into: checked if it exists, created if it does not. */
final class TargetCollection {
  private static final int COMPARED_ROWS = 100;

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
  boolean holds(Checkpoint.State saved) throws InterruptedException {
    Set<String> ids = saved.sample().keySet();
    if (before == null || ids.isEmpty()) {
      return false;
    }
    // The earlier load may have stopped before its last writes were made visible.
    sender.refresh();
    return saved.isAmong(sender.call(() -> collection.get(ids)));
  }

  /**
   * Makes sure that the collection suits the first rows.
   *
   * @param distance what the file calls its metric, which a new collection gets by default
   */
  void prepareFor(RowBatch batch, String distance) throws IOException, InterruptedException {
    List<Row> rows = batch.rows.stream().filter(Row::isUpsert).toList();
    hasOperations |= rows.size() < batch.rows.size();
    if (isReady || rows.isEmpty()) {
      return;
    }
    isReady = true;
    String file = rows.getFirst().place().file();
    int tokenDimensions = tokenDimensions(rows, file);
    // A record without a vector gets the mean of its token vectors.
    List<Integer> lengths =
        rows.stream()
            .map(row -> row.vector().length > 0 ? row.vector().length : tokenDimensions)
            .toList();
    int dimensions = commonest(lengths);
    if (before == null) {
      Metric metric =
          switch (distance) {
            case "euclidean", "l2" -> Metric.EUCLIDEAN;
            case "dot", "ip" -> Metric.DOT;
            default -> Metric.COSINE;
          };
      CollectionSettings found = CollectionSettings.of(dimensions).metric(metric);
      CollectionSettings settings =
          options.settings.applyTo(
              tokenDimensions > 0 ? found.tokenDimensions(tokenDimensions) : found);
      CollectionInfo created = sender.call(() -> collection.create(settings));
      options.notes.accept(
          "created collection '%s' with %s".formatted(collection.name(), describe(created)));
    } else if (!lengths.contains(before.dimensions())) {
      throw new IOException(
          "%s: the vectors have %d dimensions and collection '%s' has %d; load into another with --collection"
              .formatted(file, dimensions, collection.name(), before.dimensions()));
    } else if (!options.replaces) {
      checkRowNumbersAreFree(rows);
    }
  }

  /** The length of the rows' token vectors, or 0 if they have none. */
  private int tokenDimensions(List<Row> rows, String file) throws IOException {
    List<TokenRows> tokens = rows.stream().map(Row::tokens).filter(t -> !t.isEmpty()).toList();
    if (tokens.isEmpty()) {
      return 0;
    }
    List<Integer> lengths = tokens.stream().map(TokenRows::dimensions).filter(n -> n > 0).toList();
    if (before != null) {
      int stored = before.tokenDimensions();
      if (stored == 0 || (!lengths.isEmpty() && !lengths.contains(stored))) {
        throw new IOException(
            "%s: collection '%s' takes %s; load into another with --collection, or leave these out with --skip-columns"
                .formatted(
                    file,
                    collection.name(),
                    stored == 0
                        ? "no token vectors"
                        : "only token vectors of " + stored + " dimensions"));
      }
      return stored;
    }
    if (options.settings.tokenDimensions != null) {
      return options.settings.tokenDimensions;
    }
    if (lengths.isEmpty()) {
      throw new IOException(
          file + ": base64 does not say how long a token vector is; give --token-dimensions");
    }
    return commonest(lengths);
  }

  /** So that a damaged first row does not decide for all the others. */
  private static int commonest(List<Integer> lengths) {
    Map<Integer, Long> counts =
        lengths.stream().collect(groupingBy(n -> n, LinkedHashMap::new, counting()));
    return Collections.max(counts.entrySet(), Map.Entry.comparingByValue()).getKey();
  }

  /**
   * Every load numbers its rows from 0, so a second file without ids would overwrite the first. The
   * same vector under the same number is the same file loaded again, which is harmless.
   */
  private void checkRowNumbersAreFree(List<Row> first) throws IOException, InterruptedException {
    Map<String, Row> rows =
        first.stream()
            .filter(Row::isNumbered)
            .limit(COMPARED_ROWS)
            .collect(toMap(Row::id, row -> row));
    if (rows.isEmpty()) {
      return;
    }
    sender.refresh();
    for (StoredRecord stored : sender.call(() -> collection.get(rows.keySet()))) {
      Row row = Objects.requireNonNull(rows.get(stored.id()));
      if (!Checkpoint.vectorHashes(stored).contains(Checkpoint.vectorHash(row))) {
        throw new IOException(
            ("the rows have no ids, so they are numbered, and collection '%s' has another record"
                    + " as '%s'; keep both with --id-prefix, or pass --replace")
                .formatted(collection.name(), stored.id()));
      }
    }
  }

  /** Tells how many rows replaced a record, since ids may repeat by mistake. */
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
    String tokens =
        info.tokenDimensions() == 0 ? "" : ", token vectors of " + info.tokenDimensions();
    return "%d dimensions%s, the %s metric, %d-bit codes, %s originals and the %s analyzer"
        .formatted(
            info.dimensions(),
            tokens,
            info.metric(),
            info.bits(),
            info.originals(),
            info.analyzer())
        .toLowerCase(Locale.ROOT);
  }
}
