package dev.winnow.indexing.store;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import org.apache.lucene.store.Directory;

/** Where a collection keeps its parts. */
public record CollectionFiles(Path root) {
  public Path manifest() {
    return root.resolve("collection.json");
  }

  public Path index() {
    return root.resolve("index");
  }

  public Path log() {
    return root.resolve("log");
  }

  /** Where {@link SpareCopies} are kept. */
  public Path spares() {
    return root.resolve("spare");
  }

  /** Lays out a collection with no records, every file of it synced. */
  public void createEmpty(Manifest manifest) throws IOException {
    DurableFiles.createDirectories(index());
    try (Directory directory = IndexCommits.mapped(index())) {
      IndexCommits.createIndex(directory);
    }
    DurableFiles.syncDirectory(index());
    WriteAheadLog.create(log(), WriteAheadLog.FIRST_GENERATION);
    writeManifest(manifest);
  }

  public Manifest readManifest() throws IOException {
    return Manifest.fromJson(VersionedFile.read(manifest()), manifest().toString());
  }

  public void writeManifest(Manifest manifest) throws IOException {
    VersionedFile.write(manifest(), manifest.toJson());
  }

  public long bytes() throws IOException {
    return bytes(root);
  }

  private static long bytes(Path path) throws IOException {
    try {
      if (!Files.isDirectory(path)) {
        return Files.size(path);
      }
      long total = 0;
      for (Path entry : DurableFiles.list(path)) {
        total += bytes(entry);
      }
      return total;
    } catch (NoSuchFileException e) {
      return 0; // A merge or a commit has just removed it.
    }
  }
}
