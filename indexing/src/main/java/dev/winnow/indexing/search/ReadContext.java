package dev.winnow.indexing.search;

import dev.winnow.indexing.filter.FilterCache;
import dev.winnow.indexing.filter.RecordFilter;
import dev.winnow.indexing.filter.StoredRecords;
import dev.winnow.indexing.model.CollectionSpec;
import dev.winnow.indexing.model.InvalidInputException;
import dev.winnow.indexing.record.Body;
import dev.winnow.indexing.record.DocumentLayout;
import dev.winnow.indexing.record.FetchedRecord;
import dev.winnow.indexing.record.Ids;
import dev.winnow.indexing.record.RecordFetcher;
import dev.winnow.indexing.record.RecordPart;
import dev.winnow.indexing.record.RecordSizes;
import dev.winnow.indexing.record.SegmentRecords;
import dev.winnow.indexing.record.StoredJson;
import dev.winnow.rerank.DocFilter;
import dev.winnow.rerank.QueryContext;
import dev.winnow.rerank.ScoredDocs;
import dev.winnow.rerank.Shortlist;
import dev.winnow.rerank.rescore.NearestSearch;
import java.io.IOException;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.ObjIntConsumer;
import java.util.stream.IntStream;
import org.apache.lucene.index.IndexReader;
import org.apache.lucene.index.LeafReaderContext;
import org.apache.lucene.index.ReaderUtil;
import org.apache.lucene.search.IndexSearcher;
import org.apache.lucene.util.Accountable;
import org.apache.lucene.util.BytesRef;
import org.apache.lucene.util.IOSupplier;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/**
 * One read on one unchanging view of a collection: it filters, finds and fetches records within the
 * caller's scope, deadline and memory budget. For one thread.
 */
public final class ReadContext {
  /** The documents of some ids, each once and in the order given, and the ids that have none. */
  @SuppressWarnings("ArrayRecordComponent") // Never compared.
  record Found(int[] docs, List<String> missing) {}

  /** Working memory that each step frees before the next, so that only the most is charged. */
  enum Scratch {
    WALK,
    RANKING
  }

  private record OfScope(Class<?> type, BytesRef scope) {}

  /** Asking whether the caller has left may cost a system call, which most reads never pay. */
  private static final long POLL_NANOS = TimeUnit.MILLISECONDS.toNanos(100);

  /** Roughly the objects that make up a record and its hit, without their contents. */
  private static final int RECORD_BYTES = 256;

  private static final int STEPS_BETWEEN_CHECKS = 4_096;

  private final CollectionSearcher collection;
  private final IndexSearcher searcher;
  private final Ids ids;
  private final RecallPolicy policy;
  private final Caller caller;
  private final @Nullable Long timeoutMillis;
  private final Map<Scratch, Long> scratchBytes = new EnumMap<>(Scratch.class);
  private long nextPollNanos = POLL_NANOS;
  private @Nullable BytesRef scopeDigest;

  /** The text, metadata and token vectors fetched so far. */
  private long bodyBytes;

  private long steps;

  ReadContext(
      CollectionSearcher collection,
      IndexSearcher searcher,
      Caller caller,
      @Nullable Long timeoutMillis)
      throws IOException {
    this.collection = collection;
    this.searcher = searcher;
    this.caller = caller;
    this.timeoutMillis = timeoutMillis;
    ids = new Ids(searcher.getIndexReader());
    policy = collection.source().policy();
  }

  public IndexSearcher searcher() {
    return searcher;
  }

  Ids ids() {
    return ids;
  }

  RecallPolicy policy() {
    return policy;
  }

  public RecentQueries recentQueries() {
    return collection.recentQueries();
  }

  /** The records that exist for the caller, or null if all do. */
  @Nullable DocFilter scope() {
    return matcher(RecordFilter.ALL);
  }

  /** Something that follows from a segment's records in the caller's scope. It is cached. */
  <T extends Accountable> T ofScope(LeafReaderContext leaf, Class<T> type, IOSupplier<T> derive)
      throws IOException {
    if (scopeDigest == null) {
      scopeDigest = FilterCache.digest(caller.scope());
    }
    return FilterCache.shared()
        .derived(leaf.reader(), new OfScope(type, scopeDigest), type, derive);
  }

  LeafReaderContext leafOf(int doc) {
    List<LeafReaderContext> leaves = reader().leaves();
    return leaves.get(ReaderUtil.subIndex(doc, leaves));
  }

  /** The heap for one bit for each document. */
  long bitSetBytes() {
    return reader().maxDoc() / Byte.SIZE;
  }

  void reserve(Scratch use, long bytes) {
    long held = scratchBytes.getOrDefault(use, 0L);
    if (bytes > held) {
      reserve(bytes - held);
      scratchBytes.put(use, bytes);
    }
  }

