package dev.winnow.indexing.search;

import dev.winnow.indexing.filter.FilterCache;
import dev.winnow.indexing.filter.RecordFilter;
import dev.winnow.indexing.input.InvalidInputException;
import dev.winnow.indexing.record.DocumentLayout;
import dev.winnow.indexing.record.FetchedRecord;
import dev.winnow.indexing.record.Ids;
import dev.winnow.indexing.record.LeafColumns;
import dev.winnow.indexing.record.RecordFetcher;
import dev.winnow.indexing.record.RecordPart;
import dev.winnow.indexing.request.PrefetchMode;
import dev.winnow.indexing.request.ScoredRecord;
import dev.winnow.indexing.request.SearchLimits;
import dev.winnow.indexing.request.SearchOutcome;
import dev.winnow.indexing.request.SearchProfile;
import dev.winnow.rerank.DocFilter;
import dev.winnow.rerank.Profile;
import dev.winnow.rerank.QueryContext;
import dev.winnow.rerank.rescore.Rescorer;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.LongConsumer;
import org.apache.lucene.index.IndexReader;
import org.apache.lucene.search.IndexSearcher;
import org.jspecify.annotations.Nullable;

/** What the parts of one call share: a view of the index, a deadline and a limit on bytes. */
public final class ReadContext {
  private final IndexSearcher searcher;
  private final Map<PrefetchMode, RecordFetcher> fetchers;
  private final LongConsumer reserve;
  private final @Nullable Deadline deadline;
  private final Ids ids;
  private long fetchedBytes;

  ReadContext(
      IndexSearcher searcher,
      Map<PrefetchMode, RecordFetcher> fetchers,
      LongConsumer reserve,
      @Nullable Deadline deadline) {
    this.searcher = searcher;
    this.fetchers = fetchers;
    this.reserve = reserve;
    this.deadline = deadline;
    ids = new Ids(searcher.getIndexReader());
  }

  public IndexSearcher searcher() {
    return searcher;
  }

  public IndexReader reader() {
    return searcher.getIndexReader();
  }

  Ids ids() {
    return ids;
  }

  public Rescorer rescorer(PrefetchMode mode) {
    return fetcher(mode).rescorer();
  }

  RecordFetcher fetcher(PrefetchMode mode) {
    return Objects.requireNonNull(fetchers.get(mode));
  }

  /** A fresh tally of work under the call's deadline. */
  public QueryContext newContext() {
    return new QueryContext(deadline);
  }

  /** The filter's matches through the cache, or null if every record passes. */
  public @Nullable DocFilter matcher(RecordFilter filter) {
    return RecordFilter.isEmpty(filter)
        ? null
        : FilterCache.shared().matcher(filter, newContext()::checkTimeout);
  }

  List<FetchedRecord> fetch(int[] docs, Set<RecordPart> include, PrefetchMode mode)
      throws IOException {
    if (include.contains(RecordPart.TEXT) || include.contains(RecordPart.METADATA)) {
      LeafColumns bodies = new LeafColumns(reader(), DocumentLayout.BODY);
      long bytes = 0;
      for (int doc : docs) {
        bytes += bodies.length(doc);
      }
      fetchedBytes += bytes;
      if (fetchedBytes > SearchLimits.MAX_FETCH_BYTES) {
        throw new InvalidInputException(
            "the records hold %d bytes of text and metadata, and the limit for one reply is %d; ask for fewer"
                .formatted(fetchedBytes, SearchLimits.MAX_FETCH_BYTES));
      }
      // One character beyond Latin-1 makes a string take two bytes for each.
      reserve.accept(2 * bytes);
    }
    return fetcher(mode).fetch(searcher, docs, include, newContext());
  }

  /** Turns a ranking into hits. A call that is out of time fails here at the latest. */
  SearchOutcome finish(Ranking ranking, Set<RecordPart> include, PrefetchMode mode, Profile work)
      throws IOException {
    long start = System.nanoTime();
    List<FetchedRecord> records = fetch(ranking.docs(), include, mode);
    List<ScoredRecord> hits = new ArrayList<>(records.size());
    for (FetchedRecord record : records) {
      float score = ranking.scores()[hits.size()];
      hits.add(
          new ScoredRecord(
              record.id(), score, record.vector(), record.text(), record.metadataJson()));
    }
    newContext().checkTimeout();
    return new SearchOutcome(
        hits,
        new SearchProfile(
            work.candidates(),
            work.visited(),
            work.pages(),
            work.runs(),
            work.prefetchedPages(),
            work.wastedPages(),
            work.stalls(),
            work.searchNanos(),
            work.rescoreNanos(),
            System.nanoTime() - start));
  }
}
