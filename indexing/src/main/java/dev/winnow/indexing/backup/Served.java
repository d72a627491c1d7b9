package dev.winnow.indexing.backup;

import dev.winnow.indexing.write.IndexHandle;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.lucene.util.IORunnable;

/** A running catalog, as a backup sees it. Thread-safe. */
public interface Served {
  /** The names of all collections, also of those that are out of service. */
  Set<String> names();

  /** The collections in service. A name gets a new handle whenever its files are replaced. */
  List<IndexHandle> handles();

  Map<String, String> aliases();

  /** Whether this is an alias, even one whose file is damaged. */
  boolean isAlias(String name);

  /** Takes a collection out of service while its directory is made, replaced or removed. */
  void replace(String name, IORunnable change) throws IOException;

  /** Serves the commit and the settings that a collection's directory has now. */
  void advance(String name) throws IOException;

  /** Serves what an alias's file says now. */
  void reloadAlias(String alias);
}
