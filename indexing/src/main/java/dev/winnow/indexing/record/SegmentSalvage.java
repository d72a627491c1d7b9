package dev.winnow.indexing.record;

import dev.winnow.rerank.format.VectorSalvage;
import dev.winnow.rerank.token.TokenRows;
import java.io.Closeable;
import java.io.EOFException;
import java.io.IOException;
import java.util.Objects;
import java.util.function.Predicate;
import org.apache.lucene.codecs.Codec;
import org.apache.lucene.codecs.DocValuesProducer;
import org.apache.lucene.index.CorruptIndexException;
import org.apache.lucene.index.FieldInfo;
import org.apache.lucene.index.FieldInfos;
import org.apache.lucene.index.SegmentCommitInfo;
import org.apache.lucene.index.SegmentInfo;
import org.apache.lucene.store.Directory;
import org.apache.lucene.store.IOContext;
import org.apache.lucene.util.BytesRef;
import org.apache.lucene.util.FixedBitSet;
import org.apache.lucene.util.IOConsumer;
import org.jspecify.annotations.Nullable;

/**
 * The records of one segment, read without a {@code SegmentReader}, which would refuse a segment
 * with any bad file. It needs only the fields, the deletions and the ids to be whole; each vector,
 * body and run of token rows is then verified alone. For one thread.
 */
public final class SegmentSalvage implements Closeable {
  private final Directory directory;
  private final SegmentInfo segment;
  private final FieldInfos fields;
  private final FixedBitSet live;
  private final DocValuesProducer columns;
  private final Column ids;
  private final @Nullable Column bodies;
  private final @Nullable Column tokenRows;

  /** Throws {@link CorruptIndexException} or {@link EOFException} if the ids cannot be read. */
  public SegmentSalvage(Directory directory, SegmentCommitInfo commit) throws IOException {
    this.directory = directory;
    segment = commit.info;
    Codec codec = segment.getCodec();
    fields = codec.fieldInfosFormat().read(directory, segment, "", IOContext.READONCE);
    live = new FixedBitSet(segment.maxDoc());
    live.set(0, segment.maxDoc());
    if (commit.hasDeletions()) {
      codec.liveDocsFormat().readLiveDocs(directory, commit, IOContext.READONCE).applyMask(live, 0);
    }
    columns = Winnow1ColumnsFormat.openDamaged(directory, segment, fields);
    ids = Objects.requireNonNull(column(DocumentLayout.ID));
    bodies = column(DocumentLayout.BODY);
    tokenRows = column(DocumentLayout.TOKEN_ROWS);
  }

  private @Nullable Column column(String name) throws IOException {
    FieldInfo field = fields.fieldInfo(name);
    return field == null ? null : (Column) columns.getBinary(field);
  }

  /** Passes on the id of each live record. */
  public void forEachId(IOConsumer<BytesRef> action) throws IOException {
    for (int doc = 0; doc < live.length(); doc++) {
      if (live.get(doc)) {
        action.accept(ids.get(doc));
      }
    }
  }

  /**
   * Passes on each live and wanted record: whole if all of it is verified, and otherwise its id.
   */
  public void salvage(
      Predicate<BytesRef> wanted, IOConsumer<FetchedRecord> whole, IOConsumer<String> lost)
      throws IOException {
    FixedBitSet pending = new FixedBitSet(live.length());
    for (int doc = 0; doc < live.length(); doc++) {
      if (live.get(doc) && wanted.test(ids.get(doc))) {
        pending.set(doc);
      }
    }
    try {
      VectorSalvage.read(
          directory,
          segment,
          fields,
          DocumentLayout.VECTOR,
          (doc, vector) -> {
            FetchedRecord record = pending.get(doc) ? record(doc, vector) : null;
            if (record != null) {
              pending.clear(doc);
              whole.accept(record);
            }
          });
    } catch (CorruptIndexException | EOFException e) {
      // No further vector can be verified, so the records still pending are lost.
    }
    for (int doc = 0; doc < pending.length(); doc++) {
      if (pending.get(doc)) {
        lost.accept(ids.get(doc).utf8ToString());
      }
    }
  }

  /**
   * Null if any part is damaged: without its metadata a record could pass the wrong filters. Token
   * codes are made again from the rows, so their damage loses nothing.
   */
  private @Nullable FetchedRecord record(int doc, float[] vector) {
    try {
      Body body = new Body(bodies == null ? new BytesRef() : bodies.get(doc));
      BytesRef rows = tokenRows == null ? new BytesRef() : tokenRows.get(doc);
      return new FetchedRecord(
          ids.get(doc).utf8ToString(),
          vector,
          body.text(),
          body.metadataJson(),
          rows.length == 0 ? null : TokenRows.decode(rows));
    } catch (IOException e) {
      return null;
    }
  }

  @Override
  public void close() throws IOException {
    columns.close();
  }
}
