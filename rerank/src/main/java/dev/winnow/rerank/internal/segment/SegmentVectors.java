package dev.winnow.rerank.internal.segment;

import dev.winnow.rerank.Metric;
import dev.winnow.rerank.internal.code.CenterCodes;
import dev.winnow.rerank.internal.code.Codes;
import dev.winnow.rerank.internal.code.Probe;
import dev.winnow.rerank.internal.code.Quantizer;
import dev.winnow.rerank.internal.disk.Checksums;
import dev.winnow.rerank.internal.disk.ExactScorer;
import dev.winnow.rerank.internal.disk.Originals;
import dev.winnow.rerank.internal.disk.PagedFile;
import dev.winnow.rerank.internal.graph.PackedRows;
import dev.winnow.rerank.internal.graph.Scored;
import dev.winnow.rerank.internal.simd.Simd;
import dev.winnow.rerank.os.ReadAhead;
import java.io.Closeable;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.util.Objects;
import java.util.stream.IntStream;
import org.apache.lucene.index.FieldInfo;
import org.apache.lucene.index.FilterLeafReader;
import org.apache.lucene.index.FloatVectorValues;
import org.apache.lucene.index.LeafReader;
import org.apache.lucene.index.VectorSimilarityFunction;
import org.apache.lucene.search.VectorScorer;
import org.apache.lucene.store.IndexInput;
import org.apache.lucene.util.LongHeap;
import org.jspecify.annotations.Nullable;

/** An open field of a segment: codes and graph in RAM, originals on disk. Thread-safe. */
public final class SegmentVectors implements Closeable {
  private static final int MAX_LONGEST = 256;

  /** A vector stands out by its length if that is this many times the geometric mean. */
  private static final float LONG = 1.5f;

  /** With much more, queries that are unlike the data would miss the built-in effort's recall. */
  private static final double COUNTED_GAIN = 0.25;

  private final FieldLayout layout;
  private final VectorSimilarityFunction similarity;
  private final PagedFile originalsFile;
  private final Checksums checksums;
  private final ResidentBlock index;
  private final @Nullable CenterCodes centerCodes;
  private final int[] longestSlots;
  private final long slotToDocStart;
  private final long docToSlotStart;
  private final long ordToDocStart;

  /** Borrows the inputs, which must stay open until this is closed. */
  public SegmentVectors(
      FieldLayout layout,
      VectorSimilarityFunction similarity,
      PagedFile originals,
      IndexInput checksums,
      IndexInput index)
      throws IOException {
    this.layout = layout;
    this.similarity = similarity;
    this.slotToDocStart = layout.slotToDocStart();
    this.docToSlotStart = layout.docToSlotStart();
    this.ordToDocStart = layout.ordToDocStart();
    this.originalsFile = originals;
    this.index = new ResidentBlock(new PagedFile(index));
    try {
      this.checksums =
          new Checksums(new PagedFile(checksums), this.index.allocateBeside(layout.crcBytes()));
    } catch (Throwable t) {
      this.index.close();
      throw t;
    }
    this.centerCodes =
        layout.centerCodeBytes() == 0
            ? null
            : layout.quantizer().encodeCenters(centers(), heads(), layout.cellStarts());
    this.longestSlots =
        layout.metric() == Metric.DOT && layout.hasGraph() ? findLongest() : new int[0];
  }

  private int[] findLongest() {
    LongHeap longest = new LongHeap(MAX_LONGEST);
    double logs = 0;
    MemorySegment heads = heads();
    for (int slot = 0; slot < layout.size(); slot = layout.copies().end(slot)) {
      float length = layout.quantizer().length(heads, slot);
      longest.insertWithOverflow(Scored.pack(length, slot));
      logs += Math.log(length + Float.MIN_NORMAL) * (layout.copies().end(slot) - slot);
    }
    double least = LONG * Math.exp(logs / layout.size());
    return IntStream.rangeClosed(1, longest.size())
        .mapToLong(longest::get)
        .filter(entry -> Scored.score(entry) > least)
        .mapToInt(Scored::id)
        .toArray();
  }

  /**
   * Under {@code DOT}, the vectors that stand out by their length. They are the best hits of
   * queries from all over the segment, and too few for links to lead to them, so every walk visits
   * them.
   */
  public int[] longestSlots() {
    return longestSlots;
  }

  private MemorySegment heads() {
    return index.memory().asSlice(layout.headsStart());
  }

  private MemorySegment centers() {
    return index.memory().asSlice(layout.centersStart(), layout.centerBytes());
  }

  /** The field in {@code reader}, or null if it has no vectors there or is in another format. */
  public static @Nullable SegmentVectors of(LeafReader reader, String field) throws IOException {
    FieldInfo info = reader.getFieldInfos().fieldInfo(field);
    if (info == null || !info.hasVectorValues()) {
      return null;
    }
    return of(FilterLeafReader.unwrap(reader).getFloatVectorValues(field));
  }

