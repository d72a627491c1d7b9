package dev.winnow.rerank.backward;

import dev.winnow.rerank.internal.disk.ExactScorer;
import dev.winnow.rerank.internal.disk.Originals;
import dev.winnow.rerank.internal.disk.StoredValues;
import java.io.IOException;
import java.util.Arrays;
import java.util.zip.CRC32C;
import org.apache.lucene.codecs.CodecUtil;
import org.apache.lucene.index.CorruptIndexException;
import org.apache.lucene.index.FloatVectorValues;
import org.apache.lucene.search.VectorScorer;
import org.apache.lucene.store.BufferedChecksumIndexInput;
import org.apache.lucene.store.ChecksumIndexInput;
import org.apache.lucene.store.IndexInput;

/** An open field of a format-1 segment. Thread-safe. */
public final class Format1Vectors {
  private final Format1Field field;
  private final IndexInput vectors;

  /** For each ordinal, its doc in the high half and its slot in the low half. */
  private final long[] docsAndSlots;

  /** By slot, a CRC of each vector as it was when the whole file passed its checksum. */
  private volatile int[] checksums = {};

  /** Borrows {@code vectors}, which must stay open while this is in use. */
  public Format1Vectors(Format1Field field, IndexInput vectors, IndexInput index)
      throws IOException {
    this.field = field;
    this.vectors = vectors;
    this.docsAndSlots = new long[field.size()];
    index.seek(field.docOffset(0));
    for (int slot = 0; slot < docsAndSlots.length; slot++) {
      docsAndSlots[slot] = (long) index.readInt() << Integer.SIZE | slot;
    }
    Arrays.sort(docsAndSlots);
  }

  /** A view by Lucene ordinal, for one thread. */
  public FloatVectorValues newValues() {
    return new Values();
  }

  /**
   * The vectors have one checksum among them, so the first read of any reads the whole file. It
   * notes a CRC for each, which shows damage that comes later.
   */
  private synchronized int[] verifyOnce() throws IOException {
    if (checksums.length == 0) {
      IndexInput cursor = vectors.clone();
      cursor.seek(0);
      ChecksumIndexInput file = new BufferedChecksumIndexInput(cursor);
      byte[] stored = new byte[field.info().getVectorDimension() * Float.BYTES];
      int[] noted = new int[field.size()];
      for (int slot = 0; slot < noted.length; slot++) {
        noted[slot] = read(file, slot, stored);
      }
      file.seek(file.length() - CodecUtil.footerLength());
      CodecUtil.checkFooter(file);
      checksums = noted;
    }
    return checksums;
  }

  /** Reads a vector into {@code stored}, and returns its CRC. */
  private int read(IndexInput file, int slot, byte[] stored) throws IOException {
    CRC32C crc = new CRC32C();
    crc.update(field.readVector(file, slot, stored));
    return (int) crc.getValue();
  }

  private final class Values extends FloatVectorValues {
    private final IndexInput cursor = vectors.clone();
    private final float[] value = new float[field.info().getVectorDimension()];
    private final byte[] stored = new byte[value.length * Float.BYTES];

    @Override
    public int dimension() {
      return value.length;
    }

    @Override
    public int size() {
      return docsAndSlots.length;
    }

    @Override
    public int ordToDoc(int ord) {
      return (int) (docsAndSlots[ord] >>> Integer.SIZE);
    }

    @Override
    public float[] vectorValue(int ord) throws IOException {
      int slot = (int) docsAndSlots[ord];
      int expected = (checksums.length > 0 ? checksums : verifyOnce())[slot];
      if (read(cursor, slot, stored) != expected) {
        throw new CorruptIndexException(
            "the vector of document " + ordToDoc(ord) + " does not match its checksum", cursor);
      }
      return StoredValues.decode(stored, value);
    }

    @Override
    public Values copy() {
      return new Values();
    }

    @Override
    public DocIndexIterator iterator() {
      return createSparseIterator();
    }

    @Override
    public VectorScorer scorer(float[] target) {
      return new ExactScorer(field.info().getVectorSimilarityFunction(), target)
          .over(Originals.byOrdinal(copy(), null), iterator());
    }
  }
}
