package dev.winnow.indexing.record;

import dev.winnow.indexing.filter.StoredRecords;
import dev.winnow.indexing.model.CollectionSpec;
import dev.winnow.rerank.QueryContext;
import java.io.IOException;
import java.util.Arrays;
import org.apache.lucene.index.LeafReader;
import org.apache.lucene.index.Terms;
import org.apache.lucene.search.DocIdSetIterator;
import org.apache.lucene.search.IndexSearcher;
import org.apache.lucene.util.BitSetIterator;
import org.apache.lucene.util.BytesRef;
import org.apache.lucene.util.FixedBitSet;
import tools.jackson.databind.JsonNode;

/** Gives a filter the ids, texts and stored metadata of a segment. Thread-safe. */
public final class SegmentRecords implements StoredRecords {
  /** Records whose pages are requested together. Only one is on the heap at a time. */
  private static final int BATCH = 512;

  private final RecordFetcher fetcher;

  private final CollectionSpec settings;

  public SegmentRecords(RecordFetcher fetcher, CollectionSpec settings) {
    this.fetcher = fetcher;
    this.settings = settings;
  }

  @Override
  public CollectionSpec settings() {
    return settings;
  }

  @Override
  public Terms words(LeafReader segment) throws IOException {
    return Terms.getTerms(segment, DocumentLayout.TEXT);
  }

  @Override
  public Terms ids(LeafReader segment) throws IOException {
    return Terms.getTerms(segment, DocumentLayout.ID);
  }

  @Override
  public void read(LeafReader segment, FixedBitSet docs, Visitor visitor) throws IOException {
    IndexSearcher view = new IndexSearcher(segment);
    LeafColumns ids = new LeafColumns(segment, DocumentLayout.ID);
    DocIdSetIterator wanted = new BitSetIterator(docs, 0);
    for (int[] next = take(wanted); next.length > 0; next = take(wanted)) {
      int[] batch = next;
      BytesRef[] names = new BytesRef[batch.length];
      for (int i = 0; i < batch.length; i++) {
        names[i] = ids.get(batch[i]);
      }
      fetcher.readBodies(
          view,
          batch,
          new QueryContext(),
          (body, i) -> {
            String json = body.metadataJson();
            JsonNode metadata =
                json == null ? StoredJson.MAPPER.createObjectNode() : StoredJson.readObject(json);
            visitor.visit(batch[i], names[i], body::text, metadata);
          });
    }
  }

  private static int[] take(DocIdSetIterator docs) throws IOException {
    int[] batch = new int[BATCH];
    int count = 0;
    while (count < BATCH
        && docs.docID() != DocIdSetIterator.NO_MORE_DOCS
        && docs.nextDoc() != DocIdSetIterator.NO_MORE_DOCS) {
      batch[count++] = docs.docID();
    }
    return Arrays.copyOf(batch, count);
  }
}
