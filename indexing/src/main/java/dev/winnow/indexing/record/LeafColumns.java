package dev.winnow.indexing.record;

import dev.winnow.rerank.QueryContext;
import dev.winnow.rerank.read.ByteRange;
import dev.winnow.rerank.read.RangeReader;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.ObjIntConsumer;
import org.apache.lucene.index.IndexReader;
import org.apache.lucene.index.LeafReaderContext;
import org.apache.lucene.index.ReaderUtil;
import org.apache.lucene.search.IndexSearcher;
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

  /**
   * Reads a column on disk as one batch, and passes on each value with its document's index in
   * {@code docs}, in their order on disk. A value is verified, and valid only during its call. A
   * document without one is skipped.
   */
  public void readAll(
      IndexSearcher searcher,
      int[] docs,
      RangeReader reader,
      QueryContext context,
      ObjIntConsumer<BytesRef> action)
      throws IOException {
    List<ByteRange> ranges = new ArrayList<>(docs.length);
    int[] owners = new int[docs.length];
    for (int i = 0; i < docs.length; i++) {
      ByteRange range = range(docs[i]);
      if (range != null) {
        owners[ranges.size()] = i;
        ranges.add(range);
      }
    }
    BytesRef value = new BytesRef();
    reader.read(
        searcher,
        ranges,
        context,
        range -> {
          int index = owners[range];
          LeafReaderContext leaf = leafOf(docs[index]);
          Objects.requireNonNull(column(leaf)).read(docs[index] - leaf.docBase, value);
          context.checkTimeout();
          action.accept(value, index);
        });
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
