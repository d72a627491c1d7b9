package dev.winnow.indexing.record;

import dev.winnow.rerank.read.ByteRange;
import java.io.IOException;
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

  /** For a value whose pages are cached or on their way. */
  BytesRef getPrefetched(int doc) throws IOException {
    LeafReaderContext leaf = leafOf(doc);
    Column column = column(leaf);
    return column == null ? new BytesRef() : column.getUnadvised(doc - leaf.docBase);
  }

  public int length(int doc) throws IOException {
    LeafReaderContext leaf = leafOf(doc);
    Column column = column(leaf);
    return column == null ? 0 : column.length(doc - leaf.docBase);
  }

  /** Where a document's value lies on disk, or null if reading it needs no disk. */
  @Nullable ByteRange range(int doc) throws IOException {
    LeafReaderContext leaf = leafOf(doc);
    Column column = column(leaf);
    return column == null ? null : column.range(doc - leaf.docBase);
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
