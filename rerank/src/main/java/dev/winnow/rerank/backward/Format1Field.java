package dev.winnow.rerank.backward;

import dev.winnow.rerank.internal.disk.PagedFile;
import dev.winnow.rerank.internal.disk.StoredValues;
import dev.winnow.rerank.internal.graph.SortedInts;
import java.io.IOException;
import org.apache.lucene.codecs.CodecUtil;
import org.apache.lucene.index.FieldInfo;
import org.apache.lucene.store.IndexInput;

/**
 * Where one float field lies in the files of a format-1 segment.
 *
 * @param vectorsStart the offset in the file of full vectors, which are float32 and in slot order
 * @param docMapStart the offset in the index file of each slot's doc. Each doc's slot follows
 */
public record Format1Field(FieldInfo info, int size, long vectorsStart, long docMapStart) {
  /** The version in the headers of such a segment's files. */
  public static final int VERSION = 1;

  private static final int ALIGNMENT = 64;

  /** Takes the vectors that a salvage finds intact. */
  public interface Sink {
    void accept(int doc, float[] vector) throws IOException;
  }

  /** Reads an entry of the metadata file. Codes and graph matter only for the space they take. */
  public static Format1Field read(IndexInput meta, FieldInfo info) throws IOException {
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
  private long slotOffset(int doc) {
    return docMapStart + aligned((long) size * Integer.BYTES) + (long) doc * Integer.BYTES;
  }

  byte[] readVector(IndexInput vectors, int slot, byte[] target) throws IOException {
    vectors.seek(vectorsStart + (long) slot * target.length);
    vectors.readBytes(target, 0, target.length);
    return target;
  }

  /**
   * Passes on the vectors of a segment that does not open. They have one checksum among them, so
   * damage there loses them all. Damage to the index file loses those whose doc maps disagree.
   */
  public void salvage(int maxDoc, IndexInput vectors, IndexInput index, Sink sink)
      throws IOException {
    if (!isIntact(vectors)) {
      return;
    }
    boolean intact = isIntact(index);
    for (int slot = 0; slot < size && (intact || size >= maxDoc / 8); slot++) {
      int doc = intAt(index, docOffset(slot));
      if (intact || (doc >= 0 && doc < maxDoc && intAt(index, slotOffset(doc)) == slot)) {
        float[] vector = new float[info.getVectorDimension()];
        byte[] stored = readVector(vectors, slot, new byte[vector.length * Float.BYTES]);
        sink.accept(doc, StoredValues.decode(stored, vector));
      }
    }
  }

  private static boolean isIntact(IndexInput file) throws IOException {
    try {
      CodecUtil.checksumEntireFile(file);
      return true;
    } catch (IOException e) {
      PagedFile.rethrowIfClosed(e);
      return false;
    }
  }

  /** The value at an offset, or -1 if the file is cut short or cannot be read there. */
  private static int intAt(IndexInput file, long offset) throws IOException {
    try {
      file.seek(Math.min(offset, file.length()));
      return file.readInt();
    } catch (IOException e) {
      PagedFile.rethrowIfClosed(e);
      return -1;
    }
  }
}
