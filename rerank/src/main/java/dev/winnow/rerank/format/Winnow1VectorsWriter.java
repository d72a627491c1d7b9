package dev.winnow.rerank.format;

import dev.winnow.rerank.internal.graph.BuildThreads;
import dev.winnow.rerank.internal.graph.VectorSource;
import dev.winnow.rerank.internal.segment.FieldLayout;
import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.apache.lucene.codecs.CodecUtil;
import org.apache.lucene.codecs.KnnFieldVectorsWriter;
import org.apache.lucene.codecs.KnnVectorsWriter;
import org.apache.lucene.index.FieldInfo;
import org.apache.lucene.index.MergeState;
import org.apache.lucene.index.SegmentWriteState;
import org.apache.lucene.index.Sorter;
import org.apache.lucene.index.VectorEncoding;
import org.apache.lucene.store.IndexOutput;
import org.apache.lucene.util.IORunnable;
import org.apache.lucene.util.IOUtils;
import org.jspecify.annotations.Nullable;

/** Owns a new segment's files, and hands each field to a {@link FieldWriter}. */
final class Winnow1VectorsWriter extends KnnVectorsWriter {
  private final SegmentWriteState state;
  private final BuildSettings settings;
  private final List<Closeable> resources = new ArrayList<>();
  private final List<FieldBuffer> buffers = new ArrayList<>();
  private final IndexOutput meta;
  private final IndexOutput originals;
  private final IndexOutput index;
  private @Nullable KnnVectorsWriter byteWriter;

  Winnow1VectorsWriter(SegmentWriteState state, BuildSettings settings) throws IOException {
    this.state = state;
    this.settings = settings;
    try {
      meta = create(SegmentFile.META);
      originals = create(SegmentFile.ORIGINALS);
      index = create(SegmentFile.INDEX);
    } catch (Throwable t) {
      IOUtils.closeWhileHandlingException(resources);
      throw t;
    }
  }

  private IndexOutput create(SegmentFile file) throws IOException {
    IndexOutput out =
        state.directory.createOutput(
            file.name(state.segmentInfo, state.segmentSuffix), state.context);
    resources.add(out);
    file.writeHeader(out, state);
    return out;
  }

  /** Notes that {@code field} is the stock format's, and returns that format's writer. */
  private KnnVectorsWriter handOver(FieldInfo field) throws IOException {
    beginField(field, FieldKind.BYTES);
    if (byteWriter == null) {
      byteWriter = SegmentFile.byteVectorFormat().fieldsWriter(state);
      resources.add(byteWriter);
    }
    return byteWriter;
  }

  private void beginField(FieldInfo field, FieldKind kind) throws IOException {
    meta.writeInt(field.number);
    kind.write(meta);
  }

  @Override
  public KnnFieldVectorsWriter<?> addField(FieldInfo field) throws IOException {
    if (field.getVectorEncoding() != VectorEncoding.FLOAT32) {
      return handOver(field).addField(field);
    }
    FieldBuffer buffer = new FieldBuffer(field, settings.precision());
    buffers.add(buffer);
    return buffer;
  }

  @Override
  public void flush(int maxDoc, Sorter.@Nullable DocMap sortMap) throws IOException {
    for (FieldBuffer buffer : buffers) {
      write(buffer.field(), buffer.asSource(sortMap), maxDoc, new BuildThreads(null, () -> {}));
    }
    if (byteWriter != null) {
      byteWriter.flush(maxDoc, sortMap);
    }
  }

  @Override
  public @Nullable IORunnable mergeOneField(FieldInfo field, MergeState merge) throws IOException {
    if (field.getVectorEncoding() != VectorEncoding.FLOAT32) {
      return handOver(field).mergeOneField(field, merge);
    }
    BuildThreads workers = new BuildThreads(merge.intraMergeTaskExecutor, merge::checkAborted);
    write(field, new MergeSource(field, merge), merge.segmentInfo.maxDoc(), workers);
    return null;
  }

  private void write(FieldInfo field, VectorSource source, int maxDoc, BuildThreads workers)
      throws IOException {
    if (source.size() == 0) {
      beginField(field, FieldKind.EMPTY);
      return;
    }
    beginField(field, FieldKind.FLOATS);
    meta.writeLong(originals.alignFilePointer(SegmentFile.PAGE_ALIGNMENT));
    meta.writeLong(index.alignFilePointer(FieldLayout.SECTION_ALIGNMENT));
    new FieldWriter(state, settings, field, source, workers)
        .write(maxDoc, originals, index)
        .write(meta);
  }

  @Override
  public void finish() throws IOException {
    meta.writeInt(SegmentFile.NO_MORE_FIELDS);
    CodecUtil.writeFooter(meta);
    CodecUtil.writeFooter(originals);
    CodecUtil.writeFooter(index);
    if (byteWriter != null) {
      byteWriter.finish();
    }
  }

  @Override
  public long ramBytesUsed() {
    long bytes = byteWriter == null ? 0 : byteWriter.ramBytesUsed();
    for (FieldBuffer buffer : buffers) {
      bytes += buffer.ramBytesUsed();
    }
    return bytes;
  }

  @Override
  public void close() throws IOException {
    IOUtils.close(resources);
  }
}
