package dev.winnow.indexing.record;

import java.util.function.IntConsumer;
import org.apache.lucene.index.LeafReaderContext;
import org.apache.lucene.search.DocIdSetIterator;
import org.apache.lucene.util.BitSetIterator;
import org.apache.lucene.util.Bits;
import org.apache.lucene.util.FixedBitSet;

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

  /** Passes on the live matches in ascending order, numbered through the whole index. */
  public static void forEach(LeafReaderContext leaf, FixedBitSet matches, IntConsumer action) {
    BitSetIterator docs = new BitSetIterator(of(leaf, matches), 0);
    for (int doc = docs.nextDoc(); doc != DocIdSetIterator.NO_MORE_DOCS; doc = docs.nextDoc()) {
      action.accept(leaf.docBase + doc);
    }
  }
}
