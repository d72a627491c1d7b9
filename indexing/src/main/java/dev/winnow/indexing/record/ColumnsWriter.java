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
import java.util.Set;
import org.apache.lucene.codecs.CodecUtil;
import org.apache.lucene.codecs.DocValuesConsumer;
import org.apache.lucene.codecs.DocValuesProducer;
import org.apache.lucene.index.BinaryDocValues;
import org.apache.lucene.index.FieldInfo;
import org.apache.lucene.index.IndexFileNames;
import org.apache.lucene.index.SegmentWriteState;
import org.apache.lucene.store.IndexOutput;
import org.apache.lucene.util.BytesRef;
import org.apache.lucene.util.IOUtils;

/** Writes one segment's columns, for a flush or a merge. */
final class ColumnsWriter extends DocValuesConsumer {
  private final Set<String> residentFields;
  private final int maxDoc;
  private final IndexOutput meta;
  private final IndexOutput data;
  private boolean closed;

  ColumnsWriter(SegmentWriteState state, Set<String> residentFields) throws IOException {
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
        data.writeInt(Winnow1ColumnsFormat.checksum(value, doc));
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
