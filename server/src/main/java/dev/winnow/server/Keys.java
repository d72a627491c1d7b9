package dev.winnow.server;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The keys of one kind: none, one fixed key, or the lines of a file that may change. A file that
 * becomes unusable has no keys, so emptying it revokes them. Thread-safe.
 */
final class Keys {
  private static final Logger LOG = LoggerFactory.getLogger(Keys.class);

  /** The content is compared, since a file's size and time can stay the same through a change. */
  private static final long REREAD_NANOS = 100_000_000;

  private final @Nullable Path file;
  private volatile List<String> keys;
  private volatile long readNanos = System.nanoTime();

  Keys(@Nullable String key, @Nullable Path file) throws IOException {
    this.file = file;
    keys = file != null ? read(file) : key != null ? List.of(key) : List.of();
  }

  /** Whether the server was given keys of this kind, even if their file has none just now. */
  boolean isSet() {
    return file != null || !keys.isEmpty();
  }

  List<String> current() {
    // No keys are not cached, so a file that was caught while being rewritten recovers at once.
    if (file != null && (keys.isEmpty() || System.nanoTime() - readNanos > REREAD_NANOS)) {
      reread(file);
    }
    return keys;
  }

  private synchronized void reread(Path file) {
    readNanos = System.nanoTime();
    List<String> before = keys;
    try {
      keys = read(file);
      if (!keys.equals(before)) {
        LOG.info("the key file {} has changed; keys: {}", file, keys.size());
      }
    } catch (IOException e) {
      keys = List.of();
      if (!before.isEmpty()) {
        LOG.error("{}. Until then, none of its keys is accepted", e.getMessage());
      }
    }
  }

  private static List<String> read(Path file) throws IOException {
    if (!Files.isRegularFile(file) || !Files.isReadable(file)) {
      throw new IOException(
          "cannot read the key file '" + file + "'; check its path and its owner");
    }
    List<String> keys =
        Files.readAllLines(file, ISO_8859_1).stream()
            .filter(line -> !line.isBlank())
            .map(String::strip)
            .toList();
    if (keys.isEmpty() || !keys.stream().allMatch(Keys::fitsInHeader)) {
      throw new IOException(
          "the key file %s %s; put one key on each line, in printable ASCII without spaces"
              .formatted(file, keys.isEmpty() ? "is empty" : "has a line that is no key"));
    }
    return keys;
  }

  static boolean fitsInHeader(String key) {
    return !key.isEmpty() && key.chars().allMatch(c -> c >= '!' && c <= '~');
  }
}
