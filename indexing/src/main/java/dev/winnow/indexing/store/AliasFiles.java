package dev.winnow.indexing.store;

import dev.winnow.indexing.record.StoredJson;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.apache.lucene.index.CorruptIndexException;

/**
 * The stored aliases. Each has a file of its own, so a switch costs the same however many there
 * are, and damage costs one alias.
 */
public final class AliasFiles {
  private static final String SUFFIX = ".json";

  private final Path directory;

  AliasFiles(Path directory) {
    this.directory = directory;
  }

  public List<String> names() throws IOException {
    if (Files.notExists(directory)) {
      return List.of();
    }
    // A crash may have left a switch renamed but not synced, and it is about to be served.
    DurableFiles.syncDirectory(directory);
    return DurableFiles.list(directory).stream()
        .map(path -> path.getFileName().toString())
        .filter(file -> file.endsWith(SUFFIX))
        .map(file -> file.substring(0, file.length() - SUFFIX.length()))
        .filter(DataDirectory::isName)
        .toList();
  }

  /** The name of the alias's collection. */
  public String read(String alias) throws IOException {
    String collection = VersionedFile.read(file(alias)).path("collection").stringValue("");
    if (!DataDirectory.isName(collection)) {
      throw new CorruptIndexException("the file names no collection", file(alias).toString());
    }
    return collection;
  }

  public void write(String alias, String collection) throws IOException {
    DurableFiles.createDirectories(directory);
    VersionedFile.write(
        file(alias), StoredJson.MAPPER.createObjectNode().put("collection", collection));
  }

  public void delete(String alias) throws IOException {
    Files.deleteIfExists(file(alias));
    DurableFiles.syncDirectory(directory);
  }

  private Path file(String alias) {
    return directory.resolve(alias + SUFFIX);
  }
}
