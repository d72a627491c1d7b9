package dev.winnow.rerank.format;

import dev.winnow.rerank.backward.Format1Field;
import dev.winnow.rerank.internal.disk.PagedFile;
import dev.winnow.rerank.internal.segment.FieldLayout;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.apache.lucene.index.CorruptIndexException;
import org.apache.lucene.index.FieldInfo;
import org.apache.lucene.index.SegmentReadState;
import org.apache.lucene.store.IndexInput;

/**
 * What a segment's metadata file lists. Each field has its number there, and then its kind.
 *
 * @param outdated the float fields, in place of {@code fields}, if the segment is of format 1
 * @param hasBytes whether there are also byte vectors, in the stock format's files
 */
record SegmentMeta(int version, List<Field> fields, List<Format1Field> outdated, boolean hasBytes) {
  /** Floats, of which a merge left none. */
  static final byte EMPTY = 0;

  /** Floats: two file offsets and a {@link FieldLayout} follow. */
  static final byte FLOATS = 1;

  /** Bytes, in the stock format's files. */
  static final byte BYTES = 2;

  /** Where the next field's number would be. */
  static final int NO_MORE_FIELDS = -1;

  /** A float field: where its parts of the other two files start, and what they hold. */
  record Field(FieldInfo info, long originalsStart, long indexStart, FieldLayout layout) {}

  static SegmentMeta read(SegmentReadState state) throws IOException {
    try (IndexInput meta = SegmentFile.META.open(state)) {
      int version =
          SegmentFile.META.checkHeader(meta, state, Format1Field.VERSION, SegmentFile.VERSION);
      new PagedFile(meta).verifyChecksum(); // first, because what the file says sizes allocations
      List<Field> fields = new ArrayList<>();
      List<Format1Field> outdated = new ArrayList<>();
      boolean hasBytes = false;
      for (int n = meta.readInt(); n != NO_MORE_FIELDS; n = meta.readInt()) {
        FieldInfo info = state.fieldInfos.fieldInfo(n);
        if (info == null) {
          throw new CorruptIndexException("no field has the number " + n, meta);
        }
        byte kind = meta.readByte();
        if (kind == FLOATS && version == Format1Field.VERSION) {
          outdated.add(Format1Field.read(meta, info));
        } else if (kind == FLOATS) {
          int maxDoc = state.segmentInfo.maxDoc();
          fields.add(
              new Field(
                  info,
                  meta.readLong(),
                  meta.readLong(),
                  FieldLayout.read(meta, version, info, maxDoc)));
        } else if (kind == BYTES) {
          hasBytes = true;
        } else if (kind != EMPTY) {
          throw new CorruptIndexException("unknown kind of vector field", meta);
        }
      }
      return new SegmentMeta(version, fields, outdated, hasBytes);
    }
  }
}
