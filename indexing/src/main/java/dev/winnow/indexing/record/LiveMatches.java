package dev.winnow.indexing.record;

import dev.winnow.rerank.DocFilter;
import java.io.IOException;
import java.util.function.IntConsumer;
import org.apache.lucene.index.IndexReader;
import org.apache.lucene.index.LeafReaderContext;
import org.apache.lucene.search.DocIdSetIterator;
import org.apache.lucene.util.BitSetIterator;
import org.apache.lucene.util.Bits;
import org.apache.lucene.util.FixedBitSet;
import org.jspecify.annotations.Nullable;

/** Applies a segment's deletions to a filter's matches, without changing those: they are cached. */
public final class LiveMatches {
  private LiveMatches() {}

  /** The matches that are not deleted. The result may be the argument. */
  public static FixedBitSet of(LeafReaderContext leaf, FixedBitSet matches) {
    Bits live = leaf.reader().getLiveDocs();
    if (live == null) {
      return matches;
    }
    FixedBitSet both = matches.clone();
    live.applyMask(both, 0);
    return both;
  }

  /** Passes on an index's live matches in ascending order. A null filter matches all. */
  public static void forEach(IndexReader reader, @Nullable DocFilter filter, IntConsumer action)
      throws IOException {
    for (LeafReaderContext leaf : reader.leaves()) {
      int maxDoc = leaf.reader().maxDoc();
      DocIdSetIterator docs =
          filter == null
              ? DocIdSetIterator.all(maxDoc)
              : new BitSetIterator(filter.matches(leaf), 0);
      Bits live = leaf.reader().getLiveDocs();
      for (int doc = docs.nextDoc(); doc < maxDoc; doc = docs.nextDoc()) {
        if (live == null || live.get(doc)) {
          action.accept(leaf.docBase + doc);
        }
      }
    }
  }
}
