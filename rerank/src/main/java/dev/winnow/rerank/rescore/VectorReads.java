package dev.winnow.rerank.rescore;

import dev.winnow.rerank.internal.disk.ExactScorer;
import dev.winnow.rerank.internal.disk.Originals;
import dev.winnow.rerank.internal.disk.ReadPlan;
import dev.winnow.rerank.internal.disk.VectorField;
import dev.winnow.rerank.internal.segment.SegmentVectors;
import dev.winnow.rerank.internal.simd.ShortSort;
import java.io.IOException;
import java.util.List;
import java.util.Objects;
import org.apache.lucene.index.FieldInfo;
import org.apache.lucene.index.IndexReader;
import org.apache.lucene.index.LeafReader;
import org.apache.lucene.index.LeafReaderContext;
import org.apache.lucene.index.ReaderUtil;
import org.jspecify.annotations.Nullable;

/**
 * Documents from anywhere in an index, put in the order in which their vectors lie on disk. It
 * holds doc ids and slots, never floats. For one thread.
 */
final class VectorReads {
  private final List<LeafReaderContext> leaves;
  private final String field;
  private final @Nullable Originals[] originals;
  private final boolean[] opened;

  // One entry for each requested doc that has a vector, in file order.
  private int[] requests = new int[0];
  private int[] slots = new int[0];
  private int[] leafOrds = new int[0];

  VectorReads(IndexReader reader, String field) {
    this.leaves = reader.leaves();
    this.field = field;
    this.originals = new Originals[leaves.size()];
    this.opened = new boolean[leaves.size()];
  }

  /** The originals of a leaf, or null if it has no vectors in the field. */
  @Nullable Originals originals(int leafOrd) throws IOException {
    if (!opened[leafOrd]) {
      opened[leafOrd] = true;
      LeafReader reader = leaves.get(leafOrd).reader();
      FieldInfo info = VectorField.check(reader, field, null);
      if (info != null) {
        SegmentVectors ours = SegmentVectors.of(reader, field);
        originals[leafOrd] = ours != null ? ours.newOriginals() : StockOriginals.of(reader, info);
      }
    }
    return originals[leafOrd];
  }

  /** Makes {@code docs} the batch, in place of any before, and plans its reads. */
  ReadPlan plan(int[] docs) throws IOException {
    long[] places = new long[docs.length];
    int count = locate(docs, places);
    requests = new int[count];
    slots = new int[count];
    leafOrds = new int[count];
    ReadPlan plan = new ReadPlan(count);
    for (int read = 0; read < count; ) {
      LeafReaderContext leaf = leafOf((int) (places[read] >>> Integer.SIZE));
      long end = (long) (leaf.docBase + leaf.reader().maxDoc()) << Integer.SIZE;
      Originals own = Objects.requireNonNull(originals[leaf.ord]);
      for (; read < count && places[read] < end; read++) {
        requests[read] = (int) places[read];
        slots[read] = (int) (places[read] >>> Integer.SIZE) - leaf.docBase;
        leafOrds[read] = leaf.ord;
        plan.add(own.file(), own.offset(slots[read]), own.vectorBytes());
      }
    }
    return plan;
  }

  /**
   * Lists the docs that have vectors in file order, and returns their number.
   *
   * @param places receives each one's doc base plus its slot, above its index in {@code docs}. A
   *     slot is below its leaf's maxDoc, so that orders by leaf and then by slot
   */
  private int locate(int[] docs, long[] places) throws IOException {
    int count = 0;
    long last = -1;
    boolean sorted = true;
    for (int next = 0; next < docs.length; ) {
      LeafReaderContext leaf = leafOf(docs[next]);
      int end = leaf.docBase + leaf.reader().maxDoc();
      Objects.checkIndex(docs[next], end);
      Originals own = originals(leaf.ord);
      // A short loop for as long as the leaf stays the same, so that its cache misses overlap.
      for (; next < docs.length && docs[next] >= leaf.docBase && docs[next] < end; next++) {
        int slot = own == null ? -1 : own.slot(docs[next] - leaf.docBase);
        if (slot >= 0) {
          long place = (long) (leaf.docBase + slot) << Integer.SIZE | next;
          sorted &= place > last;
          last = place;
          places[count++] = place;
        }
      }
    }
    if (!sorted) {
      ShortSort.sort(places, count);
    }
    return count;
  }

  private LeafReaderContext leafOf(int doc) {
    return leaves.get(ReaderUtil.subIndex(doc, leaves));
  }

  int reads() {
    return slots.length;
  }

  /** The index, in the docs that were planned, of the one that {@code read} is for. */
  int request(int read) {
    return requests[read];
  }

  /** Call only when there are reads. */
  ExactScorer newScorer(float[] query) {
    FieldInfo info = VectorField.check(leaves.get(leafOrds[0]).reader(), field, query);
    return new ExactScorer(Objects.requireNonNull(info).getVectorSimilarityFunction(), query);
  }

  /**
   * Scores the reads {@code from} to {@code to} into the same places of {@code scores}. They count
   * only once the scorer has {@linkplain ExactScorer#verify verified} them.
   */
  void score(ExactScorer scorer, int from, int to, float[] scores) throws IOException {
    int start = from;
    while (start < to) {
      int end = start + 1;
      while (end < to && leafOrds[end] == leafOrds[start]) {
        end++;
      }
      scorer.scoreUnverified(originalsOfRead(start), slots, start, end, scores);
      start = end;
    }
  }

  float[] copy(int read) throws IOException {
    Originals own = originalsOfRead(read);
    return own.read(slots[read], new float[own.dimensions()]);
  }

  private Originals originalsOfRead(int read) {
    return Objects.requireNonNull(originals[leafOrds[read]]);
  }
}
