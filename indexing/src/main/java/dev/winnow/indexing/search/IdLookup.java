package dev.winnow.indexing.search;

import dev.winnow.indexing.filter.RecordFilter;
import dev.winnow.rerank.DocFilter;
import dev.winnow.rerank.QueryContext;
import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.lucene.index.LeafReaderContext;
import org.apache.lucene.index.ReaderUtil;

/**
 * The records that a request names by id. One outside the caller's scope is missing.
 *
 * @param docs those that were found, each once and in the order given
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared.
record IdLookup(int[] docs, List<String> missing) {
  static IdLookup of(ReadContext read, List<String> ids) throws IOException {
    DocFilter scope = read.matcher(RecordFilter.ALL);
    List<LeafReaderContext> leaves = read.reader().leaves();
    QueryContext context = read.newContext();
    IntStream.Builder docs = IntStream.builder();
    List<String> missing = new ArrayList<>();
    for (String id : new LinkedHashSet<>(ids)) {
      context.checkTimeout();
      int doc = read.ids().find(id);
      if (doc >= 0 && (scope == null || isIn(scope, doc, leaves))) {
        docs.add(doc);
      } else {
        missing.add(id);
      }
    }
    return new IdLookup(docs.build().toArray(), missing);
  }

  private static boolean isIn(DocFilter scope, int doc, List<LeafReaderContext> leaves)
      throws IOException {
    LeafReaderContext leaf = leaves.get(ReaderUtil.subIndex(doc, leaves));
    return scope.matches(leaf).get(doc - leaf.docBase);
  }
}
