package dev.winnow.rerank.internal.segment;

import dev.winnow.rerank.Metric;
import dev.winnow.rerank.internal.code.NoiseShaper;
import dev.winnow.rerank.internal.code.Quantizer;
import dev.winnow.rerank.internal.disk.Checksums;
import dev.winnow.rerank.internal.graph.Copies;
import dev.winnow.rerank.internal.graph.PackedRows;
import dev.winnow.rerank.internal.graph.SortedInts;
import dev.winnow.rerank.internal.simd.CodeKernel;
import java.io.IOException;
import org.apache.lucene.index.CorruptIndexException;
import org.apache.lucene.index.FieldInfo;
import org.apache.lucene.store.DataInput;
import org.apache.lucene.store.DataOutput;

/**
 * What the metadata file says of a field.
 *
 * <p>The field's part of the index file has these sections, each padded to a cache line: the codes'
 * tails, if they are split, and then their heads, both by slot and followed by those of each cell's
 * entry code; the cells' centers; the graph's links; the doc of each slot; the slot of each doc or
 * -1, or in a very sparse field of each ordinal; and, if some doc has no vector, the doc of each
 * ordinal.
 *
 * @param cellStarts each cell's first slot, and then the number of slots
 * @param errorShare see {@link NoiseShaper#errorShare}
 */
@SuppressWarnings("ArrayRecordComponent")
public record FieldLayout(
    Metric metric,
    int dimensions,
    int valueBytes,
    int size,
    int maxDoc,
    Quantizer quantizer,
    int[] cellStarts,
    PackedRows.Size links,
    Copies copies,
    float errorShare) {
  public static final int SECTION_ALIGNMENT = 64;

  /** Fewer centers than this stay in the processor's cache, and need no codes. */
  private static final int MIN_CELLS_FOR_CODES = 256;

  /** The first version of the files whose codes may be shaped. */
  private static final int SHAPED_VERSION = 3;

  public static FieldLayout read(DataInput in, int version, FieldInfo field, int maxDoc)
      throws IOException {
    Metric metric = Metric.of(field.getVectorSimilarityFunction());
    int dimensions = in.readVInt();
    if (dimensions != field.getVectorDimension()) {
      throw new CorruptIndexException(
          "field " + field.name + " is stored with " + dimensions + " dimensions", in);
    }
    int size = in.readVInt();
    return new FieldLayout(
        metric,
        dimensions,
        in.readByte(),
        size,
        maxDoc,
        Quantizer.read(in, metric, dimensions),
        SortedInts.read(in),
        new PackedRows.Size(in.readVLong(), in.readVInt()),
        Copies.read(in),
        version < SHAPED_VERSION ? 1 : Float.intBitsToFloat(in.readInt()));
  }

  public void write(DataOutput out) throws IOException {
    out.writeVInt(dimensions);
    out.writeVInt(size);
    out.writeByte((byte) valueBytes);
    quantizer.write(out);
    SortedInts.write(cellStarts, out);
    out.writeVLong(links.links());
    out.writeVInt(links.maxLinks());
    copies.write(out);
    out.writeInt(Float.floatToRawIntBits(errorShare));
  }

  public int vectorBytes() {
    return dimensions * valueBytes;
  }

  public boolean isDense() {
    return size == maxDoc;
  }

  public boolean hasGraph() {
    return links.links() > 0;
  }

  public int cells() {
    return cellStarts.length - 1;
  }

  /** Whether slots are looked up by doc, or else by ordinal because few docs have a vector. */
  public static boolean hasSlotForEveryDoc(int size, int maxDoc) {
    return size >= maxDoc / 8;
  }

  boolean hasSlotForEveryDoc() {
    return hasSlotForEveryDoc(size, maxDoc);
  }

  public long originalBytes() {
    return (long) size * vectorBytes();
  }

  public long checksumBytes() {
    return (long) size * Checksums.ENTRY_BYTES;
  }

  /** What searches need in RAM. */
  public long ramBytes() {
    return indexBytes() + crcBytes() + centerCodeBytes();
  }

  /** The part of the checksums' table that is held in RAM. */
  long crcBytes() {
    return (long) size * Checksums.RAM_BYTES;
  }

  /** The codes of the centers, which are made on opening. Zero if there are none. */
  long centerCodeBytes() {
    return cells() < MIN_CELLS_FOR_CODES ? 0 : (long) cells() * quantizer.centerCodeBytes();
  }

  long headsStart() {
    return aligned(((long) size + cells()) * quantizer.tailBytes());
  }

  long centersStart() {
    long heads = ((long) size + cells()) * quantizer.headBytes();
    return aligned(headsStart() + heads + CodeKernel.OVERREAD_BYTES);
  }

  long centerBytes() {
    return (cells() + 1L) * quantizer.centerBytes();
  }

  long linksStart() {
    return aligned(centersStart() + centerBytes());
  }

  long slotToDocStart() {
    return aligned(linksStart() + links.bytes(size));
  }

  long docToSlotStart() {
    return aligned(slotToDocStart() + (long) size * Integer.BYTES);
  }

  long ordToDocStart() {
    return aligned(
        docToSlotStart() + (long) (hasSlotForEveryDoc() ? maxDoc : size) * Integer.BYTES);
  }

  public long indexBytes() {
    return aligned(ordToDocStart() + (isDense() ? 0 : (long) size * Integer.BYTES));
  }

  private static long aligned(long offset) {
    return (offset + SECTION_ALIGNMENT - 1) & -SECTION_ALIGNMENT;
  }
}
