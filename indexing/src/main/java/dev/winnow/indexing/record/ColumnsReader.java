package dev.winnow.indexing.record;

import static dev.winnow.indexing.record.Winnow1ColumnsFormat.DATA_CODEC;
import static dev.winnow.indexing.record.Winnow1ColumnsFormat.DATA_EXTENSION;
import static dev.winnow.indexing.record.Winnow1ColumnsFormat.END_OF_COLUMNS;
import static dev.winnow.indexing.record.Winnow1ColumnsFormat.META_CODEC;
import static dev.winnow.indexing.record.Winnow1ColumnsFormat.META_EXTENSION;
import static dev.winnow.indexing.record.Winnow1ColumnsFormat.RESIDENT_BLOCK_BITS;
import static dev.winnow.indexing.record.Winnow1ColumnsFormat.VERSION;
import static dev.winnow.indexing.record.Winnow1ColumnsFormat.onlyBinary;

import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import org.apache.lucene.codecs.CodecUtil;
import org.apache.lucene.codecs.DocValuesProducer;
import org.apache.lucene.index.BinaryDocValues;
import org.apache.lucene.index.CorruptIndexException;
import org.apache.lucene.index.DocValuesSkipper;
import org.apache.lucene.index.FieldInfo;
import org.apache.lucene.index.IndexFileNames;
import org.apache.lucene.index.NumericDocValues;
import org.apache.lucene.index.SegmentReadState;
import org.apache.lucene.index.SortedDocValues;
import org.apache.lucene.index.SortedNumericDocValues;
import org.apache.lucene.index.SortedSetDocValues;
import org.apache.lucene.store.ChecksumIndexInput;
import org.apache.lucene.store.DataInput;
import org.apache.lucene.store.IndexInput;
import org.apache.lucene.util.PagedBytes;
import org.apache.lucene.util.packed.PackedInts;
import org.apache.lucene.util.packed.PackedLongValues;

/** One segment's columns. Opening it loads every offset and every resident value. Thread-safe. */
final class ColumnsReader extends DocValuesProducer {
  private final Map<Integer, Column.Layout> columns = new HashMap<>();
  private final DataFile data;
  private final long dataLength;

  ColumnsReader(SegmentReadState state) throws IOException {
    long length = 0;
    int version = VERSION;
    try (ChecksumIndexInput meta = state.directory.openChecksumInput(name(state, META_EXTENSION))) {
      Throwable failure = null;
      try {
        version = checkHeader(meta, META_CODEC, state);
        for (int field = meta.readInt(); field != END_OF_COLUMNS; field = meta.readInt()) {
          columns.put(field, readColumn(meta, state.segmentInfo.maxDoc()));
        }
        length = meta.readLong();
      } catch (Throwable e) {
        failure = e;
      }
      CodecUtil.checkFooter(meta, failure);
    }
    dataLength = length;
    data = new DataFile(state.directory, name(state, DATA_EXTENSION), state.context, version);
  }

  /** Checks the header and the length of the file of values. */
  void checkDataFile(SegmentReadState state) throws IOException {
    IndexInput input = data.sequentialCursor();
    checkHeader(input, DATA_CODEC, state);
    CodecUtil.retrieveChecksum(input, dataLength);
  }

  private static String name(SegmentReadState state, String extension) {
    return IndexFileNames.segmentFileName(state.segmentInfo.name, state.segmentSuffix, extension);
  }

  private static int checkHeader(DataInput in, String codec, SegmentReadState state)
      throws IOException {
    return CodecUtil.checkIndexHeader(
        in,
        codec,
        DataFile.OLDEST_VERSION,
        VERSION,
        state.segmentInfo.getId(),
        state.segmentSuffix);
  }

  private static Column.Layout readColumn(IndexInput meta, int maxDoc) throws IOException {
    PagedBytes values = meta.readByte() == 0 ? null : new PagedBytes(RESIDENT_BLOCK_BITS);
    long start = meta.readLong();
    long offset = values == null ? start : 0;
    PackedLongValues.Builder offsets = PackedLongValues.monotonicBuilder(PackedInts.COMPACT);
    offsets.add(offset);
    for (int doc = 0; doc < maxDoc; doc++) {
      int length = meta.readVInt();
      if (length < 0 || (values != null && length > 1 << RESIDENT_BLOCK_BITS)) {
        throw new CorruptIndexException("a value has the length " + length, meta);
      }
      if (values != null) {
        values.copy(meta, length);
      }
      offset += length;
      offsets.add(offset);
    }
    return new Column.Layout(offsets.build(), values == null ? null : values.freeze(true));
  }

  @Override
  public BinaryDocValues getBinary(FieldInfo field) {
    return new Column(Objects.requireNonNull(columns.get(field.number), field.name), data);
  }

  @Override
  public NumericDocValues getNumeric(FieldInfo field) {
    throw onlyBinary();
  }

  @Override
  public SortedDocValues getSorted(FieldInfo field) {
    throw onlyBinary();
  }

  @Override
  public SortedNumericDocValues getSortedNumeric(FieldInfo field) {
    throw onlyBinary();
  }

  @Override
  public SortedSetDocValues getSortedSet(FieldInfo field) {
    throw onlyBinary();
  }

  @Override
  public DocValuesSkipper getSkipper(FieldInfo field) {
    throw onlyBinary();
  }

  @Override
  public void checkIntegrity() throws IOException {
    CodecUtil.checksumEntireFile(data.sequentialCursor());
  }

  @Override
  public void close() throws IOException {
    data.close();
  }
}
