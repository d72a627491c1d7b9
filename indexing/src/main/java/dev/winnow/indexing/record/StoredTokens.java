package dev.winnow.indexing.record;

import dev.winnow.rerank.QueryContext;
import dev.winnow.rerank.read.RangeReader;
import dev.winnow.rerank.token.TokenRescorer;
import java.io.IOException;
import java.util.function.ObjIntConsumer;
import org.apache.lucene.search.IndexSearcher;
import org.apache.lucene.util.BytesRef;

/** Reads the token codes and rows of one view in prefetched batches. For one thread. */
public final class StoredTokens implements TokenRescorer.Source {
  private final IndexSearcher view;
  private final RangeReader codeReader;
  private final RangeReader rowReader;
  private final QueryContext work;
  private final LeafColumns codes;
  private final LeafColumns rows;

  /** Counts the pages in {@code work}, whose deadline holds. */
  public StoredTokens(
      IndexSearcher view, RangeReader codeReader, RangeReader rowReader, QueryContext work) {
    this.view = view;
    this.codeReader = codeReader;
    this.rowReader = rowReader;
    this.work = work;
    codes = new LeafColumns(view.getIndexReader(), DocumentLayout.TOKEN_CODES);
    rows = new LeafColumns(view.getIndexReader(), DocumentLayout.TOKEN_ROWS);
  }

  @Override
  public void readCodes(int[] docs, ObjIntConsumer<BytesRef> action) throws IOException {
    codes.readAll(view, docs, codeReader, work, action);
  }

  @Override
  public void readRows(int[] docs, ObjIntConsumer<BytesRef> action) throws IOException {
    rows.readAll(view, docs, rowReader, work, action);
  }
}
