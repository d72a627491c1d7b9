package dev.winnow.indexing.record;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.winnow.indexing.filter.Excerpt;
import dev.winnow.indexing.filter.MetadataFields;
import dev.winnow.indexing.filter.SegmentMatcher;
import dev.winnow.indexing.filter.Unicode;
import dev.winnow.indexing.model.CollectionSpec;
import dev.winnow.indexing.model.InvalidInputException;
import dev.winnow.rerank.Metric;
import dev.winnow.rerank.prefetch.Backoff;
import dev.winnow.rerank.prefetch.Prefetcher;
import dev.winnow.rerank.token.TokenCodes;
import dev.winnow.rerank.token.TokenRows;
import dev.winnow.rerank.token.TokenVectors;
import java.io.IOException;
import java.util.List;
import java.util.Set;
import org.apache.lucene.codecs.Codec;
import org.apache.lucene.codecs.DocValuesFormat;
import org.apache.lucene.codecs.KnnVectorsFormat;
import org.apache.lucene.codecs.lucene104.Lucene104Codec;
import org.apache.lucene.document.BinaryDocValuesField;
import org.apache.lucene.document.Document;
import org.apache.lucene.document.Field;
import org.apache.lucene.document.FieldType;
import org.apache.lucene.document.KnnFloatVectorField;
import org.apache.lucene.document.StringField;
import org.apache.lucene.index.DocValues;
import org.apache.lucene.index.IndexOptions;
import org.apache.lucene.index.IndexReader;
import org.apache.lucene.index.LeafReader;
import org.apache.lucene.index.LeafReaderContext;
import org.apache.lucene.index.Term;
import org.apache.lucene.util.BytesRef;
import org.apache.lucene.util.FixedBitSet;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.node.ObjectNode;

/**
 * How a record lies in a Lucene document. This is a stored format.
 *
 * <pre>
 *   id          one term, to find the record; and a resident column, to name a hit
 *   vector      the floats as given
 *   text        the words and their frequencies, for BM25
 *   metadata.*  terms and points, for filters: see {@link MetadataFields}
 *   body        a column on disk with the metadata and the text as given: see {@link Body}
 *   token_rows  a column on disk with the token vectors: see {@link TokenRows}
 *   token_codes another with their one-bit codes: see {@link TokenCodes}
 * </pre>
 */
public final class DocumentLayout {
  /** The vector field. */
  public static final String VECTOR = "vector";

  /** The longest id, in UTF-8. */
  public static final int MAX_ID_BYTES = 512;

  public static final String ID = "id";
  public static final String TEXT = "text";
  public static final String BODY = "body";
  public static final String TOKEN_ROWS = "token_rows";
  public static final String TOKEN_CODES = "token_codes";

  private static final FieldType WORDS = new FieldType();

  static {
    WORDS.setIndexOptions(IndexOptions.DOCS_AND_FREQS);
    WORDS.freeze();
  }

  private DocumentLayout() {}

  /** The codec that a writer of these documents must use. */
  public static Codec codec(KnnVectorsFormat vectors) {
    DocValuesFormat columns = new Winnow1ColumnsFormat(Set.of(ID));
    return new Lucene104Codec() {
      @Override
      public KnnVectorsFormat getKnnVectorsFormatForField(String field) {
        return vectors;
      }

      @Override
      public DocValuesFormat getDocValuesFormatForField(String field) {
        return columns;
      }
    };
  }

  /**
   * Checks everything but the vector. What passes is accepted by {@link #document} and by Lucene.
   *
   * @throws InvalidInputException naming the part, the cause and the remedy
   */
  public static void check(String id, @Nullable String text, @Nullable ObjectNode metadata) {
    if (id.isEmpty()) {
      throw new InvalidInputException("id is empty; give at least one character");
    }
    Unicode.check("id", id);
    int idBytes = id.getBytes(UTF_8).length;
    if (idBytes > MAX_ID_BYTES) {
      throw new InvalidInputException(
          "id %s takes %d bytes, and the limit is %d; use a shorter one, or a hash of it"
              .formatted(Excerpt.of(id), idBytes, MAX_ID_BYTES));
    }
    if (text != null) {
      Unicode.check("text", text);
    }
    if (metadata != null) {
      MetadataFields.check(metadata);
    }
  }

  /** The document for a record that passed {@link #check}. It borrows the vector. */
  public static Document document(
      String id,
      float[] vector,
      Metric metric,
      @Nullable String text,
      @Nullable ObjectNode metadata) {
    Document document = new Document();
    BytesRef idBytes = new BytesRef(id);
    document.add(new StringField(ID, idBytes, Field.Store.NO));
    document.add(new BinaryDocValuesField(ID, idBytes));
    document.add(new KnnFloatVectorField(VECTOR, vector, metric.similarity()));
    if (text != null) {
      document.add(new Field(TEXT, text, WORDS));
    }
    if (metadata != null) {
      MetadataFields.of(metadata).forEach(document::add);
    }
    if (text != null || metadata != null) {
      document.add(new BinaryDocValuesField(BODY, Body.encode(text, metadata)));
    }
    return document;
  }

  /** Adds checked and rounded token vectors to a record's document. */
  public static void addTokens(Document document, TokenVectors tokens, CollectionSpec settings) {
    document.add(
        new BinaryDocValuesField(TOKEN_ROWS, TokenRows.encode(tokens, settings.originals())));
    document.add(
        new BinaryDocValuesField(TOKEN_CODES, TokenCodes.encode(tokens, settings.metric())));
  }

  /** The term by which a writer replaces or deletes a record. */
  public static Term idTerm(String id) {
    return new Term(ID, id);
  }

  /**
   * Evaluates filters on one segment, without the cache and without prefetching.
   *
   * @param yieldOrAbort called during the evaluation, and may wait or throw
   */
  public static SegmentMatcher matcher(
      LeafReader segment, CollectionSpec settings, Runnable yieldOrAbort) throws IOException {
    RecordFetcher plain = new RecordFetcher(Prefetcher.SHARED, Backoff::never);
    return new SegmentMatcher(segment, new SegmentRecords(plain, settings), yieldOrAbort);
  }

  /** The documents of a segment that have token vectors, deleted ones included. From RAM. */
  public static FixedBitSet withTokens(LeafReader segment) throws IOException {
    FixedBitSet docs = new FixedBitSet(segment.maxDoc());
    docs.or(DocValues.getBinary(segment, TOKEN_ROWS));
    return docs;
  }

  /** The heap held for ids and for the places of values on disk. Vectors are apart. */
  public static long ramBytes(IndexReader reader) throws IOException {
    long bytes = 0;
    for (LeafReaderContext leaf : reader.leaves()) {
      for (String field : List.of(ID, BODY, TOKEN_ROWS, TOKEN_CODES)) {
        Column column = Column.of(leaf.reader(), field);
        bytes += column == null ? 0 : column.ramBytes();
      }
    }
    return bytes;
  }
}
