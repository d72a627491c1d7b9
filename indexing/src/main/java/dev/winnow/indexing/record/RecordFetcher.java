package dev.winnow.indexing.record;

import dev.winnow.rerank.QueryContext;
import dev.winnow.rerank.prefetch.Backoff;
import dev.winnow.rerank.prefetch.Prefetcher;
import dev.winnow.rerank.read.RangeReader;
import dev.winnow.rerank.rescore.Rescorer;
import dev.winnow.rerank.token.TokenRows;
import dev.winnow.rerank.token.TokenVectors;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.ObjIntConsumer;
import org.apache.lucene.search.IndexSearcher;
import org.jspecify.annotations.Nullable;

/** Reads records back, asking for all their pages at once when they are cold. Thread-safe. */
public final class RecordFetcher {
  private final Rescorer vectors;
  private final RangeReader bodies;

  /** Prefetches only while its own reads have been missing the page cache. */
  public RecordFetcher(Prefetcher prefetcher) {
    this(prefetcher, Backoff.adaptive(), Backoff.adaptive());
  }

  public RecordFetcher(Prefetcher prefetcher, Backoff forVectors, Backoff forBodies) {
    vectors = new Rescorer(prefetcher, forVectors);
    bodies = new RangeReader(prefetcher, forBodies);
  }

  /** The records of these documents, in the same order. A part that fails its checksum throws. */
  public List<FetchedRecord> fetch(IndexSearcher searcher, int[] docs, Set<RecordPart> include)
      throws IOException {
    return fetch(searcher, docs, include, new QueryContext());
  }

  /** The same, under a deadline. */
  public List<FetchedRecord> fetch(
      IndexSearcher searcher, int[] docs, Set<RecordPart> include, QueryContext context)
      throws IOException {
    @Nullable String[] texts = new String[docs.length];
    @Nullable String[] metadata = new String[docs.length];
    if (RecordPart.needBody(include)) {
      readBodies(
          searcher,
          docs,
          context,
          (body, i) -> {
            texts[i] = include.contains(RecordPart.TEXT) ? body.text() : null;
            metadata[i] = include.contains(RecordPart.METADATA) ? body.metadataJson() : null;
          });
    }
    float[][] floats =
        include.contains(RecordPart.VECTOR)
            ? vectors.readVerified(searcher, DocumentLayout.VECTOR, docs, context)
            : null;
    @Nullable TokenVectors[] tokens = new TokenVectors[docs.length];
    if (include.contains(RecordPart.TOKEN_VECTORS)) {
      new LeafColumns(searcher.getIndexReader(), DocumentLayout.TOKEN_ROWS)
          .readAll(
              searcher, docs, bodies, context, (rows, i) -> tokens[i] = TokenRows.decode(rows));
    }
    LeafColumns ids = new LeafColumns(searcher.getIndexReader(), DocumentLayout.ID);
    List<FetchedRecord> records = new ArrayList<>(docs.length);
    for (int i = 0; i < docs.length; i++) {
      String id = ids.get(docs[i]).utf8ToString();
      records.add(
          new FetchedRecord(
              id, floats == null ? null : floats[i], texts[i], metadata[i], tokens[i]));
    }
    return records;
  }

  /**
   * Passes on each body with its document's index in {@code docs}, in their order on disk. A
   * document with neither text nor metadata is skipped. A body is valid only during its call.
   */
  public void readBodies(
      IndexSearcher searcher, int[] docs, QueryContext context, ObjIntConsumer<Body> action)
      throws IOException {
    new LeafColumns(searcher.getIndexReader(), DocumentLayout.BODY)
        .readAll(searcher, docs, bodies, context, (body, i) -> action.accept(new Body(body), i));
  }
}
