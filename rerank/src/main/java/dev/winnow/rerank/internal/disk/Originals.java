package dev.winnow.rerank.internal.disk;

import dev.winnow.rerank.os.ReadAhead;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.util.Objects;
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
  private final @Nullable Checksums checksums;
  private final int dimensions;
  private final int vectorBytes;
  private @Nullable IndexInput cursor;
  private byte[] buffer = new byte[0];

  /** Keeps loads that only bring checksums into the cache from being optimized away. */
  @SuppressWarnings("UnusedVariable")
  private int touched;

  /**
   * @param file the vectors in slot order; if null, slots are the ordinals of {@code values}
   * @param checksums null for a format that has none
   * @param docToSlot gives -1 for a document without a vector
   */
  public Originals(
      FloatVectorValues values,
      @Nullable PagedFile file,
      int valueBytes,
      @Nullable Checksums checksums,
      IntUnaryOperator docToSlot,
      IntUnaryOperator slotToDoc) {
    this.values = values;
    this.file = file;
    this.docToSlot = docToSlot;
    this.slotToDoc = slotToDoc;
    this.checksums = checksums;
    this.dimensions = values.dimension();
    this.vectorBytes = dimensions * valueBytes;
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
    return new Originals(values, file, Float.BYTES, null, docToOrd, values::ordToDoc);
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
    return dimensions;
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

  /**
   * Puts {@code base} plus the doc of each of {@code slots[from..to)} in the same place of {@code
   * docs}. It also overlaps the cache misses that verifying their vectors would meet one by one.
   */
  public void docs(int[] slots, int from, int to, int base, int[] docs) {
    for (int i = from; i < to; i++) {
      docs[i] = base + doc(slots[i]);
    }
    if (checksums != null) {
      touched = checksums.touch(slots, from, to);
    }
  }

  public long offset(int slot) {
    return (long) slot * vectorBytes;
  }

  /**
   * Copies a vector into {@code target}, and returns that.
   *
   * @throws CorruptIndexException if the vector does not match its checksum
   */
  public float[] read(int slot, float[] target) throws IOException {
    if (file == null) {
      System.arraycopy(values.vectorValue(slot), 0, target, 0, target.length);
      return target;
    }
    return StoredValues.decode(readVerified(file, slot), target);
  }

  /** Call before reading a vector that is in no {@link ReadPlan} and was not prefetched. */
  public void expectFault() throws IOException {
    if (file != null) {
      file.expectReads(/* prefetched= */ false);
    }
  }

  /** The stored bytes, which the next call overwrites. */
  private byte[] readVerified(PagedFile file, int slot) throws IOException {
    if (cursor == null) {
      cursor = file.newCursor();
      buffer = new byte[vectorBytes];
    }
    cursor.seek(offset(slot));
    cursor.readBytes(buffer, 0, vectorBytes);
    if (checksums != null && !checksums.matches(slot, doc(slot), buffer)) {
      throw new CorruptIndexException(
          "the vector of document " + doc(slot) + " does not match its checksum", cursor);
    }
    return buffer;
  }

  /**
   * The float32 values of the slots {@code from} to {@code to}, exclusive, where they lie, or null
   * if they must be {@link #read}. They are unverified.
   */
  @Nullable MemorySegment inPlace(int from, int to) throws IOException {
    boolean isFloat32 = vectorBytes == dimensions * Float.BYTES;
    MemorySegment values =
        file != null && isFloat32 ? file.slice(offset(from), offset(to - from)) : null;
    return values != null && values.isMapped() ? values : null;
  }

  boolean hasChecksums() {
    return checksums != null;
  }

  /** The CRC of a slot's doc and vector. The format must {@linkplain #hasChecksums have one}. */
  int checksum(int slot) {
    return Objects.requireNonNull(checksums).get(slot);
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
