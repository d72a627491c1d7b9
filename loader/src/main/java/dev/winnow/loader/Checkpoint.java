package dev.winnow.loader;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.function.Consumer;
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
   * @param sample see {@link StoredSample#hashes}
   */
  record State(long rows, long refused, @Nullable Path refusedFile, Map<String, Integer> sample) {}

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
}
