package dev.winnow.indexing.backup;

import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.WRITE;

import dev.winnow.indexing.store.DurableFiles;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.List;
import java.util.UUID;
import org.apache.lucene.util.IOConsumer;
import org.jspecify.annotations.Nullable;

/**
 * Objects as files. Only {@link #prepare} makes directories, so a volume that is no longer mounted
 * fails every write, and none lands on the disk beneath it.
 */
final class DirectoryStore implements ObjectStore {
  private static final String DRAFT_PREFIX = ".draft-";

  private final Path root;

  DirectoryStore(Path root) {
    this.root = root;
  }

  @Override
  public void prepare(List<String> folders) throws IOException {
    for (String folder : folders) {
      DurableFiles.createDirectories(root.resolve(folder));
    }
  }

  @Override
  public void put(String key, byte[] content) throws IOException {
    withDraft(key, content, draft -> DurableFiles.rename(draft, root.resolve(key)));
  }

  @Override
  public boolean create(String key, byte[] content) throws IOException {
    boolean created = true;
    try {
      // Unlike a rename, a link fails if its name is taken.
      withDraft(key, content, draft -> Files.createLink(root.resolve(key), draft));
    } catch (FileAlreadyExistsException e) {
      created = false;
    }
    // Also if it was there: that may be this caller's own link, from a try whose sync failed.
    DurableFiles.syncDirectory(root.resolve(key).resolveSibling("."));
    return created;
  }

  private void withDraft(String key, byte[] content, IOConsumer<Path> publish) throws IOException {
    Path draft = root.resolve(key).resolveSibling(DRAFT_PREFIX + UUID.randomUUID());
    try {
      try (FileChannel file = FileChannel.open(draft, CREATE_NEW, WRITE)) {
        DurableFiles.write(file, ByteBuffer.wrap(content), 0);
        file.force(true);
      }
      publish.accept(draft);
    } finally {
      Files.deleteIfExists(draft);
    }
  }

  @Override
  public byte @Nullable [] get(String key) throws IOException {
    try {
      return Files.readAllBytes(root.resolve(key));
    } catch (NoSuchFileException e) {
      return null;
    }
  }

  @Override
  public boolean exists(String key) throws IOException {
    try {
      return Files.readAttributes(root.resolve(key), BasicFileAttributes.class).isRegularFile();
    } catch (NoSuchFileException e) {
      return false;
    }
  }

  @Override
  public List<String> list(String folder, String after, String before) throws IOException {
    try {
      return DurableFiles.list(root.resolve(folder)).stream()
          .map(file -> file.getFileName().toString())
          .filter(name -> !name.startsWith(DRAFT_PREFIX))
          .filter(name -> name.compareTo(after) > 0 && name.compareTo(before) < 0)
          .sorted()
          .toList();
    } catch (NoSuchFileException e) {
      return List.of();
    }
  }

  @Override
  public void delete(String key) throws IOException {
    Files.deleteIfExists(root.resolve(key));
  }

  @Override
  public void close() {}

  @Override
  public String toString() {
    return "file://" + root;
  }
}
