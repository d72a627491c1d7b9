package dev.winnow.indexing.record;

import dev.winnow.rerank.QueryContext;
import dev.winnow.rerank.prefetch.Backoff;
import dev.winnow.rerank.prefetch.Prefetcher;
import dev.winnow.rerank.read.RangeReader;
import dev.winnow.rerank.rescore.Rescorer;
import dev.winnow.rerank.token.TokenRescorer;
import dev.winnow.rerank.token.TokenRows;
import dev.winnow.rerank.token.TokenVectors;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.ObjIntConsumer;
import java.util.function.Supplier;
import org.apache.lucene.search.IndexSearcher;
import org.apache.lucene.util.BytesRef;
import org.jspecify.annotations.Nullable;

/**
 * Reads the parts of records that are on disk, asking for all their pages at once when they are
 * cold. Each part has its own backoff, since one may be cached while another is cold. Thread-safe.
 */
public final class RecordFetcher {
  private final Backoff vectorBackoff;
  private final Rescorer vectors;
  private final RangeReader bodies;
  private final RangeReader tokenCodes;
  private final RangeReader tokenRows;

  /** Prefetches only while its own reads have been missing the page cache. */
  public RecordFetcher(Prefetcher prefetcher) {
    this(prefetcher, Backoff::adaptive);
  }

  public RecordFetcher(Prefetcher prefetcher, Supplier<Backoff> backoffs) {
    vectorBackoff = backoffs.get();
    vectors = new Rescorer(prefetcher, vectorBackoff);
    bodies = new RangeReader(prefetcher, backoffs.get());
    tokenCodes = new RangeReader(prefetcher, backoffs.get());
    tokenRows = new RangeReader(prefetcher, backoffs.get());
  }

  public Rescorer vectors() {
    return vectors;
  }

  /** Whether reads of vectors now prefetch from the start, having lately waited for the disk. */
  public boolean isEager() {
    return vectorBackoff.isEager();
  }

  /** One view's token codes and rows, for one thread. Their pages are counted in {@code work}. */
  public TokenRescorer.Source tokens(IndexSearcher view, QueryContext work) {
    LeafColumns codes = new LeafColumns(view.getIndexReader(), DocumentLayout.TOKEN_CODES);
    LeafColumns rows = new LeafColumns(view.getIndexReader(), DocumentLayout.TOKEN_ROWS);
    return new TokenRescorer.Source() {
      @Override
      public void readCodes(int[] docs, ObjIntConsumer<BytesRef> action) throws IOException {
        codes.readAll(view, docs, tokenCodes, work, action);
      }

      @Override
      public void readRows(int[] docs, ObjIntConsumer<BytesRef> action) throws IOException {
        rows.readAll(view, docs, tokenRows, work, action);
      }
    };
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
      tokens(searcher, context).readRows(docs, (rows, i) -> tokens[i] = TokenRows.decode(rows));
    }
    String[] ids = new LeafColumns(searcher.getIndexReader(), DocumentLayout.ID).strings(docs);
    List<FetchedRecord> records = new ArrayList<>(docs.length);
    for (int i = 0; i < docs.length; i++) {
      records.add(
          new FetchedRecord(
              ids[i], floats == null ? null : floats[i], texts[i], metadata[i], tokens[i]));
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
