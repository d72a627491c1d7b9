package dev.winnow.indexing.search;

import dev.winnow.indexing.filter.FilterCache;
import dev.winnow.indexing.filter.RecordFilter;
import dev.winnow.indexing.model.CollectionSpec;
import dev.winnow.indexing.model.InvalidInputException;
import dev.winnow.indexing.record.FetchedRecord;
import dev.winnow.indexing.record.Ids;
import dev.winnow.indexing.record.RecordFetcher;
import dev.winnow.indexing.record.RecordPart;
import dev.winnow.indexing.record.RecordSizes;
import dev.winnow.indexing.record.SegmentRecords;
import dev.winnow.rerank.DocFilter;
import dev.winnow.rerank.QueryContext;
import dev.winnow.rerank.SearchRule;
import dev.winnow.rerank.rescore.Rescorer;
import dev.winnow.rerank.token.TokenRescorer;
import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import org.apache.lucene.index.IndexReader;
import org.apache.lucene.index.LeafReaderContext;
import org.apache.lucene.index.ReaderUtil;
import org.apache.lucene.search.IndexSearcher;
import org.jspecify.annotations.Nullable;

/**
 * One read on one unchanging view of a collection: it filters, finds and fetches records within the
 * caller's scope, deadline and memory budget. For one thread.
 */
public final class ReadContext {
  /** The documents of some ids, each once and in the order given, and the ids that have none. */
  @SuppressWarnings("ArrayRecordComponent") // Never compared.
  record Found(int[] docs, List<String> missing) {}

  /** Roughly the objects that make up a record and its hit, without their contents. */
  private static final int RECORD_BYTES = 256;

  private static final int STEPS_BETWEEN_CHECKS = 4_096;

  private final CollectionSearcher collection;
  private final IndexSearcher searcher;
  private final Ids ids;
  private final RecallPolicy policy;
  private final Caller caller;
  private final Deadline deadline;

  /** The text, metadata and token vectors fetched so far. */
  private long bodyBytes;

  private long steps;

  ReadContext(
      CollectionSearcher collection, IndexSearcher searcher, Caller caller, Deadline deadline)
      throws IOException {
    this.collection = collection;
    this.searcher = searcher;
    this.caller = caller;
    this.deadline = deadline;
    ids = new Ids(searcher.getIndexReader());
    policy = collection.source().policy();
  }

  public IndexSearcher searcher() {
    return searcher;
  }

  public Ids ids() {
    return ids;
  }

  /**
   * The rule for a search by vector. An unfiltered one is remembered for calibration; a filtered
   * one is not, so that no tenant's queries can lower another's recall.
   */
  SearchRule ruleFor(NearestVectors.Query query) {
    boolean filtered = query.filter() != null;
    if (!filtered && query.leaveOut() < 0) {
      collection.recentQueries().add(query.vector());
    }
    return policy.rule(query.hits(), query.parameters(), filtered, reader());
  }

  public Caller caller() {
    return caller;
  }

  public CollectionSpec settings() {
    return policy.settings();
  }

  public IndexReader reader() {
    return searcher.getIndexReader();
  }

  public Rescorer rescorer(PrefetchMode mode) {
    return collection.rescorer(mode);
  }

  public RecordFetcher fetcher(PrefetchMode mode) {
    return collection.fetcher(mode);
  }

  TokenRescorer.Source tokens(PrefetchMode mode, QueryContext work) {
    return collection.tokens(searcher, mode, work);
  }

  /** The searcher for BM25, whose word statistics cover the caller's scope. */
  IndexSearcher textSearcher() {
    DocFilter scope = matcher(RecordFilter.ALL);
    return scope == null ? searcher : new ScopedSearcher(reader(), scope, deadline::check);
  }

  /** A context with this read's deadline and an empty profile. */
  public QueryContext newContext() {
    return new QueryContext(
        () -> {
          deadline.check();
          return false;
        });
  }

