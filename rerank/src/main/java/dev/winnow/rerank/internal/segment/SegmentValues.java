package dev.winnow.rerank.internal.segment;

import dev.winnow.rerank.internal.disk.ExactScorer;
import dev.winnow.rerank.internal.disk.Originals;
import dev.winnow.rerank.os.ReadAhead;
import java.io.IOException;
import java.util.Objects;
import java.util.stream.IntStream;
import org.apache.lucene.index.FloatVectorValues;
import org.apache.lucene.search.VectorScorer;
import org.jspecify.annotations.Nullable;

/** A field's originals as Lucene sees them: by ordinal, in doc order. */
final class SegmentValues extends FloatVectorValues {
  /** How far the disk is kept ahead of a caller who reads the ordinals one after another. */
  private static final int READ_AHEAD = 64;

  private final SegmentVectors vectors;
  private @Nullable Originals originals;
  private float @Nullable [] value;
  private int nextOrd;
  private int readInOrder;

  SegmentValues(SegmentVectors vectors) {
    this.vectors = vectors;
  }

  SegmentVectors vectors() {
    return vectors;
  }

  Originals originals() {
    if (originals == null) {
      originals =
          new Originals(
              this,
              vectors.originalsFile(),
              vectors.layout().shape().valueBytes(),
              vectors.guard(),
              vectors::docToSlot,
              vectors::slotToDoc);
    }
    return originals;
  }

  @Override
  public int dimension() {
    return vectors.layout().dimensions();
  }

  @Override
  public int size() {
    return vectors.layout().size();
  }

  @Override
  public int ordToDoc(int ord) {
    return vectors.ordToDoc(ord);
  }

  private int slot(int ord) {
    return vectors.docToSlot(ordToDoc(Objects.checkIndex(ord, size())));
  }

  @Override
  public float[] vectorValue(int ord) throws IOException {
    if (value == null) {
      value = new float[dimension()];
    }
    // Doc order is not slot order, so the kernel cannot see such a scan for what it is.
    readInOrder = ord == nextOrd ? readInOrder + 1 : 0;
    nextOrd = ord + 1;
    if (readInOrder % READ_AHEAD == READ_AHEAD / 8) {
      int[] ahead = IntStream.range(ord, ord + Math.min(size() - ord, READ_AHEAD)).toArray();
      prefetch(ahead, ahead.length);
    }
    originals().expectFault();
    return originals().read(slot(ord), value);
  }

  @Override
  public void prefetch(int[] ords, int count) throws IOException {
    try (ReadAhead batch = new ReadAhead()) {
      for (int i = 0; i < count; i++) {
        int slot = slot(ords[i]);
        originals().willNeed(slot, slot + 1, batch);
      }
    }
  }

  @Override
  public FloatVectorValues copy() {
    return new SegmentValues(vectors);
  }

  @Override
  public DocIndexIterator iterator() {
    return vectors.layout().isDense() ? createDenseIterator() : new SparseIterator();
  }

  @Override
  public VectorScorer scorer(float[] target) {
    return new ExactScorer(vectors.similarity(), target).over(vectors.newOriginals(), iterator());
  }

  private final class SparseIterator extends DocIndexIterator {
    private int ord = -1;
    private int doc = -1;

    @Override
    public int index() {
      return ord;
    }

    @Override
    public int docID() {
      return doc;
    }

    @Override
    public int nextDoc() {
      return moveTo(Math.min(ord + 1, size()));
    }

    @Override
    public int advance(int target) {
      return moveTo(Originals.firstOrdFrom(vectors::ordToDoc, size(), target));
    }

    private int moveTo(int newOrd) {
      ord = newOrd;
      doc = ord < size() ? ordToDoc(ord) : NO_MORE_DOCS;
      return doc;
    }

    @Override
    public long cost() {
      return size();
    }
  }
}
