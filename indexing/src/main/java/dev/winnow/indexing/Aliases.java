package dev.winnow.indexing;

import dev.winnow.indexing.model.StoreException;
import dev.winnow.indexing.store.DataDirectory;
import dev.winnow.indexing.store.DiskSpace;
import dev.winnow.indexing.store.StoreFailures;
import dev.winnow.indexing.write.CatalogResources;
import dev.winnow.indexing.write.Replication;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.util.Collections;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.function.Function;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A catalog's second names for collections. Thread-safe. Resolving one never waits; a change holds
 * the monitor of the registry, so that no collection comes or goes meanwhile. Each alias has a file
 * of its own, so a switch costs the same however many there are, and damage costs one alias.
 */
public final class Aliases {
  private static final Logger LOG = LoggerFactory.getLogger(Aliases.class);

  private final DataDirectory data;
  private final CollectionRegistry registry;
  private final DiskSpace disk;
  private final Replication replication;
  private final int limit;
  private final Map<String, String> collections = new ConcurrentSkipListMap<>();

  /** These names stay taken, or a write to one would create a collection in the alias's place. */
  private final Map<String, StoreException> unreadable = new ConcurrentHashMap<>();

  Aliases(DataDirectory data, CollectionRegistry registry, CatalogResources shared) {
    this.data = data;
    this.registry = registry;
    disk = shared.disk;
    replication = shared.replication;
    limit = shared.options.limits().maxCollections();
  }

  void loadAll() throws IOException {
    data.aliasNames().forEach(this::load);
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
    replication.requireWritable();
    String collection = store(alias, name);
    replication.awaitBackup(null);
    return collection;
  }

  private String store(String alias, String name) {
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
        data.writeAlias(alias, collection);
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
    replication.requireWritable();
    if (!has(alias)) {
      // This may repeat a removal that the backup still lacks, and its sender will take it as done.
      replication.awaitBackup(null);
    }
    synchronized (registry) {
      boolean isCollection = registry.get(alias) != null;
      if (!has(alias)) {
        throw new StoreException.NotFound(
            "there is no alias " + alias + (isCollection ? "; that is a collection" : ""));
      }
      try {
        data.removeAlias(alias);
      } catch (IOException e) {
        throw StoreFailures.explain("delete alias " + alias, e, disk);
      } finally {
        load(alias);
      }
    }
    replication.awaitBackup(null);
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
  void load(String alias) {
    try {
      collections.put(alias, data.readAlias(alias));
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