  /** What {@code values} is a view of, or null if it comes from another format. */
  public static @Nullable SegmentVectors of(@Nullable FloatVectorValues values) {
    return values instanceof Values ours ? ours.vectors() : null;
  }

  public FieldLayout layout() {
    return layout;
  }

  public VectorSimilarityFunction similarity() {
    return similarity;
  }

  /** A view by Lucene ordinal, for one thread. */
  public FloatVectorValues newValues() {
    return new Values();
  }

  /** A view by slot, for one thread. */
  public Originals newOriginals() {
    return new Values().originals();
  }

  /**
   * A scorer over the codes.
   *
   * <p>Shaped codes err less only for queries that are like the data. So the errors that they state
   * count only part of the gain, and a calibration may then find that a smaller margin will do.
   * That margin would be too small for codes that are shaped less than most, so those overstate
   * their errors as much as the rest do.
   *
   * @param meanErrorShare the {@link FieldLayout#errorShare} of all the vectors being searched
   * @param doubt see {@link Quantizer#newProbe}
   */
  public Probe newProbe(float[] prepared, float meanErrorShare, float doubt) {
    float share = layout.errorShare();
    float varianceFactor =
        share / (float) Math.pow(Math.min(share, meanErrorShare), 1 - COUNTED_GAIN);
    Codes codes = new Codes(heads(), index.memory(), layout.size(), centers(), centerCodes);
    return layout.quantizer().newProbe(prepared, codes, varianceFactor, doubt);
  }

  /** The graph's links by slot, or null if the segment has no graph. */
  public @Nullable PackedRows links() {
    return !layout.hasGraph()
        ? null
        : new PackedRows(
            index.memory().asSlice(layout.linksStart()), layout.size(), layout.links());
  }

  public int slotToDoc(int slot) {
    return intAt(slotToDocStart, slot);
  }

  public int docToSlot(int doc) {
    if (layout.hasSlotForEveryDoc()) {
      return intAt(docToSlotStart, doc);
    }
    int ord = Originals.firstOrdFrom(this::ordToDoc, layout.size(), doc);
    return ord < layout.size() && ordToDoc(ord) == doc ? intAt(docToSlotStart, ord) : -1;
  }

  /**
   * Replaces the first {@code count} docs by their slots, and returns how many have one. The
   * look-ups have a short loop of their own, so that their cache misses overlap.
   */
  public int docsToSlots(int[] docs, int count) {
    if (layout.hasSlotForEveryDoc()) {
      MemorySegment memory = index.memory();
      for (int i = 0; i < count; i++) {
        docs[i] = memory.get(Simd.INT, docToSlotStart + (long) docs[i] * Integer.BYTES);
      }
    } else {
      for (int i = 0; i < count; i++) {
        docs[i] = docToSlot(docs[i]);
      }
    }
    if (layout.isDense()) {
      return count;
    }
    int size = 0;
    for (int i = 0; i < count; i++) {
      docs[size] = docs[i];
      size += ~docs[i] >>> 31;
    }
    return size;
  }

  private int ordToDoc(int ord) {
    return layout.isDense() ? ord : intAt(ordToDocStart, ord);
  }

  private int intAt(long section, int index) {
    return this.index.memory().get(Simd.INT, section + (long) index * Integer.BYTES);
  }

  /** How much of what searches need is in RAM now. */
  public long residentBytes() {
    return index.residentBytes() + layout.crcBytes() + layout.centerCodeBytes();
  }

  @Override
  public void close() {
    index.close();
  }

  /** A field's originals as Lucene sees them: by ordinal, in doc order. */
  private final class Values extends FloatVectorValues {
    /** How far the disk is kept ahead of a caller who reads the ordinals one after another. */
    private static final int READ_AHEAD = 64;

    private @Nullable Originals originals;
    private float @Nullable [] value;
    private int nextOrd;
    private int readInOrder;

    SegmentVectors vectors() {
      return SegmentVectors.this;
    }

    Originals originals() {
      if (originals == null) {
        // Held here, since a loop that read the block's volatile field could overlap few misses.
        MemorySegment docs = index.memory().asSlice(slotToDocStart);
        originals =
            new Originals(
                this,
                originalsFile,
                layout.valueBytes(),
                checksums,
                SegmentVectors.this::docToSlot,
                slot -> docs.getAtIndex(Simd.INT, slot));
      }
      return originals;
    }

    @Override
    public int dimension() {
      return layout.dimensions();
    }

    @Override
    public int size() {
      return layout.size();
    }

    @Override
    public int ordToDoc(int ord) {
      return SegmentVectors.this.ordToDoc(ord);
    }

    private int slot(int ord) {
      return docToSlot(ordToDoc(Objects.checkIndex(ord, size())));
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
      return new Values();
    }

    @Override
    public DocIndexIterator iterator() {
      return layout.isDense() ? createDenseIterator() : new SparseIterator();
    }

    @Override
    public VectorScorer scorer(float[] target) {
      return new ExactScorer(similarity, target).over(newOriginals(), iterator());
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
        return moveTo(Originals.firstOrdFrom(Values.this::ordToDoc, size(), target));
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
}
