package dev.winnow.rerank.format;

import dev.winnow.rerank.backward.Format1Field;
import dev.winnow.rerank.backward.Format1Vectors;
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
import java.util.function.Supplier;
import org.apache.lucene.codecs.CodecUtil;
import org.apache.lucene.codecs.KnnVectorsReader;
import org.apache.lucene.index.ByteVectorValues;
import org.apache.lucene.index.FieldInfo;
import org.apache.lucene.index.FieldInfos;
import org.apache.lucene.index.FloatVectorValues;
import org.apache.lucene.index.SegmentReadState;
import org.apache.lucene.index.VectorEncoding;
import org.apache.lucene.search.AcceptDocs;
import org.apache.lucene.search.DocIdSetIterator;
import org.apache.lucene.search.KnnCollector;
import org.apache.lucene.search.VectorScorer;
import org.apache.lucene.store.IndexInput;
import org.apache.lucene.util.Bits;
import org.apache.lucene.util.IOUtils;
import org.jspecify.annotations.Nullable;

/** Owns a segment's open files and fields, in any version of the format. */
final class Winnow1VectorsReader extends KnnVectorsReader {
  private final FieldInfos fieldInfos;
  private final Map<String, Supplier<FloatVectorValues>> fields = new HashMap<>();

  /** Newest first, which is the order to close them in. */
  private final Deque<Closeable> resources = new ArrayDeque<>();

  private final IndexInput originals;
  private final IndexInput index;
  private @Nullable KnnVectorsReader byteReader;

  Winnow1VectorsReader(SegmentReadState state) throws IOException {
    this.fieldInfos = state.fieldInfos;
    try {
      SegmentMeta meta = SegmentMeta.read(state);
      originals = open(SegmentFile.ORIGINALS, state, meta.version());
      index = open(SegmentFile.INDEX, state, meta.version());
      new PagedFile(index).verifyChecksum(); // it is about to be read whole anyway
      CodecUtil.retrieveChecksum(originals);
      for (SegmentMeta.Field entry : meta.fields()) {
        openField(entry);
      }
      for (Format1Field field : meta.outdated()) {
        fields.put(field.info().name, new Format1Vectors(field, originals, index)::newValues);
      }
      if (meta.hasBytes()) {
        byteReader = SegmentFile.byteVectorFormat().fieldsReader(state);
        resources.push(byteReader);
      }
    } catch (Throwable t) {
      IOUtils.closeWhileHandlingException(resources);
      throw t;
    }
  }

  private IndexInput open(SegmentFile file, SegmentReadState state, int version)
      throws IOException {
    IndexInput in = file.open(state);
    resources.push(in);
    file.checkHeader(in, state, version, version);
    return in;
  }

  private void openField(SegmentMeta.Field entry) throws IOException {
    FieldLayout layout = entry.layout();
    long checksumsStart = entry.originalsStart() + layout.originalBytes();
    SegmentVectors vectors =
        new SegmentVectors(
            layout,
            entry.info().getVectorSimilarityFunction(),
            new PagedFile(
                originals.slice("originals", entry.originalsStart(), layout.originalBytes())),
            originals.slice("checksums", checksumsStart, layout.checksumBytes()),
            index.slice("index", entry.indexStart(), layout.indexBytes()));
    resources.push(vectors);
    fields.put(entry.info().name, vectors::newValues);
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
    Supplier<FloatVectorValues> values = fields.get(field);
    return values != null
        ? values.get()
        : new NoVectors(require(field, VectorEncoding.FLOAT32).getVectorDimension());
  }

  @Override
  public ByteVectorValues getByteVectorValues(String field) throws IOException {
    return byteReader(field).getByteVectorValues(field);
  }

  @Override
  public void search(String field, float[] target, KnnCollector collector, AcceptDocs acceptDocs)
      throws IOException {
    FloatVectorValues values = getFloatVectorValues(field);
    if (values.size() == 0 || collector.k() == 0) {
      return;
    }
    SegmentVectors vectors = SegmentVectors.of(values);
    if (vectors != null) {
      CollectorSearch.run(vectors, target, collector, acceptDocs);
      return;
    }
    // An outdated field has no codes to search, so all of its vectors are scored.
    VectorScorer scorer = values.scorer(target);
    Bits accepted = acceptDocs.bits();
    DocIdSetIterator docs = scorer.iterator();
    for (int doc = docs.nextDoc(); doc != DocIdSetIterator.NO_MORE_DOCS; doc = docs.nextDoc()) {
      if (accepted == null || accepted.get(doc)) {
        collector.collect(doc, scorer.score());
      }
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
    Supplier<FloatVectorValues> values = fields.get(field.name);
    SegmentVectors vectors = values == null ? null : SegmentVectors.of(values.get());
    return vectors == null
        ? Map.of()
        : Map.of("vec", vectors.layout().originalBytes(), "veq", vectors.layout().ramBytes());
  }

  @Override
  public void close() throws IOException {
    IOUtils.close(resources);
  }
}
