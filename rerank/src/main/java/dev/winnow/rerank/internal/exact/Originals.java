package dev.winnow.rerank.internal.exact;

import dev.winnow.rerank.internal.simd.FloatSums;
import dev.winnow.rerank.internal.simd.Simd;
import dev.winnow.rerank.os.ReadAhead;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;
import org.apache.lucene.index.CorruptIndexException;
import org.apache.lucene.index.FloatVectorValues;
import org.apache.lucene.store.IndexInput;
import org.jspecify.annotations.Nullable;

/**
 * One thread's view of a segment's full vectors. A vector's <em>slot</em> is its place in the file,
 * which in Winnow's format is not its Lucene ordinal.
 */
public final class Originals {
  private final FloatVectorValues values;
  private final @Nullable PagedFile file;
  private final IntUnaryOperator docToSlot;
  private final IntUnaryOperator slotToDoc;
  private final ValueType type;
  private final @Nullable VectorCheck check;
  private final int vectorBytes;
  private @Nullable IndexInput cursor;
  private @Nullable MemorySegment buffers;
  private float[] vector = new float[0];

  /**
   * @param file the vectors in slot order; if null, slots are the ordinals of {@code values}
   * @param check null for a format whose vectors cannot be verified one by one
   * @param docToSlot gives -1 for a document without a vector
   */
  public Originals(
      FloatVectorValues values,
      @Nullable PagedFile file,
      ValueType type,
      @Nullable VectorCheck check,
      IntUnaryOperator docToSlot,
      IntUnaryOperator slotToDoc) {
    this.values = values;
    this.file = file;
    this.docToSlot = docToSlot;
    this.slotToDoc = slotToDoc;
    this.type = type;
    this.check = check;
    this.vectorBytes = values.dimension() * type.bytes();
  }

  /** The originals of a format that stores them in ordinal order. */
  public static Originals byOrdinal(FloatVectorValues values, @Nullable PagedFile file) {
    IntUnaryOperator docToOrd =
        doc -> {
          if (doc < values.size() && values.ordToDoc(doc) == doc) {
            return doc;
          }
          int ord = firstOrdFrom(values::ordToDoc, values.size(), doc);
          return ord < values.size() && values.ordToDoc(ord) == doc ? ord : -1;
        };
    return new Originals(values, file, ValueType.FLOAT, null, docToOrd, values::ordToDoc);
  }

  /** The first ordinal whose doc is {@code doc} or later, or else the number of vectors. */
  public static int firstOrdFrom(IntUnaryOperator ordToDoc, int size, int doc) {
    int low = 0;
    int high = size;
    while (low < high) {
      int middle = (low + high) >>> 1;
      if (ordToDoc.applyAsInt(middle) < doc) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    return low;
  }

  public int size() {
    return values.size();
  }

  public int dimensions() {
    return values.dimension();
  }

  public int vectorBytes() {
    return vectorBytes;
  }

  /** The file, or null if the format keeps it to itself and so cannot be prefetched. */
  public @Nullable PagedFile file() {
    return file;
  }

  /** The slot of {@code doc}'s vector, or -1 if it has none. */
  public int slot(int doc) {
    return docToSlot.applyAsInt(doc);
  }

  public int doc(int slot) {
    return slotToDoc.applyAsInt(slot);
  }

  public long offset(int slot) {
    return (long) slot * vectorBytes;
  }

  /** Copies a vector into {@code target}, and returns that. */
  public float[] read(int slot, float[] target) throws IOException {
    if (file == null) {
      System.arraycopy(values.vectorValue(slot), 0, target, 0, target.length);
      return target;
    }
    MemorySegment stored = file.slice(offset(slot), vectorBytes);
    return type.decode(stored != null ? stored : MemorySegment.ofArray(copy(file, slot)), target);
  }

  /** As {@link #read}, but throws {@link CorruptIndexException} if the vector is damaged. */
  public float[] readVerified(int slot, float[] target) throws IOException {
    if (file == null || check == null) {
      return read(slot, target);
    }
    byte[] stored = copy(file, slot);
    check.verify(slot, doc(slot), stored);
    return type.decode(MemorySegment.ofArray(stored), target);
  }

  /** Starts reading what {@link #readVerified} needs besides the vector. */
  public void willVerify(int slot, ReadAhead batch) throws IOException {
    PagedFile seals = check == null ? null : check.seals();
    if (seals != null) {
      seals.willNeed((long) slot * Seals.BYTES, (slot + 1L) * Seals.BYTES, batch);
    }
  }

  private byte[] copy(PagedFile file, int slot) throws IOException {
    if (cursor == null) {
      cursor = file.newCursor();
    }
    byte[] bytes = new byte[vectorBytes];
    cursor.seek(offset(slot));
    cursor.readBytes(bytes, 0, vectorBytes);
    return bytes;
  }

  /** A vector's floats in place if possible, or else in the numbered buffer until its next use. */
  MemorySegment floats(int slot, int buffer) throws IOException {
    MemorySegment inPlace =
        file == null || type != ValueType.FLOAT ? null : file.slice(offset(slot), vectorBytes);
    if (inPlace != null) {
      return inPlace;
    }
    long bytes = (long) dimensions() * Float.BYTES;
    if (buffers == null) {
      // Off-heap like the mappings, so that the scoring loop is compiled for one kind of memory.
      buffers = Arena.ofAuto().allocate(FloatSums.GROUP * bytes);
      vector = new float[dimensions()];
    }
    MemorySegment copy = buffers.asSlice(buffer * bytes, bytes);
    MemorySegment.copy(read(slot, vector), 0, copy, Simd.FLOAT, 0, vector.length);
    return copy;
  }

  /** Starts reading the slots {@code from} to {@code to}, exclusive, from disk. */
  public void willNeed(int from, int to, ReadAhead batch) throws IOException {
    if (file != null) {
      file.willNeed(offset(from), offset(to), batch);
    } else {
      values.prefetch(IntStream.range(from, to).toArray(), to - from);
    }
  }
}
