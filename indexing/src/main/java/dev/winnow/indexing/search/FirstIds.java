package dev.winnow.indexing.search;

import dev.winnow.indexing.filter.RecordFilter;
import dev.winnow.indexing.record.Ids;
import dev.winnow.rerank.DocFilter;
import dev.winnow.rerank.QueryContext;
import java.io.IOException;
import java.util.NavigableMap;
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
 * Finds the first few matching records after an id. For one page.
 *
 * <p>Each segment's dictionary of ids is sorted, so a page is a seek and a short walk wherever it
 * starts. A filter that few records match makes the walk long. Once it has taken as many steps as
 * there are matches, their ids are read from RAM instead.
 */
final class FirstIds {
  private static final int STEPS_BETWEEN_CHECKS = 4_096;

  private final ReadContext view;
  private final QueryContext context;
  private final BytesRef after;
  private final int wanted;
  private final NavigableMap<BytesRef, Integer> first = new TreeMap<>();
  private long steps;

  FirstIds(ReadContext view, @Nullable String after, int wanted) {
    this.view = view;
    this.context = view.newContext();
    // No id is empty.
    this.after = new BytesRef(after == null ? "" : after);
    this.wanted = wanted;
  }

  /** Their documents, by id. */
  int[] among(RecordFilter filter) throws IOException {
    DocFilter matcher = view.matcher(filter);
    for (LeafReaderContext leaf : view.reader().leaves()) {
      BitSet matches = matcher == null ? null : matcher.matches(leaf);
      if (matches == null) {
        walk(leaf, null, Integer.MAX_VALUE);
      } else if (!walk(leaf, matches, matches.cardinality())) {
        scan(leaf, matches);
      }
    }
    return first.values().stream().mapToInt(Integer::intValue).toArray();
  }

  /** How many ids were looked at. */
  long steps() {
    return steps;
  }

  /** Returns false if it ran out of steps. */
  private boolean walk(LeafReaderContext leaf, @Nullable Bits matches, int maxSteps)
      throws IOException {
    TermsEnum ids = Ids.sorted(leaf.reader());
    BytesRef id = ids.seekCeil(after) == TermsEnum.SeekStatus.END ? null : ids.term();
    PostingsEnum docs = null;
    for (int taken = 0; id != null && hasRoomFor(id); id = ids.next()) {
      if (taken++ == maxSteps) {
        return false;
      }
      step();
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
      step();
      offer(leaf, doc);
    }
  }

  private void offer(LeafReaderContext leaf, int doc) throws IOException {
    Bits live = leaf.reader().getLiveDocs();
    if (live != null && !live.get(doc)) {
      return;
    }
    BytesRef id = view.ids().of(leaf.docBase + doc);
    if (id.compareTo(after) > 0 && hasRoomFor(id)) {
      first.put(id, leaf.docBase + doc);
      if (first.size() > wanted) {
        first.pollLastEntry();
      }
    }
  }

  private boolean hasRoomFor(BytesRef id) {
    return first.size() < wanted || id.compareTo(first.lastKey()) < 0;
  }

  private void step() {
    if (++steps % STEPS_BETWEEN_CHECKS == 0) {
      context.checkTimeout();
    }
  }
}
