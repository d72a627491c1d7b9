package dev.winnow.indexing.record;

import dev.winnow.rerank.read.ByteRange;
import java.io.IOException;
import org.apache.lucene.index.BinaryDocValues;
import org.apache.lucene.index.CorruptIndexException;
import org.apache.lucene.index.LeafReader;
import org.apache.lucene.store.IndexInput;
import org.apache.lucene.util.BytesRef;
import org.apache.lucene.util.PagedBytes;
import org.apache.lucene.util.packed.PackedLongValues;
import org.jspecify.annotations.Nullable;

/**
 * One field's values in one segment: an iterator for Lucene's merges, and random access for
 * searches. Cheap to make; for one thread, while the segment is open.
 */
final class Column extends BinaryDocValues {
  /** A document's value lies between its offset and the next, in RAM or in the data file. */
  record Layout(PackedLongValues offsets, PagedBytes.@Nullable Reader residentValues) {}

  private final PackedLongValues offsets;
  private final PagedBytes.@Nullable Reader residentValues;
  private final ColumnsReader data;
  private @Nullable IndexInput scatteredCursor;
  private @Nullable IndexInput sequentialCursor;
  private int current = -1;

  Column(Layout layout, ColumnsReader data) {
    this.offsets = layout.offsets();
    this.residentValues = layout.residentValues();
    this.data = data;
  }

  /** The field's column, or null if no document of the segment has a value. */
  static @Nullable Column of(LeafReader reader, String field) throws IOException {
    return switch (reader.getBinaryDocValues(field)) {
      case null -> null;
      case Column column -> column;
      default -> throw new IllegalStateException(field + " was not written as a column");
    };
  }

  /** The length of a document's value, without touching the disk. */
  int length(int doc) {
    return residentValues == null ? data.valueLength(storedLength(doc)) : storedLength(doc);
  }

  private int storedLength(int doc) {
    return (int) (offsets.get(doc + 1L) - offsets.get(doc));
  }

  /**
   * A document's value, empty if it has none. It stays valid, and must not be changed.
   *
   * @throws CorruptIndexException if it fails its checksum
   */
  BytesRef get(int doc) throws IOException {
    if (residentValues != null) {
      long start = offsets.get(doc);
      BytesRef value = new BytesRef();
      residentValues.fillSlice(value, start, (int) (offsets.get(doc + 1L) - start));
      return value;
    }
    return read(doc, new BytesRef());
  }

  /** Reads a value from disk into {@code value}, whose array is replaced if it is too short. */
  BytesRef read(int doc, BytesRef value) throws IOException {
    if (scatteredCursor == null) {
      scatteredCursor = data.ranges.newCursor();
    }
    return read(scatteredCursor, doc, value);
  }

  private BytesRef read(IndexInput cursor, int doc, BytesRef value) throws IOException {
    value.length = length(doc);
    if (value.bytes.length < value.length) {
      value.bytes = new byte[value.length];
    }
    if (value.length > 0) {
      data.read(cursor, offsets.get(doc), doc, value);
    }
    return value;
  }

  /** Where a document's value lies on disk, or null if it has none or the column is in RAM. */
  @Nullable ByteRange range(int doc) {
    int length = storedLength(doc);
    return residentValues != null || length == 0
        ? null
        : new ByteRange(data.ranges, offsets.get(doc), length);
  }

  /** The heap that the column holds while its segment is open. */
  long ramBytes() {
    return offsets.ramBytesUsed() + (residentValues == null ? 0 : residentValues.ramBytesUsed());
  }

  @Override
  public BytesRef binaryValue() throws IOException {
    if (residentValues != null) {
      return get(current);
    }
    if (sequentialCursor == null) {
      sequentialCursor = data.sequentialCursor();
    }
    return read(sequentialCursor, current, new BytesRef());
  }

  @Override
  public boolean advanceExact(int target) {
    current = target;
    return length(target) > 0;
  }

  @Override
  public int docID() {
    return current;
  }

  @Override
  public int nextDoc() {
    return advance(current + 1);
  }

  @Override
  public int advance(int target) {
    long maxDoc = cost();
    current = target;
    while (current < maxDoc && length(current) == 0) {
      current++;
    }
    if (current >= maxDoc) {
      current = NO_MORE_DOCS;
    }
    return current;
  }

  @Override
  public long cost() {
    return offsets.size() - 1;
  }
}