  /** Charges the caller for heap that is about to be taken. See {@link Caller#reserve}. */
  public void reserve(long bytes) {
    caller.reserve().accept(bytes);
  }

  public CollectionSpec settings() {
    return policy.settings();
  }

  public IndexReader reader() {
    return searcher.getIndexReader();
  }

  RecordFetcher fetcher(PrefetchMode mode) {
    return collection.fetcher(mode);
  }

  public NearestSearch nearestSearch(PrefetchMode mode) {
    return new NearestSearch(searcher, DocumentLayout.VECTOR, fetcher(mode).vectors());
  }

  /** The documents' full vectors, in the order given. */
  public float[][] vectors(int[] docs, PrefetchMode mode) throws IOException {
    return fetcher(mode)
        .vectors()
        .readVerified(searcher, DocumentLayout.VECTOR, docs, newContext());
  }

  /** The documents with their exact scores, best first. */
  public ScoredDocs rescore(float[] query, int[] docs, PrefetchMode mode, QueryContext work)
      throws IOException {
    Shortlist shortlist = new Shortlist(query, docs);
    return fetcher(mode).vectors().rescore(searcher, DocumentLayout.VECTOR, shortlist, work);
  }

  /**
   * Passes on the metadata of documents that all have some, each with its index in {@code docs}.
   */
  void metadata(int[] docs, PrefetchMode mode, ObjIntConsumer<JsonNode> action) throws IOException {
    ObjIntConsumer<Body> parse =
        (body, i) ->
            action.accept(StoredJson.readObject(Objects.requireNonNull(body.metadataJson())), i);
    fetcher(mode).readBodies(searcher, docs, newContext(), parse);
  }

  /** Throws if the time is up or the caller has left, and may wait while others use the core. */
  void yieldOrAbort() {
    long now = System.nanoTime();
    long elapsedNanos = now - caller.arrivedNanos();
    if (timeoutMillis != null && elapsedNanos >= TimeUnit.MILLISECONDS.toNanos(timeoutMillis)) {
      throw new SearchTimeoutException(timeoutMillis);
    }
    if (elapsedNanos >= nextPollNanos) {
      if (caller.hasLeft().getAsBoolean()) {
        throw new SearchCancelledException();
      }
      nextPollNanos = elapsedNanos + POLL_NANOS;
    }
    caller.betweenBlocks().accept(now);
  }

  /** A context with an empty profile, whose checks of the timeout are {@link #yieldOrAbort}. */
  public QueryContext newContext() {
    return new QueryContext(
        () -> {
          yieldOrAbort();
          return false;
        });
  }

  /** Counts one turn of a tight loop, and calls {@link #yieldOrAbort} every few thousand. */
  void step() {
    if (++steps % STEPS_BETWEEN_CHECKS == 0) {
      yieldOrAbort();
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
    return FilterCache.shared().matcher(narrowed, storedRecords(), this::yieldOrAbort);
  }

  StoredRecords storedRecords() {
    return new SegmentRecords(fetcher(PrefetchMode.ADAPTIVE), settings());
  }

  /** Finds records by id. One outside the caller's scope is missing. */
  Found find(List<String> wanted) throws IOException {
    DocFilter scope = scope();
    IntStream.Builder docs = IntStream.builder();
    List<String> missing = new ArrayList<>();
    for (String id : new LinkedHashSet<>(wanted)) {
      yieldOrAbort();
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
    LeafReaderContext leaf = leafOf(doc);
    return filter.matches(leaf).get(doc - leaf.docBase);
  }

  /**
   * Fetches records in the order given, within the limit on one reply, charging the caller first.
   */
  public List<FetchedRecord> records(int[] docs, Set<RecordPart> include, PrefetchMode mode)
      throws IOException {
    RecordSizes sizes = new RecordSizes(reader(), include);
    long bodies = 0;
    long idBytes = 0;
    for (int doc : docs) {
      bodies += sizes.of(doc);
      idBytes += ids.length(doc);
    }
    bodyBytes += bodies;
    if (bodyBytes > SearchLimits.MAX_FETCH_BYTES) {
      throw new InvalidInputException(
          "the records hold %d bytes of text, metadata and token vectors, and the limit for one reply is %d; ask for fewer"
              .formatted(bodyBytes, SearchLimits.MAX_FETCH_BYTES));
    }
    long vector = include.contains(RecordPart.VECTOR) ? settings().vectorBytes() : 0;

    // One character beyond Latin-1 makes a string take two bytes for each, and float16 is widened.
    reserve(2 * (bodies + idBytes) + docs.length * (RECORD_BYTES + vector));
    return fetcher(mode).fetch(searcher, docs, include, newContext());
  }
}
