package dev.winnow.rerank.format;

import dev.winnow.rerank.internal.disk.PagedFile;
import dev.winnow.rerank.internal.segment.FieldLayout;
import dev.winnow.rerank.internal.segment.SegmentVectors;
import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import org.apache.lucene.codecs.CodecUtil;
import org.apache.lucene.codecs.KnnVectorsReader;
import org.apache.lucene.index.ByteVectorValues;
import org.apache.lucene.index.FieldInfo;
import org.apache.lucene.index.FieldInfos;
import org.apache.lucene.index.FloatVectorValues;
import org.apache.lucene.index.SegmentReadState;
import org.apache.lucene.index.VectorEncoding;
import org.apache.lucene.search.AcceptDocs;
import org.apache.lucene.search.KnnCollector;
import org.apache.lucene.store.IndexInput;
import org.apache.lucene.util.IOUtils;
import org.jspecify.annotations.Nullable;

/** Owns a segment's open files and its {@link SegmentVectors}. */
final class Winnow1VectorsReader extends KnnVectorsReader {
  private final FieldInfos fieldInfos;
  private final Map<String, SegmentVectors> fields = new HashMap<>();

  /** Newest first, which is the order to close them in. */
  private final Deque<Closeable> resources = new ArrayDeque<>();

  private final IndexInput originals;

  private final IndexInput index;
  private @Nullable KnnVectorsReader byteReader;

  Winnow1VectorsReader(SegmentReadState state) throws IOException {
    this.fieldInfos = state.fieldInfos;
    try {
      FieldEntry.Listing listing = FieldEntry.readAll(state);
      originals = open(SegmentFile.ORIGINALS, state);

      index = open(SegmentFile.INDEX, state);
      new PagedFile(index).verifyChecksum(); // it is about to be read whole anyway
      CodecUtil.retrieveChecksum(originals);
      for (FieldEntry entry : listing.entries()) {
        openField(entry);
      }
      if (listing.hasBytes()) {
        byteReader = SegmentFile.byteVectorFormat().fieldsReader(state);
        resources.push(byteReader);
      }
    } catch (Throwable t) {
      IOUtils.closeWhileHandlingException(resources);
      throw t;
    }
  }

  private IndexInput open(SegmentFile file, SegmentReadState state) throws IOException {
    IndexInput in =
        state.directory.openInput(file.name(state.segmentInfo, state.segmentSuffix), state.context);
    resources.push(in);
    file.checkHeader(in, state);
    return in;
  }

  private void openField(FieldEntry entry) throws IOException {
    FieldLayout layout = entry.layout();
    long checksumsStart = entry.originalsStart() + layout.originalBytes();
    SegmentVectors vectors =
        new SegmentVectors(
            layout,
            entry.field().getVectorSimilarityFunction(),
            new PagedFile(
                originals.slice("originals", entry.originalsStart(), layout.originalBytes())),
            originals.slice("checksums", checksumsStart, layout.checksumBytes()),
            index.slice("index", entry.indexStart(), layout.indexBytes()));
    resources.push(vectors);
    fields.put(entry.field().name, vectors);
  }

  @Override
  public void checkIntegrity() throws IOException {
    new PagedFile(originals).verifyChecksum();
    new PagedFile(index).verifyChecksum();
    if (byteReader != null) {
      byteReader.checkIntegrity();
    }
  }

  private FieldInfo require(String field, VectorEncoding encoding) {
    FieldInfo info = fieldInfos.fieldInfo(field);
    if (info == null || !info.hasVectorValues() || info.getVectorEncoding() != encoding) {
      throw new IllegalArgumentException("field \"" + field + "\" has no " + encoding + " vectors");
    }
    return info;
  }

  private KnnVectorsReader byteReader(String field) {
    require(field, VectorEncoding.BYTE);
    return Objects.requireNonNull(byteReader);
  }

  @Override
  public FloatVectorValues getFloatVectorValues(String field) {
    SegmentVectors vectors = fields.get(field);
    return vectors != null
        ? vectors.newValues()
        : new NoVectors(require(field, VectorEncoding.FLOAT32).getVectorDimension());
  }

  @Override
  public ByteVectorValues getByteVectorValues(String field) throws IOException {
    return byteReader(field).getByteVectorValues(field);
  }

  @Override
  public void search(String field, float[] target, KnnCollector collector, AcceptDocs acceptDocs)
      throws IOException {
    require(field, VectorEncoding.FLOAT32);
    SegmentVectors vectors = fields.get(field);
    if (vectors != null && collector.k() > 0) {
      CollectorSearch.run(vectors, target, collector, acceptDocs);
    }
  }

  @Override
  public void search(String field, byte[] target, KnnCollector collector, AcceptDocs acceptDocs)
      throws IOException {
    byteReader(field).search(field, target, collector, acceptDocs);
  }

  /** Under the stock format's keys for originals and for codes, which is what hosts look for. */
  @Override
  public Map<String, Long> getOffHeapByteSize(FieldInfo field) {
    if (field.getVectorEncoding() == VectorEncoding.BYTE) {
      return byteReader(field.name).getOffHeapByteSize(field);
    }
    SegmentVectors vectors = fields.get(field.name);
    return vectors == null
        ? Map.of()
        : Map.of("vec", vectors.layout().originalBytes(), "veq", vectors.layout().ramBytes());
  }

  @Override
  public void close() throws IOException {
    IOUtils.close(resources);
  }
}
