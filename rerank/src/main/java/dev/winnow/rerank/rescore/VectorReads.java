package dev.winnow.rerank.rescore;

import dev.winnow.rerank.internal.disk.ExactScorer;
import dev.winnow.rerank.internal.disk.Originals;
import dev.winnow.rerank.internal.disk.ReadPlan;
import dev.winnow.rerank.internal.disk.VectorField;
import dev.winnow.rerank.internal.segment.SegmentVectors;
import java.io.IOException;
import java.util.Arrays;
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
    int count = 0;
    int next = 0;
    while (next < docs.length) {
      LeafReaderContext leaf = leaves.get(ReaderUtil.subIndex(docs[next], leaves));
      int end = leaf.docBase + leaf.reader().maxDoc();
      Objects.checkIndex(docs[next], end);
      Originals own = originals(leaf.ord);
      // A short loop for as long as the leaf stays the same, so that its cache misses overlap.
      for (; next < docs.length && docs[next] >= leaf.docBase && docs[next] < end; next++) {
        int slot = own == null ? -1 : own.slot(docs[next] - leaf.docBase);
        if (slot >= 0) {
          // A slot is below its leaf's maxDoc, so this orders by leaf and then by place.
          places[count++] = (long) (leaf.docBase + slot) << Integer.SIZE | next;
        }
      }
    }
    Arrays.sort(places, 0, count);
    requests = new int[count];
    slots = new int[count];
    leafOrds = new int[count];
    ReadPlan plan = new ReadPlan(count);
    int leafOrd = 0;
    for (int i = 0; i < count; i++) {
      int place = (int) (places[i] >>> Integer.SIZE);
      while (leafOrd + 1 < leaves.size() && leaves.get(leafOrd + 1).docBase <= place) {
        leafOrd++;
      }
      requests[i] = (int) places[i];
      slots[i] = place - leaves.get(leafOrd).docBase;
      leafOrds[i] = leafOrd;
      Originals own = originalsOfRead(i);
      plan.add(own.file(), own.offset(slots[i]), own.vectorBytes());
    }
    return plan;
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

  /** Scores the reads {@code from} to {@code to} into the same places of {@code scores}. */
  void score(ExactScorer scorer, int from, int to, float[] scores) throws IOException {
    int start = from;
    while (start < to) {
      int end = start + 1;
      while (end < to && leafOrds[end] == leafOrds[start]) {
        end++;
      }
      scorer.score(originalsOfRead(start), slots, start, end, scores);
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
