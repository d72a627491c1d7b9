package dev.winnow.rerank.format;

import dev.winnow.rerank.backward.Format1VectorsReader;
import java.io.IOException;
import org.apache.lucene.codecs.CodecUtil;
import org.apache.lucene.codecs.KnnVectorsFormat;
import org.apache.lucene.index.IndexFileNames;
import org.apache.lucene.index.SegmentInfo;
import org.apache.lucene.index.SegmentReadState;
import org.apache.lucene.index.SegmentWriteState;
import org.apache.lucene.store.Directory;
import org.apache.lucene.store.IOContext;
import org.apache.lucene.store.IndexInput;
import org.apache.lucene.store.IndexOutput;

/** The format's three files. Each has Lucene's index header, with a version, and its checksum. */
enum SegmentFile {
  META("wvm", "Winnow1Meta"),
  ORIGINALS("wvo", "Winnow1Originals"),
  INDEX("wvi", "Winnow1Index");

  private static final int FIRST_VERSION = 2;
  private static final int CURRENT_VERSION = 2;

  /** In the metadata, where the next field's number would be. */
  static final int NO_MORE_FIELDS = -1;

  /** Fixed, so that the bytes written do not depend on the machine. */
  static final int PAGE_ALIGNMENT = 4096;

  final String extension;
  private final String codec;

  SegmentFile(String extension, String codec) {
    this.extension = extension;
    this.codec = codec;
  }

  /** The format that byte vectors are handed to. Segments depend on it, so it must not change. */
  static KnnVectorsFormat byteVectorFormat() {
    return KnnVectorsFormat.forName("Lucene99HnswVectorsFormat");
  }

  String name(SegmentInfo segment, String suffix) {
    return IndexFileNames.segmentFileName(segment.name, suffix, extension);
  }

  void writeHeader(IndexOutput out, SegmentWriteState state) throws IOException {
    CodecUtil.writeIndexHeader(
        out, codec, CURRENT_VERSION, state.segmentInfo.getId(), state.segmentSuffix);
  }

  void checkHeader(IndexInput in, SegmentReadState state) throws IOException {
    CodecUtil.checkIndexHeader(
        in, codec, FIRST_VERSION, CURRENT_VERSION, state.segmentInfo.getId(), state.segmentSuffix);
  }

  /** Whether the metadata file of this name is one that the {@code backward} package reads. */
  static boolean isOutdated(Directory directory, String metaName) throws IOException {
    try (IndexInput in = directory.openInput(metaName, IOContext.DEFAULT)) {
      return CodecUtil.checkHeader(in, META.codec, Format1VectorsReader.VERSION, CURRENT_VERSION)
          < FIRST_VERSION;
    }
  }

  static boolean isOutdated(SegmentReadState state) throws IOException {
    return isOutdated(state.directory, META.name(state.segmentInfo, state.segmentSuffix));
  }
}
