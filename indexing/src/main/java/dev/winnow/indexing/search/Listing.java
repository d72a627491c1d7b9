package dev.winnow.indexing.search;

import dev.winnow.indexing.filter.RecordFilter;
import dev.winnow.indexing.filter.Unicode;
import dev.winnow.indexing.record.FetchedRecord;
import dev.winnow.indexing.record.Ids;
import dev.winnow.indexing.record.RecordPart;
import dev.winnow.indexing.record.RecordSizes;
import dev.winnow.rerank.DocFilter;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import org.apache.lucene.index.LeafReaderContext;
import org.apache.lucene.index.PostingsEnum;
import org.apache.lucene.index.TermsEnum;
import org.apache.lucene.search.DocIdSetIterator;
import org.apache.lucene.util.BitSet;
import org.apache.lucene.util.BitSetIterator;
import org.apache.lucene.util.Bits;
import org.apache.lucene.util.BytesRef;
import org.jspecify.annotations.Nullable;

/**
 * One page of records in id order. A page starts after an id, not at a place in the index, so the
 * server keeps nothing between pages, and writes and merges cannot shift the records that remain.
 *
 * <p>Each segment's dictionary of ids is sorted, so a page is a seek and a short walk wherever it
 * starts. A filter that few records match makes the walk long. Once it has taken as many steps as
 * there are matches, their ids are read from RAM instead.
 */
final class Listing {
  /** A page of large records ends early, so that a pass never fails on the size of a reply. */
  private static final long MAX_PAGE_BYTES = 16 << 20;

  private final ReadContext read;
  private final BytesRef after;
  private final int limit;

  /** The first matches so far. It holds one more than the page, which shows if there is a next. */
  private final NavigableMap<BytesRef, Integer> first = new TreeMap<>();

  Listing(ReadContext read, @Nullable String after, int limit) {
    if (after != null) {
      Unicode.check("after", after);
    }
    this.read = read;
    // No id is empty.
    this.after = new BytesRef(after == null ? "" : after);
    this.limit = limit;
  }

  ListOutcome page(RecordFilter filter, Set<RecordPart> include) throws IOException {
    DocFilter matcher = read.matcher(filter);
    for (LeafReaderContext leaf : read.reader().leaves()) {
      BitSet matches = matcher == null ? null : matcher.matches(leaf);
      if (matches == null) {
        walk(leaf, null, Integer.MAX_VALUE);
      } else if (!walk(leaf, matches, matches.cardinality())) {
        scan(leaf, matches);
      }
    }
    int[] docs = first.values().stream().mapToInt(Integer::intValue).toArray();
    int size = howManyFit(docs, include);
    List<FetchedRecord> records =
        read.records(Arrays.copyOf(docs, size), include, PrefetchMode.ADAPTIVE);
    return new ListOutcome(records, size < docs.length ? records.getLast().id() : null);
  }

  private int howManyFit(int[] docs, Set<RecordPart> include) throws IOException {
    RecordSizes sizes = new RecordSizes(read.reader(), include);
    int vector = include.contains(RecordPart.VECTOR) ? read.settings().vectorBytes() : 0;
    int size = 0;
    for (long bytes = 0; size < Math.min(docs.length, limit) && bytes < MAX_PAGE_BYTES; size++) {
      bytes += vector + sizes.of(docs[size]);
    }
    return size;
  }

  /** Returns false if it ran out of steps. */
  private boolean walk(LeafReaderContext leaf, @Nullable Bits matches, int maxSteps)
      throws IOException {
    TermsEnum ids = Ids.sorted(leaf.reader());
    BytesRef id = ids.seekCeil(after) == TermsEnum.SeekStatus.END ? null : ids.term();
    PostingsEnum docs = null;
    for (int taken = 0; id != null && isCompetitive(id); id = ids.next()) {
      if (taken++ == maxSteps) {
        return false;
      }
      read.step();
      docs = ids.postings(docs, PostingsEnum.NONE);
      for (int doc = docs.nextDoc(); doc != DocIdSetIterator.NO_MORE_DOCS; doc = docs.nextDoc()) {
        if (matches == null || matches.get(doc)) {
          offer(leaf, doc);
        }
      }
    }
    return true;
  }

  private void scan(LeafReaderContext leaf, BitSet matches) throws IOException {
    DocIdSetIterator docs = new BitSetIterator(matches, 0);
    for (int doc = docs.nextDoc(); doc != DocIdSetIterator.NO_MORE_DOCS; doc = docs.nextDoc()) {
      read.step();
      offer(leaf, doc);
    }
  }

  private void offer(LeafReaderContext leaf, int doc) throws IOException {
    Bits live = leaf.reader().getLiveDocs();
    if (live != null && !live.get(doc)) {
      return;
    }
    BytesRef id = read.ids().of(leaf.docBase + doc);
    if (id.compareTo(after) > 0 && isCompetitive(id)) {
      first.put(id, leaf.docBase + doc);
      if (first.size() > limit + 1) {
        first.pollLastEntry();
      }
    }
  }

  private boolean isCompetitive(BytesRef id) {
    return first.size() <= limit || id.compareTo(first.lastKey()) < 0;
  }
}
