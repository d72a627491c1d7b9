package dev.winnow.rerank.backward;

import dev.winnow.rerank.internal.disk.ExactScorer;
import dev.winnow.rerank.internal.disk.Originals;
import dev.winnow.rerank.internal.disk.PagedFile;
import dev.winnow.rerank.internal.disk.StoredValues;
import java.io.Closeable;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.zip.CRC32C;
import org.apache.lucene.codecs.CodecUtil;
import org.apache.lucene.codecs.KnnVectorsFormat;
import org.apache.lucene.codecs.KnnVectorsReader;
import org.apache.lucene.index.ByteVectorValues;
import org.apache.lucene.index.CorruptIndexException;
import org.apache.lucene.index.FieldInfos;
import org.apache.lucene.index.FloatVectorValues;
import org.apache.lucene.index.IndexFileNames;
import org.apache.lucene.index.SegmentReadState;
import org.apache.lucene.search.AcceptDocs;
import org.apache.lucene.search.DocIdSetIterator;
import org.apache.lucene.search.KnnCollector;
import org.apache.lucene.search.VectorScorer;
import org.apache.lucene.store.BufferedChecksumIndexInput;
import org.apache.lucene.store.ChecksumIndexInput;
import org.apache.lucene.store.IndexInput;
import org.apache.lucene.util.Bits;
import org.apache.lucene.util.IOUtils;
import org.jspecify.annotations.Nullable;

/** Gives the vectors of a format-1 segment, and answers Lucene's queries by scoring them all. */
public final class Format1VectorsReader extends KnnVectorsReader {
  /** The version in the headers of such a segment's files. */
  public static final int VERSION = 1;

  private static final int FLOATS = 1;
  private static final int BYTES = 2;

  private final FieldInfos infos;
  private final Map<String, Values> fields = new LinkedHashMap<>();
  private final List<Closeable> resources = new ArrayList<>();
  private final IndexInput vectors;
  private final IndexInput index;
  private @Nullable KnnVectorsReader byteReader;

  /** By field and slot, a CRC of each vector as it was when the whole file passed its checksum. */
  private volatile Map<Format1Field, int[]> checksums = Map.of();

  /** Takes the vectors that a salvage finds intact. */
  public interface Sink {
    void accept(int doc, float[] vector) throws IOException;
  }

  private record Meta(List<Format1Field> fields, boolean hasBytes) {}

  public Format1VectorsReader(SegmentReadState state) throws IOException {
    infos = state.fieldInfos;
    try {
      Meta meta = readMeta(state);
      vectors = open(state, "wvo");
      resources.add(vectors);
      CodecUtil.retrieveChecksum(vectors);
      index = open(state, "wvi");
      resources.add(index);
      CodecUtil.checksumEntireFile(index);
      for (Format1Field field : meta.fields()) {
        fields.put(field.info().name, new Values(field, docsAndSlots(field)));
      }
      if (meta.hasBytes()) {
        byteReader = KnnVectorsFormat.forName("Lucene99HnswVectorsFormat").fieldsReader(state);
        resources.add(byteReader);
      }
    } catch (Throwable t) {
      IOUtils.closeWhileHandlingException(resources);
      throw t;
    }
  }

  private static IndexInput open(SegmentReadState state, String extension) throws IOException {
    return state.directory.openInput(
        IndexFileNames.segmentFileName(state.segmentInfo.name, state.segmentSuffix, extension),
        state.context);
  }

  private static Meta readMeta(SegmentReadState state) throws IOException {
    try (IndexInput meta = open(state, "wvm")) {
      CodecUtil.checksumEntireFile(meta);
      CodecUtil.checkIndexHeader(
          meta, "Winnow1Meta", VERSION, VERSION, state.segmentInfo.getId(), state.segmentSuffix);
      List<Format1Field> fields = new ArrayList<>();
      boolean hasBytes = false;
      for (int number = meta.readInt(); number != -1; number = meta.readInt()) {
        int kind = meta.readByte();
        hasBytes |= kind == BYTES;
        if (kind == FLOATS) {
          fields.add(Format1Field.read(meta, state.fieldInfos.fieldInfo(number)));
        }
      }
      return new Meta(fields, hasBytes);
    }
  }

  /** For each ordinal, its doc in the high half and its slot in the low half. */
  private long[] docsAndSlots(Format1Field field) throws IOException {
    long[] entries = new long[field.size()];
    index.seek(field.docOffset(0));
    for (int slot = 0; slot < entries.length; slot++) {
      entries[slot] = (long) index.readInt() << Integer.SIZE | slot;
    }
    Arrays.sort(entries);
    return entries;
  }

