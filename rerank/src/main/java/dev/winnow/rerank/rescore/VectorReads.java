package dev.winnow.rerank.rescore;

import dev.winnow.rerank.internal.disk.ExactScorer;
import dev.winnow.rerank.internal.disk.Originals;
import dev.winnow.rerank.internal.disk.ReadPlan;
import dev.winnow.rerank.internal.disk.VectorField;
import dev.winnow.rerank.internal.segment.SegmentVectors;
import dev.winnow.rerank.internal.simd.ShortSort;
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
 * A field's full vectors in all of an index, by <em>place</em>: a segment's doc base plus the
 * vector's slot there. A slot is below its segment's maxDoc, so places ascend in the order in which
 * the vectors lie on disk. For one thread.
 */
final class VectorReads {
  private final List<LeafReaderContext> leaves;
  private final String field;
  private final @Nullable Originals[] originals;
  private final boolean[] opened;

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

  /** The place of each doc's vector, or -1 if it has none. */
  int[] places(int[] docs) throws IOException {
    int[] places = new int[docs.length];
    for (int i = 0; i < docs.length; ) {
      LeafReaderContext leaf = leafOf(docs[i]);
      int end = endOf(leaf);
      Objects.checkIndex(docs[i], end);
      Originals own = originals(leaf.ord);
      // A short loop for as long as the leaf stays the same, so that its cache misses overlap.
      for (; i < docs.length && docs[i] >= leaf.docBase && docs[i] < end; i++) {
        int slot = own == null ? -1 : own.slot(docs[i] - leaf.docBase);
        places[i] = slot < 0 ? -1 : leaf.docBase + slot;
      }
    }
    return places;
  }

  /** Plans one read for each of these places, which are in ascending order. */
  ReadPlan plan(int[] places) throws IOException {
    ReadPlan plan = new ReadPlan(places.length);
    for (int i = 0; i < places.length; ) {
      LeafReaderContext leaf = leafOf(places[i]);
      Originals own = originalsOf(leaf);
      for (int end = endOf(leaf); i < places.length && places[i] < end; i++) {
        plan.add(own.file(), own.offset(places[i] - leaf.docBase), own.vectorBytes());
      }
    }
    return plan;
  }

  /** The vector at a place, verified. */
  float[] copy(int place) throws IOException {
    LeafReaderContext leaf = leafOf(place);
    Originals own = originalsOf(leaf);
    return own.read(place - leaf.docBase, new float[own.dimensions()]);
  }

  private LeafReaderContext leafOf(int docOrPlace) {
    return leaves.get(ReaderUtil.subIndex(docOrPlace, leaves));
  }

  private static int endOf(LeafReaderContext leaf) {
    return leaf.docBase + leaf.reader().maxDoc();
  }

  private Originals originalsOf(LeafReaderContext leaf) throws IOException {
    return Objects.requireNonNull(originals(leaf.ord));
  }

  /** One query's vectors in a batch of reads, and their docs and scores in the same order. */
  final class Scoring {
    /** In ascending order, and all different. */
    final int[] places;

    final int[] docs;

    /** They count only once {@link #verify} has returned. */
    final float[] scores;

    private final int[] slots;
    private final @Nullable ExactScorer scorer;
    private int done;

    /**
     * @param wanted places in any order. Repeats and negative ones are left out
     * @throws IllegalArgumentException if the field is of other dimensions
     */
    Scoring(float[] query, int[] wanted) throws IOException {
      places = ShortSort.distinct(wanted);
      docs = new int[places.length];
      slots = new int[places.length];
      scores = new float[places.length];
      for (int from = 0, to = 0; from < places.length; from = to) {
        LeafReaderContext leaf = leafOf(places[from]);
        for (int end = endOf(leaf); to < places.length && places[to] < end; to++) {
          slots[to] = places[to] - leaf.docBase;
        }
        originalsOf(leaf).docs(slots, from, to, leaf.docBase, docs);
      }
      FieldInfo info =
          places.length == 0 ? null : VectorField.check(leafOf(places[0]).reader(), field, query);
      scorer = info == null ? null : new ExactScorer(info.getVectorSimilarityFunction(), query);
    }

    /** Scores the vectors that are left, up to and including the place {@code last}. */
    void scoreThrough(int last) throws IOException {
      while (done < places.length && places[done] <= last) {
        LeafReaderContext leaf = leafOf(places[done]);
        int found =
            Arrays.binarySearch(places, done, places.length, Math.min(last + 1, endOf(leaf)));
        int end = found >= 0 ? found : -1 - found;
        Objects.requireNonNull(scorer).scoreUnverified(originalsOf(leaf), slots, done, end, scores);
        done = end;
      }
    }

    void verify() throws IOException {
      if (scorer != null) {
        scorer.verify();
      }
    }
  }
}
