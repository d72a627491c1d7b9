package dev.winnow.indexing;

import dev.winnow.indexing.model.StoreException;
import dev.winnow.indexing.record.StoredJson;
import dev.winnow.indexing.store.DataDirectory;
import dev.winnow.indexing.store.DiskSpace;
import dev.winnow.indexing.store.DurableFiles;
import dev.winnow.indexing.store.StoreFailures;
import dev.winnow.indexing.store.VersionedFile;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Collections;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.function.Function;
import org.apache.lucene.index.CorruptIndexException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A catalog's second names for collections. Thread-safe. Resolving one never waits; a change holds
 * the monitor of the registry, so that no collection comes or goes meanwhile. Each alias has a file
 * of its own, so a switch costs the same however many there are, and damage costs one alias.
 */
public final class Aliases {
  private static final Logger LOG = LoggerFactory.getLogger(Aliases.class);

  private static final String SUFFIX = ".json";

  private final Path directory;
  private final CollectionRegistry registry;
  private final DiskSpace disk;
  private final int limit;
  private final Map<String, String> collections = new ConcurrentSkipListMap<>();

  /** These names stay taken, or a write to one would create a collection in the alias's place. */
  private final Map<String, StoreException> unreadable = new ConcurrentHashMap<>();

  Aliases(Path directory, CollectionRegistry registry, DiskSpace disk, int limit) {
    this.directory = directory;
    this.registry = registry;
    this.disk = disk;
    this.limit = limit;
  }

  void loadAll() throws IOException {
    if (Files.exists(directory)) {
      // A crash may have left a switch renamed but not synced, and it is about to be served.
      DurableFiles.syncDirectory(directory);
      DurableFiles.list(directory).stream()
          .map(path -> path.getFileName().toString())
          .filter(file -> file.endsWith(SUFFIX))
          .map(file -> file.substring(0, file.length() - SUFFIX.length()))
          .filter(DataDirectory::isName)
          .forEach(this::load);
    }
  }

  private Path file(String alias) {
    return directory.resolve(alias + SUFFIX);
  }

  /** Each alias with its collection, in name order. A live view. */
  public Map<String, String> all() {
    return Collections.unmodifiableMap(collections);
  }

  /**
   * Creates or switches an alias, durably. Calls under way end on the collection they began with.
   *
   * @param name a collection, or an alias whose present collection is meant
   * @return the collection's own name
   * @throws StoreException.Conflict if a collection has the alias's name, or the limit is reached
   */
  public String put(String alias, String name) {
    synchronized (registry) {
      registry.awaitUntil(() -> registry.isUnclaimed(alias) && registry.isUnclaimed(resolve(name)));
      if (registry.get(alias) != null) {
        throw new StoreException.Conflict(
            "%s is a collection, so it cannot be an alias too; choose another name, or delete it"
                .formatted(alias));
      }
      String collection = resolve(name);
      if (registry.require(collection) instanceof CollectionRegistry.Unavailable unavailable) {
        throw unavailable.reason();
      }
      if (!has(alias) && collections.size() + unreadable.size() >= limit) {
        throw new StoreException.Conflict(
            "alias %s cannot be created: the limit of %d aliases is reached; delete one, or raise --max-collections"
                .formatted(alias, limit));
      }
      try {
        DurableFiles.createDirectories(directory);
        VersionedFile.write(
            file(alias), StoredJson.MAPPER.createObjectNode().put("collection", collection));
      } catch (IOException e) {
        throw StoreFailures.explain("store alias " + alias, e, disk);
      } finally {
        load(alias);
      }
      return collection;
    }
  }

  /** Removes an alias, durably, and leaves its collection. */
  public void remove(String alias) {
    synchronized (registry) {
      boolean isCollection = registry.get(alias) != null;
      if (!has(alias)) {
        throw new StoreException.NotFound(
            "there is no alias " + alias + (isCollection ? "; that is a collection" : ""));
      }
      try {
        Files.deleteIfExists(file(alias));
        DurableFiles.syncDirectory(directory);
      } catch (IOException e) {
        throw StoreFailures.explain("delete alias " + alias, e, disk);
      } finally {
        load(alias);
      }
    }
  }

  /**
   * Runs a read on the collection that a name stands for. If the alias is switched and the old
   * collection dropped just as the read begins, it is run again on the new one.
   *
   * @param read is given the collection's own name
   */
  public <T> T follow(String name, Function<String, T> read) {
    while (true) {
      String collection = resolve(name);
      try {
        return read.apply(collection);
      } catch (StoreException.NotFound e) {
        if (collection.equals(resolve(name))) {
          throw e;
        }
      }
    }
  }

  /** The name of the collection that a name stands for, which is itself unless it is an alias. */
  String resolve(String name) {
    StoreException reason = unreadable.get(name);
    if (reason != null) {
      throw reason;
    }
    return collections.getOrDefault(name, name);
  }

  boolean has(String alias) {
    return collections.containsKey(alias) || unreadable.containsKey(alias);
  }

  /** Refuses to drop through an alias, or from under one. */
  void requireDroppable(String name) {
    if (has(name)) {
      throw new StoreException.Conflict(
          name + " is an alias; delete it as an alias, or drop its collection by its own name");
    }
    collections.forEach(
        (alias, collection) -> {
          if (collection.equals(name)) {
            throw new StoreException.Conflict(
                "collection %s has the alias %s; switch or delete that first"
                    .formatted(name, alias));
          }
        });
  }

  /** Serves what the disk has, which after a failed change may be the old state or the new. */
  private void load(String alias) {
    try {
      String collection = VersionedFile.read(file(alias)).path("collection").stringValue("");
      if (!DataDirectory.isName(collection)) {
        throw new CorruptIndexException("the file names no collection", file(alias).toString());
      }
      collections.put(alias, collection);
      unreadable.remove(alias);
    } catch (NoSuchFileException e) {
      collections.remove(alias);
      unreadable.remove(alias);
    } catch (IOException e) {
      String message =
          "alias %s cannot be read; set it again, or delete it. %s".formatted(alias, e);
      LOG.error("{}", message);
      unreadable.put(alias, new StoreException.Damaged(message, e));
      collections.remove(alias);
    }
  }
}
