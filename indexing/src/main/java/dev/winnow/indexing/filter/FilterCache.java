package dev.winnow.indexing.filter;

import dev.winnow.rerank.DocFilter;
import java.io.IOException;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import org.apache.lucene.index.IndexReader.CacheHelper;
import org.apache.lucene.index.IndexReader.CacheKey;
import org.apache.lucene.index.LeafReader;
import org.apache.lucene.util.FixedBitSet;
import org.jspecify.annotations.Nullable;

/**
 * Remembers which documents of each segment a filter matched, within a bound on bytes. The filter
 * used least recently goes first.
 *
 * <p>A segment's documents never change and deletions are applied later, so nothing here goes
 * stale: after a write, a repeated filter is evaluated on the new segment alone. Thread-safe, and
 * no filter is evaluated under the lock.
 */
public final class FilterCache {
  private static final FilterCache SHARED = new FilterCache(Runtime.getRuntime().maxMemory() / 32);

  /** Bounds the work of forgetting a closed segment, which visits every filter. */
  private static final int MAX_FILTERS = 16_384;

  /** Roughly what a small object and its slot in a map take. */
  private static final int OBJECT_BYTES = 96;

  private final long maxBytes;
  private final LinkedHashMap<Hashed, Entry> entries = new LinkedHashMap<>(16, 0.75f, true);
  private final Set<CacheKey> watchedSegments = new HashSet<>();
  private long bytes;

  FilterCache(long maxBytes) {
    this.maxBytes = maxBytes;
  }

  /** The cache that all collections of this process share. It takes at most 1/32 of the heap. */
  public static FilterCache shared() {
    return SHARED;
  }

  /**
   * The filter's matches, segment by segment, for one search.
   *
   * @param checkTimeout called while a filter is evaluated, and may throw
   */
  public DocFilter matcher(RecordFilter filter, Runnable checkTimeout) {
    Entry entry = entry(new Hashed(filter.hashCode(), filter));
    return leaf -> matches(entry, leaf.reader(), checkTimeout);
  }

  /** The heap that the cache holds now. */
  public synchronized long bytes() {
    return bytes;
  }

  /** Forgets everything, so that the cost of a new filter can be measured. */
  public synchronized void clear() {
    while (!entries.isEmpty()) {
      evictEldest();
    }
  }

  private synchronized Entry entry(Hashed key) {
    Entry entry = entries.get(key);
    if (entry == null) {
      entry = new Entry(key.filter());
      long size = sizeOf(key.filter());
      // A filter that would push out most of the others is served without being kept.
      if (size <= maxBytes / 4) {
        entry.cached = true;
        entries.put(key, entry);
        grow(entry, size);
      }
    }
    return entry;
  }

  private FixedBitSet matches(Entry entry, LeafReader reader, Runnable checkTimeout)
      throws IOException {
    CacheHelper segment = reader.getCoreCacheHelper();
    FixedBitSet docs = lookUp(entry, segment.getKey());
    if (docs == null) {
      docs = new SegmentMatcher(reader, checkTimeout).matches(entry.filter);
      // Outside the lock, which Lucene's listeners take while holding its own.
      if (keep(entry, segment.getKey(), docs)) {
        segment.addClosedListener(this::forget);
      }
    }
    return docs;
  }

  private synchronized @Nullable FixedBitSet lookUp(Entry entry, CacheKey segment) {
    return entry.segments.get(segment);
  }

  /** Returns whether the segment is new to the cache. */
  private synchronized boolean keep(Entry entry, CacheKey segment, FixedBitSet docs) {
    if (entry.segments.putIfAbsent(segment, docs) == null && entry.cached) {
      grow(entry, sizeOf(docs));
    }
    return watchedSegments.add(segment);
  }

  private synchronized void forget(CacheKey segment) {
    watchedSegments.remove(segment);
    for (Entry entry : entries.values()) {
      FixedBitSet docs = entry.segments.remove(segment);
      if (docs != null) {
        entry.bytes -= sizeOf(docs);
        bytes -= sizeOf(docs);
      }
    }
  }

  private void grow(Entry entry, long size) {
    entry.bytes += size;
    bytes += size;
    while (bytes > maxBytes || entries.size() > MAX_FILTERS) {
      evictEldest();
    }
  }

  private void evictEldest() {
    Entry eldest = entries.pollFirstEntry().getValue();
    eldest.cached = false;
    bytes -= eldest.bytes;
  }

  private static long sizeOf(FixedBitSet docs) {
    return OBJECT_BYTES + docs.ramBytesUsed();
  }

  private static long sizeOf(RecordFilter filter) {
    return 3L * OBJECT_BYTES
        + switch (filter) {
          case RecordFilter.And and -> and.clauses().stream().mapToLong(FilterCache::sizeOf).sum();
          case RecordFilter.Or or -> or.clauses().stream().mapToLong(FilterCache::sizeOf).sum();
          case RecordFilter.Not not -> sizeOf(not.clause());
          case RecordFilter.Exists exists -> 2L * exists.key().length();
          case RecordFilter.SingleValued single -> 2L * single.key().length();
          case RecordFilter.Range range -> 2L * range.key().length();
          case RecordFilter.In in -> {
            long size = 2L * in.key().length();
            for (Value value : in.values()) {
              size += OBJECT_BYTES + value.bytes().length;
            }
            yield size;
          }
        };
  }

  /** A filter with its hash, which is worked out once and before the lock is taken. */
  private record Hashed(int hash, RecordFilter filter) {
    @Override
    public boolean equals(Object other) {
      return other instanceof Hashed that && hash == that.hash && filter.equals(that.filter);
    }

    @Override
    public int hashCode() {
      return hash;
    }
  }

  /** Guarded by the cache's lock. Once evicted, it serves only the searches that hold it. */
  private static final class Entry {
    final RecordFilter filter;
    final Map<CacheKey, FixedBitSet> segments = new HashMap<>();
    long bytes;
    boolean cached;

    Entry(RecordFilter filter) {
      this.filter = filter;
    }
  }
}
