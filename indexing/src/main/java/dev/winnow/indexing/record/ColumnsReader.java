package dev.winnow.indexing.record;

import static dev.winnow.indexing.record.Winnow1ColumnsFormat.DATA_CODEC;
import static dev.winnow.indexing.record.Winnow1ColumnsFormat.DATA_EXTENSION;
import static dev.winnow.indexing.record.Winnow1ColumnsFormat.END_OF_COLUMNS;
import static dev.winnow.indexing.record.Winnow1ColumnsFormat.META_CODEC;
import static dev.winnow.indexing.record.Winnow1ColumnsFormat.META_EXTENSION;
import static dev.winnow.indexing.record.Winnow1ColumnsFormat.RESIDENT_BLOCK_BITS;
import static dev.winnow.indexing.record.Winnow1ColumnsFormat.VERSION;
import static dev.winnow.indexing.record.Winnow1ColumnsFormat.onlyBinary;

import dev.winnow.indexing.backward.Format1Columns;
import dev.winnow.rerank.read.RangeFile;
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
import org.apache.lucene.util.BytesRef;
import org.apache.lucene.util.IOUtils;
import org.apache.lucene.util.PagedBytes;
import org.apache.lucene.util.packed.PackedInts;
import org.apache.lucene.util.packed.PackedLongValues;
import org.jspecify.annotations.Nullable;

/**
 * One segment's columns. Opening it loads every offset and every resident value. The file of values
 * is mapped twice, because advice belongs to a mapping: a search's fault should read one page, and
 * a merge wants the kernel to read ahead. Thread-safe.
 */
final class ColumnsReader extends DocValuesProducer {
  private final Map<Integer, Column.Layout> columns = new HashMap<>();
  final RangeFile ranges;
  private final IndexInput sequential;
  private final IndexInput random;
  private final long dataLength;

  /** Reads the values instead, if the file is of the oldest version. */
  private final @Nullable Format1Columns backward;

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
    sequential = state.directory.openInput(name(state, DATA_EXTENSION), state.context);
    IndexInput second = null;
    try {
      second = state.directory.openInput(name(state, DATA_EXTENSION), state.context);
      ranges = new RangeFile(second);
    } catch (Throwable e) {
      IOUtils.closeWhileHandlingException(sequential, second);
      throw e;
    }
    random = second;
    backward =
        version == Format1Columns.VERSION
            ? new Format1Columns(() -> VerifiedInput.of(sequentialCursor()))
            : null;
  }

  /** Checks the header and the length of the file of values. */
  void checkDataFile(SegmentReadState state) throws IOException {
    IndexInput input = sequentialCursor();
    checkHeader(input, DATA_CODEC, state);
    CodecUtil.retrieveChecksum(input, dataLength);
  }

  private static String name(SegmentReadState state, String extension) {
    return IndexFileNames.segmentFileName(state.segmentInfo.name, state.segmentSuffix, extension);
  }

  private static int checkHeader(DataInput in, String codec, SegmentReadState state)
      throws IOException {
    return CodecUtil.checkIndexHeader(
        in, codec, Format1Columns.VERSION, VERSION, state.segmentInfo.getId(), state.segmentSuffix);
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
    return new Column(Objects.requireNonNull(columns.get(field.number), field.name), this);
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

  IndexInput sequentialCursor() {
    return sequential.clone();
  }

  /** The length of a value that takes this many bytes of the file. */
  int valueLength(int storedLength) {
    return storedLength == 0 || backward != null ? storedLength : storedLength - Integer.BYTES;
  }

  /** Fills {@code value} with a document's bytes, and verifies them. */
  void read(IndexInput cursor, long offset, int doc, BytesRef value) throws IOException {
    if (backward != null) {
      backward.read(offset, value.bytes, value.length);
      return;
    }
    cursor.seek(offset);
    cursor.readBytes(value.bytes, 0, value.length);
    if (cursor.readInt() != Winnow1ColumnsFormat.checksum(value, doc)) {
      throw new CorruptIndexException(
          "a record's text, metadata or token data fails its checksum", cursor);
    }
  }

  @Override
  public void checkIntegrity() throws IOException {
    CodecUtil.checksumEntireFile(sequentialCursor());
  }

  @Override
  public void close() throws IOException {
    IOUtils.close(sequential, random);
  }
}
