package dev.winnow.rerank.format;

import dev.winnow.rerank.internal.exact.PagedFile;
import dev.winnow.rerank.internal.exact.Seals;
import dev.winnow.rerank.internal.segment.FieldLayout;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.channels.ClosedChannelException;
import java.nio.file.NoSuchFileException;
import org.apache.lucene.codecs.perfield.PerFieldKnnVectorsFormat;
import org.apache.lucene.index.CorruptIndexException;
import org.apache.lucene.index.FieldInfo;
import org.apache.lucene.index.FieldInfos;
import org.apache.lucene.index.SegmentInfo;
import org.apache.lucene.index.SegmentReadState;
import org.apache.lucene.store.Directory;
import org.apache.lucene.store.IOContext;
import org.apache.lucene.store.IndexInput;
import org.jspecify.annotations.Nullable;

/** Reads what can be trusted of a field's full vectors from a segment that does not open. */
public final class VectorSalvage {
  private final SegmentReadState state;
  private final FieldEntry entry;
  private final FieldLayout.Shape shape;

  /** Takes the vectors that are intact. */
  @FunctionalInterface
  public interface Sink {
    void accept(int doc, float[] vector) throws IOException;
  }

  private VectorSalvage(SegmentReadState state, FieldEntry entry) {
    this.state = state;
    this.entry = entry;
    this.shape = entry.layout().shape();
  }

  /**
   * Passes on, in file order, each vector that is certainly the one stored for its doc. In format
   * version 2 each has a checksum of its own. In version 1 it is all or none of them. What the disk
   * cannot read counts as damaged.
   *
   * @param directory holds the segment's files; for a compound segment, its compound reader
   * @throws CorruptIndexException if the small file that describes the vectors is damaged
   */
  public static void read(
      Directory directory, SegmentInfo segment, FieldInfos fields, String field, Sink sink)
      throws IOException {
    FieldInfo info = fields.fieldInfo(field);
    String format =
        info == null ? null : info.getAttribute(PerFieldKnnVectorsFormat.PER_FIELD_FORMAT_KEY);
    if (info == null || !Winnow1VectorsFormat.NAME.equals(format)) {
      return;
    }
    String suffix = format + "_" + info.getAttribute(PerFieldKnnVectorsFormat.PER_FIELD_SUFFIX_KEY);
    SegmentReadState state =
        new SegmentReadState(directory, segment, fields, IOContext.DEFAULT, suffix);
    for (FieldEntry entry : FieldEntry.readAll(state).entries()) {
      if (entry.field().name.equals(field)) {
        new VectorSalvage(state, entry).read(sink);
      }
    }
  }

  private void read(Sink sink) throws IOException {
    try (IndexInput originals = open(SegmentFile.ORIGINALS);
        IndexInput index = open(SegmentFile.INDEX)) {
      if (originals != null && entry.layout().isSealed()) {
        readSealed(originals, sink);
      } else if (originals != null && index != null && isWhole(originals)) {
        readUnsealed(originals, index, sink);
      }
    }
  }

  private @Nullable IndexInput open(SegmentFile file) throws IOException {
    try {
      String name = file.name(state.segmentInfo, state.segmentSuffix);
      return state.directory.openInput(name, state.context);
    } catch (NoSuchFileException | FileNotFoundException e) {
      return null;
    }
  }

  private static boolean isWhole(IndexInput file) throws IOException {
    try {
      new PagedFile(file).verifyChecksum();
      return true;
    } catch (IOException e) {
      rethrowIfClosed(e);
      return false;
    }
  }

  private void readSealed(IndexInput originals, Sink sink) throws IOException {
    IndexInput seals = originals.clone();
    IndexInput vectors = originals.clone();
    long sealsStart = entry.originalsStart() + entry.layout().originalBytes();
    long sealed = Math.min(shape.size(), (originals.length() - sealsStart) / Seals.BYTES);
    for (int slot = 0; slot < sealed; slot++) {
      long seal;
      byte[] stored;
      try {
        seals.seek(sealsStart + (long) slot * Seals.BYTES);
        seal = seals.readLong();
        stored = stored(vectors, slot);
      } catch (IOException e) {
        rethrowIfClosed(e);
        // A failed read may leave another place's bytes in a cursor's buffer.
        seals = originals.clone();
        vectors = originals.clone();
        continue;
      }
      if (seal == Seals.of(Seals.doc(seal), stored)) {
        sink.accept(Seals.doc(seal), decode(stored));
      }
    }
  }

  /** The index file may be damaged, so a slot's doc counts only if the reverse map agrees. */
  private void readUnsealed(IndexInput originals, IndexInput index, Sink sink) throws IOException {
    boolean whole = isWhole(index);
    if (!whole && !FieldLayout.hasSlotForEveryDoc(shape.size(), shape.maxDoc())) {
      return;
    }
    for (int slot = 0; slot < shape.size(); slot++) {
      int doc = intAt(index, entry.layout().slotToDocStart(), slot);
      if (whole
          || (doc >= 0
              && doc < shape.maxDoc()
              && intAt(index, entry.layout().docToSlotStart(), doc) == slot)) {
        sink.accept(doc, decode(stored(originals, slot)));
      }
    }
  }

  /** A value from a section of the index file, or -1 if it is cut off or cannot be read. */
  private int intAt(IndexInput index, long section, int place) throws IOException {
    long offset = entry.indexStart() + section + (long) place * Integer.BYTES;
    if (offset + Integer.BYTES > index.length()) {
      return -1;
    }
    try {
      index.seek(offset);
      return index.readInt();
    } catch (IOException e) {
      rethrowIfClosed(e);
      return -1;
    }
  }

  /** An interrupt closes the file, and then every read fails although the disk is sound. */
  private static void rethrowIfClosed(IOException failure) throws IOException {
    if (failure instanceof ClosedChannelException
        || failure.getCause() instanceof ClosedChannelException) {
      throw failure;
    }
  }

  private byte[] stored(IndexInput originals, int slot) throws IOException {
    byte[] stored = new byte[shape.vectorBytes()];
    originals.seek(entry.originalsStart() + (long) slot * stored.length);
    originals.readBytes(stored, 0, stored.length);
    return stored;
  }

  private float[] decode(byte[] stored) {
    return shape.values().decode(MemorySegment.ofArray(stored), new float[shape.dimensions()]);
  }
}
