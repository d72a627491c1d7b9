package dev.winnow.rerank.internal.disk;

import org.apache.lucene.index.FieldInfo;
import org.apache.lucene.index.LeafReader;
import org.apache.lucene.index.VectorEncoding;
import org.jspecify.annotations.Nullable;

/** Checks a query against the field that it is for. */
public final class VectorField {
  private VectorField() {}

  /**
   * The field's description, or null if {@code reader} has no vectors in it.
   *
   * @throws IllegalArgumentException if they are bytes, or not as long as {@code query}
   */
  public static @Nullable FieldInfo check(
      LeafReader reader, String field, float @Nullable [] query) {
    FieldInfo info = reader.getFieldInfos().fieldInfo(field);
    if (info == null || !info.hasVectorValues()) {
      return null;
    }
    if (info.getVectorEncoding() != VectorEncoding.FLOAT32) {
      throw new IllegalArgumentException("field \"" + field + "\" holds byte vectors, not floats");
    }
    if (query != null && query.length != info.getVectorDimension()) {
      throw new IllegalArgumentException(
          "the query has %d dimensions, but field \"%s\" has %d"
              .formatted(query.length, field, info.getVectorDimension()));
    }
    return info;
  }
}