  /** Counts one turn of a tight loop, and checks the deadline every few thousand. */
  void step() {
    if (++steps % STEPS_BETWEEN_CHECKS == 0) {
      deadline.check();
    }
  }

  long steps() {
    return steps;
  }

  /** The records that match and are in the caller's scope, or null if all are. It is cached. */
  public @Nullable DocFilter matcher(RecordFilter filter) {
    RecordFilter narrowed = caller.narrow(filter);
    if (RecordFilter.isEmpty(narrowed)) {
      return null;
    }
    SegmentRecords records = new SegmentRecords(fetcher(PrefetchMode.ADAPTIVE), settings());
    return FilterCache.shared().matcher(narrowed, records, deadline::check);
  }

  /** Finds records by id. One outside the caller's scope is missing. */
  Found find(List<String> wanted) throws IOException {
    DocFilter scope = matcher(RecordFilter.ALL);
    IntStream.Builder docs = IntStream.builder();
    List<String> missing = new ArrayList<>();
    for (String id : new LinkedHashSet<>(wanted)) {
      deadline.check();
      int doc = ids().find(id);
      if (doc >= 0 && matches(scope, doc)) {
        docs.add(doc);
      } else {
        missing.add(id);
      }
    }
    return new Found(docs.build().toArray(), missing);
  }

  /** Whether a document passes a filter, of which null passes all. */
  boolean matches(@Nullable DocFilter filter, int doc) throws IOException {
    if (filter == null) {
      return true;
    }
    List<LeafReaderContext> leaves = reader().leaves();
    LeafReaderContext leaf = leaves.get(ReaderUtil.subIndex(doc, leaves));
    return filter.matches(leaf).get(doc - leaf.docBase);
  }

  /**
   * Fetches records in the order given, within the limit on one reply, charging the caller first.
   */
  public List<FetchedRecord> records(int[] docs, Set<RecordPart> include, PrefetchMode mode)
      throws IOException {
    long bodies = bodyBytesOf(docs, include);
    bodyBytes += bodies;
    if (bodyBytes > SearchLimits.MAX_FETCH_BYTES) {
      throw new InvalidInputException(
          "the records hold %d bytes of text, metadata and token vectors, and the limit for one reply is %d; ask for fewer"
              .formatted(bodyBytes, SearchLimits.MAX_FETCH_BYTES));
    }
    long vector = include.contains(RecordPart.VECTOR) ? settings().vectorBytes() : 0;
    long utf8 = bodies;
    for (int doc : docs) {
      utf8 += ids().of(doc).length;
    }
    // One character beyond Latin-1 makes a string take two bytes for each, and float16 is widened.
    caller().reserve().accept(2 * utf8 + docs.length * (RECORD_BYTES + vector));
    return fetcher(mode).fetch(searcher(), docs, include, newContext());
  }

  private long bodyBytesOf(int[] docs, Set<RecordPart> include) throws IOException {
    RecordSizes sizes = new RecordSizes(reader(), include);
    long bytes = 0;
    for (int doc : docs) {
      bytes += sizes.of(doc);
    }
    return bytes;
  }

  /**
   * Turns a ranking into hits. A read that is out of time fails here at the latest.
   *
   * @param work what it took to make the ranking
   */
  SearchOutcome hits(SearchSpec request, Ranking ranking, List<String> missing, QueryContext work)
      throws IOException {
    long start = System.nanoTime();
    List<ScoredRecord> hits = new ArrayList<>(ranking.size());
    for (FetchedRecord record : records(ranking.docs(), request.include(), request.prefetch())) {
      Ranking.Entry entry = ranking.entries().get(hits.size());
      hits.add(
          new ScoredRecord(
              record.id(),
              entry.score(),
              request.hasParts() ? entry.parts() : ScoreParts.NONE,
              record.vector(),
              record.text(),
              record.metadataJson(),
              record.tokens()));
    }
    work.checkTimeout();
    return new SearchOutcome(hits, missing, work.profile(), System.nanoTime() - start);
  }
}
