package dev.winnow.loader;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;

import dev.winnow.client.StoredRecord;
import dev.winnow.loader.rows.Row;
import dev.winnow.loader.rows.TokenRows;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.json.JsonMapper;

/**
 * Records how many rows of a load are done. The file's name is a hash of the inputs and options, so
 * that a changed input or option finds no checkpoint. Losing one costs only time.
 */
final class Checkpoint {
  /** Part of the file's name, so that one in another layout is never found. */
  private static final int VERSION = 3;

  /**
   * The first {@code rows} rows are stored or are among the {@code refused}.
   *
   * @param sample a few of the stored records, as ids with a hash of the content. A collection that
   *     was dropped and filled again has the same name and may have the same ids, but lacks these.
   */
  record State(long rows, long refused, @Nullable Path refusedFile, Map<String, Integer> sample) {
    /** Whether every sampled record is among these, unchanged. */
    boolean isAmong(List<StoredRecord> records) {
      return records.size() == sample.size() && records.stream().allMatch(this::isUnchanged);
    }

    private boolean isUnchanged(StoredRecord record) {
      return vectorHashes(record).stream()
          .map(vector -> hash(vector, record.text().orElse(null), record.metadata()))
          .anyMatch(hash -> hash.equals(sample.get(record.id())));
    }
  }

  private static final int MAX_SAMPLE = 16;

  private final Consumer<String> notes;
  private @Nullable Path file;

  private Checkpoint(@Nullable Path file, Consumer<String> notes) {
    this.file = file;
    this.notes = notes;
  }

  /** The checkpoint of loading {@code inputs} into {@code target}. A pipe has none. */
  static Checkpoint of(String target, List<Path> inputs, LoadOptions options) throws IOException {
    Path folder = options.checkpointFolder;
    if (folder == null || !inputs.stream().allMatch(Files::isRegularFile)) {
      return new Checkpoint(null, options.notes);
    }
    StringBuilder load = new StringBuilder(VERSION + "\n" + target + "\n" + options.reading);
    for (Path input : inputs) {
      load.append(List.of(input.toRealPath(), Files.size(input), Files.getLastModifiedTime(input)));
    }
    UUID name = UUID.nameUUIDFromBytes(load.toString().getBytes(UTF_8));
    return new Checkpoint(folder.resolve("load-" + name + ".json"), options.notes);
  }

  boolean isKept() {
    return file != null;
  }

  /** What was last saved, or null if the file is missing or unreadable. */
  @Nullable State read() {
    try {
      return file == null ? null : JsonMapper.shared().readValue(file, State.class);
    } catch (JacksonException _) {
      return null;
    }
  }

  void save(State state) {
    Path target = file;
    if (target == null) {
      return;
    }
    try {
      Files.createDirectories(target.toAbsolutePath().getParent());
      Path next = target.resolveSibling(target.getFileName() + ".new");
      Files.move(
          Files.writeString(next, JsonMapper.shared().writeValueAsString(state)),
          target,
          ATOMIC_MOVE);
    } catch (IOException e) {
      notes.accept("cannot write " + target + ", so --resume will not work; the load goes on");
      file = null;
    }
  }

  void delete() throws IOException {
    // Not deleteIfExists, which throws if the state folder is unusable.
    if (file != null && Files.exists(file)) {
      Files.delete(file);
    }
  }

  /**
   * Adds the last of these stored rows to a sample, which forgets the records that they changed.
   */
  static void sample(List<Row> stored, Map<String, Integer> sample) {
    Row row = null;
    for (Row later : stored) {
      sample.remove(later.id());
      if (later.isUpsert()) {
        row = later;
      } else if (row != null && row.id().equals(later.id())) {
        row = null;
      }
    }
    if (row == null) {
      return;
    }
    if (sample.size() == MAX_SAMPLE) {
      // Every other one goes, so that old and new records are left.
      List<String> ids = List.copyOf(sample.keySet());
      for (int i = 1; i < ids.size(); i += 2) {
        sample.remove(ids.get(i));
      }
    }
    sample.put(row.id(), hash(vectorHash(row), row.text(), row.metadata()));
  }

  /** Goes by the token vectors where the vector is the server's to make. */
  static int vectorHash(Row row) {
    return hash(row.vector().length > 0 ? row.vector() : row.tokens().values());
  }

  /** What {@link #vectorHash} may have been for the row that this record came from. */
  static List<Integer> vectorHashes(StoredRecord record) {
    Optional<float[]> tokens = record.tokenVectors().map(rows -> TokenRows.of(rows).values());
    return Stream.concat(record.vector().stream(), tokens.stream()).map(Checkpoint::hash).toList();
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
          list.stream().mapToInt(Checkpoint::hashJson).reduce(1, (a, b) -> 31 * a + b);
      case Number number -> Double.hashCode(number.doubleValue() + 0.0);
      case null, default -> Objects.hashCode(value);
    };
  }
}
