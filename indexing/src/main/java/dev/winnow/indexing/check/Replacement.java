package dev.winnow.indexing.check;

import dev.winnow.indexing.model.Change;
import java.util.List;

/** A scratch collection that indexes salvaged records afresh, and whose segment a repair takes. */
public interface Replacement extends AutoCloseable {
  /** Stores records, and returns the ids of any that it refuses. */
  List<String> store(List<Change.Upsert> records);

  /** Merges to one segment, which builds its graph, and commits. */
  void finish();

  @Override
  void close();
}
