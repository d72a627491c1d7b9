package dev.winnow.indexing.record;

import java.io.IOException;
import java.util.Set;
import java.util.zip.CRC32C;
import org.apache.lucene.codecs.CodecUtil;
import org.apache.lucene.codecs.DocValuesConsumer;
import org.apache.lucene.codecs.DocValuesFormat;
import org.apache.lucene.codecs.DocValuesProducer;
import org.apache.lucene.index.BinaryDocValues;
import org.apache.lucene.index.CorruptIndexException;
import org.apache.lucene.index.FieldInfo;
import org.apache.lucene.index.FieldInfos;
import org.apache.lucene.index.IndexFileNames;
import org.apache.lucene.index.SegmentInfo;
import org.apache.lucene.index.SegmentReadState;
import org.apache.lucene.index.SegmentWriteState;
import org.apache.lucene.store.Directory;
import org.apache.lucene.store.IOContext;
import org.apache.lucene.store.IndexOutput;
import org.apache.lucene.util.BytesRef;
import org.apache.lucene.util.IOUtils;

/**
 * Binary doc values whose place on disk is known without reading the disk.
 *
 * <p>Lucene's stored fields make a hit cost a compressed block of many pages, and its prefetch
 * stops issuing advice while pages seem cached. Here values lie uncompressed in document order and
 * their offsets are kept in RAM, so a hit costs the pages of its own bytes and all the hits' pages
 * can be requested at once. A <i>resident</i> column keeps its values in RAM as well.
 *
 * <pre>
 *   .wcm  header, column..., int -1, long length of .wcd, footer    read whole and checksummed
 *         column = int field number, byte resident, long start in .wcd,
 *                  for each document: vint length [, the value, if resident]
 *   .wcd  header, the values of the other columns, footer
 *         value = its bytes, int CRC-32C of those XOR the document's number
 * </pre>
 *
 * The length in {@code .wcm} includes that checksum.
 *
 * <p>An empty value and no value are the same thing. Other kinds of doc values are not supported.
 */
public final class Winnow1ColumnsFormat extends DocValuesFormat {
  static final String META_CODEC = "Winnow1ColumnsMeta";
  static final String DATA_CODEC = "Winnow1ColumnsData";
  static final String META_EXTENSION = "wcm";
  static final String DATA_EXTENSION = "wcd";
  static final int VERSION = 2;
  static final int END_OF_COLUMNS = -1;

  /** Resident values are kept in blocks of 2 to this power bytes, and none may be longer. */
  static final int RESIDENT_BLOCK_BITS = 14;

  private final Set<String> residentFields;

  /** For reading: each segment says which of its columns are resident. */
  public Winnow1ColumnsFormat() {
    this(Set.of());
  }

  /** Writes the named fields as resident columns. */
  Winnow1ColumnsFormat(Set<String> residentFields) {
    super("Winnow1Columns");
    this.residentFields = Set.copyOf(residentFields);
  }

  @Override
  public DocValuesConsumer fieldsConsumer(SegmentWriteState state) throws IOException {
    return new Writer(state, residentFields);
  }

  @Override
  public DocValuesProducer fieldsProducer(SegmentReadState state) throws IOException {
    ColumnsReader reader = new ColumnsReader(state);
    try {
      reader.checkDataFile(state);
      return reader;
    } catch (Throwable e) {
      IOUtils.closeWhileHandlingException(reader);
      throw e;
    }
  }

  /**
   * Opens a segment's columns even if the ends of its file of values are damaged or cut off.
   * Reading a value that cannot be verified throws, as it always does.
   */
  static DocValuesProducer openDamaged(Directory directory, SegmentInfo segment, FieldInfos fields)
      throws IOException {
    String meta =
        segment.files().stream()
            .filter(name -> IndexFileNames.matchesExtension(name, META_EXTENSION))
            .findFirst()
            .orElseThrow(() -> new CorruptIndexException("it has no columns", segment.name));
    String suffix = IndexFileNames.stripExtension(meta).substring(segment.name.length() + 1);
    return new ColumnsReader(
        new SegmentReadState(directory, segment, fields, IOContext.DEFAULT, suffix));
  }

