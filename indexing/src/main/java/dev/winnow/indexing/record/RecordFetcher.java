package dev.winnow.indexing.record;

import dev.winnow.rerank.QueryContext;
import dev.winnow.rerank.prefetch.Backoff;
import dev.winnow.rerank.rescore.Rescorer;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.apache.lucene.search.IndexSearcher;

/** Reads records back, asking for all their pages at once when they are cold. Thread-safe. */
public final class RecordFetcher {
  private final Rescorer rescorer;
  private final Backoff bodyBackoff;

  /** Reads vectors under the policy of {@code rescorer}, and text and metadata adaptively. */
  public RecordFetcher(Rescorer rescorer) {
    this(rescorer, Backoff.adaptive());
  }

  // Bodies have a backoff state of their own: one file being cached says nothing about the other.
  public RecordFetcher(Rescorer rescorer, Backoff bodyBackoff) {
    this.rescorer = rescorer;
    this.bodyBackoff = bodyBackoff;
  }

  public Rescorer rescorer() {
    return rescorer;
  }

  /** The records of these documents, in the same order. */
  public List<FetchedRecord> fetch(IndexSearcher searcher, int[] docs, Set<RecordPart> include)
      throws IOException {
    return fetch(searcher, docs, include, new QueryContext());
  }

  public List<FetchedRecord> fetch(
      IndexSearcher searcher, int[] docs, Set<RecordPart> include, QueryContext context)
      throws IOException {
    boolean withText = include.contains(RecordPart.TEXT);
    boolean withMetadata = include.contains(RecordPart.METADATA);
    try (Bodies bodies = withText || withMetadata ? bodies(searcher, docs) : null) {
      float[][] vectors =
          include.contains(RecordPart.VECTOR)
              ? rescorer.read(searcher, DocumentLayout.VECTOR, docs, context)
              : null;
      LeafColumns ids = new LeafColumns(searcher.getIndexReader(), DocumentLayout.ID);
      List<FetchedRecord> records = new ArrayList<>(docs.length);
      for (int i = 0; i < docs.length; i++) {
        String text = null;
        String metadata = null;
        if (bodies != null) {
          context.checkTimeout();
          Body body = bodies.next();
          text = withText ? body.text() : null;
          metadata = withMetadata ? body.metadataJson() : null;
        }
        String id = ids.get(docs[i]).utf8ToString();
        records.add(new FetchedRecord(id, vectors == null ? null : vectors[i], text, metadata));
      }
      return records;
    }
  }

  /** The bodies of these documents, which the caller closes. */
  public Bodies bodies(IndexSearcher searcher, int[] docs) throws IOException {
    return new Bodies(searcher.getIndexReader(), docs, bodyBackoff);
  }
}
