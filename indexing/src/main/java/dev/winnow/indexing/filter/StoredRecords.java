package dev.winnow.indexing.filter;

import java.io.IOException;
import org.apache.lucene.index.LeafReader;
import org.apache.lucene.index.Terms;
import org.apache.lucene.util.BytesRef;
import org.apache.lucene.util.FixedBitSet;
import tools.jackson.databind.JsonNode;

/**
 * What a filter needs of a segment besides the metadata's fields. The package that lays records out
 * depends on this one, and supplies it.
 */
public interface StoredRecords {
  /** Takes one record. */
  @FunctionalInterface
  interface Visitor {
    void visit(int doc, BytesRef id, JsonNode metadata);
  }

  /** The segment's ids as terms. */
  Terms ids(LeafReader segment) throws IOException;

  /** Reads some of a segment's records, deleted or not, one at a time. They all have metadata. */
  void read(LeafReader segment, FixedBitSet docs, Visitor visitor) throws IOException;
}
