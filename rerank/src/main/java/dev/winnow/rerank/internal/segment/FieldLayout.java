package dev.winnow.rerank.internal.segment;

import dev.winnow.rerank.Metric;
import dev.winnow.rerank.internal.code.Quantizer;
import dev.winnow.rerank.internal.exact.Seals;
import dev.winnow.rerank.internal.exact.ValueType;
import dev.winnow.rerank.internal.graph.Copies;
import dev.winnow.rerank.internal.simd.BitPlanes;
import java.io.IOException;
import org.apache.lucene.index.CorruptIndexException;
import org.apache.lucene.index.FieldInfo;
import org.apache.lucene.store.DataInput;
import org.apache.lucene.store.DataOutput;

/**
 * What the metadata file says of a field.
 *
 * <p>The field's part of the index file has these sections, each padded to a cache line: codes by
 * slot, and after them each cell's sign; the cells' centers; the graph's links; the doc of each
 * slot; the slot of each doc or -1, or in a very sparse field of each ordinal; and, if some doc has
 * no vector, the doc of each ordinal. Format version 1 has no signs and no centers.
 */
public record FieldLayout(Shape shape, Quantizer quantizer, GraphLayout graph, Copies copies) {
  public static final int SECTION_ALIGNMENT = 64;

  /** The field's full vectors: what they are, and how many among how many docs. */
  public record Shape(Metric metric, int dimensions, ValueType values, int size, int maxDoc) {
    public int vectorBytes() {
      return dimensions * values.bytes();
    }
  }

  public static FieldLayout read(DataInput in, int version, FieldInfo field, int maxDoc)
      throws IOException {
    Metric metric = Metric.of(field.getVectorSimilarityFunction());
    int dimensions = in.readVInt();
    if (dimensions != field.getVectorDimension()) {
      throw new CorruptIndexException(
          "field " + field.name + " is stored with " + dimensions + " dimensions", in);
    }
    int size = in.readVInt();
    ValueType values = version == 1 ? ValueType.FLOAT : ValueType.read(in);
    FieldLayout layout =
        new FieldLayout(
            new Shape(metric, dimensions, values, size, maxDoc),
            Quantizer.read(in, metric, dimensions, version > 1),
            version == 1 ? GraphLayout.UpperLevels.read(in, size) : GraphLayout.Cells.read(in),
            Copies.read(in));
    if (version == 1) {
      // The beam width and the wear of the graph, which only that version's merges used.
      in.readVInt();
      in.readInt();
    }
    return layout;
  }

  /** Writes the current version, which is the only one that is ever made. */
  public void write(DataOutput out) throws IOException {
    out.writeVInt(shape.dimensions());
    out.writeVInt(shape.size());
    shape.values().write(out);
    quantizer.write(out);
    ((GraphLayout.Cells) graph).write(out);
    copies.write(out);
  }

  public Metric metric() {
    return shape.metric();
  }

  public int dimensions() {
    return shape.dimensions();
  }

  public int size() {
    return shape.size();
  }

  public boolean isDense() {
    return size() == shape.maxDoc();
  }

  /** Whether the full vectors are followed by their {@link Seals}, as they are since version 2. */
  public boolean isSealed() {
    return graph instanceof GraphLayout.Cells;
  }

  /** Whether slots are looked up by doc, or else by ordinal because few docs have a vector. */
  public static boolean hasSlotForEveryDoc(int size, int maxDoc) {
    return size >= maxDoc / 8;
  }

  boolean hasSlotForEveryDoc() {
    return hasSlotForEveryDoc(size(), shape.maxDoc());
  }

  public long originalBytes() {
    return (long) size() * shape.vectorBytes();
  }

  public long sealBytes() {
    return isSealed() ? (long) size() * Seals.BYTES : 0;
  }

  long centersStart() {
    long codes = (long) size() + graph.cells();
    return aligned(codes * quantizer.codeBytes() + BitPlanes.OVERREAD_BYTES);
  }

  long centerBytes() {
    return (graph.cells() + 1L) * quantizer.centerBytes();
  }

  long linksStart() {
    return aligned(centersStart() + centerBytes());
  }

  public long slotToDocStart() {
    return aligned(linksStart() + graph.linkBytes());
  }

  public long docToSlotStart() {
    return aligned(slotToDocStart() + (long) size() * Integer.BYTES);
  }

  long ordToDocStart() {
    return aligned(
        docToSlotStart() + (long) (hasSlotForEveryDoc() ? shape.maxDoc() : size()) * Integer.BYTES);
  }

  public long indexBytes() {
    return aligned(ordToDocStart() + (isDense() ? 0 : (long) size() * Integer.BYTES));
  }

  private static long aligned(long offset) {
    return (offset + SECTION_ALIGNMENT - 1) & -SECTION_ALIGNMENT;
  }
}
