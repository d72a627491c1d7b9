package dev.winnow.indexing.record;

import static java.nio.charset.StandardCharsets.UTF_8;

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
  private final boolean[] opened;

  /** Keeps loads that only bring values into the cache from being optimized away. */
  @SuppressWarnings("UnusedVariable")
  private int touched;

  public LeafColumns(IndexReader reader, String field) {
    this.leaves = reader.leaves();
    this.field = field;
    this.columns = new Column[leaves.size()];
    this.opened = new boolean[leaves.size()];
  }

  BytesRef get(int doc) throws IOException {
    LeafReaderContext leaf = leafOf(doc);
    Column column = column(leaf);
    return column == null ? new BytesRef() : column.get(doc - leaf.docBase);
  }

  /** Some documents' values as text. Each loop is short, so that its cache misses overlap. */
  String[] strings(int[] docs) throws IOException {
    BytesRef[] values = new BytesRef[docs.length];
    for (int i = 0; i < docs.length; i++) {
      values[i] = get(docs[i]);
    }
    for (BytesRef value : values) {
      touched += value.length == 0 ? 0 : value.bytes[value.offset];
    }
    String[] strings = new String[docs.length];
    for (int i = 0; i < docs.length; i++) {
      strings[i] = new String(values[i].bytes, values[i].offset, values[i].length, UTF_8);
    }
    return strings;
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
    if (!opened[leaf.ord]) {
      columns[leaf.ord] = Column.of(leaf.reader(), field);
      opened[leaf.ord] = true;
    }
    return columns[leaf.ord];
  }
}
