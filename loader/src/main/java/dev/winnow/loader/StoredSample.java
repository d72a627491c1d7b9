package dev.winnow.loader;

import dev.winnow.client.StoredRecord;
import dev.winnow.loader.rows.Row;
import dev.winnow.loader.rows.TokenRows;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A few of the records that a load has stored, as ids with a hash of the content. A collection that
 * was dropped and filled again has the same name and may have the same ids, but lacks these.
 */
final class StoredSample {
  private static final int MAX_COUNT = 16;

  private final Map<String, Integer> hashes;

  StoredSample(Map<String, Integer> hashes) {
    this.hashes = new LinkedHashMap<>(hashes);
  }

  Map<String, Integer> hashes() {
    return new LinkedHashMap<>(hashes);
  }

  /** Adds the last record that the batch stored, and forgets those that it may have changed. */
  void add(RowBatch batch, List<Refusal> refusals) {
    hashes.keySet().removeIf(batch::hasId);
    Set<Long> refused = refusals.stream().map(Refusal::number).collect(Collectors.toSet());
    Map<String, Row> lastOfId = new HashMap<>();
    for (RowBatch.Line line : batch.lines.reversed()) {
      Row row = line.row();
      if (!refused.contains(line.number())
          && lastOfId.putIfAbsent(row.id(), row) == null
          && row.isUpsert()) {
        if (hashes.size() == MAX_COUNT) {
          // Every other one goes, so that old and new records are left.
          List<String> ids = List.copyOf(hashes.keySet());
          for (int i = 1; i < ids.size(); i += 2) {
            hashes.remove(ids.get(i));
          }
        }
        hashes.put(row.id(), hash(vectorHash(row), row.text(), row.metadata()));
        return;
      }
    }
  }

  /** Whether every sampled record is among these records, unchanged. */
  boolean areAmong(List<StoredRecord> records) {
    return records.size() == hashes.size() && records.stream().allMatch(this::isUnchanged);
  }

  private boolean isUnchanged(StoredRecord record) {
    return vectorHashes(record).stream()
        .map(vector -> hash(vector, record.text().orElse(null), record.metadata()))
        .anyMatch(hash -> hash.equals(hashes.get(record.id())));
  }

  /** Goes by the token vectors where the vector is the server's to make. */
  static int vectorHash(Row row) {
    return hash(row.vector().length > 0 ? row.vector() : row.tokens().values());
  }

  /** What {@link #vectorHash} may have been for the row that this record came from. */
  static List<Integer> vectorHashes(StoredRecord record) {
    Optional<float[]> tokens = record.tokenVectors().map(rows -> TokenRows.of(rows).values());
    return Stream.concat(record.vector().stream(), tokens.stream())
        .map(StoredSample::hash)
        .toList();
  }

  private static int hash(int vectorHash, @Nullable String text, Map<String, Object> metadata) {
    return Objects.hash(vectorHash, text, hashJson(metadata));
  }

  /** Hashes the vector as float16, since that is all that some collections keep. */
  private static int hash(float[] vector) {
    int hash = 1;
    for (float value : vector) {
      hash = 31 * hash + Float.floatToFloat16(value + 0f);
    }
    return hash;
  }

  /** Hashes numbers by their value, which is the same whatever type they are read back as. */
  private static int hashJson(@Nullable Object value) {
    return switch (value) {
      case Map<?, ?> map ->
          map.entrySet().stream()
              .mapToInt(
                  field -> Objects.hashCode(field.getKey()) * (1 + 2 * hashJson(field.getValue())))
              .sum();
      case List<?> list ->
          list.stream().mapToInt(StoredSample::hashJson).reduce(1, (a, b) -> 31 * a + b);
      case Number number -> Double.hashCode(number.doubleValue() + 0.0);
      case null, default -> Objects.hashCode(value);
    };
  }
}
