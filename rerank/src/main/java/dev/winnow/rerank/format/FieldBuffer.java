package dev.winnow.rerank.format;

import dev.winnow.rerank.internal.graph.VectorSource;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.apache.lucene.codecs.KnnFieldVectorsWriter;
import org.apache.lucene.index.FieldInfo;
import org.apache.lucene.index.Sorter;
import org.apache.lucene.util.ArrayUtil;
import org.apache.lucene.util.RamUsageEstimator;
import org.jspecify.annotations.Nullable;

/** A field's vectors, on the heap until the segment is flushed. */
final class FieldBuffer extends KnnFieldVectorsWriter<float[]> {
  private final FieldInfo field;
  private final Precision precision;
  private final List<float[]> vectors = new ArrayList<>();
  private int[] docs = new int[0];

  FieldBuffer(FieldInfo field, Precision precision) {
    this.precision = precision;
    this.field = field;
  }

  FieldInfo field() {
    return field;
  }

  @Override
  public void addValue(int doc, float[] vector) {
    int count = vectors.size();
    if (count > 0 && docs[count - 1] == doc) {
      throw new IllegalArgumentException(
          "VectorValuesField \""
              + field.name
              + "\" appears more than once in this document (only one value is allowed per field)");
    }
    float[] stored = precision == Precision.FLOAT32 ? copyValue(vector) : precision.round(vector);
    docs = ArrayUtil.grow(docs, count + 1);
    docs[count] = doc;
    vectors.add(stored);
  }

  @Override
  public float[] copyValue(float[] vector) {
    return vector.clone();
  }

  @Override
  public long ramBytesUsed() {
    long each =
        RamUsageEstimator.NUM_BYTES_OBJECT_REF
            + RamUsageEstimator.alignObjectSize(
                RamUsageEstimator.NUM_BYTES_ARRAY_HEADER
                    + (long) field.getVectorDimension() * Float.BYTES);
    return RamUsageEstimator.sizeOf(docs) + vectors.size() * each;
  }

  VectorSource asSource(Sorter.@Nullable DocMap sortMap) {
    return new VectorSource() {
      @Override
      public int size() {
        return vectors.size();
      }

      @Override
      public int doc(int id) {
        return sortMap == null ? docs[id] : sortMap.oldToNew(docs[id]);
      }

      @Override
      public List<float[]> read(int[] ids, int from, int to) {
        return Arrays.stream(ids, from, to).mapToObj(vectors::get).toList();
      }
    };
  }
}