  /** Covers the document too, so that another document's value does not pass. */
  static int checksum(BytesRef value, int doc) {
    CRC32C crc = new CRC32C();
    crc.update(value.bytes, value.offset, value.length);
    return (int) crc.getValue() ^ doc;
  }

  static UnsupportedOperationException onlyBinary() {
    return new UnsupportedOperationException("Winnow1Columns holds only binary doc values");
  }

  /** Writes one segment's columns, for a flush or a merge. */
  private static final class Writer extends DocValuesConsumer {
    private final Set<String> residentFields;
    private final int maxDoc;
    private final IndexOutput meta;
    private final IndexOutput data;
    private boolean closed;

    Writer(SegmentWriteState state, Set<String> residentFields) throws IOException {
      this.residentFields = residentFields;
      maxDoc = state.segmentInfo.maxDoc();
      meta = create(state, META_EXTENSION, META_CODEC);
      try {
        data = create(state, DATA_EXTENSION, DATA_CODEC);
      } catch (Throwable e) {
        IOUtils.closeWhileHandlingException(meta);
        throw e;
      }
    }

    private static IndexOutput create(SegmentWriteState state, String extension, String codec)
        throws IOException {
      String name =
          IndexFileNames.segmentFileName(state.segmentInfo.name, state.segmentSuffix, extension);
      IndexOutput out = state.directory.createOutput(name, state.context);
      try {
        CodecUtil.writeIndexHeader(
            out, codec, VERSION, state.segmentInfo.getId(), state.segmentSuffix);
        return out;
      } catch (Throwable e) {
        IOUtils.closeWhileHandlingException(out);
        throw e;
      }
    }

    @Override
    public void addBinaryField(FieldInfo field, DocValuesProducer producer) throws IOException {
      boolean resident = residentFields.contains(field.name);
      meta.writeInt(field.number);
      meta.writeByte((byte) (resident ? 1 : 0));
      meta.writeLong(data.getFilePointer());
      BinaryDocValues values = producer.getBinary(field);
      int next = values.nextDoc();
      for (int doc = 0; doc < maxDoc; doc++) {
        if (doc < next) {
          meta.writeVInt(0);
          continue;
        }
        BytesRef value = values.binaryValue();
        if (resident && value.length > 1 << RESIDENT_BLOCK_BITS) {
          throw new IllegalArgumentException(
              value.length + " bytes are too many for the resident column " + field.name);
        }
        if (resident || value.length == 0) {
          meta.writeVInt(value.length);
          meta.writeBytes(value.bytes, value.offset, value.length);
        } else {
          meta.writeVInt(value.length + Integer.BYTES);
          data.writeBytes(value.bytes, value.offset, value.length);
          data.writeInt(checksum(value, doc));
        }
        next = values.nextDoc();
      }
    }

    @Override
    public void addNumericField(FieldInfo field, DocValuesProducer producer) {
      throw onlyBinary();
    }

    @Override
    public void addSortedField(FieldInfo field, DocValuesProducer producer) {
      throw onlyBinary();
    }

    @Override
    public void addSortedNumericField(FieldInfo field, DocValuesProducer producer) {
      throw onlyBinary();
    }

    @Override
    public void addSortedSetField(FieldInfo field, DocValuesProducer producer) {
      throw onlyBinary();
    }

    @Override
    public void close() throws IOException {
      if (closed) {
        return;
      }
      closed = true;
      try (meta;
          data) {
        CodecUtil.writeFooter(data);
        meta.writeInt(END_OF_COLUMNS);
        meta.writeLong(data.getFilePointer());
        CodecUtil.writeFooter(meta);
      }
    }
  }
}
