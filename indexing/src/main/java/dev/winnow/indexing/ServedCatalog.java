package dev.winnow.indexing;

import dev.winnow.indexing.CollectionRegistry.Claim;
import dev.winnow.indexing.CollectionRegistry.InService;
import dev.winnow.indexing.backup.Served;
import dev.winnow.indexing.model.StoreException;
import dev.winnow.indexing.write.IndexHandle;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.lucene.util.IORunnable;

/** Shows a catalog's collections and aliases to its backup. */
record ServedCatalog(CollectionRegistry registry, Aliases known) implements Served {
  @Override
  public Set<String> names() {
    return Set.copyOf(registry.all().keySet());
  }

  @Override
  public List<IndexHandle> handles() {
    return registry.inService().stream().map(VectorCollection::handle).toList();
  }

  @Override
  public Map<String, String> aliases() {
    return known.all();
  }

  @Override
  public boolean isAlias(String name) {
    return known.has(name);
  }

  @Override
  public void replace(String name, IORunnable change) throws IOException {
    try (Claim claim = registry.claim(name, () -> {})) {
      String reason = "collection " + name + " is being replaced; retry shortly";
      CollectionRegistry.end(registry.get(name), () -> new StoreException.Closed(reason));
      try {
        change.run();
      } finally {
        claim.reload();
      }
    }
  }

  @Override
  public void advance(String name) throws IOException {
    if (registry.get(name) instanceof InService(VectorCollection collection, _)) {
      collection.handle().advance();
    } else {
      replace(name, () -> {});
    }
  }

  @Override
  public void reloadAlias(String alias) {
    known.load(alias);
  }
}
