package dev.winnow.rerank.format;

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
 * A float field in the metadata file: where its parts of the other two files start, and what they
 * hold.
 */
record FieldEntry(FieldInfo field, long originalsStart, long indexStart, FieldLayout layout) {
  /**
   * What a metadata file lists.
   *
   * @param hasBytes whether there are also byte vectors, in the stock format's files
   */
  record Listing(List<FieldEntry> entries, boolean hasBytes) {}

  /** Verifies and reads a segment's metadata file. */
  static Listing readAll(SegmentReadState state) throws IOException {
    String name = SegmentFile.META.name(state.segmentInfo, state.segmentSuffix);
    try (IndexInput meta = state.directory.openInput(name, state.context)) {
      // First, because what the file says sizes allocations.
      SegmentFile.META.checkHeader(meta, state);
      new PagedFile(meta).verifyChecksum();
      List<FieldEntry> entries = new ArrayList<>();
      boolean hasBytes = false;
      for (int n = meta.readInt(); n != SegmentFile.NO_MORE_FIELDS; n = meta.readInt()) {
        FieldInfo field = state.fieldInfos.fieldInfo(n);
        if (field == null) {
          throw new CorruptIndexException("no field has the number " + n, meta);
        }
        FieldKind kind = FieldKind.read(meta);
        hasBytes |= kind == FieldKind.BYTES;
        if (kind == FieldKind.FLOATS) {
          entries.add(
              new FieldEntry(
                  field,
                  meta.readLong(),
                  meta.readLong(),
                  FieldLayout.read(meta, field, state.segmentInfo.maxDoc())));
        }
      }
      return new Listing(entries, hasBytes);
    }
  }
}
