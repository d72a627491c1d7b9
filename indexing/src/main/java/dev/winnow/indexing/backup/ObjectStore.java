package dev.winnow.indexing.backup;

import dev.winnow.indexing.model.InvalidInputException;
import java.io.Closeable;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * All that a backup needs of S3 or a directory. A key is {@code folder/name}. An object appears
 * whole or not at all, and every later call sees it. A call that throws may still have had its
 * effect. Thread-safe.
 */
public interface ObjectStore extends Closeable {
  /**
   * The store at {@code s3://bucket/prefix} or {@code file:///path}. It is not contacted yet.
   *
   * @throws InvalidInputException for any other URL
   */
  static ObjectStore at(URI url) {
    String path = Objects.requireNonNullElse(url.getPath(), "");
    String authority = url.getAuthority();
    if (url.getQuery() == null && url.getFragment() == null) {
      if ("file".equals(url.getScheme()) && authority == null && path.startsWith("/")) {
        return new DirectoryStore(Path.of(path));
      } else if ("s3".equals(url.getScheme())
          && authority != null
          && authority.matches("[\\w.-]+")) {
        return new S3Store(authority, path.replaceAll("^/+|/+$", ""));
      }
    }
    throw new InvalidInputException("a backup's URL must be s3://bucket/prefix or file:///path");
  }

  /** Makes room for a new backup that uses these folders. */
  void prepare(List<String> folders) throws IOException;

  /** Stores an object, durably, in place of any that has the key. */
  void put(String key, byte[] content) throws IOException;

  /** Stores an object only if the key is free. Of several racing callers, one gets true. */
  boolean create(String key, byte[] content) throws IOException;

  /** The content, or null if there is no such object. */
  byte @Nullable [] get(String key) throws IOException;

  boolean exists(String key) throws IOException;

  /** The names in a folder that lie strictly between two others, in order. */
  List<String> list(String folder, String after, String before) throws IOException;

  /** Removes an object, if it is there. */
  void delete(String key) throws IOException;

  @Override
  void close();
}
