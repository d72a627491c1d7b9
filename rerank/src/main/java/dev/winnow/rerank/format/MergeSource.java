package dev.winnow.rerank.format;

import dev.winnow.rerank.internal.disk.Originals;
import dev.winnow.rerank.internal.graph.VectorSource;
import dev.winnow.rerank.internal.segment.SegmentVectors;
import dev.winnow.rerank.os.ReadAhead;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.apache.lucene.codecs.KnnVectorsReader;
import org.apache.lucene.index.FieldInfo;
import org.apache.lucene.index.FloatVectorValues;
import org.apache.lucene.index.KnnVectorValues;
import org.apache.lucene.index.MergeState;
import org.apache.lucene.search.DocIdSetIterator;
import org.apache.lucene.util.ArrayUtil;

/**
 * The live vectors of the segments being merged, in any format, each segment's in file order. The
 * kernel cannot foresee the order of the reads, so they are prefetched here.
 */
final class MergeSource implements VectorSource {
  private final List<Originals> segments = new ArrayList<>();
  private final int[] firstIds;
  private final int dimensions;
  private int[] slots = new int[0];
  private int[] docs = new int[0];
  private int size;

  MergeSource(FieldInfo field, MergeState state) throws IOException {
    this.dimensions = field.getVectorDimension();
    this.firstIds = new int[state.knnVectorsReaders.length];
    for (int i = 0; i < firstIds.length; i++) {
      FieldInfo own = state.fieldInfos[i].fieldInfo(field.name);
      KnnVectorsReader reader = state.knnVectorsReaders[i];
      if (reader != null && own != null && own.hasVectorValues()) {
        FloatVectorValues values = reader.getFloatVectorValues(field.name);
        if (values != null) {
          add(values, state.docMaps[i]);
        }
      }
    }
  }

  private void add(FloatVectorValues values, MergeState.DocMap docMap) throws IOException {
    SegmentVectors ours = SegmentVectors.of(values);
    Originals originals = ours == null ? Originals.byOrdinal(values, null) : ours.newOriginals();
    int firstId = size;
    if (ours == null) {
      // Not every foreign view can map an ordinal to its doc, but all can iterate.
      KnnVectorValues.DocIndexIterator iterator = values.iterator();
      while (iterator.nextDoc() != DocIdSetIterator.NO_MORE_DOCS) {
        append(iterator.index(), docMap.get(iterator.docID()));
      }
    } else {
      for (int slot = 0; slot < originals.size(); slot++) {
        append(slot, docMap.get(originals.doc(slot)));
      }
    }
    if (size > firstId) {
      firstIds[segments.size()] = firstId;
      segments.add(originals);
    }
  }

  private void append(int slot, int newDoc) {
    if (newDoc >= 0) {
      slots = ArrayUtil.grow(slots, size + 1);
      docs = ArrayUtil.grow(docs, size + 1);
      slots[size] = slot;
      docs[size++] = newDoc;
    }
  }

  private Originals segmentOf(int id) {
    int found = Arrays.binarySearch(firstIds, 0, segments.size(), id);
    return segments.get(found >= 0 ? found : -2 - found);
  }

  @Override
  public int size() {
    return size;
  }

  @Override
  public int doc(int id) {
    return docs[id];
  }

  @Override
  public List<float[]> read(int[] ids, int from, int to) throws IOException {
    // The last call has mostly asked for these already, and asking again for cached pages is cheap.
    willRead(ids, from, (int) Math.min(ids.length, 2L * to - from));
    List<float[]> vectors = new ArrayList<>(to - from);
    for (int i = from; i < to; i++) {
      vectors.add(segmentOf(ids[i]).read(slots[ids[i]], new float[dimensions]));
    }
    return vectors;
  }

  @SuppressWarnings("ReferenceEquality")
  private void willRead(int[] ids, int from, int to) throws IOException {
    int[] sorted = Arrays.copyOfRange(ids, from, to);
    Arrays.sort(sorted);
    try (ReadAhead batch = new ReadAhead()) {
      int next = 0;
      while (next < sorted.length) {
        Originals segment = segmentOf(sorted[next]);
        int start = slots[sorted[next++]];
        int end = start + 1;
        while (next < sorted.length
            && slots[sorted[next]] == end
            && segmentOf(sorted[next]) == segment) {
          next++;
          end++;
        }
        segment.willNeed(start, end, batch);
      }
    }
  }
}
