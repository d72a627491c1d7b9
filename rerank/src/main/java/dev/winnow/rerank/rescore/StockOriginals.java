package dev.winnow.rerank.rescore;

import dev.winnow.rerank.internal.disk.Originals;
import dev.winnow.rerank.internal.disk.PagedFile;
import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.lucene.codecs.CompoundDirectory;
import org.apache.lucene.codecs.hnsw.DefaultFlatVectorScorer;
import org.apache.lucene.codecs.lucene95.HasIndexSlice;
import org.apache.lucene.codecs.lucene99.Lucene99FlatVectorsReader;
import org.apache.lucene.codecs.perfield.PerFieldKnnVectorsFormat;
import org.apache.lucene.index.FieldInfo;
import org.apache.lucene.index.FilterCodecReader;
import org.apache.lucene.index.FilterLeafReader;
import org.apache.lucene.index.FloatVectorValues;
import org.apache.lucene.index.IndexReader;
import org.apache.lucene.index.KnnVectorValues;
import org.apache.lucene.index.LeafReader;
import org.apache.lucene.index.SegmentInfo;
import org.apache.lucene.index.SegmentReadState;
import org.apache.lucene.index.SegmentReader;
import org.apache.lucene.index.SortingCodecReader;
import org.apache.lucene.search.DocIdSetIterator;
import org.apache.lucene.store.Directory;
import org.apache.lucene.store.IOContext;
import org.apache.lucene.store.IndexInput;
import org.apache.lucene.util.IOUtils;
import org.jspecify.annotations.Nullable;

/**
 * Finds the file behind a field in one of Lucene's own formats.
 *
 * <p>Since Lucene 9.9 they all keep their originals in the same flat file, but the quantized ones
 * hide it and drop prefetch requests. So the file is opened a second time, which also leaves the
 * host's read advice alone. It is closed with the segment.
 */
final class StockOriginals {
  private record Key(IndexReader.CacheKey segment, String field) {}

  /** A null file records that there is none to be had. */
  private record Opened(@Nullable PagedFile file, List<Closeable> resources) {}

  private static final Map<Key, Opened> OPENED = new ConcurrentHashMap<>();

  private StockOriginals() {}

  /** The field's originals, without a file if they are kept in some other way. */
  static @Nullable Originals of(LeafReader reader, FieldInfo field) throws IOException {
    FloatVectorValues values = reader.getFloatVectorValues(field.name);
    if (values == null || values.size() == 0) {
      return null;
    }
    LeafReader inner = FilterLeafReader.unwrap(reader);
    if (inner instanceof FilterCodecReader filtered) {
      inner = FilterCodecReader.unwrap(filtered);
    }
    if (!(inner instanceof SegmentReader segment) || reader instanceof SortingCodecReader) {
      return byIteration(values, reader.maxDoc());
    }
    Key key = new Key(segment.getCoreCacheHelper().getKey(), field.name);
    PagedFile file = OPENED.computeIfAbsent(key, _ -> open(segment, key)).file;
    long expectedBytes = (long) values.size() * values.dimension() * Float.BYTES;
    return Originals.byOrdinal(
        values, file != null && file.length() == expectedBytes ? file : null);
  }

  /** A view that reorders or joins segments maps docs to ordinals only through its iterator. */
  private static Originals byIteration(FloatVectorValues values, int maxDoc) throws IOException {
    int[] docToOrd = new int[maxDoc];
    int[] ordToDoc = new int[values.size()];
    Arrays.fill(docToOrd, -1);
    KnnVectorValues.DocIndexIterator iterator = values.iterator();
    while (iterator.nextDoc() != DocIdSetIterator.NO_MORE_DOCS) {
      docToOrd[iterator.docID()] = iterator.index();
      ordToDoc[iterator.index()] = iterator.docID();
    }
    return new Originals(
        values, null, Float.BYTES, null, doc -> docToOrd[doc], ord -> ordToDoc[ord]);
  }

  private static Opened open(SegmentReader segment, Key key) {
    List<Closeable> resources = new ArrayList<>();
    PagedFile file;
    try {
      IndexInput vectors = openVectors(segment, key.field, resources);
      file = vectors == null ? null : new PagedFile(vectors);
    } catch (IOException | IllegalArgumentException e) {
      // An older or foreign layout, or files that a merge has deleted under an open reader. The
      // segment's own reader still works, and reports real damage itself.
      file = null;
    }
    segment
        .getCoreCacheHelper()
        .addClosedListener(
            _ -> IOUtils.close(Objects.requireNonNull(OPENED.remove(key)).resources.reversed()));
    return new Opened(file, resources);
  }

  private static @Nullable IndexInput openVectors(
      SegmentReader segment, String field, List<Closeable> resources) throws IOException {
    SegmentInfo info = segment.getSegmentInfo().info;
    Directory directory = info.dir;
    if (info.getUseCompoundFile()) {
      CompoundDirectory compound =
          info.getCodec().compoundFormat().getCompoundReader(directory, info);
      resources.add(compound);
      directory = compound;
    }
    FieldInfo fieldInfo = segment.getFieldInfos().fieldInfo(field);
    String format = fieldInfo.getAttribute(PerFieldKnnVectorsFormat.PER_FIELD_FORMAT_KEY);
    String number = fieldInfo.getAttribute(PerFieldKnnVectorsFormat.PER_FIELD_SUFFIX_KEY);
    String suffix = format == null ? "" : format + "_" + number;
    Lucene99FlatVectorsReader flat =
        new Lucene99FlatVectorsReader(
            new SegmentReadState(
                directory, info, segment.getFieldInfos(), IOContext.DEFAULT, suffix),
            DefaultFlatVectorScorer.INSTANCE);
    resources.add(flat);
    return flat.getFloatVectorValues(field) instanceof HasIndexSlice values
        ? values.getSlice()
        : null;
  }
}
