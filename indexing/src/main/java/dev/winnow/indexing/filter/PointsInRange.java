package dev.winnow.indexing.filter;

import dev.winnow.indexing.filter.RecordFilter.Bound;
import java.io.IOException;
import java.util.Arrays;
import org.apache.lucene.index.PointValues.IntersectVisitor;
import org.apache.lucene.index.PointValues.Relation;
import org.apache.lucene.search.DocIdSetIterator;
import org.apache.lucene.util.FixedBitSet;
import org.apache.lucene.util.IntsRef;
import org.jspecify.annotations.Nullable;

/** Sets the bit of each document that has a point of one key between two bounds. */
class PointsInRange implements IntersectVisitor {
  private final byte[] lowest;
  private final byte[] highest;
  private final boolean withLowest;
  private final boolean withHighest;
  private final FixedBitSet docs;

  PointsInRange(Key key, @Nullable Bound lower, @Nullable Bound upper, FixedBitSet docs) {
    lowest = lower == null ? key.lowestPoint() : key.point(lower.value());
    highest = upper == null ? key.highestPoint() : key.point(upper.value());
    withLowest = lower == null || lower.inclusive();
    withHighest = upper == null || upper.inclusive();
    this.docs = docs;
  }

  @Override
  public Relation compare(byte[] min, byte[] max) {
    if (isBelow(max) || isAbove(min)) {
      return Relation.CELL_OUTSIDE_QUERY;
    }
    return isBelow(min) || isAbove(max) ? Relation.CELL_CROSSES_QUERY : Relation.CELL_INSIDE_QUERY;
  }

  @Override
  public void visit(int doc) {
    docs.set(doc);
  }

  @Override
  public void visit(DocIdSetIterator inside) throws IOException {
    docs.or(inside);
  }

  @Override
  public void visit(IntsRef inside) {
    for (int i = 0; i < inside.length; i++) {
      docs.set(inside.ints[inside.offset + i]);
    }
  }

  @Override
  public void visit(int doc, byte[] point) {
    if (contains(point)) {
      docs.set(doc);
    }
  }

  boolean contains(byte[] point) {
    return !isBelow(point) && !isAbove(point);
  }

  private boolean isBelow(byte[] point) {
    int order = Arrays.compareUnsigned(point, 0, Key.POINT_BYTES, lowest, 0, Key.POINT_BYTES);
    return withLowest ? order < 0 : order <= 0;
  }

  private boolean isAbove(byte[] point) {
    int order = Arrays.compareUnsigned(point, 0, Key.POINT_BYTES, highest, 0, Key.POINT_BYTES);
    return withHighest ? order > 0 : order >= 0;
  }
}
