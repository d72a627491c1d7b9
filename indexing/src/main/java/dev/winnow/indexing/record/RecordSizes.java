package dev.winnow.indexing.record;

import java.io.IOException;
import java.util.Set;
import org.apache.lucene.index.IndexReader;
import org.jspecify.annotations.Nullable;

/**
 * The stored bytes of records' text, metadata and token vectors, known without reading the disk.
 * Fetched, they take up to twice as much heap. For one thread.
 */
public final class RecordSizes {
  private final @Nullable LeafColumns bodies;
  private final @Nullable LeafColumns tokens;

  /** Counts only these parts. */
  public RecordSizes(IndexReader reader, Set<RecordPart> parts) {
    bodies = RecordPart.needBody(parts) ? new LeafColumns(reader, DocumentLayout.BODY) : null;
    tokens =
        parts.contains(RecordPart.TOKEN_VECTORS)
            ? new LeafColumns(reader, DocumentLayout.TOKEN_ROWS)
            : null;
  }

  public int of(int doc) throws IOException {
    return (bodies == null ? 0 : bodies.length(doc)) + (tokens == null ? 0 : tokens.length(doc));
  }
}
