package dev.winnow.indexing.filter;

import dev.winnow.indexing.filter.Key.Mark;
import java.io.IOException;
import java.time.Instant;
import java.util.Arrays;
import java.util.function.LongConsumer;
import org.apache.lucene.index.LeafReader;
import org.apache.lucene.index.PointValues;
import org.apache.lucene.index.PointValues.IntersectVisitor;
import org.apache.lucene.index.PointValues.Relation;
import org.apache.lucene.index.Terms;
import org.apache.lucene.search.DocIdSetIterator;
import org.apache.lucene.util.Accountable;
import org.apache.lucene.util.FixedBitSet;
import org.apache.lucene.util.RamUsageEstimator;
import org.jspecify.annotations.Nullable;

/**
 * The largest number that each document of a segment has under one key. It is the key's points
 * turned around, so it needs nothing stored and no record is parsed. Immutable.
 */
public final class KeyNumbers implements Accountable {
  /** Stands for a document without a number. */
  public static final double NONE = Double.NEGATIVE_INFINITY;

  private record Question(String path, boolean withInstants) {}

  private final double[] values;

  /**
   * The numbers, from the {@link FilterCache} if they are there.
   *
   * @param withInstants whether instants count too, as seconds since 1970
   * @param reserve told the bytes of heap that it takes to work them out
   */
  public static KeyNumbers of(
      LeafReader segment,
      String path,
      boolean withInstants,
      LongConsumer reserve,
      Runnable yieldOrAbort)
      throws IOException {
    return FilterCache.shared()
        .derived(
            segment,
            new Question(path, withInstants),
            KeyNumbers.class,
            () -> new KeyNumbers(segment, new Key(path), withInstants, reserve, yieldOrAbort));
  }

  private KeyNumbers(
      LeafReader segment,
      Key key,
      boolean withInstants,
      LongConsumer reserve,
      Runnable yieldOrAbort)
      throws IOException {
    Terms field = Terms.getTerms(segment, MetadataFields.TERMS);
    SegmentTerms terms = new SegmentTerms(field, segment.maxDoc(), yieldOrAbort);
    int size = terms.has(key.term(Mark.EXISTS)) ? segment.maxDoc() : 0;
    reserve.accept((long) Double.BYTES * size);
    values = new double[size];
    Arrays.fill(values, NONE);
    if (size == 0) {
      return;
    }
    addPoints(segment, key, false, terms.docsWith(key.term(Mark.NUMBER)), yieldOrAbort);
    if (withInstants) {
      addPoints(segment, key, true, terms.docsWith(key.term(Mark.INSTANT)), yieldOrAbort);
      if (!terms.allHave(MetadataFields.ALL_INSTANTS_ARE_POINTS)) {
        terms.visitInstantsWithoutPoints(
            key,
            (instant, docs) -> {
              while (docs.nextDoc() != DocIdSetIterator.NO_MORE_DOCS) {
                offer(docs.docID(), seconds(instant));
              }
            });
      }
    }
  }

  /** The seconds since 1970 of a text that filters take as an instant, or else null. */
  public static @Nullable Double secondsOf(String text) {
    Instant instant = Instants.parse(text);
    return instant == null ? null : seconds(instant);
  }

  private static double seconds(Instant instant) {
    return instant.getEpochSecond() + instant.getNano() / 1e9;
  }

  /** A point holds only a hash of its key, so it counts only in a document that is marked. */
  private void addPoints(
      LeafReader segment, Key key, boolean instants, FixedBitSet marked, Runnable yieldOrAbort)
      throws IOException {
    PointValues points =
        segment.getPointValues(instants ? MetadataFields.INSTANTS : MetadataFields.NUMBERS);
    if (points == null) {
      return;
    }
    PointsInRange ofKey = new PointsInRange(key, null, null, marked);
    points.intersect(
        new IntersectVisitor() {
          @Override
          public Relation compare(byte[] min, byte[] max) {
            yieldOrAbort.run();
            // Only a cell that crosses the range is visited with its values.
            return ofKey.compare(min, max) == Relation.CELL_OUTSIDE_QUERY
                ? Relation.CELL_OUTSIDE_QUERY
                : Relation.CELL_CROSSES_QUERY;
          }

          @Override
          public void visit(int doc) {
            throw new IllegalStateException("no cell is said to lie inside the range");
          }

          @Override
          public void visit(int doc, byte[] point) {
            if (ofKey.contains(point) && marked.get(doc)) {
              offer(doc, Value.toDouble(point, Key.POINT_PREFIX_BYTES, instants));
            }
          }
        });
  }

  private void offer(int doc, double value) {
    values[doc] = Math.max(values[doc], value);
  }

  /** A document's number, or {@link #NONE}. */
  public double get(int doc) {
    return values.length == 0 ? NONE : values[doc];
  }

  @Override
  public long ramBytesUsed() {
    return RamUsageEstimator.sizeOf(values);
  }
}
