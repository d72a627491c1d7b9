package dev.winnow.rerank.format;

import dev.winnow.rerank.backward.Format1Field;
import dev.winnow.rerank.internal.disk.Checksums;
import dev.winnow.rerank.internal.disk.PagedFile;
import dev.winnow.rerank.internal.disk.StoredValues;
import dev.winnow.rerank.internal.segment.FieldLayout;
import java.io.FileNotFoundException;
import java.io.IOException;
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

/** Reads what can be trusted of a field's full vectors from a segment that does not open. */
public final class VectorSalvage {
  /** Takes the vectors that are intact. */
  @FunctionalInterface
  public interface Sink {
    void accept(int doc, float[] vector) throws IOException;
  }

  private VectorSalvage() {}

  /**
   * Passes on, in file order, each vector that is certainly the one stored for its doc. What the
   * disk cannot read counts as damaged.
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
    SegmentMeta meta = SegmentMeta.read(state);
    try (IndexInput originals = SegmentFile.ORIGINALS.open(state)) {
      for (SegmentMeta.Field entry : meta.fields()) {
        if (entry.info().name.equals(field)) {
          read(entry, originals, sink);
        }
      }
      for (Format1Field entry : meta.outdated()) {
        if (entry.info().name.equals(field)) {
          try (IndexInput index = SegmentFile.INDEX.open(state)) {
            entry.salvage(segment.maxDoc(), originals, index, sink::accept);
          }
        }
      }
    } catch (NoSuchFileException | FileNotFoundException _) {
      // Every vector is lost with the file that holds it, or that names its doc.
    }
  }

  private static void read(SegmentMeta.Field entry, IndexInput originals, Sink sink)
      throws IOException {
    FieldLayout layout = entry.layout();
    IndexInput checksums = originals.clone();
    IndexInput vectors = originals.clone();
    long checksumsStart = entry.originalsStart() + layout.originalBytes();
    long present =
        Math.min(layout.size(), (originals.length() - checksumsStart) / Checksums.ENTRY_BYTES);
    byte[] stored = new byte[layout.vectorBytes()];
    for (long slot = 0; slot < present; slot++) {
      long checksum;
      try {
        checksums.seek(checksumsStart + slot * Checksums.ENTRY_BYTES);
        checksum = checksums.readLong();
        vectors.seek(entry.originalsStart() + slot * stored.length);
        vectors.readBytes(stored, 0, stored.length);
      } catch (IOException e) {
        PagedFile.rethrowIfClosed(e);
        // A failed read may leave another place's bytes in a cursor's buffer.
        checksums = originals.clone();
        vectors = originals.clone();
        continue;
      }
      if (Checksums.matches(checksum, stored)) {
        sink.accept(
            Checksums.doc(checksum), StoredValues.decode(stored, new float[layout.dimensions()]));
      }
    }
  }
}
