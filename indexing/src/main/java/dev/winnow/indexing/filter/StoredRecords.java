package dev.winnow.indexing.filter;

import dev.winnow.indexing.model.CollectionSpec;
import java.io.IOException;
import java.util.function.Supplier;
import org.apache.lucene.index.LeafReader;
import org.apache.lucene.index.Terms;
import org.apache.lucene.util.BytesRef;
import org.apache.lucene.util.FixedBitSet;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/**
 * What a filter needs of a segment besides the metadata's fields. The package that lays records out
 * depends on this one, and supplies it.
 */
public interface StoredRecords {
  /** Takes one record. */
  @FunctionalInterface
  interface Visitor {
    void visit(int doc, BytesRef id, Supplier<@Nullable String> text, JsonNode metadata);
  }

  /** The segment's ids as terms. */
  Terms ids(LeafReader segment) throws IOException;

  /** The terms of the segment's texts. */
  Terms words(LeafReader segment) throws IOException;

  /** The collection's settings, which name the analyzer that made those terms. */
  CollectionSpec settings();

  /**
   * Reads some of a segment's records, deleted or not, one at a time. Each has text or metadata.
   */
  void read(LeafReader segment, FixedBitSet docs, Visitor visitor) throws IOException;
}
