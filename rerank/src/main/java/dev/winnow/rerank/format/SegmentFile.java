package dev.winnow.rerank.format;

import java.io.IOException;
import org.apache.lucene.codecs.CodecUtil;
import org.apache.lucene.codecs.KnnVectorsFormat;
import org.apache.lucene.index.IndexFileNames;
import org.apache.lucene.index.SegmentInfo;
import org.apache.lucene.index.SegmentReadState;
import org.apache.lucene.index.SegmentWriteState;
import org.apache.lucene.store.IndexInput;
import org.apache.lucene.store.IndexOutput;

/** The format's three files. Each has Lucene's index header, with a version, and its checksum. */
enum SegmentFile {
  META("wvm", "Winnow1Meta"),
  ORIGINALS("wvo", "Winnow1Originals"),
  INDEX("wvi", "Winnow1Index");

  static final int VERSION = 3;

  /** Fixed, so that the bytes written do not depend on the machine. */
  static final int PAGE_ALIGNMENT = 4096;

  final String extension;
  final String codec;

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
    CodecUtil.writeIndexHeader(out, codec, VERSION, state.segmentInfo.getId(), state.segmentSuffix);
  }

  IndexInput open(SegmentReadState state) throws IOException {
    return state.directory.openInput(name(state.segmentInfo, state.segmentSuffix), state.context);
  }

  /** Returns the file's version, which must be in the range given. */
  int checkHeader(IndexInput in, SegmentReadState state, int oldest, int newest)
      throws IOException {
    return CodecUtil.checkIndexHeader(
        in, codec, oldest, newest, state.segmentInfo.getId(), state.segmentSuffix);
  }
}
