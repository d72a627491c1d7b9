package dev.winnow.indexing.filter;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.winnow.indexing.model.HeapBudget;
import dev.winnow.rerank.DocFilter;
import java.io.IOException;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.lucene.index.IndexReader.CacheHelper;
import org.apache.lucene.index.IndexReader.CacheKey;
import org.apache.lucene.index.LeafReader;
import org.apache.lucene.util.Accountable;
import org.apache.lucene.util.BitSet;
import org.apache.lucene.util.BitSetIterator;
import org.apache.lucene.util.BytesRef;
import org.apache.lucene.util.FixedBitSet;
import org.apache.lucene.util.IOSupplier;
import org.apache.lucene.util.SparseFixedBitSet;
import org.jspecify.annotations.Nullable;

/**
 * Remembers which documents of each segment a filter matched, and what ranking derives from a
 * segment, within a bound on bytes. Thread-safe.
 *
 * <p>A segment's documents never change and deletions are applied later, so nothing here goes
 * stale: after a write, a repeated filter is evaluated on the new segment alone. A segment's
 * entries go when it is closed.
 */
public final class FilterCache {
  private static final FilterCache SHARED =
      new FilterCache(HeapBudget.ofThisProcess().filterCacheBytes());

  /** An entry's key and digest, and its nodes in the cache and in its segment's set. */
  private static final int ENTRY_BYTES = 256;

  /**
   * Matches are kept in a sparse set when fewer than one document in this many is among them. It
   * then takes under a fifth of the room, which is worth a copy into a dense set for each search.
   */
  private static final int DOCS_PER_SPARSE_MATCH = 1_024;

  private record Entry(CacheKey segment, Record question) {}

  private record Matching(BytesRef digest) {}

  private final Cache<Entry, Accountable> matches;
  private final Map<CacheKey, Set<Entry>> entriesBySegment = new ConcurrentHashMap<>();

  FilterCache(long maxBytes) {
    matches =
        Caffeine.newBuilder()
            .maximumWeight(maxBytes)
            .weigher(
                (Entry _, Accountable answer) ->
                    (int) Math.min(ENTRY_BYTES + answer.ramBytesUsed(), Integer.MAX_VALUE))
            .evictionListener((entry, _, _) -> unlist(entry))
            // Evicting on the thread that adds keeps the bound tight, and needs no pool.
            .executor(Runnable::run)
            .build();
  }

  /** The cache that all collections of this process share. */
  public static FilterCache shared() {
    return SHARED;
  }

  /**
   * The filter's matches, segment by segment, for one search, which holds on to those it has used.
   *
   * @param yieldOrAbort called while a filter is evaluated, and may wait or throw
   */
  public DocFilter matcher(RecordFilter filter, StoredRecords records, Runnable yieldOrAbort) {
    Matching question = new Matching(FilterParts.digest(filter));
    Map<CacheKey, FixedBitSet> used = new ConcurrentHashMap<>();
    return leaf -> {
      LeafReader segment = leaf.reader();
      CacheKey key = segment.getCoreCacheHelper().getKey();
      FixedBitSet docs = used.get(key);
      if (docs == null) {
        IOSupplier<BitSet> evaluate =
            () -> {
              FixedBitSet found =
                  new SegmentMatcher(segment, records, yieldOrAbort).matches(filter);
              used.put(key, found);
              return compact(found);
            };
        BitSet kept = derived(segment, question, BitSet.class, evaluate);
        docs = used.containsKey(key) ? used.get(key) : dense(kept);
        used.put(key, docs);
      }
      return docs;
    };
  }

  /**
   * Anything that follows from a segment's documents alone.
   *
   * @param question a small record that tells this from all else, by its class and its value
   */
  public <T extends Accountable> T derived(
      LeafReader segment, Record question, Class<T> type, IOSupplier<T> derive) throws IOException {
    Entry entry = new Entry(segment.getCoreCacheHelper().getKey(), question);
    T answer = type.cast(matches.getIfPresent(entry));
    if (answer == null) {
      answer = derive.get();
      keep(segment.getCoreCacheHelper(), entry, answer);
    }
    return answer;
  }

  /** A few bytes that stand for a filter in a question. */
  public static BytesRef digest(RecordFilter filter) {
    return FilterParts.digest(filter);
  }

  /** The heap that the cache holds now. */
  public long bytes() {
    matches.cleanUp();
    return matches.policy().eviction().orElseThrow().weightedSize().orElseThrow();
  }

  private static BitSet compact(FixedBitSet docs) throws IOException {
    boolean isDense = docs.cardinality() >= docs.length() / DOCS_PER_SPARSE_MATCH;
    return isDense ? docs : copy(docs, new SparseFixedBitSet(docs.length()));
  }

  private static FixedBitSet dense(BitSet docs) throws IOException {
    return docs instanceof FixedBitSet dense ? dense : copy(docs, new FixedBitSet(docs.length()));
  }

  private static <T extends BitSet> T copy(BitSet from, T to) throws IOException {
    to.or(new BitSetIterator(from, 0));
    return to;
  }

  /** The caller's view keeps the segment open meanwhile. */
  private void keep(CacheHelper segment, Entry entry, Accountable answer) {
    Set<Entry> listed =
        entriesBySegment.computeIfAbsent(
            entry.segment(),
            _ -> {
              segment.addClosedListener(this::forget);
              return ConcurrentHashMap.newKeySet();
            });
    // Listing and unlisting both happen under the cache's lock on the entry, so they cannot cross.
    matches
        .asMap()
        .computeIfAbsent(
            entry,
            _ -> {
              listed.add(entry);
              return answer;
            });
  }

  private void unlist(@Nullable Entry entry) {
    Set<Entry> listed = entry == null ? null : entriesBySegment.get(entry.segment());
    if (listed != null) {
      listed.remove(entry);
    }
  }

  private void forget(CacheKey segment) {
    Set<Entry> listed = entriesBySegment.remove(segment);
    if (listed != null) {
      matches.invalidateAll(listed);
    }
  }
}
