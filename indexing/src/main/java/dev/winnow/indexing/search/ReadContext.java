package dev.winnow.indexing.search;

import dev.winnow.indexing.filter.FilterCache;
import dev.winnow.indexing.filter.RecordFilter;
import dev.winnow.indexing.model.CollectionSpec;
import dev.winnow.indexing.record.Ids;
import dev.winnow.indexing.record.SegmentRecords;
import dev.winnow.indexing.request.Caller;
import dev.winnow.indexing.request.PrefetchMode;
import dev.winnow.rerank.DocFilter;
import dev.winnow.rerank.QueryContext;
import dev.winnow.rerank.rescore.Rescorer;
import org.apache.lucene.index.IndexReader;
import org.apache.lucene.index.QueryTimeout;
import org.apache.lucene.search.IndexSearcher;
import org.jspecify.annotations.Nullable;

/**
 * What the steps of one read share. For one thread.
 *
 * @param searcher one unchanging view of the records
 * @param ids that view's ids
 * @param deadline throws once the read is out of time, or its caller has left
 */
public record ReadContext(
    IndexSearcher searcher,
    Ids ids,
    VectorSpace space,
    RecallPolicy policy,
    Readers readers,
    Caller caller,
    QueryTimeout deadline) {

  public CollectionSpec settings() {
    return policy.settings();
  }

  public IndexReader reader() {
    return searcher.getIndexReader();
  }

  public Rescorer rescorer(PrefetchMode mode) {
    return readers.rescorer(mode);
  }

  /** A fresh tally of work under the deadline. */
  public QueryContext newContext() {
    return new QueryContext(deadline);
  }

  /** The records that match and are in the caller's scope, or null if all are. It is cached. */
  public @Nullable DocFilter matcher(RecordFilter filter) {
    RecordFilter narrowed = caller.narrow(filter);
    if (RecordFilter.isEmpty(narrowed)) {
      return null;
    }
    SegmentRecords records = new SegmentRecords(readers.fetcher(PrefetchMode.ADAPTIVE));
    return FilterCache.shared().matcher(narrowed, records, newContext()::checkTimeout);
  }
}
