package dev.winnow.rerank.backward;

import dev.winnow.rerank.internal.graph.SortedInts;
import java.io.IOException;
import org.apache.lucene.index.FieldInfo;
import org.apache.lucene.store.IndexInput;

/**
 * Where one float field lies in the files of a format-1 segment.
 *
 * @param vectorsStart the offset in the file of full vectors, which are float32 and in slot order
 * @param docMapStart the offset in the index file of each slot's doc. Each doc's slot follows
 */
record Format1Field(FieldInfo info, int size, long vectorsStart, long docMapStart) {
  private static final int ALIGNMENT = 64;

  /** Reads an entry of the metadata file. Codes and graph matter only for the space they take. */
  static Format1Field read(IndexInput meta, FieldInfo info) throws IOException {
    long vectorsStart = meta.readLong();
    long indexStart = meta.readLong();
    int dimensions = meta.readVInt();
    int size = meta.readVInt();
    long codeBytes = skipQuantizer(meta, dimensions);
    long linkBytes = skipGraph(meta, size);
    SortedInts.read(meta); // the first slots of groups of copies
    SortedInts.read(meta); // their ends
    meta.readVInt(); // the beam width
    meta.readInt(); // the nodes removed since the graph was built
    long docMap = aligned(aligned(size * codeBytes + ALIGNMENT) + linkBytes);
    return new Format1Field(info, size, vectorsStart, indexStart + docMap);
  }

  /** Returns the size of a code. */
  private static long skipQuantizer(IndexInput meta, int dimensions) throws IOException {
    int bits = meta.readByte();
    if (bits == Float.SIZE) {
      return (long) dimensions * Float.BYTES;
    }
    long padded = aligned(dimensions);
    meta.skipBytes(padded * (3 * Short.BYTES + Float.BYTES)); // the rotation and the center
    return bits * padded / Byte.SIZE + 2 * Float.BYTES;
  }

  /** Returns the size of the links: rows of ints, twice as long on the lowest level as above. */
  private static long skipGraph(IndexInput meta, int size) throws IOException {
    if (meta.readByte() == 0) {
      return 0;
    }
    int maxConn = meta.readVInt();
    meta.readVInt(); // the entry node
    long rows = 2L * size;
    for (int levels = meta.readVInt(); levels > 0; levels--) {
      rows += SortedInts.read(meta).length;
    }
    return rows * maxConn * Integer.BYTES;
  }

  private static long aligned(long offset) {
    return Math.ceilDiv(offset, ALIGNMENT) * ALIGNMENT;
  }

  long docOffset(int slot) {
    return docMapStart + (long) slot * Integer.BYTES;
  }

  /** Valid if at least an eighth of the segment's docs have a vector. */
  long slotOffset(int doc) {
    return docMapStart + aligned((long) size * Integer.BYTES) + (long) doc * Integer.BYTES;
  }

  byte[] readVector(IndexInput vectors, int slot, byte[] target) throws IOException {
    vectors.seek(vectorsStart + (long) slot * target.length);
    vectors.readBytes(target, 0, target.length);
    return target;
  }
}
