package dev.winnow.indexing.record;

import dev.winnow.indexing.columns.Column;
import dev.winnow.rerank.os.ReadAhead;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import org.apache.lucene.index.IndexReader;
import org.apache.lucene.index.LeafReaderContext;
import org.apache.lucene.index.ReaderUtil;
import org.apache.lucene.util.BytesRef;
import org.jspecify.annotations.Nullable;

/** One column across all segments, by index-wide document number. For one thread. */
public final class LeafColumns {
  private final List<LeafReaderContext> leaves;
  private final String field;
  private final @Nullable Column[] columns;

  public LeafColumns(IndexReader reader, String field) {
    this.leaves = reader.leaves();
    this.field = field;
    this.columns = new Column[leaves.size()];
  }

  BytesRef get(int doc) throws IOException {
    LeafReaderContext leaf = leafOf(doc);
    Column column = column(leaf);
    return column == null ? new BytesRef() : column.get(doc - leaf.docBase);
  }

  public int length(int doc) throws IOException {
    LeafReaderContext leaf = leafOf(doc);
    Column column = column(leaf);
    return column == null ? 0 : column.length(doc - leaf.docBase);
  }

  /** Asks the kernel for the values of all these documents, in every segment, without waiting. */
  public void prefetch(int[] docs) throws IOException {
    int[] sorted = docs.clone();
    Arrays.sort(sorted);
    try (ReadAhead batch = new ReadAhead()) {
      int from = 0;
      while (from < sorted.length) {
        LeafReaderContext leaf = leafOf(sorted[from]);
        int to = from + 1;
        while (to < sorted.length && sorted[to] < leaf.docBase + leaf.reader().maxDoc()) {
          to++;
        }
        Column column = column(leaf);
        if (column != null) {
          column.prefetch(Arrays.copyOfRange(sorted, from, to), leaf.docBase, batch);
        }
        from = to;
      }
    }
  }

  private LeafReaderContext leafOf(int doc) {
    return leaves.get(ReaderUtil.subIndex(doc, leaves));
  }

  private @Nullable Column column(LeafReaderContext leaf) throws IOException {
    if (columns[leaf.ord] == null) {
      columns[leaf.ord] = Column.of(leaf.reader(), field);
    }
    return columns[leaf.ord];
  }
}
