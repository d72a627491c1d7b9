package dev.winnow.indexing.filter;

import dev.winnow.indexing.filter.Key.Mark;
import java.io.IOException;
import java.time.Instant;
import java.util.Arrays;
import java.util.function.LongConsumer;
import org.apache.lucene.index.LeafReader;
import org.apache.lucene.index.PointValues;
import org.apache.lucene.index.PointValues.Relation;
import org.apache.lucene.index.Terms;
import org.apache.lucene.util.Accountable;
import org.apache.lucene.util.FixedBitSet;
import org.apache.lucene.util.IOSupplier;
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

  private KeyNumbers(int size) {
    values = new double[size];
    Arrays.fill(values, NONE);
  }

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
    IOSupplier<KeyNumbers> derive =
        () -> {
          Key key = new Key(path);
          Terms field = Terms.getTerms(segment, MetadataFields.TERMS);
          SegmentTerms terms = new SegmentTerms(field, segment.maxDoc(), yieldOrAbort);
          int size = terms.has(key.term(Mark.EXISTS)) ? segment.maxDoc() : 0;
          reserve.accept((long) Double.BYTES * size);
          KeyNumbers numbers = new KeyNumbers(size);
          numbers.add(segment, key, false, terms.docsWith(key.term(Mark.NUMBER)), yieldOrAbort);
          if (withInstants) {
            numbers.add(segment, key, true, terms.docsWith(key.term(Mark.INSTANT)), yieldOrAbort);
            if (!terms.allHave(MetadataFields.ALL_INSTANTS_ARE_POINTS)) {
              terms.visitInstantsWithoutPoints(
                  key, (point, doc) -> numbers.offer(doc, point, true));
            }
          }
          return numbers;
        };
    Question question = new Question(path, withInstants);
    return FilterCache.shared().derived(segment, question, KeyNumbers.class, derive);
  }

  /** The seconds since 1970 of a text that filters take as an instant, or else null. */
  public static @Nullable Double secondsOf(String text) {
    Instant instant = Instants.parse(text);
    return instant == null ? null : instant.getEpochSecond() + instant.getNano() / 1e9;
  }

  /** A point holds only a hash of its key, so it counts only in a document that is marked. */
  private void add(
      LeafReader segment, Key key, boolean instants, FixedBitSet marked, Runnable yieldOrAbort)
      throws IOException {
    PointValues points =
        segment.getPointValues(instants ? MetadataFields.INSTANTS : MetadataFields.NUMBERS);
    if (points == null) {
      return;
    }
    points.intersect(
        new PointsInRange(key, null, null, marked) {
          @Override
          public Relation compare(byte[] min, byte[] max) {
            yieldOrAbort.run();
            // Only a cell that crosses the range is visited with its values.
            Relation relation = super.compare(min, max);
            return relation == Relation.CELL_INSIDE_QUERY ? Relation.CELL_CROSSES_QUERY : relation;
          }

          @Override
          public void visit(int doc, byte[] point) {
            if (contains(point) && marked.get(doc)) {
              offer(doc, point, instants);
            }
          }
        });
  }

  private void offer(int doc, byte[] point, boolean isInstant) {
    values[doc] = Math.max(values[doc], Value.toDouble(point, Key.POINT_PREFIX_BYTES, isInstant));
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
