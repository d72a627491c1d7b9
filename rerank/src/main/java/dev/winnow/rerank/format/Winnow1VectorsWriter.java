package dev.winnow.rerank.format;

import dev.winnow.rerank.Metric;
import dev.winnow.rerank.internal.code.NoiseShaper;
import dev.winnow.rerank.internal.code.Quantizer;
import dev.winnow.rerank.internal.graph.Arrangement;
import dev.winnow.rerank.internal.graph.BuildThreads;
import dev.winnow.rerank.internal.graph.GraphBuilder;
import dev.winnow.rerank.internal.graph.PackedRows;
import dev.winnow.rerank.internal.graph.Sketcher;
import dev.winnow.rerank.internal.graph.VectorSource;
import dev.winnow.rerank.internal.segment.FieldLayout;
import java.io.Closeable;
import java.io.IOException;
import java.lang.foreign.Arena;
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
  private final Winnow1VectorsFormat format;
  private final List<Closeable> resources = new ArrayList<>();
  private final List<FieldBuffer> buffers = new ArrayList<>();
  private final IndexOutput meta;
  private final IndexOutput originals;
  private final IndexOutput index;
  private @Nullable KnnVectorsWriter byteWriter;

  Winnow1VectorsWriter(SegmentWriteState state, Winnow1VectorsFormat format) throws IOException {
    this.state = state;
    this.format = format;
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
    beginField(field, SegmentMeta.BYTES);
    if (byteWriter == null) {
      byteWriter = SegmentFile.byteVectorFormat().fieldsWriter(state);
      resources.add(byteWriter);
    }
    return byteWriter;
  }

  private void beginField(FieldInfo field, byte kind) throws IOException {
    meta.writeInt(field.number);
    meta.writeByte(kind);
  }

  @Override
  public KnnFieldVectorsWriter<?> addField(FieldInfo field) throws IOException {
    if (field.getVectorEncoding() != VectorEncoding.FLOAT32) {
      return handOver(field).addField(field);
    }
    FieldBuffer buffer = new FieldBuffer(field, format.precision);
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

  /**
   * Reads the vectors twice, once to arrange them and once to store them with their codes, and
   * never holds them all.
   */
  private void write(FieldInfo field, VectorSource source, int maxDoc, BuildThreads workers)
      throws IOException {
    if (source.size() == 0) {
      beginField(field, SegmentMeta.EMPTY);
      return;
    }
    beginField(field, SegmentMeta.FLOATS);
    meta.writeLong(originals.alignFilePointer(SegmentFile.PAGE_ALIGNMENT));
    meta.writeLong(index.alignFilePointer(FieldLayout.SECTION_ALIGNMENT));
    Metric metric = Metric.of(field.getVectorSimilarityFunction());
    int size = source.size();
    int dimensions = field.getVectorDimension();
    int valueBytes = format.precision == Precision.FLOAT16 ? Short.BYTES : Float.BYTES;
    int bits = format.bits != null ? format.bits : Winnow1VectorsFormat.defaultBits(dimensions);
    List<float[]> sample = Sketcher.sample(source, size, id -> id);
    Quantizer quantizer = Quantizer.train(metric, bits, sample);
    GraphBuilder builder =
        size < format.graphThreshold
            ? null
            : new GraphBuilder(format.maxConn, format.beamWidth, workers);
    try (Arena arena = workers.newArena()) {
      Arrangement slots;
      try (Sketcher sketcher = new Sketcher(source, metric, state, workers)) {
        slots = Arrangement.of(size, sketcher, builder, workers, arena);
      }
      FieldWriter writer =
          new FieldWriter(
              source, slots, metric, dimensions * valueBytes, quantizer, workers, arena);
      NoiseShaper shaper = new ShaperSample(source, slots, metric, quantizer, workers).train();
      PackedRows.Size links = writer.write(sample, shaper, maxDoc, originals, index);
      new FieldLayout(
              metric,
              dimensions,
              valueBytes,
              size,
              maxDoc,
              quantizer,
              slots.cellStarts(),
              links,
              slots.copies(),
              shaper.errorShare())
          .write(meta);
    }
  }

  @Override
  public void finish() throws IOException {
    meta.writeInt(SegmentMeta.NO_MORE_FIELDS);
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