  /**
   * Passes on the vectors of a segment that does not open. They have one checksum among them, so
   * damage there loses them all. Damage to the index file loses those whose doc maps disagree.
   */
  public static void salvage(SegmentReadState state, String name, Sink sink) throws IOException {
    for (Format1Field field : readMeta(state).fields()) {
      if (field.info().name.equals(name)) {
        try (IndexInput vectors = open(state, "wvo");
            IndexInput index = open(state, "wvi")) {
          if (isIntact(vectors)) {
            salvage(field, state.segmentInfo.maxDoc(), vectors, index, sink);
          }
        } catch (NoSuchFileException | FileNotFoundException e) {
          return; // without either file, no vector can be matched with its doc
        }
      }
    }
  }

  private static void salvage(
      Format1Field field, int maxDoc, IndexInput vectors, IndexInput index, Sink sink)
      throws IOException {
    boolean intact = isIntact(index);
    for (int slot = 0; slot < field.size() && (intact || field.size() >= maxDoc / 8); slot++) {
      int doc = intAt(index, field.docOffset(slot));
      if (intact || (doc >= 0 && doc < maxDoc && intAt(index, field.slotOffset(doc)) == slot)) {
        float[] vector = new float[field.info().getVectorDimension()];
        byte[] stored = field.readVector(vectors, slot, new byte[vector.length * Float.BYTES]);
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

  @Override
  public void checkIntegrity() throws IOException {
    CodecUtil.checksumEntireFile(vectors);
    CodecUtil.checksumEntireFile(index);
    if (byteReader != null) {
      byteReader.checkIntegrity();
    }
  }

  /**
   * The vectors have one checksum among them, so the first read of any reads the whole file. It
   * notes a CRC for each, which shows damage that comes later.
   */
  private synchronized void verifyOnce() throws IOException {
    if (!checksums.isEmpty()) {
      return;
    }
    IndexInput cursor = vectors.clone();
    cursor.seek(0);
    ChecksumIndexInput file = new BufferedChecksumIndexInput(cursor);
    Map<Format1Field, int[]> noted = new HashMap<>();
    for (Values values : fields.values()) {
      int[] crcs = new int[values.size()];
      for (int slot = 0; slot < crcs.length; slot++) {
        crcs[slot] = values.read(file, slot);
      }
      noted.put(values.field, crcs);
    }
    file.seek(file.length() - CodecUtil.footerLength());
    CodecUtil.checkFooter(file);
    checksums = noted;
  }

  @Override
  public FloatVectorValues getFloatVectorValues(String field) {
    Values values = fields.get(field);
    return values != null
        ? values.copy()
        : new Values(new Format1Field(infos.fieldInfo(field), 0, 0, 0), new long[0]);
  }

  @Override
  public ByteVectorValues getByteVectorValues(String field) throws IOException {
    return Objects.requireNonNull(byteReader).getByteVectorValues(field);
  }

  @Override
  public void search(String field, float[] target, KnnCollector collector, AcceptDocs acceptDocs)
      throws IOException {
    VectorScorer scorer = getFloatVectorValues(field).scorer(target);
    Bits accepted = acceptDocs.bits();
    DocIdSetIterator docs = scorer.iterator();
    for (int doc = docs.nextDoc(); doc != DocIdSetIterator.NO_MORE_DOCS; doc = docs.nextDoc()) {
      if (accepted == null || accepted.get(doc)) {
        collector.collect(doc, scorer.score());
      }
    }
  }

  @Override
  public void search(String field, byte[] target, KnnCollector collector, AcceptDocs acceptDocs)
      throws IOException {
    Objects.requireNonNull(byteReader).search(field, target, collector, acceptDocs);
  }

  @Override
  public void close() throws IOException {
    IOUtils.close(resources);
  }

  private final class Values extends FloatVectorValues {
    private final Format1Field field;
    private final long[] docsAndSlots;
    private final IndexInput cursor = vectors.clone();
    private final float[] value;
    private final byte[] stored;

    Values(Format1Field field, long[] docsAndSlots) {
      this.field = field;
      this.docsAndSlots = docsAndSlots;
      this.value = new float[field.info().getVectorDimension()];
      this.stored = new byte[value.length * Float.BYTES];
    }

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
      if (checksums.isEmpty()) {
        verifyOnce();
      }
      int slot = (int) docsAndSlots[ord];
      if (read(cursor, slot) != Objects.requireNonNull(checksums.get(field))[slot]) {
        throw new CorruptIndexException(
            "the vector of document " + ordToDoc(ord) + " does not match its checksum", cursor);
      }
      return StoredValues.decode(stored, value);
    }

    /** Reads a vector into {@link #stored}, and returns its CRC. */
    private int read(IndexInput file, int slot) throws IOException {
      CRC32C crc = new CRC32C();
      crc.update(field.readVector(file, slot, stored));
      return (int) crc.getValue();
    }

    @Override
    public Values copy() {
      return new Values(field, docsAndSlots);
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
